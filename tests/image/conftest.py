import os
import pickle
import shutil

import pytest
from filelock import FileLock

from runner.client.bake import BAKE_ACTIONS
from tests.image import debian
from tests.image.baked import bake
from tests.image.cloud import Cloud


def require_allowed(calls):
    # moto forgets the group that an instance is launched with, so Ansible sets it again.
    wanted = [call for call in calls if call["Action"] != "ModifyInstanceAttribute"]
    assert {f"ec2:{call['Action']}" for call in wanted} <= set(BAKE_ACTIONS)


@pytest.fixture(scope="session")
def debian_tree():
    if reason := debian.obstacle():
        pytest.skip(reason)
    return debian.base_tree()


@pytest.fixture(scope="session")
def baked(debian_tree, tmp_path_factory):
    """Baked once, even when xdist spreads the tests over processes."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "baked"
    with FileLock(folder.with_suffix(".lock")):
        if not (record := folder / "record").exists():
            result = bake(folder)
            require_allowed(result.calls)
            record.write_bytes(pickle.dumps(result))
    return pickle.loads(record.read_bytes())


@pytest.fixture
def cloud(debian_tree, tmp_path):
    with Cloud(tmp_path / "cloud", debian_tree) as cloud:
        yield cloud
    require_allowed(cloud.calls)
    for machine in cloud.machines.values():
        shutil.rmtree(machine.layers[0])


@pytest.fixture
def bare_cloud(tmp_path):
    """Its instances never boot, so it needs no root."""
    with Cloud(tmp_path / "cloud") as cloud:
        yield cloud
    require_allowed(cloud.calls)

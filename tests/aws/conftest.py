import json
import subprocess
import sys
from fnmatch import fnmatchcase

import pytest

from tests.aws.harness import Harness


@pytest.fixture(scope="session")
def printed_policies():
    command = [sys.executable, "-m", "runner", "iam-policy"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


@pytest.fixture(scope="session")
def is_allowed(printed_policies):
    def check(who, action, resource):
        return any(
            action in statement["Action"]
            and any(fnmatchcase(resource, pattern) for pattern in statement["Resource"])
            for statement in printed_policies[who]["Statement"]
        )

    return check


@pytest.fixture
def cloud(aws_server, tmp_path, nlp_cache, is_allowed):
    """Every test that uses it also shows that its calls were within the printed policies."""
    with Harness(aws_server, tmp_path / "instances", nlp_cache) as harness:
        yield harness
    made = {call[:3] for call in aws_server.calls if call.who != "harness"}
    assert [call for call in made if not is_allowed(*call)] == []


@pytest.fixture
def aws_user(cloud, new_user):
    cloud.server.bake()
    return new_user(fleet={"provider": "aws"}, fetch={"allow_private": True})

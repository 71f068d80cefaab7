"""What an image is made from, checked without making one."""

import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement

from playbooks.filter_plugins.folder_digest import folder_digest
from runner.client.bake import BAKE_ACTIONS
from runner.client.wheel import write_wheel
from tests.image.commands import CHECKOUT, install


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist() if "dist-info" not in name}


@pytest.mark.skipif(not shutil.which("uv"), reason="uv builds the reference")
def test_the_packed_wheel_holds_what_the_build_back_end_would(tmp_path):
    subprocess.run(["uv", "build", "-q", "--wheel", "-o", tmp_path / "built", CHECKOUT], check=True)
    [built] = (tmp_path / "built").glob("*.whl")
    assert contents(write_wheel(tmp_path)) == contents(built)


def test_an_installed_package_packs_to_the_same_bytes_as_the_checkout(tmp_path):
    site = install(tmp_path / "site")
    subprocess.run([sys.executable, "-m", "runner.client.wheel", site], cwd=site, check=True)
    [repacked] = site.glob("*.whl")
    assert repacked.read_bytes() == write_wheel(tmp_path).read_bytes()


def test_the_pins_satisfy_every_dependency():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    pins = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", (CHECKOUT / "constraints.txt").read_text()))
    needs = map(Requirement, project["dependencies"] + project["optional-dependencies"]["bake"])
    unmet = [need for need in needs if pins.get(need.name, "") not in need.specifier]
    assert not unmet, "run the command at the top of constraints.txt"


def test_a_folders_digest_follows_names_and_contents_but_not_its_place(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    for folder in (first, second):
        (folder / "en").mkdir(parents=True)
        (folder / "en/model").write_text("weights")
    assert folder_digest(str(first)) == folder_digest(str(second))
    (first / "en/model").write_text("Weights")
    (second / "en/model").rename(second / "en/other")
    (tmp_path / "third/en").mkdir(parents=True)
    (tmp_path / "third/en/model").write_text("weights")
    assert len({folder_digest(str(folder)) for folder in tmp_path.iterdir()}) == 3
    with pytest.raises(NotADirectoryError):
        folder_digest(str(tmp_path / "absent"))


def test_the_manual_lists_the_actions_that_baking_needs():
    listed = re.findall(r"ec2:\w+", (CHECKOUT / "docs/image.md").read_text())
    assert tuple(listed) == BAKE_ACTIONS

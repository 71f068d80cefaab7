"""The README's commands, and runner as installed away from its checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.support.user import ROOT


def run(*command, cwd, **env):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def checkout(tmp_path):
    """The working tree, as a repository of its own."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (copy := tmp_path / "checkout" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy)
    identity = "-c user.name=test -c user.email=test@example.org -c commit.gpgsign=false"
    for arguments in ("init -q", "add .", f"{identity} commit -q -m copy"):
        run("git", *arguments.split(), cwd=tmp_path / "checkout")
    return tmp_path / "checkout"


def test_the_readmes_commands_run(checkout, user):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    commands = [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]
    assert commands[:2] == [
        ["uv", "run", "runner", "apply", "jobspecs/sample.yaml"],
        ["uv", "run", "pytest"],
    ]
    ours = {"UV_PROJECT_ENVIRONMENT": sysconfig.get_path("data"), "UV_NO_SYNC": "1", **user.env}
    for command in commands:
        run(
            *command,
            *["--collect-only", "-q", "tests/unit"] * ("pytest" in command),
            cwd=checkout,
            **ours,
        )
    assert (checkout / "out/sample.html").exists()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_a_job_and_finds_its_data(checkout, user, tmp_path, source):
    wanted = f"git+{checkout.as_uri()}"
    if source == "wheel":
        run("uv", "build", "--wheel", cwd=checkout)
        [wanted] = checkout.glob("dist/*.whl")
        assert not any(name.endswith(".pt") for name in zipfile.ZipFile(wanted).namelist())
    venv = tmp_path / "venv"
    run("uv", "venv", "--python", sysconfig.get_path("data"), venv, cwd=tmp_path)
    run("uv", "pip", "install", "--python", venv, "--no-deps", wanted, cwd=tmp_path)
    shutil.rmtree(checkout)
    # A path file lends the dependencies, but not the editable runner among them.
    [site] = venv.glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    for arguments in (["init"], ["apply", "job.yaml"], ["iam-policy"]):
        run(venv / "bin/runner", *arguments, cwd=user.folder, **user.env)
    assert (user.folder / "out/report.html").exists()
    code = "from runner.paths import bundled; print(bundled('playbooks/bake-ami.yml'))"
    playbook = Path(run(venv / "bin/python", "-c", code, cwd=user.folder).strip())
    assert playbook.is_relative_to(site)
    ansible = Path(sysconfig.get_path("scripts"), "ansible-playbook")
    config = str(playbook.parents[1] / "ansible.cfg")
    run(
        ansible,
        "--syntax-check",
        *playbook.parent.glob("*.yml"),
        cwd=user.folder,
        ANSIBLE_CONFIG=config,
    )

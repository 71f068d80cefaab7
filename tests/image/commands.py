"""The commands that a user types, aimed at a test cloud."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

from runner.client.wheel import write_wheel
from tests.image import sources

CHECKOUT = Path(__file__).parent.parent.parent
RUNNER = [sys.executable, "-m", "runner"]


def install(folder):
    """Lay the package out as an installer would. Python run in `folder` imports this copy."""
    folder.mkdir()
    wheel = write_wheel(folder)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    wheel.unlink()
    return folder


def playbook(cloud, name, **variables):
    command = [sys.executable, "-m", "ansible", "playbook", f"playbooks/{name}"]
    return _start(cloud, [*command, *_extra_vars(cloud, variables)], CHECKOUT, "baker")


def runner_bake(cloud, *arguments, package=CHECKOUT, **variables):
    command = [*RUNNER, "bake", *arguments, *_extra_vars(cloud, variables)]
    return _start(cloud, command, package, "baker")


def runner(cloud, *arguments):
    return _start(cloud, [*RUNNER, *arguments], CHECKOUT, "user")


def finish(process, status=0):
    output, _ = process.communicate(timeout=900)
    assert process.returncode == status, output[-8000:]
    return output


def changes_on_builder(output):
    return int(re.search(r"^runner_builder +: ok=\d+ +changed=(\d+)", output, re.MULTILINE)[1])


def _extra_vars(cloud, variables):
    """None leaves a local source out."""
    merged = sources.variables(cloud.folder) | variables | cloud.variables
    return ["-e", json.dumps({name: value for name, value in merged.items() if value is not None})]


def _start(cloud, command, folder, who):
    cloud.clients.append(
        subprocess.Popen(
            command,
            cwd=folder,
            env=cloud.environment(who) | {"PYTHONPATH": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    )
    return cloud.clients[-1]

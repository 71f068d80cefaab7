"""Runs the bundled playbooks that bake or refresh the image for a spec."""

import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from types import FrameType

from runner.backends.aws import placement, regions
from runner.backends.aws.session import Aws
from runner.errors import RunnerError, UsageError
from runner.paths import bundled
from runner.spec import Spec

BAKE_ACTIONS = (
    "ec2:AuthorizeSecurityGroupIngress",
    "ec2:CreateImage",
    "ec2:CreateSecurityGroup",
    "ec2:CreateTags",
    "ec2:DeleteKeyPair",
    "ec2:DeleteSecurityGroup",
    "ec2:DeleteSnapshot",
    "ec2:DeregisterImage",
    "ec2:DescribeImageAttribute",
    "ec2:DescribeImages",
    "ec2:DescribeInstanceAttribute",
    "ec2:DescribeInstanceStatus",
    "ec2:DescribeInstanceTypes",
    "ec2:DescribeInstances",
    "ec2:DescribeKeyPairs",
    "ec2:DescribeLaunchTemplateVersions",
    "ec2:DescribeLaunchTemplates",
    "ec2:DescribeSecurityGroups",
    "ec2:DescribeSubnets",
    "ec2:DescribeTags",
    "ec2:ImportKeyPair",
    "ec2:RunInstances",
    "ec2:TerminateInstances",
)

STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


def bake(spec: Spec, *, refresh: bool, extra_variables: Sequence[str]) -> None:
    """Ansible's output goes to this process's own."""
    _require_tools()
    aws = Aws(spec.fleet.aws.region)
    aws.call("sts.get_caller_identity")  # Bad credentials get one sentence, not Ansible's report.
    placement.require_room(aws, spec.fleet.aws, 1)
    regions.remember(aws.region)  # So that a bare `runner teardown` looks here.
    name = f"runner-{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(4).hex()}"
    variables = [json.dumps(_variables(spec) | {"runner_bake_name": name}), *extra_variables]
    playbook = "refresh-ami.yml" if refresh else "bake-ami.yml"
    with tempfile.TemporaryDirectory(prefix="runner-") as scratch:
        environment = os.environ | {
            "ANSIBLE_CONFIG": str(bundled("ansible.cfg")),
            "AWS_REGION": aws.region,
            "TMPDIR": scratch,  # So the throwaway key goes even if Ansible is interrupted.
        }
        ansible = _start(playbook, variables, environment)
        with _on_stop_signal(ansible.terminate):
            status = ansible.wait()
        if status < 0:
            # Ansible skips its `always` sections when a signal ends it.
            with _on_stop_signal(lambda: None):
                cleaned = _start("clean-up.yml", variables, environment).wait() == 0
            outcome = "Its builder is gone." if cleaned else "Run `runner teardown` to clean up."
            raise RunnerError(f"The bake was interrupted. {outcome}")
    if status:
        raise RunnerError("The bake failed; Ansible gives the cause above.")


def _require_tools() -> None:
    if importlib.util.find_spec("ansible_collections") is None:
        raise UsageError(
            "Baking needs Ansible. Install runner with its `bake` extra: "
            'in its checkout, run pip install ".[bake]".'
        )
    if missing := [tool for tool in ("ssh", "ssh-keygen", "tar") if not shutil.which(tool)]:
        raise UsageError(f"Baking needs these programs on PATH: {', '.join(missing)}.")


def _variables(spec: Spec) -> dict[str, object]:
    variables: dict[str, object] = {
        "runner_builder_instance_type": spec.fleet.aws.instance_types[0],
        "runner_builder_subnets": spec.fleet.aws.subnets,
        "runner_models_language": spec.nlp.language,
        "runner_models_package": spec.nlp.models,
    }
    if spec.model_folder:
        variables["runner_models_package"] = "folder"
        variables["runner_models_source"] = str(spec.model_folder.absolute())
    return variables


def _start(
    playbook: str, variables: Sequence[str], environment: Mapping[str, str]
) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "ansible", "playbook", str(bundled("playbooks") / playbook)]
    command += [f"--extra-vars={variable}" for variable in variables]
    # In a session of its own, Ctrl-C reaches Ansible only if this process passes it on.
    return subprocess.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, start_new_session=True
    )


@contextmanager
def _on_stop_signal(act: Callable[[], None]) -> Iterator[None]:
    def handle(_number: int, _frame: FrameType | None) -> None:
        act()

    numbers = [getattr(signal, name) for name in STOP_SIGNALS]
    previous = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)

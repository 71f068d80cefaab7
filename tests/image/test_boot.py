"""The fleet's real user data on the baked image, under cloud-init and systemd."""

import json

import pytest

from runner.backends.aws.userdata import user_data
from runner.protocol import NodeSettings
from tests.image.commands import finish, runner
from tests.image.jobs import apply
from tests.support.aws_server import REGION
from tests.support.user import eventually

pytestmark = pytest.mark.image


def unit(machine, role, name):
    return machine.run(f"systemctl show --value --property {name} runner-{role}")


def require_heartbeat(machine, role):
    last = unit(machine, role, "WatchdogTimestampMonotonic")
    eventually(lambda: unit(machine, role, "WatchdogTimestampMonotonic") != last)


def test_apply_picks_the_image_and_its_nodes_finish_the_job_under_systemd(baked, cloud, tmp_path):
    cloud.add_image("runner-older", tags=baked.tags)
    image = baked.add_to(cloud)
    finish(apply(cloud, tmp_path, "--set", "terminate=false"))

    row = json.loads((tmp_path / "out.jsonl").read_text())
    tagged = (tmp_path / row["output"]).read_text().split()
    assert [word.rpartition("/")[0] for word in tagged] == ["The", "old", "dog", "sleeps", "."]
    assert {one.image_id for one in cloud.instances()} == {image}
    manager, worker = cloud.node("manager"), cloud.node("worker")
    assert manager.run("cat /etc/machine-id") != worker.run("cat /etc/machine-id")
    for role, machine in (("manager", manager), ("worker", worker)):
        process = unit(machine, role, "MainPID")
        assert machine.run(f"stat -c %U /proc/{process}") == "runner"
        assert machine.run(f"grep CapBnd /proc/{process}/status").endswith("0" * 16)
        assert "Read-only" in machine.run(f"nsenter -m -t {process} touch /opt/runner/x 2>&1")
        require_heartbeat(machine, role)
        assert unit(machine, role, "NRestarts") == "0"
        assert machine.run("systemctl list-timers --no-legend 'builder-*' 'apt-*'") == ""
    # The models were prepared in the bake, so the worker's own disk holds none of that work.
    written = worker.layers[0].glob("var/lib/runner/nlp/prepared/**/*")
    assert [path for path in written if path.is_file()] == []

    worker.run("systemctl kill --kill-whom=main --signal=KILL runner-worker")
    eventually(lambda: unit(worker, "worker", "NRestarts") == "1")
    finish(apply(cloud, tmp_path, "--set", "terminate=false", text="It runs again."))

    worker.run("systemctl stop runner-worker")
    assert unit(worker, "worker", "Result") == "success"
    assert unit(worker, "worker", "ExecMainStatus") == "0"
    assert cloud.stored("boot") == []

    finish(runner(cloud, "teardown", "--yes"))
    assert cloud.leftovers() == []


def boot_worker(baked, cloud, layer):
    """A lone worker whose image has the files under `layer` laid over it."""
    bucket = "runner-123456789012-test"
    cloud.server.client("s3").create_bucket(Bucket=bucket)
    settings = NodeSettings("worker", "aws", "default", 1, REGION, bucket, cloud.server.url)
    return cloud.boot("i-lone", baked.add_to(cloud, layer), user_data(settings))


def write(path, text):
    path.parent.mkdir(parents=True)
    path.write_text(text)


def test_a_node_that_keeps_failing_reports_why_and_powers_off(baked, cloud, tmp_path):
    write(
        tmp_path / "layer/etc/systemd/system/runner-worker.service.d/broken.conf",
        "[Service]\nRestartSec=0.1\nRestartMaxDelaySec=0.2\n"
        "ExecStart=\nExecStart=/bin/sh -c 'echo out of order; sleep 0.2; exit 1'\n",
    )
    machine = boot_worker(baked, cloud, tmp_path / "layer")
    [report] = eventually(lambda: cloud.stored("boot"))
    assert report.value.decode().splitlines()[-5:] == ["out of order"] * 5

    # Its wait is cut short from outside: a shutdown would stop an nsenter, and then wait for it.
    [wait] = eventually(lambda: machine.processes("/bin/sleep"))
    wait.terminate()
    eventually(lambda: not machine.running)


def test_a_failed_bootstrap_is_reported(baked, cloud, tmp_path):
    write(tmp_path / "layer/etc/systemd/system/runner-worker.service", "")  # Empty means masked.
    boot_worker(baked, cloud, tmp_path / "layer")
    [report] = eventually(lambda: cloud.stored("boot"))
    assert "masked" in report.value.decode()

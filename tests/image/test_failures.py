"""However a bake ends, no builder keeps running."""

import signal

import pytest

from tests.image.commands import finish, playbook, runner, runner_bake
from tests.support.user import eventually


@pytest.mark.image
def test_a_failed_smoke_test_leaves_no_image_builder_key_or_group(baked, cloud):
    parent = baked.add_to(cloud)
    broken = {"runner_service_start_attempts": 4, "runner_smoke_operation": "NoSuchOperation"}
    output = finish(runner_bake(cloud, "--refresh", **broken), status=1)
    assert "NoSuchOperation" in output
    assert "No image was made" in output
    assert [image.id for image in cloud.images()] == [parent]
    assert cloud.leftovers() == []


@pytest.mark.image
def test_a_builder_that_becomes_unreachable_is_cleaned_up_after(cloud):
    bake = playbook(cloud, "bake-ami.yml")
    [builder] = eventually(lambda: list(cloud.machines.values()))
    eventually(lambda: builder.run("find /etc/systemd/system -name apt-daily.timer -lname '*null'"))
    cloud.ec2.stop_instances(InstanceIds=list(cloud.machines))
    output, _ = bake.communicate()
    assert "UNREACHABLE" in output
    assert bake.returncode != 0
    assert cloud.leftovers() == []


@pytest.mark.image
def test_without_its_controller_the_builder_ends_itself_and_teardown_finds_the_rest(cloud):
    bake = playbook(cloud, "bake-ami.yml", runner_builder_lifetime="5s")
    [builder] = eventually(lambda: list(cloud.machines))
    bake.terminate()
    finish(bake, status=-signal.SIGTERM)

    eventually(lambda: builder not in cloud.leftovers())
    assert cloud.called("TerminateInstances") == []
    assert len(cloud.leftovers()) == 2
    finish(runner(cloud, "teardown", "--yes", "--set", "fleet.provider=aws"))
    assert cloud.leftovers() == []


@pytest.mark.aws
def test_ctrl_c_removes_the_builder_even_if_its_group_is_slow_to_come_free(bare_cloud):
    bare_cloud.refusals["DeleteSecurityGroup"] = ["DependencyViolation"]
    bake = runner_bake(bare_cloud)
    eventually(lambda: len(bare_cloud.leftovers()) == 3)
    bake.send_signal(signal.SIGINT)
    assert "Its builder is gone" in finish(bake, status=1)
    assert bare_cloud.leftovers() == []


@pytest.mark.aws
def test_a_refused_launch_is_explained_and_leaves_no_key_or_group(bare_cloud):
    bare_cloud.refusals["RunInstances"] = ["VcpuLimitExceeded"]
    output = finish(runner_bake(bare_cloud), status=1)
    assert "VcpuLimitExceeded" in output.partition("No image was made")[2]
    assert len(bare_cloud.called("RunInstances")) == 1
    assert bare_cloud.leftovers() == []


@pytest.mark.aws
def test_a_region_without_a_default_vpc_asks_for_a_subnet(bare_cloud):
    for subnet in bare_cloud.ec2.describe_subnets()["Subnets"]:
        bare_cloud.ec2.delete_subnet(SubnetId=subnet["SubnetId"])
    assert "fleet.aws.subnets" in finish(runner_bake(bare_cloud), status=1)
    assert bare_cloud.leftovers() == []


@pytest.mark.aws
def test_a_refresh_with_no_image_says_to_bake(bare_cloud):
    assert "Bake one first" in finish(runner_bake(bare_cloud, "--refresh"), status=1)
    assert bare_cloud.called("RunInstances") == []

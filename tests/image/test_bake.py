import re
import stat

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from runner.version import VERSION
from tests.image import sources
from tests.image.cloud import BASE, CALLER, tags_of
from tests.image.commands import CHECKOUT, finish, install, runner_bake
from tests.support.aws_server import REGION

pytestmark = pytest.mark.image

SITE_PACKAGES = "opt/runner/venv/lib/python3.*/site-packages"


def last(calls, action):
    return [call for call in calls if call["Action"] == action][-1]


def tags_at_creation(call):
    """Resource type -> tags."""
    return {
        kind: {
            name: call[key.removesuffix("Key") + "Value"]
            for key, name in call.items()
            if re.fullmatch(rf"{prefix}\.Tag\.\d+\.Key", key)
        }
        for field, kind in call.items()
        if (prefix := field.removesuffix(".ResourceType")) != field
    }


def test_the_image_and_its_snapshot_are_tagged(baked):
    tags = dict(baked.tags)
    assert re.fullmatch("[0-9a-f]{64}", tags.pop("runner:fingerprint"))
    assert set(tags.pop("runner:operations").split()) == {"POS", "CONSTITUENCY", "DEPENDENCY"}
    assert tags.pop("Name").startswith("runner-")
    assert tags == {
        "runner:managed": "true",
        "runner:version": VERSION,
        "runner:architecture": "arm64",
        "runner:models": "en:default",
        "runner:base": BASE,
    }
    assert baked.snapshot_tags["runner:managed"] == "true"


def test_the_builder_its_key_and_its_group_are_gone(baked):
    assert baked.leftovers == []


def test_everything_that_the_bake_launches_is_tagged_at_creation(baked):
    tagged = {}
    for action in ("ImportKeyPair", "CreateSecurityGroup", "RunInstances"):
        tagged |= tags_at_creation(last(baked.calls, action))
    assert set(tagged) == {"key-pair", "security-group", "instance", "volume"}
    for tags in tagged.values():
        assert (tags["runner:managed"], tags["runner:role"]) == ("true", "builder")


def test_only_ssh_is_open_and_only_to_the_caller(baked):
    [rule] = [call for call in baked.calls if call["Action"] == "AuthorizeSecurityGroupIngress"]
    assert {key: value for key, value in rule.items() if key.startswith("IpPermissions")} == {
        "IpPermissions.1.IpProtocol": "tcp",
        "IpPermissions.1.FromPort": "22",
        "IpPermissions.1.ToPort": "22",
        "IpPermissions.1.IpRanges.1.CidrIp": f"{CALLER}/32",
    }


def test_a_zone_without_the_instance_type_is_passed_over(baked):
    refused, accepted = [call for call in baked.calls if call["Action"] == "RunInstances"]
    assert refused["NetworkInterface.1.SubnetId"] != accepted["NetworkInterface.1.SubnetId"]
    assert accepted["MetadataOptions.HttpTokens"] == "required"
    assert accepted["BlockDeviceMapping.1.Ebs.DeleteOnTermination"] == "true"


@pytest.mark.parametrize(
    "pattern",
    [
        "etc/ssh/ssh_host_*",
        "home/admin/.ssh/authorized_keys",
        "root/.ssh/authorized_keys",
        "root/.cache",
        "var/lib/cloud/instances/*",
        "var/lib/apt/lists/*",
        "var/lib/runner/local",
        "var/log/journal/*",
    ],
)
def test_sysprep_leaves_no_trace_of_the_builder(baked, pattern):
    # An overlay marks what it has deleted with a character device.
    found = [path for path in baked.layers[0].glob(pattern) if not stat.S_ISCHR(path.lstat()[0])]
    assert found == []


def test_the_image_has_no_machine_id(baked):
    assert (baked.layers[0] / "etc/machine-id").read_text() == ""


def test_every_package_on_the_image_is_at_its_pin(baked):
    lines = (CHECKOUT / "constraints.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    allowed = {(pin.name, str(pin.specifier)) for pin in pins} | {("runner", f"=={VERSION}")}
    folders = baked.layers[0].glob(f"{SITE_PACKAGES}/*.dist-info")
    names = [folder.stem.split("-") for folder in folders]
    installed = {(canonicalize_name(name), f"=={version}") for name, version in names}
    assert {"torch", "ansible-core"} < {name for name, _ in installed}
    [(name, version)] = installed - allowed
    assert version.endswith("+local"), "the wheel from runner_app_wheels_source comes first"
    assert (name, version.removesuffix("+local")) in allowed


def test_a_rerun_launches_nothing_even_from_an_installed_package(baked, cloud, tmp_path):
    image = baked.add_to(cloud)
    output = finish(runner_bake(cloud, package=install(tmp_path / "site")))
    assert f"{image} is already current" in output
    assert all(call["Action"].startswith("Describe") for call in cloud.calls)


def test_an_installed_package_bakes_its_own_code_for_a_specs_model_folder(baked, cloud, tmp_path):
    baked.add_to(cloud)
    package = install(tmp_path / "site")
    (package / "runner/novelty.py").write_text("NEW = True\n")
    spec = tmp_path / "spec.yaml"
    (tmp_path / "list.txt").write_text("POS\tlist.txt\n")
    spec.write_text(
        f"input: list.txt\noutput: out.html\nnlp: {{models: {sources.MODELS}}}\n"
        f"fleet: {{aws: {{region: {REGION}, instance_types: [c7g.large, m7g.large]}}}}\n"
    )
    cloud.default_region = "us-west-1"
    # Starting from the baked image, and not from Debian's, only saves time.
    shortcut = {"runner_image_base_owner": "self", "runner_image_base_name": "runner-baked"}
    finish(runner_bake(cloud, spec, package=package, runner_models_source=None, **shortcut))

    _, image = cloud.images()
    assert tags_of(image)["runner:models"] == "en:folder"
    assert tags_of(image)["runner:fingerprint"] != baked.tags["runner:fingerprint"]
    assert last(cloud.calls, "RunInstances")["InstanceType"] == "c7g.large"
    [novelty] = cloud.layers(image.id)[0].glob(f"{SITE_PACKAGES}/runner/novelty.py")
    assert novelty.exists(follow_symlinks=False)
    assert cloud.leftovers() == []

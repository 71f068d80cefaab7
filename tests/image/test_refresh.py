import re

import pytest

from tests.image.cloud import tags_of
from tests.image.commands import changes_on_builder, finish, playbook

pytestmark = pytest.mark.image

STATUS = "var/lib/dpkg/status"
HOSTNAME_VERSION = re.compile(r"(Package: hostname\n(?:.+\n)*?Version: )(.+)")


def test_a_second_converge_changes_nothing_and_makes_no_image(baked, cloud):
    image = baked.add_to(cloud)
    output = finish(playbook(cloud, "refresh-ami.yml"))
    assert changes_on_builder(output) == 0, output
    assert [one.id for one in cloud.images()] == [image]
    assert cloud.leftovers() == []


def test_a_refresh_applies_updates_and_prunes_what_nothing_uses(baked, cloud, tmp_path):
    # A layer in which dpkg takes a package to be out of date.
    outdated = tmp_path / "outdated" / STATUS
    outdated.parent.mkdir(parents=True)
    outdated.write_text(HOSTNAME_VERSION.sub(r"\g<1>0.1", (baked.layers[0] / STATUS).read_text()))
    parent = baked.add_to(cloud, tmp_path / "outdated")

    german = cloud.add_image("runner-de", tags=baked.tags | {"runner:models": "de:default"})
    unused, in_template, booted = (
        cloud.add_image(f"runner-old-{day}", tags=baked.tags, day=day) for day in (2, 3, 4)
    )
    snapshot = cloud.backend.amis[unused].ebs_snapshot.id
    cloud.ec2.create_launch_template(
        LaunchTemplateName="workers",
        LaunchTemplateData={"ImageId": in_template},
        TagSpecifications=[
            {
                "ResourceType": "launch-template",
                "Tags": [{"Key": "runner:managed", "Value": "true"}],
            }
        ],
    )
    [worker] = cloud.ec2.run_instances(ImageId=booted, MinCount=1, MaxCount=1)["Instances"]

    finish(playbook(cloud, "refresh-ami.yml"))

    *kept, new = cloud.images()
    assert {image.id for image in kept} == {parent, german, in_template, booted}
    assert snapshot not in cloud.backend.snapshots
    assert cloud.called("RunInstances")[0]["ImageId"] == parent
    assert HOSTNAME_VERSION.search((cloud.layers(new.id)[0] / STATUS).read_text())[2] != "0.1"
    # So a bake after the refresh has nothing to do.
    assert tags_of(new)["runner:fingerprint"] == baked.tags["runner:fingerprint"]
    assert cloud.leftovers() == [worker["InstanceId"]]

"""One bake from Debian's image, whose result other clouds can start from."""

from dataclasses import dataclass
from pathlib import Path

from tests.image import debian
from tests.image.cloud import Cloud, tags_of
from tests.image.commands import finish, playbook


@dataclass(frozen=True)
class Baked:
    tags: dict[str, str]
    snapshot_tags: dict[str, str]
    layers: list[Path]
    calls: list[dict[str, str]]
    leftovers: list[str]

    def add_to(self, cloud, *upper_layers):
        layers = [*upper_layers, *self.layers]
        return cloud.add_image("runner-baked", layers, tags=self.tags, day=28)


def bake(folder, **variables):
    with Cloud(folder, debian.base_tree()) as cloud:
        # The first zone does not offer the instance type.
        cloud.refusals["RunInstances"] = ["Unsupported"]
        # And EC2 has not heard of the image just after making it.
        cloud.refusals["DescribeImageAttribute"] = ["InvalidAMIID.NotFound"]
        finish(playbook(cloud, "bake-ami.yml", **variables))
        [image] = cloud.images()
        return Baked(
            tags=tags_of(image),
            snapshot_tags=tags_of(image.ebs_snapshot),
            layers=cloud.layers(image.id),
            calls=cloud.calls,
            leftovers=cloud.leftovers(),
        )

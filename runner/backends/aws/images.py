"""Finding a baked image that fits a job."""

from runner.backends.aws import placement, tags
from runner.backends.aws.session import Aws, Reply
from runner.backends.protocols import Needs
from runner.errors import UsageError
from runner.protocol import AwsSettings
from runner.version import VERSION

NO_IMAGE = ("InvalidAMIID.NotFound", "InvalidAMIID.Unavailable", "InvalidAMIID.Malformed")


def misfit(image: Reply, needs: Needs, wanted_architecture: str | None = None) -> str:
    """Why the image cannot serve the job, or nothing."""
    has = tags.on(image)
    if wanted_architecture not in (None, image["Architecture"]):
        return f"it is for {image['Architecture']}, not {wanted_architecture}"
    # Tags do not show on an image that another account shares; naming it is then a promise.
    if tags.MANAGED not in has:
        return ""
    if (version := has.get("runner:version")) != VERSION:
        return f"it holds runner {version}, not {VERSION}"
    if not needs.package:
        return ""
    if (models := has.get("runner:models")) != (wanted := f"{needs.language}:{needs.package}"):
        return f"it holds the models {models}, not {wanted}"
    if lacking := needs.analyses - set(has.get("runner:operations", "").split()):
        return f"its models cannot do {' or '.join(sorted(lacking))}"
    return ""


def described(aws: Aws, image: str) -> list[Reply]:
    return list(aws.call("ec2.describe_images", NO_IMAGE, ImageIds=[image]).get("Images", ()))


def baked(aws: Aws) -> list[Reply]:
    """Newest first."""
    found = aws.each(
        "ec2.describe_images", "Images", Owners=["self"], Filters=tags.filters(tags.OURS)
    )
    return sorted(found, key=lambda image: image["CreationDate"], reverse=True)


def choose(aws: Aws, settings: AwsSettings, needs: Needs) -> str:
    wanted_architecture = placement.architecture(aws, settings)
    images = described(aws, settings.ami) if settings.ami else baked(aws)
    verdicts = {
        image["ImageId"]: misfit(image, needs, wanted_architecture)
        for image in images
        if image["State"] == "available"
    }
    if fitting := [str(image) for image, reason in verdicts.items() if not reason]:
        return fitting[0]
    reasons = "".join(f"\n  {image}: {why}" for image, why in list(verdicts.items())[:3])
    what = f"image {settings.ami}" if settings.ami else "baked image"
    raise UsageError(
        f"no {what} in {aws.region} fits this job, so nothing was launched.{reasons}\n"
        f"Bake one with: {needs.bake_command}"
    )

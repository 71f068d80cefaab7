"""Which instance types a fleet uses, in which subnets, and how many it may have."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from runner.backends.aws import tags
from runner.backends.aws.session import Aws, Reply
from runner.errors import UsageError
from runner.protocol import AwsSettings

# All have fast int8 products: i8mm on Graviton 3 and later, VNNI on the others.
SPOT_FAMILIES = {
    "arm64": ("m7g", "m8g", "m7gd", "c7g", "c8g", "r7g"),
    "x86_64": ("m7i", "m6i", "m7a", "c7i", "c6i", "r6i"),
}
SMALL_MANAGERS = {"arm64": "t4g.small", "x86_64": "t3.small"}
SMALL_MANAGER_LINES = 200_000
SMALLEST_FLEET = 2
COUNTED_STATES = ("pending", "running", "shutting-down", "stopping")


@cache
def instance_type(aws: Aws, kind: str) -> Reply:
    reply = aws.call("ec2.describe_instance_types", ["InvalidInstanceType"], InstanceTypes=[kind])
    for described in reply.get("InstanceTypes", ()):
        return dict(described)
    raise UsageError(f"{aws.region} has no instance type {kind}; see fleet.aws.instance_types")


def vcpus(aws: Aws, kind: str) -> int:
    return int(instance_type(aws, kind)["VCpuInfo"]["DefaultVCpus"])


def architecture(aws: Aws, settings: AwsSettings) -> str:
    found = {}
    for kind in filter(None, [*settings.instance_types, settings.manager_type]):
        supported = instance_type(aws, kind)["ProcessorInfo"]["SupportedArchitectures"]
        found["arm64" if "arm64" in supported else "x86_64"] = kind
    if len(found) > 1:
        raise UsageError(f"{' and '.join(found.values())} cannot boot one image; choose one kind")
    return next(iter(found))


def place(aws: Aws, settings: AwsSettings, lines: int) -> AwsSettings:
    processor = architecture(aws, settings)
    first, *others = kinds = list(settings.instance_types)
    if settings.spot and not others:
        size = first.partition(".")[2]
        kinds += [it for family in SPOT_FAMILIES[processor] if (it := f"{family}.{size}") != first]
    small = SMALL_MANAGERS[processor] if lines <= SMALL_MANAGER_LINES else first
    manager = settings.manager_type or small
    zones = defaultdict(set)
    for offer in aws.each(
        "ec2.describe_instance_type_offerings",
        "InstanceTypeOfferings",
        LocationType="availability-zone",
        Filters=[{"Name": "instance-type", "Values": [*kinds, manager]}],
    ):
        zones[offer["InstanceType"]].add(offer["Location"])
    # Not every zone has every type, and a group would keep trying one that has not.
    usable = zones[first] & zones[manager]
    chosen = [
        one["SubnetId"] for one in subnets(aws, settings) if one["AvailabilityZone"] in usable
    ]
    if not chosen:
        raise UsageError(
            f"no subnet is in a zone of {aws.region} that offers both {first} and {manager};"
            " see fleet.aws.instance_types, manager_type and subnets"
        )
    offered = tuple(kind for kind in kinds if zones[kind])
    return replace(settings, instance_types=offered, manager_type=manager, subnets=tuple(chosen))


def subnets(aws: Aws, settings: AwsSettings) -> list[Reply]:
    wanted = {"Name": "default-for-az", "Values": ["true"]}
    if settings.subnets:
        wanted = {"Name": "subnet-id", "Values": list(settings.subnets)}
    found = {
        it["SubnetId"]: it for it in aws.each("ec2.describe_subnets", "Subnets", Filters=[wanted])
    }
    if missing := set(settings.subnets) - found.keys():
        raise UsageError(f"{aws.region} has no subnet {', '.join(sorted(missing))}")
    if not found:
        raise UsageError(f"{aws.region} has no default VPC; name subnets in fleet.aws.subnets")
    if len({subnet["VpcId"] for subnet in found.values()}) > 1:
        raise UsageError("fleet.aws.subnets must all be in one VPC")
    return [found[name] for name in settings.subnets or sorted(found)]


def instances(aws: Aws, wanted: dict[str, str], states: tuple[str, ...]) -> Iterator[Reply]:
    filters = [*tags.filters(wanted), {"Name": "instance-state-name", "Values": list(states)}]
    return aws.each("ec2.describe_instances", "Reservations[].Instances[]", Filters=filters)


def require_room(aws: Aws, settings: AwsSettings, more: int) -> None:
    most = settings.max_instances
    if most and (running := instances_outside(aws, None)) + more > most:
        raise UsageError(
            f"the account runs {running} instances in {aws.region}, and {more} more would pass"
            f" fleet.aws.max_instances ({most}). Stop some first."
        )


def instances_outside(aws: Aws, group: str | None) -> int:
    """All that the account runs in the region, or is about to, but for the members of `group`."""
    running = {one["InstanceId"] for one in instances(aws, {}, COUNTED_STATES)}
    coming = 0
    for other in aws.each("autoscaling.describe_auto_scaling_groups", "AutoScalingGroups"):
        members = {
            one["InstanceId"]
            for one in other["Instances"]
            if not one["LifecycleState"].startswith("Terminat")
        }
        if other["AutoScalingGroupName"] == group:
            running -= members
        else:
            coming += max(0, other["DesiredCapacity"] - len(members & running))
    return len(running) + coming

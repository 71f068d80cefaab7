"""A fleet of two Auto Scaling groups. AWS replaces what dies; we only set the numbers."""

import base64
from datetime import UTC, datetime, timedelta

from runner.backends.aws import images, placement, roles, tags
from runner.backends.aws.group import Group
from runner.backends.aws.queue import SqsQueue
from runner.backends.aws.session import Aws, Reply
from runner.backends.aws.store import S3Store
from runner.backends.aws.userdata import user_data
from runner.backends.protocols import Node
from runner.errors import BackendError
from runner.protocol import AwsSettings, FleetSettings, NodeSettings, Role
from runner.records import Records

BOOT_TIME = timedelta(seconds=100)
UP = ("pending", "running")


class AutoScalingFleet:
    def __init__(self, aws: Aws, store: S3Store, name: str, generation: int) -> None:
        self._aws, self._store, self._name, self._generation = aws, store, name, generation
        self._marks = tags.of_fleet(name) | {tags.GENERATION: str(generation)}
        stem = f"runner-{name}-{generation}"
        self.tasks, self.results = SqsQueue(aws, f"{stem}-tasks"), SqsQueue(aws, f"{stem}-results")
        self._manager, self._workers = (
            Group(aws, f"{stem}-{role}", self._marks | {tags.ROLE: role})
            for role in ("manager", "worker")
        )
        self._crowded = ""

    def start(self, settings: FleetSettings) -> None:
        chosen = settings.aws
        assert chosen and chosen.manager_type and chosen.ami
        self.tasks.create(self._marks)
        self.results.create(self._marks)
        if not (image := images.described(self._aws, chosen.ami)):
            raise BackendError(f"the image {chosen.ami} is gone")
        size = max(
            one.get("Ebs", {}).get("VolumeSize", 0) for one in image[0]["BlockDeviceMappings"]
        )
        disk = {
            "VolumeType": "gp3",
            "VolumeSize": size,
            "Encrypted": True,
            "DeleteOnTermination": True,
        }
        common = {
            "ImageId": chosen.ami,
            "SecurityGroupIds": [self._security_group(chosen)],
            "MetadataOptions": {"HttpTokens": "required", "HttpPutResponseHopLimit": 1},
            "BlockDeviceMappings": [{"DeviceName": image[0]["RootDeviceName"], "Ebs": disk}],
        }
        worker, manager = (common | self._identity(role, chosen) for role in ("worker", "manager"))
        subnets = chosen.subnets
        self._workers.create(
            worker, chosen.instance_types, chosen.spot, subnets, settings.max_workers
        )
        self._manager.create(manager, (chosen.manager_type,), False, subnets, 1)
        self._manager.resize(1)

    def _identity(self, role: Role, chosen: AwsSettings) -> Reply:
        aws, bucket = self._aws, self._store.bucket
        node = NodeSettings(
            role, "aws", self._name, self._generation, aws.region, bucket, aws.endpoint
        )
        profile = chosen.instance_profile or roles.name_of(aws.region, self._name, role)
        return {
            "IamInstanceProfile": {"Arn" if profile.startswith("arn:") else "Name": profile},
            "UserData": base64.b64encode(user_data(node).encode()).decode(),
        }

    def _security_group(self, chosen: AwsSettings) -> str:
        """A new group lets nothing in and everything out, which is just what nodes need."""
        aws, name = self._aws, f"runner-{self._name}-nodes"
        vpc = placement.subnets(aws, chosen)[0]["VpcId"]
        marks = tags.of_fleet(self._name)
        created = aws.call(
            "ec2.create_security_group",
            ["InvalidGroup.Duplicate"],
            GroupName=name,
            Description="runner nodes: no way in",
            VpcId=vpc,
            TagSpecifications=tags.specified(marks, "security-group"),
        )
        if created:
            return str(created["GroupId"])
        named = [{"Name": "group-name", "Values": [name]}, {"Name": "vpc-id", "Values": [vpc]}]
        filters = [*named, *tags.filters(marks)]
        for group in aws.each("ec2.describe_security_groups", "SecurityGroups", Filters=filters):
            return str(group["GroupId"])
        raise BackendError(f"a security group {name} exists that is not runner's; rename the fleet")

    def mend(self) -> None:
        """The manager's group does that."""

    def is_alive(self) -> bool:
        return bool(self._manager.size() or self.nodes())

    def nodes(self) -> list[Node]:
        found = placement.instances(self._aws, self._marks, UP)
        return sorted(Node(role_of(one), one["InstanceId"]) for one in found)

    def scale(self, workers: int, settings: FleetSettings) -> None:
        self._crowded = ""
        if workers and settings.aws and (most := settings.aws.max_instances):
            room = most - placement.instances_outside(self._aws, self._workers.name)
            # One is kept spare, as a replacement may start before the dead instance has gone.
            workers = max(0, min(workers, room - 1 if room > 1 else room))
            if not workers:
                self._crowded = f"the account already runs fleet.aws.max_instances ({most})"
        if self._workers.size() != workers:
            self._workers.resize(workers)

    def postpone_shutdown(self) -> None:
        self._workers.postpone_shutdown()
        self._manager.postpone_shutdown()

    def trouble(self) -> str:
        groups = self._crowded or self._manager.trouble() or self._workers.trouble()
        return groups or self._boot_trouble()

    def _boot_trouble(self) -> str:
        records = Records(self._store, self._name)
        up = list(placement.instances(self._aws, self._marks, UP))
        prefix = records.keys.boot_failures(self._generation)
        for node in records.names(prefix):
            if any(node.endswith(one["InstanceId"]) for one in up):
                lines = (
                    (self._store.get(prefix + node) or b"").decode(errors="replace").splitlines()
                )
                telling = [line for line in lines if "fatal" in line or "ERROR" in line] or lines
                return f"{node} failed to boot: {''.join(telling[-1:])[:200]}; see runner logs"
        state, _ = records.state()
        for one in up if state and not state.manager else ():
            if datetime.now(UTC) - one["LaunchTime"] > BOOT_TIME:
                return (
                    f"{one['InstanceId']} is running but has not reported; check that the image is"
                    " runner's, and that the subnet and instance profile let it reach S3"
                )
        return ""

    def stop_workers(self) -> None:
        self._workers.remove()
        self.tasks.remove()
        self.results.remove()

    def stop_manager(self) -> None:
        self._manager.remove()


def role_of(instance: Reply) -> Role:
    return "manager" if tags.on(instance)[tags.ROLE] == "manager" else "worker"

"""The Auto Scaling group, and its launch template, for one role in one generation of a fleet."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from runner.backends.aws import tags
from runner.backends.aws.session import Aws, AwsError, Reply, until_consistent

SHUTDOWN_AFTER = timedelta(minutes=20)
PLAIN_WORDS = {
    "vCPU": "your EC2 vCPU quota is used up; lower fleet.max_workers or ask AWS for more",
    "spot instance count": "your Spot quota is used up; lower fleet.max_workers or turn spot off",
    "capacity": "AWS has no capacity for these instance types now; add to fleet.aws.instance_types",
    "not authorized": "AWS refused to launch instances; `runner iam-policy` prints what is needed",
    "instance profile": "the instance profile cannot be used; see fleet.aws.instance_profile",
}


class Group:
    def __init__(self, aws: Aws, name: str, marks: dict[str, str]) -> None:
        self._aws, self.name, self._marks = aws, name, marks

    def _call(self, operation: str, *unless: str, **parameters: Any) -> Reply:
        action = f"autoscaling.{operation}"
        return self._aws.call(action, unless, AutoScalingGroupName=self.name, **parameters)

    def create(
        self,
        template: Reply,
        kinds: tuple[str, ...],
        spot: bool,
        subnets: tuple[str, ...],
        most: int,
    ) -> None:
        """Empty, and with its shutdown scheduled before it can hold anything."""
        marks = self._marks | {"Name": self.name}
        data = template | {"TagSpecifications": tags.specified(marks, "instance", "volume")}
        self._aws.call(
            "ec2.create_launch_template",
            ["InvalidLaunchTemplateName.AlreadyExistsException"],
            LaunchTemplateName=self.name,
            LaunchTemplateData=data | {"InstanceType": kinds[0]},
            TagSpecifications=tags.specified(marks, "launch-template"),
        )
        # A new profile, template or service-linked role takes a while to be seen everywhere.
        patiently = until_consistent("IAM Instance Profile", "launch template", "service-linked")
        patiently(
            self._call,
            "create_auto_scaling_group",
            "AlreadyExists",
            MinSize=0,
            DesiredCapacity=0,
            MaxSize=most,
            VPCZoneIdentifier=",".join(subnets),
            Tags=[tag | {"PropagateAtLaunch": True} for tag in tags.listed(marks)],
            **self._launching(kinds, spot),
        )
        patiently = until_consistent("not found")
        # Rebalancing would end healthy workers, and may exceed the group's maximum.
        patiently(self._call, "suspend_processes", ScalingProcesses=["AZRebalance"])
        patiently(self.postpone_shutdown)

    def _launching(self, kinds: tuple[str, ...], spot: bool) -> Reply:
        template = {"LaunchTemplateName": self.name, "Version": "1"}
        if len(kinds) == 1 and not spot:
            return {"LaunchTemplate": template}  # Learner Labs may not allow mixed policies.
        overrides = [{"InstanceType": kind} for kind in kinds]
        policy = {
            "LaunchTemplate": {"LaunchTemplateSpecification": template, "Overrides": overrides},
            "InstancesDistribution": {
                "OnDemandPercentageAboveBaseCapacity": 0 if spot else 100,
                "SpotAllocationStrategy": "price-capacity-optimized",
            },
        }
        return {"MixedInstancesPolicy": policy}

    def postpone_shutdown(self) -> None:
        self._call(
            "put_scheduled_update_group_action",
            ScheduledActionName="shutdown",
            StartTime=datetime.now(UTC) + SHUTDOWN_AFTER,
            MinSize=0,
            MaxSize=0,
            DesiredCapacity=0,
        )

    def resize(self, size: int) -> None:
        self._call("set_desired_capacity", DesiredCapacity=size)

    def size(self) -> int | None:
        """What it is asked to hold; None if it is gone or going."""
        action = "autoscaling.describe_auto_scaling_groups"
        for group in self._aws.each(action, "AutoScalingGroups", AutoScalingGroupNames=[self.name]):
            if not group.get("Status"):
                return int(group["DesiredCapacity"])
        return None

    def trouble(self) -> str:
        """Quota and capacity failures show only here, after the call that asked has succeeded."""
        newest = self._call("describe_scaling_activities", "ValidationError", MaxRecords=1)
        for activity in newest.get("Activities", ()):
            if activity["StatusCode"] in ("Failed", "Cancelled"):
                said = activity.get("StatusMessage", "a launch failed")
                plain = (
                    words for sign, words in PLAIN_WORDS.items() if sign.lower() in said.lower()
                )
                return (
                    f"{next(plain, 'an instance could not be launched')} (AWS says: {said[:200]})"
                )
        return ""

    def remove(self) -> None:
        """The group goes last, since a manager that removes its own is not there for long."""
        aws, named = self._aws, tags.filters(tags.OURS | {"Name": self.name})
        listing = "ec2.describe_launch_templates", "LaunchTemplates[].LaunchTemplateId"
        try:
            for template in aws.each(*listing, Filters=named):
                with suppress(AwsError):  # Someone else was quicker. A template costs nothing.
                    aws.call("ec2.delete_launch_template", LaunchTemplateId=template)
        finally:
            try:
                self._call("delete_auto_scaling_group", ForceDelete=True)
            except AwsError:
                if self.size() is not None:
                    raise

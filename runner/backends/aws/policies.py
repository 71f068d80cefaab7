"""The IAM policies of the user, the manager and the workers."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from runner import protocol
from runner.backends.aws import tags
from runner.protocol import FleetKeys, Role

type Policy = dict[str, Any]

BUCKET_PREFIX = "runner-store"
ROLE_PATH = "/runner/"
WATCH = (
    "autoscaling:DescribeAutoScalingGroups autoscaling:DescribeScalingActivities"
    " ec2:DescribeInstances ec2:DescribeLaunchTemplates"
)
STEER = (
    "autoscaling:SetDesiredCapacity autoscaling:PutScheduledUpdateGroupAction"
    " autoscaling:DeleteAutoScalingGroup ec2:DeleteLaunchTemplate"
)
CONSUME = "sqs:ReceiveMessage sqs:DeleteMessage sqs:ChangeMessageVisibility"


class Scope(NamedTuple):
    """Any part may be *."""

    partition: str
    account: str
    region: str
    fleet: str

    def objects(self, *prefixes: str) -> list[str]:
        return [f"{bucket}/{prefix}" for bucket in self.buckets for prefix in prefixes]

    @property
    def buckets(self) -> list[str]:
        name = f"arn:{self.partition}:s3:::{BUCKET_PREFIX}-{self.account}-{self.region}"
        return [name] if self.region == "*" else [name, f"{name}-an"]

    def queues(self, kind: str) -> list[str]:
        return [
            f"arn:{self.partition}:sqs:{self.region}:{self.account}:runner-{self.fleet}-*{kind}"
        ]

    def iam(self, *paths: str) -> list[str]:
        return [f"arn:{self.partition}:iam::{self.account}:{path}" for path in paths]


def allow(actions: str, resources: Iterable[str] = ("*",), **conditions: object) -> Policy:
    statement = {"Effect": "Allow", "Action": actions.split(), "Resource": list(resources)}
    return statement | ({"Condition": conditions} if conditions else {})


def policy(*statements: Policy) -> Policy:
    return {"Version": "2012-10-17", "Statement": list(statements)}


def node_policy(role: Role, scope: Scope) -> Policy:
    keys = FleetKeys(scope.fleet)
    jobs = f"{protocol.JOBS}{scope.fleet}/*"
    common = [
        allow("s3:ListBucket", scope.buckets),  # Without it a missing key is a 403.
        allow("s3:GetObject", scope.objects(keys.state, jobs)),
        allow("s3:PutObject", scope.objects(f"{keys.logs}*")),
        allow("sqs:GetQueueUrl", scope.queues("")),
    ]
    if role == "worker":
        written = (protocol.RESULTS, protocol.SEEN, protocol.WORK, protocol.INPUTS)
        return policy(
            *common,
            allow("s3:GetObject s3:PutObject", scope.objects(*(f"{one}*" for one in written))),
            allow("s3:GetObject", scope.objects(f"{protocol.MODELS}*")),
            allow(f"{CONSUME} sqs:SendMessage", scope.queues("-tasks")),
            allow("sqs:SendMessage", scope.queues("-results")),
        )
    return policy(
        *common,
        allow("s3:GetObject", scope.objects(f"{keys.logs}*")),
        allow("s3:PutObject", scope.objects(keys.state, jobs)),
        allow("s3:DeleteObject", scope.objects(f"{keys.open}*")),
        allow("sqs:SendMessage sqs:DeleteQueue", scope.queues("-tasks")),
        allow(f"{CONSUME} sqs:DeleteQueue", scope.queues("-results")),
        allow(WATCH),
        allow(STEER, StringLike={f"aws:ResourceTag/{tags.FLEET}": scope.fleet}),
    )


def source_policy(partition: str, bucket: str) -> Policy:
    """What workers are also given for each bucket that a list names."""
    arn = f"arn:{partition}:s3:::{bucket}"
    return policy(allow("s3:GetObject", [f"{arn}/*"]), allow("s3:ListBucket", [arn]))


def user_policy(scope: Scope, manages_roles: bool) -> Policy:
    ours = {f"aws:ResourceTag/{tags.MANAGED}": "true"}
    roles = scope.iam(f"role{ROLE_PATH}*", f"instance-profile{ROLE_PATH}*")
    statements = [
        allow(
            "s3:CreateBucket s3:DeleteBucket s3:ListBucket s3:GetBucketTagging s3:PutBucketTagging"
            " s3:PutBucketPublicAccessBlock s3:PutEncryptionConfiguration"
            " s3:PutLifecycleConfiguration",
            scope.buckets,
        ),
        allow("s3:GetObject s3:PutObject s3:DeleteObject", scope.objects("*")),
        allow(
            "sqs:CreateQueue sqs:TagQueue sqs:GetQueueUrl sqs:ListQueueTags sqs:DeleteQueue",
            scope.queues(""),
        ),
        allow(
            f"{WATCH} ec2:DescribeImages ec2:DescribeInstanceTypes ec2:DescribeSubnets"
            " ec2:DescribeInstanceTypeOfferings ec2:DescribeSecurityGroups ec2:DescribeKeyPairs"
            " ec2:DescribeSnapshots ec2:DescribeSpotPriceHistory"
            " pricing:GetProducts servicequotas:GetServiceQuota sqs:ListQueues"
            " sts:GetCallerIdentity"
        ),
        # Auto Scaling checks that whoever creates a group could launch its instances.
        allow("ec2:CreateSecurityGroup ec2:CreateLaunchTemplate ec2:RunInstances"),
        allow(
            "ec2:CreateTags",
            StringEquals={
                "ec2:CreateAction": ["CreateSecurityGroup", "CreateLaunchTemplate", "RunInstances"]
            },
        ),
        allow(
            "autoscaling:CreateAutoScalingGroup autoscaling:CreateOrUpdateTags",
            StringEquals={f"aws:RequestTag/{tags.MANAGED}": "true"},
        ),
        allow(
            f"{STEER} autoscaling:SuspendProcesses ec2:TerminateInstances ec2:DeleteSecurityGroup"
            " ec2:DeleteKeyPair ec2:DeregisterImage ec2:DeleteSnapshot",
            StringEquals=ours,
        ),
        allow(
            "iam:CreateServiceLinkedRole",
            StringEquals={
                "iam:AWSServiceName": ["autoscaling.amazonaws.com", "spot.amazonaws.com"]
            },
        ),
    ]
    if manages_roles:
        actions = (
            "iam:CreateRole iam:TagRole iam:ListRoleTags iam:PutRolePolicy iam:ListRolePolicies"
            " iam:DeleteRolePolicy iam:DeleteRole iam:CreateInstanceProfile iam:TagInstanceProfile"
            " iam:GetInstanceProfile iam:AddRoleToInstanceProfile"
            " iam:RemoveRoleFromInstanceProfile iam:DeleteInstanceProfile"
        )
        # A name that does not exist yet has no path, so it is matched by its prefix.
        unborn = scope.iam("role/runner-*", "instance-profile/runner-*")
        statements += [allow(actions, [*roles, *unborn]), allow("iam:ListRoles")]
        statements.append(allow("iam:PassRole", roles[:1]))
    else:  # The role inside a profile that we are given cannot be known without an IAM call.
        to_ec2 = {"iam:PassedToService": "ec2.amazonaws.com*"}
        statements.append(allow("iam:PassRole", scope.iam("role/*"), StringLike=to_ec2))
    return policy(*statements)

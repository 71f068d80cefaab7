"""A role and an instance profile for a fleet's manager, and for its workers."""

import json
from collections.abc import Iterable, Iterator

from runner.backends.aws import tags
from runner.backends.aws.policies import (
    ROLE_PATH,
    Policy,
    Scope,
    node_policy,
    policy,
    source_policy,
)
from runner.backends.aws.session import Aws, until_consistent
from runner.protocol import Role

THERE = ["EntityAlreadyExists"]
GONE = ["NoSuchEntity"]
TRUST = policy(
    {"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}
)


def name_of(region: str, fleet: str, role: Role) -> str:
    return f"runner-{region}-{fleet}-{role}"  # IAM is global, and fleets are not.


def ensure(aws: Aws, scope: Scope, role: Role, source_buckets: Iterable[str] = ()) -> None:
    name = name_of(aws.region, scope.fleet, role)
    common = {"Path": f"{ROLE_PATH}{aws.region}/", "Tags": tags.listed(tags.of_fleet(scope.fleet))}
    patiently = until_consistent("NoSuchEntity", "ConcurrentModification")
    trust = json.dumps(TRUST)
    aws.call("iam.create_role", THERE, RoleName=name, AssumeRolePolicyDocument=trust, **common)
    policies: dict[str, Policy] = {"runner": node_policy(role, scope)}
    policies |= {f"read-{one}": source_policy(scope.partition, one) for one in source_buckets}
    for title, document in policies.items():
        named = {"RoleName": name, "PolicyName": title, "PolicyDocument": json.dumps(document)}
        patiently(aws.call, "iam.put_role_policy", **named)
    aws.call("iam.create_instance_profile", THERE, InstanceProfileName=name, **common)
    profile = patiently(aws.call, "iam.get_instance_profile", InstanceProfileName=name)
    if not profile["InstanceProfile"]["Roles"]:
        # LimitExceeded: another client has just added it, and a profile holds one role.
        both = {"InstanceProfileName": name, "RoleName": name}
        patiently(aws.call, "iam.add_role_to_instance_profile", ["LimitExceeded"], **both)


def find(aws: Aws, fleet: str | None) -> Iterator[str]:
    for name in aws.each(
        "iam.list_roles", "Roles[].RoleName", PathPrefix=f"{ROLE_PATH}{aws.region}/"
    ):
        found = aws.call("iam.list_role_tags", GONE, RoleName=name)
        if tags.match(tags.on(found), tags.of_fleet(fleet)):
            yield name


def remove(aws: Aws, name: str) -> None:
    """The role goes last, as it is what `find` finds after an interruption."""
    profile = aws.call("iam.get_instance_profile", GONE, InstanceProfileName=name)
    if profile and profile["InstanceProfile"]["Roles"]:
        both = {"InstanceProfileName": name, "RoleName": name}
        aws.call("iam.remove_role_from_instance_profile", GONE, **both)
    aws.call("iam.delete_instance_profile", GONE, InstanceProfileName=name)
    for title in list(aws.each("iam.list_role_policies", "PolicyNames", RoleName=name)):
        aws.call("iam.delete_role_policy", GONE, RoleName=name, PolicyName=title)
    aws.call("iam.delete_role", GONE, RoleName=name)

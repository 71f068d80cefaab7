"""All that runner has in a region, found by tag alone."""

from collections.abc import Iterator
from functools import partial

from runner.backends.aws import bucket, images, placement, roles, tags
from runner.backends.aws.group import Group
from runner.backends.aws.queue import NO_QUEUE
from runner.backends.aws.session import DENIED, Aws, AwsError
from runner.backends.aws.store import S3Store
from runner.backends.protocols import Resource

NOT_YET_GONE = (*placement.COUNTED_STATES, "stopped")
# The noun in the calls that list and delete it, its list in the reply, and its id.
EC2_THINGS = {
    "launch template": ("launch_template", "LaunchTemplates", "LaunchTemplateId"),
    "security group": ("security_group", "SecurityGroups", "GroupId"),
    "key pair": ("key_pair", "KeyPairs", "KeyName"),
}


def of_fleets(aws: Aws, name: str | None) -> Iterator[Resource]:
    """With whatever a bake left behind, which belongs to no fleet."""
    wanted = tags.of_fleet(name)
    for group in aws.each("autoscaling.describe_auto_scaling_groups", "AutoScalingGroups"):
        if tags.match(tags.on(group), wanted):
            title = group["AutoScalingGroupName"]
            yield Resource("Auto Scaling group", title, Group(aws, title, wanted).remove)
    searches = [wanted, tags.OURS | {tags.ROLE: "builder"}] if name else [wanted]
    for marks in searches:
        for one in placement.instances(aws, marks, NOT_YET_GONE):
            end = partial(aws.call, "ec2.terminate_instances", InstanceIds=[one["InstanceId"]])
            yield Resource("instance", one["InstanceId"], end)
    # Without MaxResults, SQS stops at 1,000 queues and gives no token.
    paging = {"PageSize": 1000}
    for url in aws.each(
        "sqs.list_queues", "QueueUrls", QueueNamePrefix="runner-", PaginationConfig=paging
    ):
        found = aws.call("sqs.list_queue_tags", (*NO_QUEUE, *DENIED), QueueUrl=url)
        if tags.match(found.get("Tags", {}), wanted):
            delete = partial(aws.call, "sqs.delete_queue", NO_QUEUE, QueueUrl=url)
            yield Resource("queue", url.rpartition("/")[2], delete)
    for marks in searches:
        for kind, (noun, path, key) in EC2_THINGS.items():
            # With no MaxResults, these calls return everything at once.
            for one in aws.call(f"ec2.describe_{noun}s", Filters=tags.filters(marks))[path]:
                if tags.match(tags.on(one), marks):
                    yield Resource(
                        kind, one[key], partial(aws.call, f"ec2.delete_{noun}", **{key: one[key]})
                    )


def of_roles(aws: Aws, name: str | None) -> Iterator[Resource]:
    try:
        for role in roles.find(aws, name):
            yield Resource("role and instance profile", role, partial(roles.remove, aws, role))
    except AwsError as error:
        if error.code not in DENIED:  # Whoever may not list roles has made none.
            raise


def stored(aws: Aws, store: S3Store) -> Iterator[Resource]:
    for image in images.baked(aws):
        deregister = partial(
            aws.call,
            "ec2.deregister_image",
            ImageId=image["ImageId"],
            DeleteAssociatedSnapshots=True,
        )
        yield Resource("image", image["ImageId"], deregister)
    # Deregistering can succeed and still leave some.
    ours = {"OwnerIds": ["self"], "Filters": tags.filters(tags.OURS)}
    for snapshot in aws.each("ec2.describe_snapshots", "Snapshots[].SnapshotId", **ours):
        yield Resource(
            "snapshot", snapshot, partial(aws.call, "ec2.delete_snapshot", SnapshotId=snapshot)
        )
    if bucket.exists(store) and bucket.is_tagged(store):
        yield Resource(
            "bucket with all stored results", store.bucket, partial(bucket.remove, store)
        )

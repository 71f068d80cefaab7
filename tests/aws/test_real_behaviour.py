"""Documented behaviour of AWS that moto lacks, played back with botocore's Stubber."""

import base64
import json
from datetime import UTC, datetime

import pytest
from botocore.stub import ANY, Stubber

from runner.backends.aws import bucket, images, inventory, prices
from runner.backends.aws.group import Group
from runner.backends.aws.queue import BATCH_BYTES, SqsQueue, batches
from runner.backends.aws.session import Aws
from runner.backends.aws.store import S3Store
from runner.backends.protocols import Conflict, Message, Needs
from runner.errors import BackendError
from runner.protocol import AwsSettings

pytestmark = pytest.mark.aws
OURS = {"Bucket": "runner-store-1-eu-west-1-an", "ExpectedBucketOwner": "1"}


@pytest.fixture
def aws():
    return Aws("eu-west-1")


@pytest.fixture
def stub(aws):
    made = {}

    def stubber(service):
        if service not in made:
            made[service] = Stubber(aws.client(service))
            made[service].activate()
        return made[service]

    yield stubber
    for one in made.values():
        one.assert_no_pending_responses()


@pytest.fixture
def queue(aws, stub):
    stub("sqs").add_response("get_queue_url", {"QueueUrl": "url"})
    return SqsQueue(aws, "q")


@pytest.fixture
def store(aws):
    return S3Store(aws, *OURS.values())


def failed(number, code, senders=False):
    return {"Successful": [], "Failed": [{"Id": number, "Code": code, "SenderFault": senders}]}


def test_only_the_failed_entries_of_a_batch_are_sent_again(queue, stub):
    again = {
        "QueueUrl": "url",
        "Entries": [{"Id": "1", "MessageBody": base64.b64encode(b"\0b").decode()}],
    }
    stub("sqs").add_response("send_message_batch", failed("1", "InternalError"))
    stub("sqs").add_response("send_message_batch", {"Successful": [], "Failed": []}, again)
    queue.send([b"a", b"\0b", b"c"])


def test_an_entry_that_keeps_failing_is_an_error(queue, stub):
    for _ in range(5):
        stub("sqs").add_response("delete_message_batch", failed("0", "InternalError"))
    with pytest.raises(BackendError):
        queue.delete([Message(b"", "handle", 1)])
    stub("sqs").add_response("send_message_batch", failed("0", "InvalidMessageContents", True))
    with pytest.raises(BackendError):
        queue.send([b"a"])


@pytest.mark.parametrize(
    "code",
    [
        "InvalidParameterValue",
        "AWS.SimpleQueueService.MessageNotInflight",
        "ReceiptHandleIsInvalid",
    ],
)
def test_a_lost_lease_is_no_error(queue, stub, code):
    stub("sqs").add_response("change_message_visibility_batch", failed("0", code, True))
    queue.renew([Message(b"", "stale", 1)])


def test_polls_are_long_and_a_full_queue_gives_nothing(queue, stub):
    asked = {
        "QueueUrl": "url",
        "MaxNumberOfMessages": 10,
        "WaitTimeSeconds": 20,
        "MessageSystemAttributeNames": ANY,
    }
    stub("sqs").add_client_error("receive_message", "OverLimit", expected_params=asked)
    assert queue.receive(50, wait=300) == []


def test_a_batch_keeps_within_ten_entries_and_one_mebibyte():
    sizes = [400_000] * 5 + [1] * 25
    made = list(batches({"MessageBody": "x" * size} for size in sizes))
    assert [len(entry["MessageBody"]) for batch in made for entry in batch] == sizes
    assert max(map(len, made)) == 10
    assert max(sum(len(entry["MessageBody"]) for entry in batch) for batch in made) <= BATCH_BYTES


def test_a_409_is_tried_again(store, stub):
    stub("s3").add_client_error("put_object", "ConditionalRequestConflict", http_status_code=409)
    wanted = OURS | {"Key": "k", "Body": b"x", "Metadata": ANY, "IfMatch": "old"}
    stub("s3").add_response("put_object", {"ETag": "new"}, wanted)
    assert store.swap("k", b"x", "old") == "new"


def test_a_412_from_our_own_first_try_is_a_success(store, stub, monkeypatch):
    monkeypatch.setattr("uuid.uuid4", lambda: type("Id", (), {"hex": "ours"}))
    for writer in ("ours", "theirs"):
        stub("s3").add_client_error("put_object", "PreconditionFailed", http_status_code=412)
        stub("s3").add_response("head_object", {"ETag": "e", "Metadata": {"writer": writer}})
    assert store.swap("k", b"x", None) == "e"
    with pytest.raises(Conflict):
        store.swap("k", b"x", None)


def test_deletes_go_by_the_thousand_and_one_refused_key_is_an_error(store, stub):
    def asked(keys):
        return OURS | {"Delete": {"Objects": [{"Key": key} for key in keys], "Quiet": True}}

    keys = [str(number) for number in range(1001)]
    stub("s3").add_response("delete_objects", {}, asked(keys[:1000]))
    errors = {"Errors": [{"Key": "1000", "Code": "InternalError", "Message": "try later"}]}
    stub("s3").add_response("delete_objects", errors, asked(keys[1000:]))
    with pytest.raises(BackendError, match="try later"):
        store.delete(keys)


def test_a_strangers_bucket_with_our_name_is_never_used(aws, stub):
    stub("s3").add_client_error("head_bucket", "404", expected_params=OURS)
    squatted = OURS | {"Bucket": "runner-store-1-eu-west-1"}
    stub("s3").add_client_error("head_bucket", "403", expected_params=squatted)
    assert bucket.find(aws, "1").bucket == OURS["Bucket"]


def test_a_new_bucket_falls_back_to_a_plain_name_and_may_lag(aws, store, stub):
    s3 = stub("s3")
    s3.add_client_error("head_bucket", "404")
    s3.add_client_error("create_bucket", "AccessDenied")
    where = {"CreateBucketConfiguration": {"LocationConstraint": "eu-west-1"}}
    s3.add_response("create_bucket", {}, {"Bucket": "runner-store-1-eu-west-1", **where})
    s3.add_client_error("put_public_access_block", "NoSuchBucket")
    for setting in (
        "public_access_block",
        "bucket_encryption",
        "bucket_lifecycle_configuration",
        "bucket_tagging",
    ):
        s3.add_response(f"put_{setting}", {})
    bucket.ensure(aws, store)
    assert store.bucket == "runner-store-1-eu-west-1"


def test_a_new_profile_is_waited_for_and_the_shutdown_lies_ahead(aws, stub):
    class TwentyMinutesAhead:
        __hash__ = None

        def __eq__(self, moment):
            return 1100 < (moment - datetime.now(UTC)).total_seconds() <= 1200

    stub("ec2").add_response("create_launch_template", {})
    scaling = stub("autoscaling")
    lag = "iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name"
    scaling.add_client_error("create_auto_scaling_group", "ValidationError", lag)
    scaling.add_client_error("create_auto_scaling_group", "AlreadyExists")
    named = {"AutoScalingGroupName": "group"}
    scaling.add_response("suspend_processes", {}, named | {"ScalingProcesses": ["AZRebalance"]})
    zero = {"MinSize": 0, "MaxSize": 0, "DesiredCapacity": 0, "StartTime": TwentyMinutesAhead()}
    scaling.add_response(
        "put_scheduled_update_group_action", {}, named | zero | {"ScheduledActionName": ANY}
    )
    Group(aws, "group", {}).create({}, ("m7g.large",), False, ("subnet-1",), 3)


def test_removing_a_group_is_forced_and_can_be_repeated(aws, stub):
    stub("ec2").add_response("describe_launch_templates", {"LaunchTemplates": []})
    forced = {"AutoScalingGroupName": "group", "ForceDelete": True}
    stub("autoscaling").add_client_error(
        "delete_auto_scaling_group", "ScalingActivityInProgress", expected_params=forced
    )
    going = {
        "AutoScalingGroupName": "group",
        "MinSize": 0,
        "MaxSize": 0,
        "DesiredCapacity": 0,
        "DefaultCooldown": 0,
    }
    going |= {
        "AvailabilityZones": ["a"],
        "HealthCheckType": "EC2",
        "CreatedTime": datetime.now(UTC),
        "Status": "Delete in progress",
    }
    stub("autoscaling").add_response("describe_auto_scaling_groups", {"AutoScalingGroups": [going]})
    Group(aws, "group", {}).remove()


def test_snapshots_are_deleted_apart_from_their_image_across_pages(aws, store, stub):
    stub("ec2").add_response("describe_images", {"Images": []})
    stub("ec2").add_response(
        "describe_snapshots", {"Snapshots": [{"SnapshotId": "a"}], "NextToken": "t"}
    )
    stub("ec2").add_response("describe_snapshots", {"Snapshots": [{"SnapshotId": "b"}]})
    stub("s3").add_client_error("head_bucket", "404")
    assert [one[:2] for one in inventory.stored(aws, store)] == [
        ("snapshot", "a"),
        ("snapshot", "b"),
    ]


def test_an_image_that_is_still_being_made_is_passed_over(aws, stub):
    arm = {"ProcessorInfo": {"SupportedArchitectures": ["arm64"]}}
    stub("ec2").add_response("describe_instance_types", {"InstanceTypes": [arm]})
    found = [
        {"ImageId": state, "State": state, "CreationDate": date, "Architecture": "arm64"}
        for state, date in (("available", "2026"), ("pending", "2027"))
    ]
    stub("ec2").add_response("describe_images", {"Images": found})
    needs = Needs("default", 1, "en", None, frozenset(), frozenset(), "")
    assert images.choose(aws, AwsSettings(("m7g.large",), False, ()), needs) == "available"


def test_prices_come_from_the_best_source_that_answers(aws, stub):
    extra = prices.DISK_AND_ADDRESS
    history = [{"SpotPrice": price} for price in ("0.03", "0.04", "0.09")]
    stub("ec2").add_response("describe_spot_price_history", {"SpotPriceHistory": history})
    assert prices.price_of(aws, ("m7g.large",), spot=True) == (0.04 + extra, "Spot price history")
    terms = {
        "terms": {"OnDemand": {"x": {"priceDimensions": {"y": {"pricePerUnit": {"USD": "0.091"}}}}}}
    }
    stub("pricing").add_response("get_products", {"PriceList": [json.dumps(terms)]})
    assert prices.price_of(aws, ("m7g.large",), spot=False) == (0.091 + extra, "the AWS Price List")
    for kind, hourly in (("m7g.2xlarge", 4 * 0.0816 + extra), ("x9.large", None)):
        stub("pricing").add_client_error("get_products", "AccessDeniedException")
        assert prices.price_of(aws, (kind,), spot=False).hourly == hourly

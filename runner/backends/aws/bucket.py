"""The one bucket that all of an account's fleets in a region share."""

from runner.backends.aws import tags
from runner.backends.aws.policies import BUCKET_PREFIX
from runner.backends.aws.session import DENIED, Aws, AwsError, Reply, until_consistent
from runner.backends.aws.store import ABSENT, S3Store
from runner.protocol import SCRATCH, SCRATCH_DAYS

REGIONAL = "-an"
"""Ends a name in the account's own namespace, which nobody else can take."""
ALREADY_OURS = ("BucketAlreadyOwnedByYou", "OperationAborted")
BLOCKS = ("BlockPublicAcls", "IgnorePublicAcls", "BlockPublicPolicy", "RestrictPublicBuckets")


def plain_name(account: str, region: str) -> str:
    return f"{BUCKET_PREFIX}-{account}-{region}"


def owner_of(bucket: str) -> str:
    return bucket.removeprefix(f"{BUCKET_PREFIX}-").partition("-")[0]


def find(aws: Aws, account: str) -> S3Store:
    """The store that exists, or the one to create."""
    name = plain_name(account, aws.region)
    regional, plain = (S3Store(aws, one, account) for one in (name + REGIONAL, name))
    return plain if not exists(regional) and exists(plain) else regional


def exists(store: S3Store) -> bool:
    return bool(store.call("head_bucket", (*ABSENT, *DENIED)))  # Denied: it is someone else's.


def is_tagged(store: S3Store) -> bool:
    found = store.call("get_bucket_tagging", (*ABSENT, "NoSuchTagSet"))
    return tags.match(tags.on(found, "TagSet"), tags.OURS)


def ensure(aws: Aws, store: S3Store) -> None:
    if not exists(store):
        create(aws, store)
    elif is_tagged(store):
        return
    encryption = {"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"}}
    expiry = {
        "ID": "expire-scratch",
        "Status": "Enabled",
        "Filter": {"Prefix": SCRATCH},
        "Expiration": {"Days": SCRATCH_DAYS},
    }
    settings: dict[str, Reply] = {
        "put_public_access_block": {"PublicAccessBlockConfiguration": dict.fromkeys(BLOCKS, True)},
        "put_bucket_encryption": {"ServerSideEncryptionConfiguration": {"Rules": [encryption]}},
        "put_bucket_lifecycle_configuration": {"LifecycleConfiguration": {"Rules": [expiry]}},
        "put_bucket_tagging": {"Tagging": {"TagSet": tags.listed(tags.OURS)}},  # Last: all is set.
    }
    for operation, parameters in settings.items():
        # A new bucket may not show at once, and another client may be setting it up too.
        until_consistent("NoSuchBucket", "OperationAborted")(store.call, operation, **parameters)


def create(aws: Aws, store: S3Store) -> None:
    where = {"CreateBucketConfiguration": {"LocationConstraint": aws.region}}
    if aws.region == "us-east-1":
        where = {}
    try:
        own = "account-regional"
        aws.call(
            "s3.create_bucket", ALREADY_OURS, Bucket=store.bucket, BucketNamespace=own, **where
        )
    except AwsError:  # Not every region or account has such namespaces.
        store.bucket = store.bucket.removesuffix(REGIONAL)
        aws.call("s3.create_bucket", ALREADY_OURS, Bucket=store.bucket, **where)


def remove(store: S3Store) -> None:
    store.delete(entry.key for entry in store.list(""))
    store.call("delete_bucket", ABSENT)

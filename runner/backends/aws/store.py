"""A store in an S3 bucket."""

import uuid
from collections.abc import Collection, Iterable, Iterator
from itertools import batched
from pathlib import Path
from typing import Any

from runner.backends.aws.session import Aws, AwsError, Reply, translated, until_consistent
from runner.backends.protocols import Conflict, Entry
from runner.errors import BackendError
from runner.paths import home, replacing

# Before a fleet's first use there is no bucket, which reads as an empty store.
ABSENT = ("NoSuchKey", "NoSuchBucket", "404")
UNMET = ("PreconditionFailed", "NoSuchKey")
MOST_DELETES = 1000


class S3Store:
    def __init__(self, aws: Aws, bucket: str, account: str) -> None:
        self._aws, self.bucket, self._account = aws, bucket, account

    @property
    def _where(self) -> dict[str, str]:
        # Bucket names are global: never trust one to be ours by its name alone.
        return {"Bucket": self.bucket, "ExpectedBucketOwner": self._account}

    def call(self, operation: str, unless: Collection[str] = (), **parameters: Any) -> Reply:
        return self._aws.call(f"s3.{operation}", unless, **self._where, **parameters)

    def get(self, key: str) -> bytes | None:
        return found[0] if (found := self.get_versioned(key)) else None

    def get_versioned(self, key: str) -> tuple[bytes, str] | None:
        if not (reply := self.call("get_object", ABSENT, Key=key)):
            return None
        with translated("s3"):
            return reply["Body"].read(), reply["ETag"]

    def put(self, key: str, data: bytes) -> None:
        self.call("put_object", Key=key, Body=data)

    def stat(self, key: str) -> Entry | None:
        if not (reply := self.call("head_object", ABSENT, Key=key)):
            return None
        return Entry(key, reply["ContentLength"], reply["LastModified"].timestamp())

    def list(self, prefix: str) -> Iterator[Entry]:
        try:
            for one in self._aws.each(
                "s3.list_objects_v2", "Contents", **self._where, Prefix=prefix
            ):
                yield Entry(one["Key"], one["Size"], one["LastModified"].timestamp())
        except AwsError as error:
            if error.code != "NoSuchBucket":
                raise

    def delete(self, keys: Iterable[str]) -> None:
        for batch in batched(keys, MOST_DELETES, strict=False):
            wanted = {"Objects": [{"Key": key} for key in batch], "Quiet": True}
            for error in self.call("delete_objects", ABSENT, Delete=wanted).get("Errors", ()):
                raise AwsError("s3:DeleteObject", error["Code"], error["Message"])

    def swap(self, key: str, data: bytes, version: str | None) -> str:
        writer = {"writer": uuid.uuid4().hex}
        condition = {"IfMatch": version} if version else {"IfNoneMatch": "*"}
        reply = until_consistent("ConditionalRequestConflict")(
            self.call, "put_object", UNMET, Key=key, Body=data, Metadata=writer, **condition
        )
        if not reply:
            # botocore may have retried a write whose first try had in fact succeeded.
            reply = self.call("head_object", ABSENT, Key=key)
            if reply.get("Metadata") != writer:
                raise Conflict(f"{key} was changed by someone else")
        return str(reply["ETag"])

    def file(self, key: str) -> Path:
        if not (path := home() / "s3-cache" / key).exists():
            owner = {"ExpectedBucketOwner": self._account}
            try:
                with replacing(path) as scratch, translated("s3"):
                    self._aws.client("s3").download_file(self.bucket, key, str(scratch), owner)
            except OSError as error:
                raise BackendError(f"cannot use {home()}: {error.strerror}") from error
        return path

"""Downloading s3:// sources."""

from contextlib import closing
from functools import cache

from botocore.exceptions import BotoCoreError

from runner.backends.aws.session import DENIED, Aws, AwsError, configured_region
from runner.download import CHUNK, Download, PassingFailure, check_size, spool
from runner.errors import BackendError, CredentialsError, DocumentError
from runner.protocol import Seen

FINAL = {
    "NoSuchKey": "no such object in S3",
    "NoSuchBucket": "no such S3 bucket",
    "InvalidObjectState": "the object is archived; restore it first",
}
NEW_POLICY_SECONDS = 8.0


@cache
def source_account() -> Aws:
    return Aws(configured_region() or "us-east-1")  # botocore follows a bucket to its region.


def download_object(url: str, seen: Seen | None) -> Download:
    bucket, _, key = url.removeprefix("s3://").partition("/")
    unchanged = {"IfNoneMatch": seen.etag} if seen and seen.etag else {}
    try:
        reply = source_account().call("s3.get_object", ["304"], Bucket=bucket, Key=key, **unchanged)
    except CredentialsError as error:
        raise DocumentError("no usable AWS credentials for an s3:// source") from error
    except BackendError as error:
        code = error.code if isinstance(error, AwsError) else ""
        if code in FINAL:
            raise DocumentError(FINAL[code]) from error
        if code in DENIED:  # The workers' role may have been given this bucket a moment ago.
            raise PassingFailure("S3 access denied", retry_after=NEW_POLICY_SECONDS) from error
        raise PassingFailure(f"S3 did not serve it ({code or 'no answer'})") from error
    if not reply:
        assert seen
        return Download(seen, None)
    with closing(reply["Body"]) as body:
        check_size(reply["ContentLength"])
        try:
            return spool(body.iter_chunks(CHUNK), reply.get("ContentType", ""), reply["ETag"], "")
        except BotoCoreError as error:
            raise PassingFailure("cut-off body") from error

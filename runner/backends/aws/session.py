"""Calls to AWS, with their failures put into the user's words."""

import os
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random_exponential

from runner.errors import BackendError, CredentialsError, UsageError

CONFIG = Config(
    retries={"mode": "standard", "max_attempts": 5},
    connect_timeout=5,
    read_timeout=30,  # Longer than any long poll.
    max_pool_connections=64,
)
# For look-ups that we can do without.
OPTIONAL = Config(retries={"total_max_attempts": 1}, connect_timeout=3, read_timeout=10)
# The first call of every command: if AWS is out of reach, say so quickly.
FIRST = OPTIONAL.merge(Config(retries={"mode": "standard", "total_max_attempts": 2}))
CONFIGS = {"pricing": OPTIONAL, "service-quotas": OPTIONAL, "sts": FIRST}

BAD_CREDENTIALS = {
    "AuthFailure",
    "ExpiredToken",
    "ExpiredTokenException",
    "InvalidAccessKeyId",
    "InvalidClientTokenId",
    "InvalidToken",
    "RequestExpired",
    "SignatureDoesNotMatch",
    "TokenRefreshRequired",
    "UnrecognizedClientException",
}
DENIED = {"403", "AccessDenied", "AccessDeniedException", "UnauthorizedOperation"}
MISSING_CREDENTIALS = (
    exceptions.NoCredentialsError,
    exceptions.PartialCredentialsError,
    exceptions.CredentialRetrievalError,
    exceptions.TokenRetrievalError,
    exceptions.SSOError,
    exceptions.LoginError,
)
RENEW = "renew them (aws login, aws sso login, or fresh keys in ~/.aws/credentials)"

type Reply = dict[str, Any]


class AwsError(BackendError):
    def __init__(self, action: str, code: str, detail: str) -> None:
        self.code, self.detail, self.is_lasting = code, detail, code in DENIED
        super().__init__(
            f"AWS does not allow {action}; `runner iam-policy` prints what is needed"
            if code in DENIED
            else f"{action} failed: {detail or code}"
        )


@contextmanager
def translated(service: str) -> Iterator[None]:
    try:
        yield
    except exceptions.ClientError as error:
        code, detail = (error.response.get("Error", {}).get(key, "") for key in ("Code", "Message"))
        if code in BAD_CREDENTIALS:
            told = f"your AWS credentials have expired or are wrong ({code}); {RENEW}"
            raise CredentialsError(told) from error
        raise AwsError(f"{service}:{error.operation_name}", code, detail) from error
    except MISSING_CREDENTIALS as error:
        raise CredentialsError(f"no usable AWS credentials ({error}); {RENEW}") from error
    except exceptions.BotoCoreError as error:
        raise BackendError(f"cannot reach AWS {service}: {error}") from error


def until_consistent(*signs: str) -> Retrying:
    """Retry for up to a minute while an error's code or text has one of these signs."""

    def is_lag(error: BaseException) -> bool:
        return isinstance(error, AwsError) and any(it in error.code + error.detail for it in signs)

    return Retrying(
        retry=retry_if_exception(is_lag),
        wait=wait_random_exponential(0.1, 4),
        stop=stop_after_delay(60),
        reraise=True,
    )


def configured_region() -> str | None:
    with suppress(exceptions.BotoCoreError):
        return os.environ.get("AWS_REGION") or boto3.Session().region_name or None
    return None


class Aws:
    """Credentials come from the standard chain alone, and go no further than this object."""

    def __init__(self, region: str | None) -> None:
        try:
            self._session = boto3.Session()
        except exceptions.BotoCoreError as error:
            raise UsageError(f"your AWS configuration is unusable: {error}") from error
        if not (region := region or configured_region()):
            raise UsageError("no AWS region is set; set fleet.aws.region or AWS_REGION")
        self.region = region
        self.endpoint = os.environ.get("AWS_ENDPOINT_URL")
        self._clients: dict[str, Any] = {}
        self._lock = threading.Lock()

    @property
    def partition(self) -> str:
        return str(self._session.get_partition_for_region(self.region))

    def client(self, service: str) -> Any:
        with self._lock, translated(service):  # Clients are thread-safe; making them is not.
            if service not in self._clients:
                self._clients[service] = self._session.client(
                    service,
                    region_name="us-east-1" if service == "pricing" else self.region,
                    endpoint_url=self.endpoint,
                    config=CONFIGS.get(service, CONFIG),
                )
            return self._clients[service]

    def call(self, action: str, /, unless: Collection[str] = (), **parameters: Any) -> Reply:
        """`action` is like "ec2.describe_images". An error code in `unless` gives {}."""
        service, operation = action.split(".")
        try:
            with translated(service):
                reply: Reply = getattr(self.client(service), operation)(**parameters)
        except AwsError as error:
            if error.code not in unless:
                raise
            return {}
        return reply

    def each(self, action: str, path: str, /, **parameters: Any) -> Iterator[Any]:
        """What the JMESPath `path` finds on every page."""
        service, operation = action.split(".")
        with translated(service):
            pages = self.client(service).get_paginator(operation).paginate(**parameters)
            yield from (item for item in pages.search(path) if item is not None)

"""A standard SQS queue."""

import base64
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_random_exponential

from runner.backends.aws.session import Aws, AwsError
from runner.backends.protocols import LEASE_SECONDS, Message

BATCH_ENTRIES = 10
BATCH_BYTES = 1024 * 1024
LONGEST_POLL = 20
AT_ONCE = 8
NO_QUEUE = ("AWS.SimpleQueueService.NonExistentQueue", "QueueDoesNotExist")
LEASE_LOST = ("InvalidParameterValue", "MessageNotInflight", "ReceiptHandleIsInvalid")

type BatchEntry = dict[str, Any]


class SqsQueue:
    def __init__(self, aws: Aws, name: str, lease: int = LEASE_SECONDS) -> None:
        self._aws, self.name, self._lease = aws, name, lease
        self._pool = ThreadPoolExecutor(AT_ONCE)

    @cached_property
    def _url(self) -> str:
        return str(self._aws.call("sqs.get_queue_url", QueueName=self.name)["QueueUrl"])

    def create(self, tags: dict[str, str]) -> None:
        attributes = {"VisibilityTimeout": str(self._lease), "SqsManagedSseEnabled": "true"}
        self._aws.call("sqs.create_queue", QueueName=self.name, Attributes=attributes, tags=tags)

    def remove(self) -> None:
        if found := self._aws.call("sqs.get_queue_url", NO_QUEUE, QueueName=self.name):
            self._aws.call("sqs.delete_queue", NO_QUEUE, QueueUrl=found["QueueUrl"])

    def send(self, bodies: Sequence[bytes]) -> None:
        # SQS takes only text, and refuses most control characters in it.
        entries = ({"MessageBody": base64.b64encode(body).decode()} for body in bodies)
        self._in_batches("send_message_batch", entries)

    def renew(self, messages: Sequence[Message]) -> None:
        lease = {"VisibilityTimeout": self._lease}
        entries = ({"ReceiptHandle": message.handle, **lease} for message in messages)
        self._in_batches("change_message_visibility_batch", entries, harmless=LEASE_LOST)

    def delete(self, messages: Sequence[Message]) -> None:
        entries = ({"ReceiptHandle": message.handle} for message in messages)
        self._in_batches("delete_message_batch", entries, harmless=LEASE_LOST)

    def receive(self, most: int, wait: float) -> list[Message]:
        # Always a long poll: a short one asks only some of the servers.
        seconds = min(max(math.ceil(wait), 1), LONGEST_POLL)
        messages = self._receive(min(most, BATCH_ENTRIES), seconds)
        is_busy = len(messages) >= BATCH_ENTRIES / 2
        while is_busy and (calls := min(AT_ONCE, (most - len(messages)) // BATCH_ENTRIES)):
            more = self._spread(lambda _: self._receive(BATCH_ENTRIES, 1), range(calls))
            messages += [message for batch in more for message in batch]
            is_busy = all(more)
        return messages

    def _receive(self, most: int, seconds: int) -> list[Message]:
        reply = self._aws.call(
            "sqs.receive_message",
            ["OverLimit"],  # Too many in flight: nothing for now.
            QueueUrl=self._url,
            MaxNumberOfMessages=most,
            WaitTimeSeconds=seconds,
            MessageSystemAttributeNames=["ApproximateReceiveCount"],
        )
        return [
            Message(
                base64.b64decode(one["Body"]),
                one["ReceiptHandle"],
                int(one["Attributes"]["ApproximateReceiveCount"]),
            )
            for one in reply.get("Messages", ())
        ]

    def _spread[T, R](self, call: Callable[[T], R], items: Iterable[T]) -> list[R]:
        return list(self._pool.map(call, items))

    def _in_batches(
        self, operation: str, entries: Iterable[BatchEntry], harmless: tuple[str, ...] = ()
    ) -> None:
        def attempt(pending: list[BatchEntry]) -> list[BatchEntry]:
            """A batch can succeed while some of its entries fail."""
            reply = self._aws.call(f"sqs.{operation}", QueueUrl=self._url, Entries=pending)
            failed = [one for one in reply.get("Failed", ()) if not one["Code"].endswith(harmless)]
            pending[:] = [it for it in pending if any(it["Id"] == one["Id"] for one in failed)]
            return failed

        def send_all(batch: list[BatchEntry]) -> None:
            retrying = Retrying(
                retry=retry_if_result(lambda failed: any(not it["SenderFault"] for it in failed)),
                wait=wait_random_exponential(0.05, 1),
                stop=stop_after_attempt(5),
                retry_error_callback=lambda state: state.outcome and state.outcome.result(),
            )
            for failure in retrying(attempt, batch):
                raise AwsError(f"sqs:{operation}", failure["Code"], failure.get("Message", ""))

        self._spread(send_all, batches(entries))


def batches(entries: Iterable[BatchEntry]) -> Iterator[list[BatchEntry]]:
    batch: list[BatchEntry] = []
    total = 0
    for entry in entries:
        size = len(entry.get("MessageBody", ""))
        if batch and (len(batch) == BATCH_ENTRIES or total + size > BATCH_BYTES):
            yield batch
            batch, total = [], 0
        batch.append({"Id": str(len(batch)), **entry})
        total += size
    if batch:
        yield batch

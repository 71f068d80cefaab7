"""The outcome of one attempt at a task, as it builds up."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from runner.protocol import ATTEMPTS, Outcome, Result, Task

LONGEST_CAUSE = 400


class Findings:
    def __init__(self, task: Task) -> None:
        self.outcome = Outcome(task.job, task.index, task.part, task.attempt)

    def add(self, **fields: Any) -> None:
        self.outcome = replace(self.outcome, **fields)

    def settle(self, results: dict[str, Result]) -> None:
        self.add(results=results | self.outcome.results)

    def fail(self, operations: Iterable[str], cause: str) -> None:
        self.settle(dict.fromkeys(operations, Result(error=storable(cause))))

    def set_back(self, operations: Iterable[str], cause: str) -> None:
        """Ask for another attempt or, after the last, fail."""
        if self.outcome.attempt + 1 < ATTEMPTS:
            self.add(retry=storable(cause))
        else:
            self.fail(operations, cause)


def storable(cause: str) -> str:
    return cause[:LONGEST_CAUSE].encode(errors="replace").decode() or "unknown cause"

"""What is left of one job: a pure function of its sources and its journal."""

from msgspec import Struct
from msgspec.structs import replace

from runner.protocol import FETCH, JOIN, Outcome, Source, Task

type TaskKey = tuple[int, int]
"""A source's index, and a part."""


class Split(Struct):
    plan: str
    shards: int
    remaining: set[int]


class Ledger:
    def __init__(self, job: str, sources: list[Source]) -> None:
        self.job = job
        self.unfinished = dict(enumerate(sources))
        """Each source keeps only the operations that are not settled yet."""
        self.done = self.failed = self.words = 0
        self._splits: dict[int, Split] = {}
        self._attempts: dict[TaskKey, int] = {}

    def open_parts(self, index: int) -> list[int]:
        if index not in self.unfinished:
            return []
        split = self._splits.get(index)
        return (sorted(split.remaining) or [JOIN]) if split else [FETCH]

    def is_open(self, index: int, part: int) -> bool:
        if split := self._splits.get(index):
            return part in split.remaining if split.remaining else part == JOIN
        return part == FETCH and index in self.unfinished

    def task(self, index: int, part: int) -> Task:
        source = self.unfinished[index]
        if len(source.operations) > 1:
            source = replace(source, operations=tuple(dict.fromkeys(source.operations)))
        split = self._splits.get(index)
        attempt = self._attempts.get((index, part), 0)
        return Task(self.job, index, part, attempt, source, split.plan if split else "")

    def record(self, outcome: Outcome) -> list[int] | None:
        """The parts that this outcome makes ready, or None if it is late or doubled."""
        index, part = key = outcome.index, outcome.part
        if not self.is_open(index, part):
            return None
        if outcome.retry and outcome.attempt != self._attempts.get(key, 0):
            return None
        self._attempts.pop(key, None)
        self.words += outcome.words
        self._settle(outcome)
        if index not in self.unfinished:
            self._splits.pop(index, None)
            return []
        if outcome.plan:
            self._splits[index] = Split(outcome.plan, outcome.shards, set(range(outcome.shards)))
            return self.open_parts(index)
        if outcome.retry or part in (FETCH, JOIN):
            self._attempts[key] = outcome.attempt + 1
            return [part]
        remaining = self._splits[index].remaining
        remaining.remove(part)
        return [] if remaining else [JOIN]

    def _settle(self, outcome: Outcome) -> None:
        source = self.unfinished[outcome.index]
        left = []
        for operation in source.operations:
            if result := outcome.results.get(operation):
                self.done += 1
                self.failed += bool(result.error)
            else:
                left.append(operation)
        if not left:
            del self.unfinished[outcome.index]
        elif outcome.results or outcome.snapshot:
            source = outcome.snapshot or source
            self.unfinished[outcome.index] = replace(source, operations=tuple(left))

    @property
    def tasks_left(self) -> int:
        extra = sum(max(len(split.remaining) - 1, 0) for split in self._splits.values())
        return len(self.unfinished) + extra

    @property
    def partly_done(self) -> float:
        return sum(
            len(self.unfinished[index].operations) * (1 - len(split.remaining) / split.shards)
            for index, split in self._splits.items()
        )

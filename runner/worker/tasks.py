"""The one routine that performs a task. Every write is idempotent, so it may run twice."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import lru_cache

from runner.addressing import digest, document_name, name_of, result_name, seen_key
from runner.download import IN_MEMORY, Download, PassingFailure
from runner.errors import DocumentError, UsageError
from runner.operations import engine, family_of
from runner.operations.contract import Document, Failure, Output, Shard
from runner.protocol import (
    FETCH,
    INPUTS,
    JOIN,
    RESULTS,
    WORK,
    FetchRules,
    Outcome,
    Plan,
    PlannedShard,
    Result,
    Seen,
    Source,
    Task,
    decode,
    encode,
)
from runner.records import Records, read
from runner.worker.compute import Outputs, Parts, Reply, Request, Whole
from runner.worker.findings import Findings
from runner.worker.jobs import Jobs
from runner.worker.pool import Setup
from runner.worker.process import Crash

type Fetcher = Callable[[str, FetchRules, Seen | None], Download]
type Computer = Callable[[Setup, Request, float], Reply]


def fetch(url: str, rules: FetchRules, seen: Seen | None) -> Download:
    if url.startswith("s3://"):
        from runner.backends.aws.sources import download_object

        return download_object(url, seen)
    from runner.worker.http import download

    return download(url, rules, seen)


def weight_of(operations: Sequence[str], size: int) -> float:
    return min(1.0, sum(engine(family).weight(size) for family in set(map(family_of, operations))))


class Workshop:
    """What the tasks of one worker share."""

    def __init__(self, records: Records, compute: Computer, fetcher: Fetcher = fetch) -> None:
        self.store, self.compute, self.fetch = records.store, compute, fetcher
        self.jobs = Jobs(records)
        self.plan = lru_cache(maxsize=64)(lambda name: decode(self.stored(WORK + name), Plan))
        self.room_for_large = threading.Semaphore(2)
        self._last_shard = lru_cache(maxsize=1)(self.stored)
        self._reading_shard = threading.Lock()

    def shard_data(self, name: str) -> bytes:
        """Every shard of a PDF is the whole file, so tasks share one read of it."""
        with self._reading_shard:
            return self._last_shard(WORK + name)

    def stored(self, key: str) -> bytes:
        if (data := self.store.get(key)) is None:
            raise DocumentError("its working copy has expired from the store; apply again")
        return data

    def perform(self, task: Task, downloaded: Callable[[int], None]) -> Outcome:
        """`downloaded` is told the size. A BackendError is no fault of the task's."""
        findings = Findings(task)
        try:
            attempt = Attempt(self, task, findings)
            if task.part == FETCH:
                attempt.do_source(downloaded)
            elif task.part == JOIN:
                attempt.do_join()
            else:
                attempt.do_shard(self.plan(task.plan).shards[task.part])
        except (DocumentError, UsageError) as error:
            findings.fail(task.source.operations, str(error))
        except PassingFailure as failure:
            findings.set_back(task.source.operations, str(failure))
            findings.add(retry_after=failure.retry_after, host_silent=failure.host_silent)
        return findings.outcome


class Attempt:
    def __init__(self, shop: Workshop, task: Task, findings: Findings) -> None:
        self._shop, self._task, self._findings = shop, task, findings
        self._store = shop.store
        self._job = shop.jobs[task.job]

    def _name(self, content: str, operation: str) -> str:
        return result_name(content, operation, self._job.options)

    def _cached(self, source: Source) -> dict[str, Result]:
        names = {one: self._name(document_name(source), one) for one in source.operations}
        return {
            operation: Result(name, cached=True)
            for operation, name in names.items()
            if self._store.stat(RESULTS + name)
        }

    def _compute(self, operations: Sequence[str], request: Request, weight: float) -> Reply:
        family = family_of(operations[0])
        setup = Setup(family, self._job.options, self._job.time_limits[family])
        try:
            return self._shop.compute(setup, request, 1.0 if self._task.attempt else weight)
        except Crash as crash:
            self._findings.set_back(operations, str(crash))
            return {}

    def _keep(self, prefix: str, content: str, reply: Reply) -> Outputs:
        assert isinstance(reply, dict)
        for operation, output in reply.items():
            if isinstance(output, Failure):
                self._findings.fail([operation], output.cause)
                continue
            name = self._name(content, operation)
            self._store.put(prefix + name, encode(output))
            if prefix == RESULTS:
                self._findings.settle({operation: Result(name)})
            if self._task.part != JOIN:
                self._findings.add(words=max(output.words, self._findings.outcome.words))
        return reply

    def do_source(self, downloaded: Callable[[int], None]) -> None:
        source, body = self._task.source, None
        if source.refusal:
            raise DocumentError(source.refusal)
        with ExitStack() as held:
            if source.url:
                seen = read(self._store, seen_key(source.url), Seen)
                cached = self._cached(source.as_seen(seen)) if seen else {}
                # "Not modified" is of use only if nothing is left to compute.
                known = seen if len(cached) == len(source.operations) else None
                now_seen, body = self._shop.fetch(source.url, self._job.fetch, known)
                if body:
                    held.enter_context(body)
                if now_seen != seen:
                    self._store.put(seen_key(source.url), encode(now_seen))
                source = source.as_seen(now_seen)
                downloaded(source.size)
                cached = cached if now_seen == seen else self._cached(source)
            else:
                cached = self._cached(source)
            self._findings.settle(cached)
            if missing := [one for one in source.operations if one not in cached]:
                if source.size > IN_MEMORY:
                    held.enter_context(self._shop.room_for_large)
                data = body.read() if body else self._shop.stored(INPUTS + source.digest)
                self._do_document(source, data, missing)

    def _do_document(self, source: Source, data: bytes, operations: list[str]) -> None:
        document, name = Document(data, source.charset, source.promised), document_name(source)
        shards: list[Shard] = []
        for family in dict.fromkeys(map(family_of, operations)):
            alike = tuple(one for one in operations if family_of(one) == family)
            reply = self._compute(alike, Whole(document, alike), weight_of(alike, len(data)))
            if isinstance(reply, list):
                shards += reply
            else:
                self._keep(RESULTS, name, reply)
        if self._findings.outcome.retry:
            self._store.put(INPUTS + source.digest, data)
            self._findings.add(snapshot=source)
        elif shards:
            self._store_plan(name, shards)

    def _store_plan(self, document: str, shards: list[Shard]) -> None:
        digests = {data: digest(data) for data in {shard.data for shard in shards}}
        for data, name in digests.items():
            self._store.put(WORK + name, data)
        planned = [
            PlannedShard(shard.operations, digests[shard.data], shard.weight, shard.pages)
            for shard in shards
        ]
        plan = encode(Plan(document, planned))
        self._store.put(WORK + digest(plan), plan)
        self._findings.add(plan=digest(plan), shards=len(shards))

    def do_shard(self, planned: PlannedShard) -> None:
        missing = tuple(
            operation
            for operation in planned.operations
            if operation in self._task.source.operations
            and not self._store.stat(WORK + self._name(shard_name(planned), operation))
        )
        if missing:
            self._run_shard(planned, missing)

    def _run_shard(self, planned: PlannedShard, operations: tuple[str, ...]) -> Outputs:
        data = self._shop.shard_data(planned.digest)
        shard = Shard(operations, data, planned.weight, planned.pages)
        return self._keep(WORK, shard_name(planned), self._compute(operations, shard, shard.weight))

    def do_join(self) -> None:
        plan = self._shop.plan(self._task.plan)
        for operation in self._task.source.operations:
            with self._shop.room_for_large:
                if parts := self._parts(plan, operation):
                    reply = self._compute([operation], Parts(operation, parts), 1.0)
                    self._keep(RESULTS, plan.document, reply)

    def _parts(self, plan: Plan, operation: str) -> list[Output]:
        parts = []
        for planned in plan.shards:
            if operation in planned.operations:
                part = read(self._store, WORK + self._name(shard_name(planned), operation), Output)
                # One left by an earlier job may have expired since its task found it.
                output = part or self._run_shard(planned, (operation,)).get(operation)
                if not isinstance(output, Output):
                    return []
                parts.append(output)
        return parts


def shard_name(shard: PlannedShard) -> str:
    return name_of(shard.digest, shard.pages)

"""Which of one job's tasks are waiting, which are out, and which are overdue. Pure."""

import heapq
from collections import deque

from msgspec import Struct
from msgspec.structs import replace

from runner.manager.ledger import Ledger, TaskKey
from runner.manager.pacing import Hosts, Lanes
from runner.protocol import FETCH, JOIN, Outcome, Result, Source, Task
from runner.urls import host_of

OVERDUE = 45.0
"""Longer than a lease, so that the queue gets the first chance to deliver a task again."""
RETRY_DELAY = 1.0


class Flight(Struct, gc=False):
    sent: float
    heard: float
    host: str = ""
    """Whose download slot it holds."""
    is_taken: bool = False


def lane_of(source: Source) -> str:
    return host_of(source.url) if source.url.startswith("http") else ""


class Dispatch:
    def __init__(self, ledger: Ledger, hosts: Hosts, per_host: int) -> None:
        self.ledger = ledger
        self.queued_sources = self.queued_parts = 0
        """Sent, and not yet taken by a worker."""
        self.taken = 0
        self.served_until = 0.0
        """When the newest task that a worker has taken was sent."""
        self._hosts = hosts
        self._lanes = Lanes(hosts, per_host)
        self._parts: deque[TaskKey] = deque()
        self._delayed: list[tuple[float, TaskKey]] = []
        self._flights: dict[TaskKey, Flight] = {}
        for index in reversed(ledger.unfinished):
            for part in ledger.open_parts(index):
                self._make_ready(index, part)

    def _make_ready(self, index: int, part: int) -> None:
        if part == FETCH:
            self._lanes.push(lane_of(self.ledger.unfinished[index]), index)
        elif part == JOIN:
            # Or a job that is stopped would have no row for documents whose shards are all done.
            self._parts.appendleft((index, part))
        else:
            self._parts.append((index, part))

    def _is_due(self, key: TaskKey) -> bool:
        return key not in self._flights and self.ledger.is_open(*key)

    def next_task(self, now: float, source_room: bool, part_room: bool) -> Task | None:
        """Documents that are begun come first. A job with nothing queued always has room."""
        while self._delayed and self._delayed[0][0] <= now:
            if self._is_due(key := heapq.heappop(self._delayed)[1]):
                self._make_ready(*key)
        is_starved = not (self.queued_sources or self.queued_parts)
        while self._parts:
            if not (part_room or is_starved):
                return None
            if self._is_due(key := self._parts.popleft()):
                return self._send(key, "", now)
        while (source_room or is_starved) and (popped := self._lanes.pop(now)):
            host, index = popped
            if self._is_due((index, FETCH)):
                return self._send((index, FETCH), host, now)
            self._hosts.finish(host)
        return None

    def _send(self, key: TaskKey, host: str, now: float) -> Task:
        self._flights[key] = Flight(now, now, host)
        self._count_queued(key, 1)
        return self.ledger.task(*key)

    def _count_queued(self, key: TaskKey, change: int) -> None:
        if key[1] == FETCH:
            self.queued_sources += change
        else:
            self.queued_parts += change

    def hear_of(self, key: TaskKey, is_downloading: bool, now: float) -> None:
        if flight := self._flights.get(key):
            flight.heard = now
            if not flight.is_taken:
                flight.is_taken = True
                self.taken += 1
                self._count_queued(key, -1)
                self.served_until = max(self.served_until, flight.sent)
            if flight.host and not is_downloading:
                self._hosts.finish(flight.host)
                flight.host = ""
        elif self.ledger.is_open(*key):  # An earlier manager sent it.
            self._flights[key] = Flight(0.0, now, is_taken=True)

    def _land(self, key: TaskKey) -> None:
        if flight := self._flights.pop(key, None):
            self._count_queued(key, 0 if flight.is_taken else -1)
            if flight.host:
                self._hosts.finish(flight.host)

    def accept(self, outcome: Outcome, now: float) -> list[Outcome]:
        """What the journal must hold of this outcome, and of what follows from it."""
        key = outcome.index, outcome.part
        source = self.ledger.unfinished.get(outcome.index)
        if not source or (ready := self.ledger.record(outcome)) is None:
            return []
        # Several shards can fail the same operation; its row gets the first cause alone.
        if any(operation not in source.operations for operation in outcome.results):
            fresh = {
                name: one for name, one in outcome.results.items() if name in source.operations
            }
            outcome = replace(outcome, results=fresh)
        self.hear_of(key, False, now)
        self._land(key)
        for part in ready:
            if outcome.retry:
                delay = max(outcome.retry_after, RETRY_DELAY * 4**outcome.attempt)
                heapq.heappush(self._delayed, (now + delay, (outcome.index, part)))
            else:
                self._make_ready(outcome.index, part)
        if outcome.part != FETCH or not (host := lane_of(source)):
            return [outcome]
        if outcome.retry_after:
            self._hosts.pause(host, now + outcome.retry_after)
        given_up = self._lanes.note_try(host, outcome.host_silent)
        return [
            outcome,
            *(self._give_up(at, outcome) for at in given_up if self._is_due((at, FETCH))),
        ]

    def _give_up(self, index: int, like: Outcome) -> Outcome:
        failure = next(iter(like.results.values()), Result(error=like.retry))
        results = dict.fromkeys(self.ledger.unfinished[index].operations, failure)
        outcome = Outcome(self.ledger.job, index, FETCH, 0, results)
        self.ledger.record(outcome)
        return outcome

    def requeue_overdue(self, served_until: float) -> int:
        """A task is lost if no worker has spoken of it, though the queue has moved well past it."""
        lost = [key for key, one in self._flights.items() if one.heard + OVERDUE < served_until]
        for key in lost:
            self._land(key)
            if self.ledger.is_open(*key):
                self._make_ready(*key)
        return len(lost)

    def close(self) -> None:
        for key in list(self._flights):
            self._land(key)

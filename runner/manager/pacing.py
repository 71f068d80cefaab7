"""Which source of a job may be fetched next, without crowding any host. Pure."""

import heapq
from collections import Counter, deque

from msgspec import Struct

from runner.urls import looks_private

PUBLIC_GAP = 0.1
PRIVATE_FACTOR = 4
SILENT_TRIES = 12
"""A host that times out this often and has never answered is given up."""


class Hosts:
    """The downloads under way across the fleet."""

    def __init__(self) -> None:
        self._active: Counter[str] = Counter()
        self._next_start: dict[str, float] = {}

    def try_start(self, host: str, limit: int, now: float) -> float | None:
        """None if the download may start, which counts it; otherwise when to ask again."""
        if (next_start := self._next_start.get(host, now)) > now:
            return next_start
        is_private = looks_private(host)
        if self._active[host] >= limit * (PRIVATE_FACTOR if is_private else 1):
            return now
        self._active[host] += 1
        if not is_private:
            self._next_start[host] = now + PUBLIC_GAP
        return None

    def finish(self, host: str) -> None:
        self._active[host] -= 1
        if self._active[host] <= 0:
            del self._active[host]

    def pause(self, host: str, until: float) -> None:
        self._next_start[host] = max(until, self._next_start.get(host, until))

    def forget_past(self, now: float) -> None:
        self._next_start = {host: at for host, at in self._next_start.items() if at > now}


class Lane(Struct, gc=False):
    indexes: list[int]
    """The next one is last."""
    silent_tries: int = 0
    has_answered: bool = False


class Lanes:
    """One job's unsent sources, a lane for each host, served in turn. Lane "" needs no pacing."""

    def __init__(self, hosts: Hosts, per_host: int) -> None:
        self._hosts, self._per_host = hosts, per_host
        self._lanes: dict[str, Lane] = {}
        self._turns: deque[str] = deque()
        self._resting: list[tuple[float, str]] = []

    def push(self, host: str, index: int) -> None:
        """Put a source at the head of its lane."""
        if lane := self._lanes.get(host):
            lane.indexes.append(index)
        else:
            self._lanes[host] = Lane([index])
            self._turns.appendleft(host)

    def pop(self, now: float) -> tuple[str, int] | None:
        """The caller must `finish` the host."""
        while self._resting and self._resting[0][0] < now:
            self._turns.appendleft(heapq.heappop(self._resting)[1])
        while self._turns:
            host = self._turns.popleft()
            if not (indexes := self._lanes[host].indexes):
                del self._lanes[host]
            elif host and (later := self._hosts.try_start(host, self._per_host, now)) is not None:
                heapq.heappush(self._resting, (later, host))
            else:
                self._turns.append(host)
                return host, indexes.pop()
        return None

    def note_try(self, host: str, was_silent: bool) -> list[int]:
        """The sources to give up, if this shows their host to be dead."""
        if not (lane := self._lanes.get(host)):
            return []
        lane.has_answered |= not was_silent
        lane.silent_tries += was_silent
        if lane.has_answered or lane.silent_tries < SILENT_TRIES:
            return []
        given_up, lane.indexes = lane.indexes, []
        return given_up

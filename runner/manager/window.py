"""Feeding the tasks queue: enough to keep the workers busy, little enough to stay fair. Pure."""

import math
from collections import deque
from collections.abc import Iterable

from runner.manager.dispatch import Dispatch
from runner.protocol import Task


class Window:
    def __init__(self, lead: float) -> None:
        """`lead` is how many seconds of small tasks to keep queued."""
        self._lead = lead
        self._recently_taken = 0.0
        self._last = 0.0
        self._turn = 0

    def fill(self, jobs: Iterable[Dispatch], slots: int, now: float) -> list[Task]:
        turns = deque(jobs)
        self._recently_taken *= math.exp(min(self._last - now, 0) / self._lead)
        self._last = now
        for job in turns:
            self._recently_taken += job.taken
            job.taken = 0
        sources = 2 * slots + self._recently_taken - sum(job.queued_sources for job in turns)
        parts = 2 * slots - sum(job.queued_parts for job in turns)
        turns.rotate(-self._turn)
        tasks = []
        while turns:
            job = turns.popleft()
            if task := job.next_task(now, sources > 0, parts > 0):
                tasks.append(task)
                turns.append(job)
                self._turn += 1
                parts -= bool(task.plan)
                sources -= not task.plan
        return tasks

"""Watching one job until it is over, and failing it if its fleet never answers."""

import time
from collections.abc import Callable

from runner.backends.protocols import Backend
from runner.client.keeper import Keeper
from runner.client.observer import Observer
from runner.client.submit import end_job
from runner.errors import RunnerError, UsageError
from runner.protocol import Status
from runner.records import Records

LONGEST_TICK = 15.0
"""A longer gap between looks was spent asleep or downloading, and says nothing of the manager."""
TROUBLE_SECONDS = 45.0
SLOW_SECONDS = 90.0


class Follower:
    def __init__(
        self,
        backend: Backend,
        records: Records,
        keeper: Keeper,
        job: str,
        observer: Observer,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._backend, self._records, self._keeper = backend, records, keeper
        self._job, self._observer, self._clock = job, observer, clock
        self._version: str | None = None
        self._looked = self._next_check = clock()
        self._silence = self._troubled_for = 0.0
        self._told = ""

    def look(self) -> Status | None:
        """The job's status, once a manager has opened it."""
        status, version = self._records.status(self._job)
        now = self._clock()
        tick, self._looked = min(now - self._looked, LONGEST_TICK), now
        self._silence = self._silence + tick if version == self._version else 0.0
        self._troubled_for = self._troubled_for + tick if self._silence else 0.0
        self._version = version
        if not (status and status.is_over) and now >= self._next_check:
            self._next_check = now + max(1.0, 20 * self._backend.pace)
            self._check_on_fleet(status)
        return status

    def _check_on_fleet(self, status: Status | None) -> None:
        if not self._records.store.stat(self._records.keys.job + self._job):
            raise RunnerError("the job was removed from the store while it ran")
        try:
            if not self._keeper.ensure(self._job):
                self._next_check = 0.0
        except UsageError as error:
            end_job(self._records, self._job, "failed", str(error))
            return
        trouble = self._keeper.trouble() if not status or self._silence > 20 else ""
        if not trouble:
            self._troubled_for = 0.0
        is_hopeless = trouble and self._troubled_for > TROUBLE_SECONDS
        if is_hopeless or self._silence > self._backend.patience:
            cause = trouble or f"it has been silent for {self._silence:.0f} s; see runner logs"
            end_job(self._records, self._job, "failed", f"the manager is not running: {cause}")
            self._keeper.abandon()
        elif trouble or self._silence > SLOW_SECONDS:
            self._tell(trouble or "the manager is slow to answer; still waiting")

    def _tell(self, text: str) -> None:
        if text != self._told:
            self._told = text
            self._observer.notice(text)

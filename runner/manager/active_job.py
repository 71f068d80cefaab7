"""One open job in the manager's hands: its journal, its status, and the reasons to end it."""

from msgspec.structs import replace

from runner.manager.dispatch import Dispatch
from runner.manager.ledger import Ledger
from runner.manager.pacing import Hosts
from runner.manager.scaling import asked_for
from runner.protocol import Job, JobState, Outcome, Source, Status, encode
from runner.records import Records, read

STALL_SECONDS = 30 * 60
STATUS_REFRESH = 15.0
LONGEST_TICK = 60.0
"""A longer gap is a sleeping laptop or a replaced manager, not a stalled job."""


class ActiveJob:
    def __init__(self, records: Records, job_id: str, job: Job, hosts: Hosts, now: float) -> None:
        self.id, self.job, self._records = job_id, job, records
        stored, self._version = records.status(job_id)
        self.status = stored or Status(job.lines, updated=now)
        self.was_begun = stored is not None
        self._written = replace(self.status)
        self._unwritten: list[Outcome] = []
        sources = None
        if not self.status.is_over:
            sources = read(records.store, records.keys.sources + job_id, list[Source])
        self.ledger = Ledger(job_id, sources or [])
        if sources:
            self.status.state = "running"
            self.status.segments = records.segments(job_id)
            for outcome in records.outcomes(job_id, range(self.status.segments)):
                self.ledger.record(outcome)
        elif not self.status.is_over:
            self.end("failed", "its list has expired from the store")
        self.dispatch = Dispatch(self.ledger, hosts, job.fetch.per_host)
        self.workers_asked = asked_for(job.lines, job.n)

    def accept(self, outcome: Outcome, now: float) -> None:
        if accepted := self.dispatch.accept(outcome, now):
            self._unwritten += accepted
            self.status.stalled_for = 0.0

    def write_journal(self) -> None:
        if self._unwritten:
            # Create-only: a manager that has been replaced fails here instead of forking history.
            key = self._records.keys.journal(self.id, self.status.segments)
            self._records.store.swap(key, encode(self._unwritten), None)
            self.status.segments += 1
            self._unwritten = []

    def account(self, now: float, workers: int, hourly_cost: float, trouble: str) -> None:
        status, job = self.status, self.job
        if status.is_over:
            return
        elapsed = max(now - status.updated, 0.0)
        status.updated, status.workers, status.message = now, workers, trouble
        status.cost += hourly_cost * elapsed / 3600
        status.stalled_for += min(elapsed, LONGEST_TICK)
        if not status.timeline or status.timeline[-1][1] != workers:
            status.timeline = [*status.timeline, (max(now - job.submitted, 0.0), workers)]
        if not self.ledger.unfinished:
            self.end("done", "")
        elif job.deadline and now - job.submitted >= job.deadline:
            self.end("cancelled", "it reached fleet.deadline")
        elif job.max_cost and status.cost >= job.max_cost:
            self.end("cancelled", f"it reached fleet.max_cost (${job.max_cost:g})")
        elif status.stalled_for >= STALL_SECONDS:
            cause = trouble or "no worker sent a result"
            self.end("failed", f"no progress for {STALL_SECONDS // 60} minutes: {cause}")

    def end(self, state: JobState, message: str) -> None:
        if not self.status.is_over:
            self.status.state, self.status.message = state, message

    def write_status(self, interval: float) -> None:
        """Soon after any news, and now and then without."""
        status, before, ledger = self.status, self._written, self.ledger
        if before.is_over:
            return
        has_news = any(
            getattr(status, field) != getattr(before, field)
            for field in ("segments", "workers", "message")
        )
        age = status.updated - before.updated
        if status.state != before.state or age >= (interval if has_news else STATUS_REFRESH):
            status.done, status.failed, status.words = ledger.done, ledger.failed, ledger.words
            status.partly_done = ledger.partly_done
            self._version = self._records.swap_status(self.id, status, self._version)
            self._written = replace(status)

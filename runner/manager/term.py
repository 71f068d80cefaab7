"""One manager's time in office: from taking the lease to the first error.

Nothing is repaired in place. After any error the term is dropped, and the next one starts
from the store, just as after a crash.
"""

import logging
from collections.abc import Callable

from runner.backends.protocols import Backend, Fleet
from runner.manager.active_job import ActiveJob
from runner.manager.crew import Crew
from runner.manager.lease import FleetIsOver, Lease
from runner.manager.pacing import Hosts
from runner.manager.window import Window
from runner.protocol import Report, decode, encode
from runner.records import Records

ROLL_CALL = 6.0
"""Long enough for every worker to say what it holds, so that a new term sends nothing twice."""
MOST_REPORTS = 1000
log = logging.getLogger(__name__)


class Term:
    def __init__(
        self,
        backend: Backend,
        fleet: Fleet,
        records: Records,
        lease: Lease,
        clock: Callable[[], float],
    ) -> None:
        self._fleet, self._records, self._lease, self._clock = fleet, records, lease, clock
        self._pace = backend.pace
        self.jobs: dict[str, ActiveJob] = {}
        self._hosts = Hosts()
        self._window = Window(lead=max(0.5, 4 * backend.pace))
        self._crew = Crew(backend, fleet, lease.state.settings, clock())
        self._listed = self._swept = self._quiet_until = self._starving_at = 0.0

    def step(self, idle_for: float) -> None:
        self._lease.keep(self._clock())
        if self._clock() - self._listed >= 4 * self._pace:
            self._find_jobs()
        state = self._lease.state
        is_done = state.terminate or idle_for >= state.settings.idle_timeout
        if state.phase == "draining" or (is_done and not self.jobs):
            self._drain()
        self._crew.adjust(self.jobs.values(), self._clock())
        self._feed(self._clock())
        self._receive()
        self._publish(self._clock())

    def _find_jobs(self) -> None:
        listed = self._records.open_jobs()
        for job_id in sorted(listed.keys() - self.jobs.keys()):
            self._open(job_id)
            self._lease.keep(self._clock())
        for job_id, job in self.jobs.items():
            if listed.get(job_id, True):
                job.end("cancelled", "it was cancelled")
        self._listed = self._clock()

    def _open(self, job_id: str) -> None:
        if not (job := self._records.job(job_id)):
            self._records.close(job_id)
            return
        if job.terminate and not self._lease.state.terminate:
            self._lease.change(self._clock(), terminate=True)
        active = ActiveJob(self._records, job_id, job, self._hosts, self._clock())
        # A job left by an earlier fleet cost nothing while there was none.
        active.status.updated = max(active.status.updated, self._lease.state.created)
        self.jobs[job_id] = active
        if active.was_begun and self._crew.size:
            self._quiet_until = self._clock() + ROLL_CALL
        log.info("job opened id=%s lines=%d done=%d", job_id, job.lines, active.ledger.done)

    def _drain(self) -> None:
        """A client writes its job and then reads the phase; so one of us sees the other."""
        self._lease.change(self._clock(), phase="draining")
        self._find_jobs()
        if self.jobs:
            self._lease.change(self._clock(), phase="running")
            return
        log.info("stopping the fleet")
        self._lease.change(self._clock(), phase="stopped")
        raise FleetIsOver

    def _feed(self, now: float) -> None:
        jobs = [job.dispatch for job in self.jobs.values() if not job.status.is_over]
        if now - self._swept >= 1:
            self._swept = now
            self._hosts.forget_past(now)
            served_until = max([self._starving_at, *(job.served_until for job in jobs)])
            if overdue := sum(job.requeue_overdue(served_until) for job in jobs):
                log.warning("sending overdue tasks again count=%d", overdue)
        if now >= self._quiet_until:
            tasks = self._window.fill(jobs, self._crew.slots, now)
            self._fleet.tasks.send([encode(task) for task in tasks])

    def _receive(self) -> None:
        messages = self._fleet.results.receive(MOST_REPORTS, wait=2 * self._pace)
        now = self._clock()
        jobs = {job_id: job for job_id, job in self.jobs.items() if not job.status.is_over}
        for message in messages:
            report = decode(message.body, Report)
            self._crew.hear(report, now)
            if report.starving:
                self._starving_at = now
            for held in report.holding:
                if job := jobs.get(held.job):
                    job.dispatch.hear_of((held.index, held.part), held.downloading, now)
            for outcome in report.outcomes:
                if job := jobs.get(outcome.job):
                    job.accept(outcome, now)
        for job in jobs.values():
            job.write_journal()
        self._fleet.results.delete(messages)

    def _publish(self, now: float) -> None:
        crew = self._crew
        hourly_cost, trouble = crew.hourly_cost / max(len(self.jobs), 1), crew.trouble
        for job in list(self.jobs.values()):
            job.account(now, crew.size, hourly_cost, trouble)
            if crew.cannot_start and not job.was_begun:
                job.end("failed", f"no worker could start: {trouble}")
            job.write_status(interval=max(0.1, 4 * self._pace))
            if job.status.is_over:
                log.info("job closed id=%s state=%s", job.id, job.status.state)
                self._records.close(job.id)
                job.dispatch.close()
                del self.jobs[job.id]

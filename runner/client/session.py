"""One client's dealings with one job, from the spec to the report."""

import time
from contextlib import suppress

from msgspec.structs import replace

from runner.backends.protocols import Backend
from runner.client import submit
from runner.client.draft import Draft
from runner.client.follow import Follower
from runner.client.keeper import Keeper
from runner.client.observer import Observer
from runner.client.places import wanted_settings
from runner.errors import BackendError, RunnerError, UsageError
from runner.protocol import Status
from runner.records import Records
from runner.report.model import Row, Summary
from runner.spec import Spec

OUTAGE_SECONDS = 60.0


class Session:
    def __init__(self, backend: Backend, draft: Draft, observer: Observer) -> None:
        self._backend, self._draft, self._observer = backend, draft, observer
        self._spec, self._needs = draft.spec, draft.needs
        name = self._spec.fleet.name
        self._records = Records(backend.store, name)
        self._keeper = Keeper(backend, name, wanted_settings(self._spec), self._needs, observer)
        self.job = ""

    def submit(self) -> None:
        draft, records = self._draft, self._records
        settings = self._keeper.settings()
        if draft.job.max_cost and None in (settings.manager_price, settings.worker_price):
            raise UsageError("fleet.max_cost needs a price; set fleet.aws.hourly_price")
        if self._needs.package and self._spec.fleet.provider == "local":
            from runner.operations.nlp.models import download

            download(draft.options, draft.analyses, self._observer.transfer)
        self._backend.prepare(settings, self._needs)
        self.job, is_there = submit.next_run(records, draft.name, time.time())
        if is_there:
            self._observer.notice(f"rejoining job {self.job}")
            if (status := records.status(self.job)[0]) and status.is_over:
                return
        else:
            submit.upload(records.store, draft, self._observer)
            job = replace(draft.job, output=str(self._spec.output))
            submit.write_job(records, self.job, job, draft.sources, time.time())
        submit.open_job(records, self.job)
        self._observer.submitted(self.job)
        try:
            while not self._keeper.ensure(self.job):
                time.sleep(5 * self._backend.pace)
        except RunnerError as error:
            with suppress(BackendError):  # A fleet that is half made ends itself.
                submit.end_job(records, self.job, "failed", str(error))
                if not isinstance(error, UsageError):
                    self._keeper.abandon()
            raise

    def follow(self) -> tuple[Summary, list[Row]]:
        from runner.client.collect import Collector  # By now the fleet is starting meanwhile.

        backend, began = self._backend, time.monotonic()
        follower = Follower(backend, self._records, self._keeper, self.job, self._observer)
        collector = Collector(self._records, self.job, self._draft)
        failing_since = None
        while True:
            try:
                status = follower.look() or Status(len(self._draft.lines))
                self._observer.progress(status)
                collector.collect(status)
                if status.is_over:
                    break
                failing_since = None
            except BackendError as error:
                failing_since = failing_since or time.monotonic()
                if error.is_lasting or time.monotonic() - failing_since > OUTAGE_SECONDS:
                    raise RunnerError(f"{error}\n{how_to_return(self._spec, self.job)}") from error
            time.sleep(backend.pace * (1 if time.monotonic() - began < 3 else 5))
        summary = self._summary(status, collector.methods())
        rows = collector.write(summary)
        self._records.store.put(self._records.keys.collected + self.job, b"")
        return summary, rows

    def _summary(self, status: Status, methods: list[str]) -> Summary:
        assert status.state in ("done", "failed", "cancelled")
        job, nlp = self._records.job(self.job) or self._draft.job, self._spec.nlp
        return Summary(
            job=self.job,
            state=status.state,
            reason=status.message,
            fleet=f"{self._spec.fleet.name} ({self._backend.label})",
            started=job.submitted,
            seconds=max(status.updated - job.submitted, 0.0),
            cost=status.cost,
            words=status.words,
            models=f"{nlp.language}: {nlp.models}, {nlp.precision}" if self._draft.analyses else "",
            methods=methods,
            timeline=status.timeline,
        )

    def confirm_stop(self) -> None:
        give_up = time.monotonic() + self._backend.patience
        while (has_stopped := self._keeper.has_stopped(self.job)) is None:
            if time.monotonic() > give_up:
                raise RunnerError(
                    f"the fleet has not stopped; run {self._spec.command('teardown')}"
                )
            time.sleep(self._backend.pace)
        if not has_stopped:
            self._observer.notice("the fleet goes on for other jobs, and stops after them")
        elif self._spec.fleet.provider == "aws":
            self._observer.notice("the fleet has stopped: no instance or queue is left")


def how_to_return(spec: Spec, job: str) -> str:
    return (
        f"Job {job} is still running on fleet {spec.fleet.name} ({spec.fleet.provider}).\n"
        f"  Rejoin it: {spec.command('apply') if spec.path else 'repeat this command'}\n"
        f"  Cancel it: {spec.command('cancel') if spec.path else f'runner cancel --job {job}'}"
    )

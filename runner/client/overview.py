"""What fleets are doing, and what they have said."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from runner.backends.protocols import Backend, Fleet, Node
from runner.client.submit import ask_to_cancel, end_job
from runner.protocol import FLEETS, FleetState, Status
from runner.records import Records

RECENT_JOBS = 10


class JobView(NamedTuple):
    id: str
    output: str
    status: Status


class NamedFleet:
    def __init__(self, backend: Backend, name: str) -> None:
        self.backend, self.name = backend, name
        self.records = Records(backend.store, name)
        self._logs_read: set[str] = set()

    def current(self) -> tuple[FleetState, Fleet] | None:
        state, _ = self.records.state()
        return (state, self.backend.fleet(self.name, state.generation)) if state else None

    def nodes(self) -> list[Node]:
        return current[1].nodes() if (current := self.current()) else []

    def view(self, job_id: str) -> JobView | None:
        if not (job := self.records.job(job_id)):
            return None
        return JobView(job_id, job.output, self.records.status(job_id)[0] or Status(job.lines))

    def jobs(self) -> list[JobView]:
        """The last few to end, then every open one."""
        prefix, still_open = self.records.keys.status, self.records.open_jobs()
        by_age = sorted(self.backend.store.list(prefix), key=lambda entry: entry.modified)
        ended = [job for one in by_age if (job := one.key.removeprefix(prefix)) not in still_open]
        return [view for job in [*ended[-RECENT_JOBS:], *still_open] if (view := self.view(job))]

    def cancel(self, job_id: str) -> None:
        ask_to_cancel(self.records, job_id)
        current = self.current()
        if not current or current[0].phase == "stopped" or not current[1].is_alive():
            end_job(self.records, job_id, "cancelled", "it was cancelled")

    def new_logs(self) -> Iterator[str]:
        for entry in self.backend.store.list(self.records.keys.logs):
            if entry.key not in self._logs_read:
                self._logs_read.add(entry.key)
                yield (self.backend.store.get(entry.key) or b"").decode(errors="replace")


def fleets_in(backends: Iterable[Backend], name: str | None) -> list[NamedFleet]:
    return [
        NamedFleet(backend, found)
        for backend in backends
        for found in ([name] if name else Records(backend.store, "").names(FLEETS))
    ]


def store_size(backend: Backend) -> int:
    return sum(entry.size for entry in backend.store.list(""))

"""Removing fleets, and making sure that they are gone."""

import time
from contextlib import suppress

from msgspec.structs import replace

from runner.backends.protocols import Backend, Conflict
from runner.client.overview import NamedFleet, fleets_in
from runner.client.submit import ask_to_cancel, end_job
from runner.errors import BackendError, RunnerError, UsageError


class Teardown:
    def __init__(self, backend: Backend, name: str | None, purge: bool) -> None:
        self.backend, self._name, self._purge = backend, name, purge
        self._fleets = fleets_in([backend], name)
        self.jobs = [(fleet, job) for fleet in self._fleets for job in fleet.records.open_jobs()]
        self.resources = backend.resources(name, purge)
        if purge and name:
            for other in fleets_in([backend], None):
                if other.name != name and other.nodes():
                    raise UsageError(
                        f"fleet {other.name} is running and shares the stored results;"
                        " tear it down first, or leave out --purge"
                    )

    def run(self) -> None:
        # In this order, or a client that follows a job would start the fleet again.
        try:
            for fleet, job in self.jobs:
                ask_to_cancel(fleet.records, job)
            for fleet in self._fleets:
                mark_stopped(fleet)
            for fleet, job in self.jobs:
                end_job(fleet.records, job, "cancelled", "its fleet was torn down")
        finally:  # Machines must go even if the store is out of order.
            self._remove_all()

    def _remove_all(self) -> None:
        """Some things cannot go until others have, and listings lag; so it goes round again."""
        give_up = time.monotonic() + self.backend.patience
        while left := self.backend.resources(self._name, self._purge):
            causes = []
            for resource in left:
                try:
                    resource.remove()
                except BackendError as error:
                    causes.append(error)
            if time.monotonic() > give_up or (causes and all(one.is_lasting for one in causes)):
                names = ", ".join(f"{resource.kind} {resource.name}" for resource in left)
                why = f"\n{causes[0]}" if causes else ""
                raise RunnerError(f"these may be left: {names}{why}\nRun teardown again.")
            time.sleep(4 * self.backend.pace)


def mark_stopped(fleet: NamedFleet) -> None:
    while (found := fleet.records.state())[0] and found[0].phase != "stopped":
        with suppress(Conflict):
            fleet.records.swap_state(replace(found[0], phase="stopped"), found[1])

"""The workers, as the manager knows them: how many to have, and what they say of themselves."""

import logging
from collections.abc import Collection

from runner.backends.protocols import Backend, Fleet
from runner.errors import BackendError
from runner.manager.active_job import ActiveJob
from runner.manager.scaling import Scaler
from runner.protocol import FleetSettings, Report

SILENT_AFTER = 30.0
TROUBLE_SECONDS = 45.0
log = logging.getLogger(__name__)


class Crew:
    def __init__(self, backend: Backend, fleet: Fleet, settings: FleetSettings, now: float) -> None:
        self._fleet, self._settings = fleet, settings
        self._interval = max(1.0, 20 * backend.pace)
        self._reports: dict[str, tuple[float, int, str]] = {}
        self._checked, self._patience = now, backend.patience
        self._has_had_workers = False
        self._waited = self._troubled_for = 0.0
        self._fleet_trouble = ""
        self.size = self._wanted = sum(node.role == "worker" for node in fleet.nodes())
        self._scaler = Scaler(settings.max_workers, self.size)

    def hear(self, report: Report, now: float) -> None:
        self._reports[report.worker] = now, report.slots, report.trouble
        self._has_had_workers = True

    def adjust(self, jobs: Collection[ActiveJob], now: float) -> None:
        needs = [(job.id, job.workers_asked, job.ledger.tasks_left) for job in jobs]
        wanted = self._scaler.wanted(needs, now)
        if wanted == self._wanted and now - self._checked < self._interval:
            return
        if wanted != self._wanted:
            log.info("scaling workers=%d", wanted)
        tick = min(now - self._checked, 2 * self._interval)  # Not the time a laptop slept.
        self._wanted, self._checked = wanted, now
        self._reports = {
            worker: heard
            for worker, heard in self._reports.items()
            if now - heard[0] < SILENT_AFTER
        }
        try:
            self._fleet.scale(wanted, self._settings)
            self.size = sum(node.role == "worker" for node in self._fleet.nodes())
            self._fleet_trouble = self._fleet.trouble() if len(self._reports) < wanted else ""
        except BackendError as error:
            self._fleet_trouble = str(error)  # The workers that there are can carry on.
        self._waited = self._waited + tick if self.size and not self._reports else 0.0
        if self._waited > self._patience / 2 and not self._fleet_trouble:
            self._fleet_trouble = "workers were started, but none has reported; see runner logs"
        self._troubled_for = self._troubled_for + tick if self._fleet_trouble else 0.0

    @property
    def cannot_start(self) -> bool:
        """Once a worker has run, trouble (Spot capacity, say) may pass, and is waited out."""
        return not self._has_had_workers and self._troubled_for >= TROUBLE_SECONDS

    @property
    def slots(self) -> int:
        return max(self._wanted, sum(slots for _, slots, _ in self._reports.values()))

    @property
    def trouble(self) -> str:
        told = (trouble for _, _, trouble in self._reports.values() if trouble)
        return self._fleet_trouble or next(told, "")

    @property
    def hourly_cost(self) -> float:
        prices = self._settings
        return (prices.manager_price or 0.0) + self.size * (prices.worker_price or 0.0)

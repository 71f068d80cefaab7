"""The threads around a worker's leases, and the reasons for it to stop."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from runner.backends.protocols import Backend, Host
from runner.errors import BackendError
from runner.protocol import NodeSettings
from runner.records import Records
from runner.worker.pool import ComputePool
from runner.worker.tasks import Workshop
from runner.worker.worker import MOST_TASKS, SLOW_DOWNLOAD, Worker

ORPHANED_AFTER = 600.0
log = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, settings: NodeSettings, backend: Backend, host: Host) -> None:
        self._generation, self._host, self._pace = settings.generation, host, backend.pace
        self._records = Records(backend.store, settings.fleet)
        self._pool = ComputePool()
        fleet = backend.fleet(settings.fleet, settings.generation)
        shop = Workshop(self._records, self._pool.run)
        self._worker = Worker(host.id, fleet, shop, ThreadPoolExecutor(MOST_TASKS).submit)
        self._is_stopping = False
        self._fault = ""
        self._lease_until, self._manager_seen = 0.0, time.monotonic()

    def stop(self) -> None:
        self._is_stopping = True

    def run(self) -> None:
        """Leaves the threads of unfinished tasks behind, so the caller must end the process."""
        receiver = threading.Thread(target=self._receive, daemon=True)
        self._resize()
        receiver.start()
        looked = checked = time.monotonic()
        while not self._is_stopping and receiver.is_alive():
            self._worker.has_news.wait(0.1)
            now = time.monotonic()
            try:
                if now - looked >= max(0.5, 10 * self._pace):
                    looked = now
                    self._look_around()
                if now - checked >= 100 * self._pace:
                    checked = now
                    self._check_on_manager(now)
                self._worker.settle()
            except BackendError as error:
                self._pause(error)
            time.sleep(self._pace)  # Lets news gather into one report.
        if not self._is_stopping:
            self._fault, self._is_stopping = "the receiving thread died", True
        self._worker.may_have_room.set()
        receiver.join(10)
        with suppress(BackendError):  # The leases then run out by themselves.
            self._worker.hand_back()
        self._pool.close()
        if self._fault:
            raise RuntimeError(self._fault)

    def _receive(self) -> None:
        while not self._is_stopping:
            try:
                if self._worker.take(wait=4 * self._pace):
                    continue
                self._worker.may_have_room.wait(SLOW_DOWNLOAD)
                time.sleep(self._pace / 10)  # The rest of a finished batch is just behind.
            except BackendError as error:
                self._pause(error)

    def _pause(self, error: BackendError) -> None:
        if not self._is_stopping:
            log.warning("back end failed cause=%s", error)
            time.sleep(0.2)

    def _resize(self) -> None:
        self._worker.slots, memory = self._host.share()
        self._pool.resize(self._worker.slots, memory)

    def _look_around(self) -> None:
        self._host.heartbeat()
        self._resize()
        if self._host.is_being_reclaimed():
            log.info("this machine is being reclaimed")
            self.stop()

    def _check_on_manager(self, now: float) -> None:
        state, _ = self._records.state()
        if not state or state.generation != self._generation or state.phase == "stopped":
            self.stop()
        elif state.lease_until != self._lease_until:
            self._lease_until, self._manager_seen = state.lease_until, now
        elif now - self._manager_seen > ORPHANED_AFTER:
            # As a failure, so that systemd starts it again: a new manager may yet come.
            self._fault = "no manager answers"
            self.stop()

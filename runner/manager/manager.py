"""The manager's life: win the lease, serve terms, and take the fleet down at the end."""

import logging
import time
from collections.abc import Callable

from runner.backends.protocols import Backend
from runner.errors import BackendError
from runner.manager.lease import FleetIsOver, Lease
from runner.manager.term import Term
from runner.records import Records

HEALTHY_AFTER = 120.0
"""So that a manager which keeps crashing never postpones the fleet's shutdown."""
log = logging.getLogger(__name__)


class Manager:
    def __init__(
        self,
        backend: Backend,
        name: str,
        generation: int,
        node: str,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._backend, self._generation, self._node, self._clock = backend, generation, node, clock
        self.fleet = backend.fleet(name, generation)
        self._records = Records(backend.store, name)
        self._term: Term | None = None
        self._busy_at = self._proven_since = clock()

    def step(self) -> float | None:
        """The seconds until the next step, or None when only this node is left to remove."""
        try:
            try:
                return self._serve()
            except FleetIsOver:
                self._term = None
                self.fleet.stop_workers()
                return None
        except BackendError as error:
            log.warning("starting over from the store cause=%s", error)
            self._term = None
            return 1.0

    def _serve(self) -> float:
        now = self._clock()
        if not self._term:
            lease = Lease.take(self._records, self.fleet, self._generation, self._node, now)
            if not lease:
                return 1.0
            self._term = Term(self._backend, self.fleet, self._records, lease, self._clock)
            self._proven_since = now
        self._term.step(idle_for=now - self._busy_at)
        if self._term.jobs:
            self._busy_at = self._clock()
        if now - self._proven_since >= HEALTHY_AFTER:
            self.fleet.postpone_shutdown()
            self._proven_since = now
        return self._backend.pace

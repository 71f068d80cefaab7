"""The right to manage a fleet, held by conditional writes to its state."""

from typing import Any

from msgspec.structs import replace

from runner.backends.protocols import Fleet
from runner.protocol import FleetState
from runner.records import Records

LEASE = 20.0
RENEW_AFTER = 5.0


class FleetIsOver(Exception):
    """This generation was stopped or replaced."""


def current_state(records: Records, generation: int) -> tuple[FleetState, str | None]:
    state, version = records.state()
    if not state or state.generation != generation or state.phase == "stopped":
        raise FleetIsOver
    return state, version


class Lease:
    def __init__(self, records: Records, state: FleetState, version: str | None) -> None:
        self._records, self.state, self._version = records, state, version

    @classmethod
    def take(
        cls, records: Records, fleet: Fleet, generation: int, node: str, now: float
    ) -> Lease | None:
        """None while another manager lives and holds it."""
        state, version = current_state(records, generation)
        is_held = state.manager != node and state.lease_until > now
        if is_held and any(other.id == state.manager for other in fleet.nodes()):
            return None
        lease = cls(records, state, version)
        lease.change(now, manager=node)
        return lease

    def change(self, now: float, **changes: Any) -> None:
        state = replace(self.state, lease_until=now + LEASE, **changes)
        self._version = self._records.swap_state(state, self._version)
        self.state = state

    def keep(self, now: float) -> None:
        if now >= self.state.lease_until - LEASE + RENEW_AFTER:
            self.change(now)

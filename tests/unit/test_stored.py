"""What released versions have stored must keep opening, whole. Never rewrite tests/stored."""

import msgspec
import pytest

from runner import protocol
from runner.operations.contract import Output
from tests.support.user import ROOT

KINDS = {
    "result": Output,
    "seen": protocol.Seen,
    "state": protocol.FleetState,
    "job": protocol.Job,
    "sources": list[protocol.Source],
    "status": protocol.Status,
    "journal": list[protocol.Outcome],
    "plan": protocol.Plan,
}


def holds(new, old):
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) >= len(old) and all(map(holds, new, old, strict=False))
    return new == old


@pytest.mark.parametrize("name", KINDS)
def test_a_stored_record_opens_with_nothing_lost(name):
    stored = (ROOT / f"tests/stored/v{protocol.FORMAT}/{name}.msgpack").read_bytes()
    again = protocol.encode(protocol.decode(stored, KINDS[name]))
    assert holds(msgspec.msgpack.decode(again), msgspec.msgpack.decode(stored))

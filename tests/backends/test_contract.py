"""What client, manager and worker rely on, from both back ends."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from filelock import FileLock

from runner.backends.aws.queue import SqsQueue
from runner.backends.local.queue import SqliteQueue
from runner.backends.local.store import FolderStore
from runner.backends.protocols import Conflict, Needs
from runner.client.places import backend_for, wanted_settings
from runner.errors import BackendError
from runner.protocol import FleetState
from runner.records import Records
from runner.spec import default_spec
from tests.support.user import eventually

NEEDS = Needs("default", 1, "en", None, frozenset(), frozenset(), "runner bake")


@pytest.fixture(params=["local", pytest.param("aws", marks=pytest.mark.aws)])
def place(request, monkeypatch, tmp_path):
    monkeypatch.setenv("RUNNER_HOME", str(tmp_path))
    if request.param == "aws":
        request.getfixturevalue("aws_server").bake()
    spec = default_spec([f"fleet.provider={request.param}", "fleet.max_workers=3"])
    backend = backend_for(spec)
    settings = backend.resolve(wanted_settings(spec), NEEDS)
    backend.prepare(settings, NEEDS)
    yield backend, settings
    for resource in backend.resources(None, purge=False):
        resource.remove()


@pytest.fixture
def store(place):
    return place[0].store


@pytest.fixture
def queue(place, tmp_path):
    backend, settings = place
    if settings.aws:
        (made := SqsQueue(backend.aws, "runner-contract", lease=2)).create({})
    else:
        (made := SqliteQueue(tmp_path / "queue.sqlite", lease=2)).create()
    return made


def drain(queue, count):
    messages = []
    eventually(lambda: messages.extend(queue.receive(100, wait=0.1)) or len(messages) >= count)
    return messages


def test_a_value_comes_back_whole(store):
    assert store.get("a/b") is store.stat("a/b") is store.get_versioned("a/b") is None
    for value in (bytes(range(256)), b""):
        store.put("a/b", value)
        assert store.get("a/b") == value
        assert store.stat("a/b").size == len(value)
    assert abs(store.stat("a/b").modified - time.time()) < 60


def test_listing_is_by_prefix_in_order_and_past_one_page(store):
    keys = [f"jobs/x-{number:04}" for number in range(1005)]
    for key in ["jobs/y", "jobs2/x", "jobs/x-sub/deep", *reversed(keys)]:
        store.put(key, b"")
    assert [entry.key for entry in store.list("jobs/x-")] == [*keys, "jobs/x-sub/deep"]
    assert list(store.list("nothing/")) == []
    store.delete([*keys, "never/there"])
    assert [entry.key for entry in store.list("")] == ["jobs/x-sub/deep", "jobs/y", "jobs2/x"]


def test_a_conditional_write_needs_the_current_version(store):
    first = store.swap("k", b"1", None)
    assert store.get_versioned("k") == (b"1", first)
    second = store.swap("k", b"2", first)
    for key, stale in (("k", None), ("k", first), ("absent", second)):
        with pytest.raises(Conflict):
            store.swap(key, b"3", stale)
    assert store.get_versioned("k") == (b"2", second)


def test_racing_writers_lose_no_update(store):
    store.put("count", b"0")

    def add_five(_):
        for _ in range(5):
            while True:
                with suppress(Conflict):
                    value, version = store.get_versioned("count")
                    store.swap("count", b"%d" % (int(value) + 1), version)
                    break

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_five, range(4)))
    assert store.get("count") == b"20"


def test_a_value_can_be_had_as_a_file(store):
    store.put("models/m", b"weights")
    assert store.file("models/m").read_bytes() == b"weights"
    with pytest.raises(BackendError):
        store.file("models/none")


@pytest.mark.parametrize("key", ["scratch/inputs/../../../secret", "/secret"])
def test_no_key_names_a_path_outside_the_local_store(tmp_path, key):
    with pytest.raises(ValueError, match="not a store key"):
        FolderStore(tmp_path / "store").get(key)


def test_any_bytes_in_any_number_pass_through_a_queue(queue):
    bodies = [bytes([number, 0, 255]) for number in range(35)] + [b"x" * 400_000] * 3
    queue.send(bodies)
    queue.send([])
    messages = drain(queue, len(bodies))
    assert sorted(message.body for message in messages) == sorted(bodies)
    assert {message.deliveries for message in messages} == {1}


def test_receive_gives_no_more_than_was_asked(queue):
    queue.send([b"x"] * 30)
    assert 1 <= len(queue.receive(3, wait=1)) <= 3


def test_a_lease_runs_out_unless_it_is_renewed_or_the_message_deleted(queue):
    queue.send([b"dropped", b"renewed", b"deleted"])
    held = {message.body: message for message in drain(queue, 3)}
    queue.delete([held[b"deleted"]])

    def returned():
        queue.renew([held[b"renewed"]])
        return queue.receive(10, wait=0.1)

    assert [(one.body, one.deliveries) for one in eventually(returned)] == [(b"dropped", 2)]
    queue.renew([held[b"deleted"]])
    queue.delete([held[b"deleted"]])


def test_a_fleet_starts_once_scales_and_goes(place):
    backend, settings = place
    Records(backend.store, "default").swap_state(FleetState(7, settings, time.time()), None)
    fleet = backend.fleet("default", 7)

    def roles():
        return [node.role for node in fleet.nodes()]

    assert not fleet.is_alive()
    fleet.start(settings)
    backend.fleet("default", 7).start(settings)
    assert roles() == ["manager"]
    assert backend.fleet("default", 8).nodes() == []
    if not settings.aws:  # This manager really runs, and would undo the scaling below.
        eventually(lambda: Records(backend.store, "default").state()[0].manager)
        with FileLock(fleet.folder.with_name("default.lock")):
            os.kill(int(fleet.nodes()[0].id), signal.SIGSTOP)
    for workers in (3, 1):
        fleet.scale(workers, settings)
        eventually(lambda workers=workers: roles().count("worker") == workers)
    fleet.postpone_shutdown()
    assert fleet.is_alive()
    assert fleet.trouble() == ""
    fleet.stop_workers()
    fleet.stop_manager()
    assert not fleet.is_alive()
    with pytest.raises(BackendError):
        backend.fleet("default", 7).tasks.send([b"x"])

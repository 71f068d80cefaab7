"""Real compute processes, given work that misbehaves."""

import ctypes
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from runner.operations.contract import Options
from runner.worker import pool as pool_module
from runner.worker.pool import ComputePool, Setup
from runner.worker.process import Crash


def misbehave(family, options, requests):
    for request in requests:
        match request:
            case "segfault":
                ctypes.string_at(0)
            case "hang":
                time.sleep(600)
            case "balloon":
                held = b"x" * 600_000_000
                time.sleep(len(held))
            case "bug":
                raise KeyError("oops")
            case "slow":
                time.sleep(0.5)
    return [
        (request, len(requests), os.getpid(), os.environ["OMP_NUM_THREADS"]) for request in requests
    ]


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(pool_module, "memory_of", lambda setup: 100_000_000)
    made = ComputePool(misbehave)
    yield made
    made.close()


def run_all(pool, requests, slots=1, memory=10**10, weight=0.1, seconds=60):
    with ThreadPoolExecutor(len(requests)) as threads:
        setup = Setup("pdf", Options(), seconds)
        futures = [threads.submit(pool.run, setup, request, weight) for request in requests]
        while len(pool._waiting) < len(requests):
            time.sleep(0.01)
        pool.resize(slots, memory)
        return [future.exception() or future.result() for future in futures]


def test_small_requests_share_a_single_threaded_call(pool):
    replies = run_all(pool, list("abcde"), weight=0.25)
    assert [reply[0] for reply in replies] == list("abcde")
    assert sorted(reply[1] for reply in replies) == [1, 4, 4, 4, 4]
    assert {reply[3] for reply in replies} == {"1"}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("segfault", "crashed"),
        ("hang", "still running after 2 s"),
        ("balloon", "out of memory"),
        ("bug", "KeyError"),
    ],
)
def test_a_bad_request_fails_alone_with_its_cause(pool, bad, cause):
    before, failure, after = run_all(pool, ["a", bad, "b"], seconds=2 if bad == "hang" else 60)
    assert (before[0], after[0]) == ("a", "b")
    assert isinstance(failure, Crash)
    assert cause in str(failure)


@pytest.mark.parametrize(("memory", "processes"), [(10**10, 2), (150_000_000, 1)])
def test_one_process_a_core_as_memory_allows(pool, memory, processes):
    replies = run_all(pool, ["slow"] * 4, slots=2, memory=memory, weight=1)
    assert len({reply[2] for reply in replies}) == processes

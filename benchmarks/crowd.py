"""The real client and manager on the local queue and store, with simulated workers."""

import os
import time
from itertools import batched, cycle
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import astuple

from benchmarks.measuring import RUNNER, peak_bytes, timed, write_job
from runner.backends.local.backend import LocalBackend
from runner.backends.local.fleet import ProcessFleet
from runner.backends.protocols import Node
from runner.client import submit
from runner.client.draft import Draft
from runner.manager.manager import Manager
from runner.operations.contract import Output
from runner.protocol import (
    RESULTS,
    FleetSettings,
    FleetState,
    Outcome,
    Report,
    Result,
    Task,
    decode,
    encode,
)
from runner.records import Records
from runner.spec import load_lines, load_spec

WORKERS = 1000
RESULTS_A_REPORT = 4
OK, DEAD = Result("0" * 64), Result(error="HTTP 404 Not Found")


class Figures(NamedTuple):
    results_a_second: float
    manager_bytes: int
    recovery: float
    client_seconds: float
    client_bytes: int


def manage(name: str) -> None:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    ProcessFleet.scale = lambda *_: None
    ProcessFleet.nodes = lambda _: [Node("worker", str(number)) for number in range(WORKERS)]
    manager = Manager(LocalBackend(), name, 1, str(os.getpid()))
    while (pause := manager.step()) is not None:
        time.sleep(pause / 10)


def run(folder: Path, size: int) -> Figures:
    """One line in a hundred succeeds. The manager is killed when nine tenths are done."""
    name, backend = f"crowd{size}", LocalBackend()
    lines = [("ToText", f"https://host{at % 50_000}.example/papers/{at}.pdf") for at in range(size)]
    spec = write_job(folder, lines, f"terminate: false\nfleet:\n  name: {name}\n")
    draft = Draft(loaded := load_spec(spec), load_lines(loaded))
    records, fleet, job = Records(backend.store, name), backend.fleet(name, 1), f"{draft.name}-1"
    backend.store.put(RESULTS + OK.name, encode(Output(b"text", ".txt")))
    submit.write_job(records, job, draft.job, draft.sources, time.time())
    submit.open_job(records, job)
    del draft, lines
    records.swap_state(FleetState(1, FleetSettings("", WORKERS, 600), time.time()), None)
    fleet.tasks.create()
    fleet.results.create()
    names = cycle(map(str, range(WORKERS)))

    def serve_until(is_enough) -> tuple[float, int]:
        """With a new manager. Gives the wait for its first task, and its peak memory."""
        began, first, served = time.perf_counter(), 0.0, 0
        (manager := get_context("spawn").Process(target=manage, args=[name])).start()
        while not is_enough(served):
            messages = fleet.tasks.receive(2000, wait=0.1)
            first = first or (messages and time.perf_counter() - began)
            served += len(messages)
            tasks = [decode(message.body, Task) for message in messages]
            done = [
                Outcome(*astuple(it)[:4], {"ToText": DEAD if it.index % 100 else OK})
                for it in tasks
            ]
            reports = batched(done, RESULTS_A_REPORT, strict=False)
            fleet.results.send(
                [encode(Report(next(names), 2, list(it), [], False)) for it in reports]
            )
            fleet.tasks.delete(messages)
        peak = peak_bytes(manager.pid)
        manager.kill()
        manager.join()
        return first, peak

    began = time.perf_counter()
    _, peak = serve_until(lambda served: served >= 0.9 * size)
    rate = 0.9 * size / (time.perf_counter() - began)
    fleet.tasks.delete(fleet.tasks.receive(size, wait=0))
    recovery, later_peak = serve_until(lambda _: records.status(job)[0].is_over)
    records.store.delete([records.keys.state])
    client = timed(*RUNNER, "apply", spec, statuses=(3,))
    assert (folder / "out/report.jsonl").read_bytes().count(b"\n") == size
    return Figures(rate, max(peak, later_peak), recovery, client.seconds, client.peaks["client"])

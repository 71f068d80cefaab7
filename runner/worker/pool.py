"""Compute processes, one a core, each taking a batch of like requests at a time."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from runner.operations import engine
from runner.operations.contract import Options
from runner.worker import compute
from runner.worker.compute import Reply, Request
from runner.worker.process import ComputeProcess, Crash

MEMORY_MARGIN = 4
"""A process is stopped at this many times what its engine normally needs."""


class Setup(NamedTuple):
    family: str
    options: Options
    time_limit: float


class Waiting(NamedTuple):
    setup: Setup
    request: Request
    weight: float
    reply: Future[Reply]


class ComputePool:
    def __init__(self, work: Callable[..., list[Reply]] = compute.work) -> None:
        self._work = work
        self._changed = threading.Condition()
        self._waiting: list[Waiting] = []
        self._processes: list[ComputeProcess] = []
        self.slots = self._memory = 0

    def resize(self, slots: int, memory: int) -> None:
        with self._changed:
            if (slots, memory) == (self.slots, self._memory):
                return
            self.slots, self._memory = slots, memory
            for slot in range(len(self._processes), slots):
                self._processes.append(ComputeProcess())
                threading.Thread(target=self._serve, args=[slot], daemon=True).start()
            self._changed.notify_all()

    def run(self, setup: Setup, request: Request, weight: float) -> Reply:
        """A weight of 1 or more runs alone. Raises Crash."""
        waiting = Waiting(setup, request, weight, Future())
        with self._changed:
            self._waiting.append(waiting)
            self._changed.notify_all()
        return waiting.reply.result()

    def close(self) -> None:
        self.resize(0, 0)
        for process in self._processes:
            process.stop()

    def _serve(self, slot: int) -> None:
        process = self._processes[slot]
        while True:
            with self._changed:
                while not (batch := self._next_batch(slot)):
                    if 0 < self.slots <= slot:
                        process.stop()  # Its core has gone to another worker; free its memory.
                    self._changed.wait()
            self._compute(process, batch)

    def _next_batch(self, slot: int) -> list[Waiting]:
        batch: list[Waiting] = []
        room = 1.0
        for waiting in self._waiting if slot < self.slots else ():
            if not batch and slot and (slot + 1) * memory_of(waiting.setup) > self._memory:
                continue
            if not batch or (waiting.setup == batch[0].setup and waiting.weight <= room):
                batch.append(waiting)
                room -= waiting.weight
        taken = set(map(id, batch))
        self._waiting = [waiting for waiting in self._waiting if id(waiting) not in taken]
        return batch

    def _compute(self, process: ComputeProcess, batch: list[Waiting]) -> None:
        family, options, seconds = setup = batch[0].setup
        memory = MEMORY_MARGIN * memory_of(setup)
        requests = [waiting.request for waiting in batch]
        try:
            replies = process.call(seconds, memory, self._work, family, options, requests)
        except Crash as crash:
            if len(batch) == 1:
                batch[0].reply.set_exception(crash)
            elif self.slots:
                for waiting in batch:  # One of them is to blame; find it at no cost to the rest.
                    self._compute(process, [waiting])
        else:
            for waiting, reply in zip(batch, replies, strict=True):
                waiting.reply.set_result(reply)


def memory_of(setup: Setup) -> int:
    return engine(setup.family).memory(setup.options)

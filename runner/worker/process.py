"""One compute process, watched for crashes, hangs and memory, and replaced after any of them."""

import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any

from runner.worker.compute import initialise

WATCH_EVERY = 0.25
log = logging.getLogger(__name__)


class Crash(Exception):
    """The work took its process down, or had to be stopped. The text is the cause."""


class ComputeProcess:
    """An executor of its own, since one death breaks every task of a shared one."""

    def __init__(self) -> None:
        self._executor: ProcessPoolExecutor | None = None
        self._pid = 0

    def call[T](
        self, seconds: float, memory: int, function: Callable[..., T], *arguments: Any
    ) -> T:
        try:
            if not self._executor:
                spawn = multiprocessing.get_context("spawn")
                self._executor = ProcessPoolExecutor(1, spawn, initializer=initialise)
                self._pid = self._executor.submit(os.getpid).result()
            future = self._executor.submit(function, *arguments)
            give_up = time.monotonic() + seconds
            while not wait([future], WATCH_EVERY).done:
                if time.monotonic() > give_up:
                    raise Crash(f"still running after {seconds:g} s, so it was stopped")
                if resident_bytes(self._pid) > memory:
                    raise MemoryError
            return future.result()
        except Exception as error:
            log.warning("compute failed", exc_info=not isinstance(error, Crash | BrokenProcessPool))
            self.stop()
            raise Crash(cause_of(error, memory)) from error

    def stop(self) -> None:
        if executor := self._executor:
            self._executor = None
            if any(child.pid == self._pid for child in multiprocessing.active_children()):
                with suppress(ProcessLookupError):
                    os.kill(self._pid, signal.SIGKILL)
            executor.shutdown(cancel_futures=True)


def resident_bytes(pid: int) -> int:
    import psutil  # Quick work is over before this is needed.

    try:
        return psutil.Process(pid).memory_info().rss
    except psutil.NoSuchProcess:
        return 0


def cause_of(error: Exception, memory: int) -> str:
    match error:
        case Crash():
            return str(error)
        case MemoryError():
            return f"out of memory (the limit is {memory / 1e9:.1f} GB)"
        case BrokenProcessPool():
            return "the compute process crashed or was killed"
    return f"{type(error).__name__}: {error}".splitlines()[0][:200]

"""A worker's leases: taking as much as it can use, renewing, reporting and handing back."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from runner.backends.protocols import LEASE_SECONDS, Fleet, Message
from runner.errors import BackendError
from runner.protocol import Holding, Outcome, Report, Task, decode, encode
from runner.worker.findings import Findings
from runner.worker.tasks import Workshop, weight_of

HEARTBEAT = 5.0
MOST_TASKS = 192
SUSPECT_DELIVERIES = 3
"""A task that keeps coming back may be what kills its workers, so this costs an attempt."""
TYPICAL_BYTES = 2_000
SLOW_DOWNLOAD = 0.5
"""After this long a download no longer counts as work in hand, so dead hosts hold nothing up."""
log = logging.getLogger(__name__)


class Held(Struct, eq=False):
    task: Task
    message: Message
    since: float
    weight: float
    downloading: bool
    outcome: Outcome | None = None
    trouble: str = ""
    resume_at: float | None = None


class Worker:
    """`take` and `settle` may each have a thread; `start` runs a task, on a thread or at once."""

    def __init__(
        self,
        node: str,
        fleet: Fleet,
        shop: Workshop,
        start: Callable[[Callable[[], None]], object],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._node, self._fleet, self._shop = node, fleet, shop
        self._start, self._clock = start, clock
        self.slots = 1
        self.has_news, self.may_have_room = threading.Event(), threading.Event()
        self._lock = threading.Lock()
        self._held: list[Held] = []
        self._usual_weight = 1.0
        self._is_starving = False
        self._told: list[Holding] = []
        self._told_at = self._renewed_at = clock() - HEARTBEAT

    def room(self) -> int:
        """Small tasks are taken a batch ahead. Shards are not, as another core may free first."""
        now = self._clock()
        with self._lock:
            busy = [held for held in self._held if not held.outcome]
        load = sum(
            one.weight for one in busy if not one.downloading or now - one.since < SLOW_DOWNLOAD
        )
        budget = self.slots * (1 if self._usual_weight > 0.5 else 2)
        return max(0, min(int((budget - load) / self._usual_weight), MOST_TASKS - len(busy)))

    def take(self, wait: float) -> bool:
        """False if there was no room to ask."""
        self.may_have_room.clear()
        if not (room := self.room()):
            return False
        messages = self._fleet.tasks.receive(min(room, 10), wait)
        self._is_starving = not messages
        for message in messages:
            task = decode(message.body, Task)
            source = task.source
            weight = (
                1.0 if task.plan else weight_of(source.operations, source.size or TYPICAL_BYTES)
            )
            self._usual_weight = weight = max(weight, 1 / 64)
            held = Held(task, message, self._clock(), weight, bool(source.url and not task.plan))
            with self._lock:
                self._held.append(held)
            self._start(partial(self._perform, held))
            self.has_news.set()
        return True

    def _perform(self, held: Held) -> None:
        task = held.task

        def downloaded(size: int) -> None:
            held.weight, held.downloading = weight_of(task.source.operations, size), False
            self._usual_weight = max(held.weight, self._usual_weight)
            self.has_news.set()

        def lost(cause: str) -> Outcome:
            findings = Findings(task)
            findings.set_back(task.source.operations, cause)
            return findings.outcome

        try:
            if held.message.deliveries >= SUSPECT_DELIVERIES:
                held.outcome = lost("every worker that took it died")
            else:
                held.outcome = self._shop.perform(task, downloaded)
        except (BackendError, OSError) as error:
            # It costs no attempt: the store or disk is at fault. The pause doubles each time.
            log.warning("task paused job=%s source=%d cause=%s", task.job, task.index, error)
            held.trouble = str(error)
            held.resume_at = self._clock() + min(max(self._clock() - held.since, 1), 15)
        except Exception as error:
            log.exception("task failed job=%s source=%d", task.job, task.index)
            held.outcome = lost(f"internal error: {type(error).__name__}")
        self.has_news.set()
        self.may_have_room.set()

    def settle(self) -> None:
        self.has_news.clear()
        now = self._clock()
        with self._lock:
            everything = list(self._held)
        if now - self._renewed_at >= LEASE_SECONDS / 3:
            self._fleet.tasks.renew([held.message for held in everything])
            self._renewed_at = now
        for held in everything:
            if held.resume_at and now >= held.resume_at:
                held.resume_at = None
                self._start(partial(self._perform, held))
        self._report(everything, now)

    def _report(self, everything: list[Held], now: float) -> None:
        finished = {held: outcome for held in everything if (outcome := held.outcome)}
        busy = [held for held in everything if held not in finished]
        holding = [Holding(it.task.job, it.task.index, it.task.part, it.downloading) for it in busy]
        if not finished and holding == self._told and now - self._told_at < HEARTBEAT:
            return
        trouble = next((held.trouble for held in busy if held.trouble), "")
        is_starving = self._is_starving and self.room() > 0
        outcomes = list(finished.values())
        report = Report(self._node, self.slots, outcomes, holding, is_starving, trouble)
        self._fleet.results.send([encode(report)])
        self._told, self._told_at = holding, now
        with self._lock:
            self._held = [held for held in self._held if held not in finished]
        self._fleet.tasks.delete([held.message for held in finished])

    def hand_back(self) -> None:
        """Fresh copies, so that the return does not count as a delivery."""
        with self._lock:
            everything, self._held = self._held, []
        unfinished = [held for held in everything if not held.outcome]
        self._fleet.tasks.send([held.message.body for held in unfinished])
        self._fleet.tasks.delete([held.message for held in unfinished])
        if finished := [held for held in everything if held not in unfinished]:
            self._report(finished, self._clock())

"""A job's progress: a live bar on a terminal, plain lines elsewhere."""

import sys
import time
from collections import deque
from typing import TYPE_CHECKING, override

import click

from runner.client.observer import Observer
from runner.protocol import Status
from runner.report.model import Summary
from runner.words import count, dollars, duration

if TYPE_CHECKING:
    from rich.progress import TaskID

LINE_EVERY = 10.0
SPEED_WINDOW = 60.0


class Speedometer:
    """Rates over the last minute of work, so that a fleet's start-up does not count."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, float, int]] = deque()

    def describe(self, status: Status) -> str:
        now, lines = status.updated, status.done + status.partly_done
        if self._samples and not self._samples[0][1]:
            self._samples.clear()
        if not self._samples or self._samples[-1][1] != lines:
            self._samples.append((now, lines, status.words))
        while len(self._samples) > 2 and now - self._samples[1][0] > SPEED_WINDOW:
            self._samples.popleft()
        then, lines_then, words_then = self._samples[0]
        facts = [f"{status.done:,}/{count(status.lines, 'line')} ({lines / status.lines:.0%})"]
        if status.failed:
            facts.append(f"{status.failed:,} failed")
        is_measured = now - then >= 1 and lines > lines_then
        if is_measured and status.words > words_then:
            facts.append(f"{(status.words - words_then) / (now - then):,.0f} words/s")
        is_waiting = status.state == "queued"
        facts.append("starting the fleet" if is_waiting else count(status.workers, "worker"))
        if is_measured and not status.is_over:
            left = (status.lines - lines) * (now - then) / (lines - lines_then)
            facts.append(f"{duration(left)} left")
        if status.cost:
            facts.append(f"{dollars(status.cost)} so far")
        return ", ".join(facts)


class PlainProgress(Observer):
    def __init__(self) -> None:
        self.job = ""
        self.summary: Summary | None = None
        self._speedometer = Speedometer()
        self._trouble = ""
        self._due = time.monotonic() + 2

    def show(self, what: str, text: str, fraction: float) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + LINE_EVERY
            click.echo(text, err=True)

    def close(self) -> None:
        """Give the terminal back."""

    @override
    def notice(self, text: str) -> None:
        click.echo(text, err=True)

    @override
    def transfer(self, what: str, done: int, total: int) -> None:
        self.show(what, f"{what}: {done / 1e6:,.0f} of {total / 1e6:,.0f} MB", done / (total or 1))

    @override
    def submitted(self, job: str) -> None:
        self.job = job

    @override
    def progress(self, status: Status) -> None:
        if status.message not in ("", self._trouble) and not status.is_over:
            self.notice(status.message)
        self._trouble = status.message
        fraction = (status.done + status.partly_done) / status.lines
        self.show("job", self._speedometer.describe(status), fraction)

    @override
    def finished(self, summary: Summary) -> None:
        self.job, self.summary = "", summary
        self.close()


class LiveProgress(PlainProgress):
    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

        super().__init__()
        self._bars = Progress(
            SpinnerColumn(),
            BarColumn(bar_width=20),
            TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=4,
        )
        self._tasks: dict[str, TaskID] = {}

    @override
    def show(self, what: str, text: str, fraction: float) -> None:
        if what not in self._tasks:
            self._tasks[what] = self._bars.add_task(text, total=1)
            self._bars.start()
        self._bars.update(
            self._tasks[what], description=text, completed=fraction, visible=fraction < 1
        )

    @override
    def notice(self, text: str) -> None:
        self._bars.console.print(text, markup=False, highlight=False, emoji=False)

    @override
    def close(self) -> None:
        self._bars.stop()


def progress_for_terminal() -> PlainProgress:
    return LiveProgress() if sys.stderr.isatty() else PlainProgress()

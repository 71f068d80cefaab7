"""What `apply` would do, how long it would take and what it would cost. Changes nothing."""

import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from runner.addressing import document_name, result_name, seen_key
from runner.backends.protocols import Backend
from runner.client.draft import Draft
from runner.client.keeper import Keeper
from runner.client.observer import Observer
from runner.client.places import wanted_settings
from runner.errors import UsageError
from runner.manager.pacing import PUBLIC_GAP
from runner.manager.scaling import asked_for
from runner.operations import family_of
from runner.protocol import RESULTS, FleetSettings, Seen, Source
from runner.records import THREADS, read
from runner.urls import host_of, looks_private

MOST_SAMPLES = 2000
BYTES_PER_WORD = 5.6
UNSEEN_TEXT_BYTES = (20_000, 1_000_000)
# Words a second on one Arm core with i8mm, for one, two and three analyses; docs/benchmarks.md.
WORDS_PER_SECOND = {"fast": (1100, 800, 670), "exact": (110, 75, 60)}
SLOWER_MACHINE, FASTER_MACHINE = 1.8, 0.7
PDF_LINE_SECONDS = (0.005, 0.5)
START_SECONDS = {"local": (1, 10), "aws": (120, 300)}


class Range(NamedTuple):
    low: float
    high: float


class Sample(NamedTuple):
    is_sized: bool
    cached_lines: int
    seconds: Range


class JobPlan(NamedTuple):
    lines: int
    sources: int
    sampled: int
    sized: int
    """How many of the sampled sources have a known size."""
    cached_lines: int
    workers: int
    cores: int
    settings: FleetSettings
    seconds: Range
    dollars: Range | None
    obstacle: str
    """Why `apply` would refuse to start, if it would."""


def make_plan(backend: Backend, draft: Draft, observer: Observer) -> JobPlan:
    settings, obstacle = settings_for(backend, draft, observer)
    sampled = draft.sources[:: math.ceil(len(draft.sources) / MOST_SAMPLES)]
    with ThreadPoolExecutor(THREADS) as pool:
        samples = list(pool.map(lambda source: examine(backend, draft, source), sampled))
    scale = len(draft.sources) / len(samples)
    workers = min(settings.max_workers, asked_for(len(draft.lines), draft.spec.n))
    cores = backend.cores(settings, workers)
    start, paced = START_SECONDS[draft.spec.fleet.provider], pacing_seconds(draft.sources)
    low, high = (
        start[end] + max(paced, scale * sum(sample.seconds[end] for sample in samples) / cores)
        for end in (0, 1)
    )
    dollars = None
    if settings.manager_price is not None and settings.worker_price is not None:
        per_second = (settings.manager_price + workers * settings.worker_price) / 3600
        warm = 0 if draft.spec.terminate else settings.idle_timeout
        dollars = Range((low + warm) * per_second, (high + warm) * per_second)
    return JobPlan(
        lines=len(draft.lines),
        sources=len(draft.sources),
        sampled=len(samples),
        sized=sum(sample.is_sized for sample in samples),
        cached_lines=min(round(scale * sum(it.cached_lines for it in samples)), len(draft.lines)),
        workers=workers,
        cores=cores,
        settings=settings,
        seconds=Range(low, high),
        dollars=dollars,
        obstacle=obstacle,
    )


def settings_for(backend: Backend, draft: Draft, observer: Observer) -> tuple[FleetSettings, str]:
    wanted, needs = wanted_settings(draft.spec), draft.needs
    try:
        return Keeper(backend, needs.fleet, wanted, needs, observer).settings(), ""
    except UsageError as error:  # The cost is worth knowing before baking an image.
        return backend.quote(wanted, needs), str(error)


def examine(backend: Backend, draft: Draft, source: Source) -> Sample:
    if source.url and (seen := read(backend.store, seen_key(source.url), Seen)):
        source = source.as_seen(seen)
    cached = set()
    for operation in set(source.operations) if source.digest else ():
        with suppress(UsageError):  # Models that were never here name no result.
            name = result_name(document_name(source), operation, draft.options)
            if backend.store.stat(RESULTS + name):
                cached.add(operation)
    families = [family_of(operation) for operation in set(source.operations) - cached]
    low, high = (families.count("pdf") * seconds for seconds in PDF_LINE_SECONDS)
    if analyses := families.count("nlp"):
        rate = BYTES_PER_WORD * WORDS_PER_SECOND[draft.options.precision][:analyses][-1]
        least, most = (source.size, source.size) if source.digest else UNSEEN_TEXT_BYTES
        low += least / rate * FASTER_MACHINE * (0.05 if source.promised == "pdf" else 1)
        high += most / rate * SLOWER_MACHINE
    cached_lines = sum(operation in cached for operation in source.operations)
    return Sample(bool(source.digest), cached_lines, Range(low, high))


def pacing_seconds(sources: list[Source]) -> float:
    hosts = Counter(host_of(source.url) for source in sources if source.url.startswith("http"))
    busiest = (count for host, count in hosts.most_common() if not looks_private(host))
    return next(busiest, 0) * PUBLIC_GAP

"""How many workers to have. Pure."""

import math
from collections.abc import Iterable
from fractions import Fraction

SHRINK_DELAY = 60.0


def asked_for(lines: int, n: float) -> int:
    # As decimals: in floats 21 / 0.7 is a little over 30.
    return math.ceil(lines / Fraction(str(n)))


class Scaler:
    def __init__(self, max_workers: int, workers: int = 0) -> None:
        self._max_workers = max_workers
        self._workers = workers
        self._jobs: set[str] = set()
        self._surplus_since: float | None = None

    def wanted(self, jobs: Iterable[tuple[str, int, int]], now: float) -> int:
        """`jobs` gives each active job's id, the workers it asks for, and its tasks left."""
        jobs = list(jobs)
        asked = min(self._max_workers, sum(workers for _, workers, _ in jobs))
        useful = min(asked, sum(min(workers, left) for _, workers, left in jobs))
        # A new job gets all that it asks for: its documents may yet be cut into many shards.
        has_new_job = any(job not in self._jobs for job, _, _ in jobs)
        self._jobs = {job for job, _, _ in jobs}
        target = asked if has_new_job else useful
        if not jobs:
            target = self._workers  # Kept warm, as asked, until the fleet's idle timeout.
        if target >= self._workers:
            self._workers, self._surplus_since = target, None
        elif self._surplus_since is None:
            self._surplus_since = now
        elif now - self._surplus_since >= SHRINK_DELAY:
            self._workers, self._surplus_since = target, None
        return self._workers

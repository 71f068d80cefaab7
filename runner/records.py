"""Typed reads of the records that a fleet keeps in the store."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from runner.backends.protocols import Store
from runner.errors import BackendError
from runner.protocol import FleetKeys, FleetState, Job, Outcome, Status, decode, encode

THREADS = 16


def read[T](store: Store, key: str, kind: type[T]) -> T | None:
    data = store.get(key)
    return None if data is None else decode(data, kind)


class Records:
    def __init__(self, store: Store, fleet: str) -> None:
        self.store = store
        self.keys = FleetKeys(fleet)

    def _versioned[T](self, key: str, kind: type[T]) -> tuple[T | None, str | None]:
        found = self.store.get_versioned(key)
        return (decode(found[0], kind), found[1]) if found else (None, None)

    def state(self) -> tuple[FleetState | None, str | None]:
        return self._versioned(self.keys.state, FleetState)

    def swap_state(self, state: FleetState, version: str | None) -> str:
        return self.store.swap(self.keys.state, encode(state), version)

    def job(self, job: str) -> Job | None:
        return read(self.store, self.keys.job + job, Job)

    def status(self, job: str) -> tuple[Status | None, str | None]:
        return self._versioned(self.keys.status + job, Status)

    def unfinished_job(self, job: str) -> Job | None:
        """None if it is gone, over or asked to cancel."""
        # In this order, since the request to cancel is removed only once the job is over.
        if self.store.stat(self.keys.open + job + self.keys.CANCEL):
            return None
        status, _ = self.status(job)
        return None if status and status.is_over else self.job(job)

    def swap_status(self, job: str, status: Status, version: str | None) -> str:
        return self.store.swap(self.keys.status + job, encode(status), version)

    def names(self, prefix: str, start: str = "") -> list[str]:
        return [entry.key.removeprefix(prefix) for entry in self.store.list(prefix + start)]

    def open_jobs(self) -> dict[str, bool]:
        """Each open job, and whether it has been asked to cancel."""
        names = dict.fromkeys(self.names(self.keys.open))
        cancel = self.keys.CANCEL
        return {name: name + cancel in names for name in names if not name.endswith(cancel)}

    def close(self, job: str) -> None:
        self.store.delete([self.keys.open + job, self.keys.open + job + self.keys.CANCEL])

    def segments(self, job: str) -> int:
        return len(self.names(self.keys.journal(job)))

    def outcomes(self, job: str, segments: range) -> Iterator[Outcome]:
        keys = [self.keys.journal(job, segment) for segment in segments]
        for key, data in zip(keys, self._get_all(keys), strict=True):
            if data is None:
                raise BackendError(f"{key} is missing from the store")
            yield from decode(data, list[Outcome])

    def _get_all(self, keys: list[str]) -> Iterable[bytes | None]:
        if len(keys) < THREADS:
            yield from map(self.store.get, keys)
            return
        with ThreadPoolExecutor(THREADS) as pool:
            yield from pool.map(self.store.get, keys, buffersize=4 * THREADS)

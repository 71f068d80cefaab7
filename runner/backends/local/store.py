"""A store in a folder."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from runner.backends.local.errors import disk_errors
from runner.backends.protocols import Conflict, Entry
from runner.errors import BackendError
from runner.paths import replacing


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root

    def _path(self, key: str) -> Path:
        """Keys are made from what messages say, so none may lead out of the folder."""
        if key.startswith("/") or ".." in key:
            raise ValueError(f"not a store key: {key!r}")
        return self.root / key

    @disk_errors()
    def get(self, key: str) -> bytes | None:
        try:
            return self._path(key).read_bytes()
        except FileNotFoundError:
            return None

    @disk_errors()
    def put(self, key: str, data: bytes) -> None:
        with replacing(self._path(key)) as scratch, scratch.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())  # Or a power cut could leave an empty result cached for good.

    @disk_errors()
    def stat(self, key: str) -> Entry | None:
        try:
            stat = self._path(key).stat()
        except FileNotFoundError:
            return None
        return Entry(key, stat.st_size, stat.st_mtime)

    def list(self, prefix: str) -> Iterator[Entry]:
        folder, slash, start = prefix.rpartition("/")
        with disk_errors():
            return iter(sorted(self._walk(folder + slash, start)))

    def _walk(self, folder: str, start: str = "") -> Iterator[Entry]:
        with suppress(FileNotFoundError), os.scandir(self.root / folder) as children:
            for child in children:
                if not child.name.startswith(start) or child.name.startswith("."):
                    continue
                if child.is_dir():
                    yield from self._walk(f"{folder}{child.name}/")
                    continue
                with suppress(FileNotFoundError):
                    stat = child.stat()
                    yield Entry(folder + child.name, stat.st_size, stat.st_mtime)

    @disk_errors()
    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._path(key).unlink(missing_ok=True)

    def get_versioned(self, key: str) -> tuple[bytes, str] | None:
        data = self.get(key)
        return None if data is None else (data, version_of(data))

    @disk_errors()
    def swap(self, key: str, data: bytes, version: str | None) -> str:
        with FileLock(self._path(key).with_name(".lock"), timeout=10):
            current = self.get_versioned(key)
            if (current[1] if current else None) != version:
                raise Conflict(f"{key} was changed by someone else")
            self.put(key, data)
        return version_of(data)

    def file(self, key: str) -> Path:
        if not self.stat(key):
            raise BackendError(f"{key} is missing from the store")
        return self._path(key)


def version_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()

"""The folder of results beside a report, which can be filled in more than one sitting."""

import re
import threading
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from runner.backends.protocols import Store
from runner.errors import BackendError
from runner.operations.contract import Output
from runner.paths import replacing
from runner.protocol import RESULTS
from runner.records import read
from runner.urls import file_name

MOST_THUMBNAILS = 2000


class Saved(Struct, frozen=True, array_like=True, gc=False):
    stem: str
    suffix: str
    size: int
    modified: int
    note: str
    method: str
    thumbnail: bytes

    @property
    def name(self) -> str:
        return self.stem + self.suffix


def stem_for(source: str, operation: str, result: str) -> str:
    """With part of the result's hash, so that a name never comes to mean other bytes."""
    name = file_name(source)
    readable = re.sub(r"[^\w-]+", "_", name.rpartition(".")[0] or name).strip("_-")
    short = readable.encode()[:80].decode(errors="ignore") or "document"
    return f"{short}.{operation.lower()}.{result[:12]}"


class ResultFolder:
    def __init__(self, folder: Path, store: Store) -> None:
        self.folder, self._store = folder, store
        self._ledger = folder / ".saved.jsonl"
        self._lock = threading.Lock()
        self._earlier: dict[str, Saved] = {}
        self.saved: dict[str, Saved] = {}
        with suppress(FileNotFoundError), self._ledger.open("rb") as lines:
            for line in lines:
                with suppress(msgspec.DecodeError):  # A line cut short by a crash.
                    saved = msgspec.json.decode(line, type=Saved)
                    self._earlier[saved.stem] = saved

    def _is_intact(self, saved: Saved) -> bool:
        try:
            stat = (self.folder / saved.name).stat()
        except FileNotFoundError:
            return False
        return (stat.st_size, stat.st_mtime_ns) == (saved.size, saved.modified)

    def save(self, stem: str, result: str) -> None:
        if (saved := self._earlier.get(stem)) and self._is_intact(saved):
            self.saved[stem] = saved
            return
        if not (output := read(self._store, RESULTS + result, Output)):
            raise BackendError(f"the result for {stem} is no longer in the store")
        with replacing(path := self.folder / (stem + output.suffix)) as scratch:
            scratch.write_bytes(output.data)
        size, modified = len(output.data), path.stat().st_mtime_ns
        thumbnail = output.thumbnail if len(self.saved) < MOST_THUMBNAILS else b""
        saved = Saved(stem, output.suffix, size, modified, output.note, output.method, thumbnail)
        with self._lock, self._ledger.open("ab") as ledger:
            ledger.write(b"\n" + msgspec.json.encode(saved))
        self.saved[stem] = saved

    def drop_unused(self) -> None:
        """Results of earlier jobs that no row links to. Files that the user changed stay."""
        if unused := [saved for stem, saved in self._earlier.items() if stem not in self.saved]:
            for saved in filter(self._is_intact, unused):
                (self.folder / saved.name).unlink(missing_ok=True)
            with replacing(self._ledger) as scratch:
                scratch.write_bytes(msgspec.json.Encoder().encode_lines(self.saved.values()))

"""Node logs, kept in the store so that they outlive the node."""

import logging
import threading
import time
from collections import deque
from contextlib import suppress

from runner.backends.protocols import Store
from runner.errors import BackendError
from runner.urls import without_password


class StoreHandler(logging.Handler):
    def __init__(self, store: Store, prefix: str, node: str, interval: float) -> None:
        super().__init__()
        self._store, self._prefix, self._node = store, prefix, node
        self._lines: deque[str] = deque(maxlen=10_000)
        self._shipping = threading.Lock()
        self.formatter = logging.Formatter(
            f"%(asctime)s.%(msecs)03dZ {node} %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S"
        )
        self.formatter.converter = time.gmtime
        threading.Thread(target=self._ship_every, args=[interval], daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        self._lines.append(without_password(self.format(record)) + "\n")

    def _ship_every(self, interval: float) -> None:
        while True:
            time.sleep(interval)
            self.flush()

    def flush(self) -> None:
        with self._shipping, suppress(BackendError):  # The lines wait for the next try.
            if lines := list(self._lines.copy()):
                key = f"{self._prefix}{time.time_ns()}-{self._node}"
                self._store.put(key, "".join(lines).encode(errors="replace"))
                for _ in lines:
                    self._lines.popleft()

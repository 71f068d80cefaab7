import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from runner.errors import BackendError
from runner.paths import home


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise BackendError(f"cannot use {home()}: {cause}") from error

"""The Python API, on which the command line is built."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from runner.client.draft import Draft
from runner.client.observer import Observer
from runner.client.places import backend_for
from runner.client.session import Session
from runner.errors import RunnerError
from runner.report.model import Row
from runner.spec import Spec, load_lines, load_spec

__all__ = ["JobStopped", "Observer", "Row", "apply", "submit"]

type SpecOrPath = Spec | str | os.PathLike[str]


class JobStopped(RunnerError):
    """The job failed or was cancelled. The report and `rows` hold what it had done."""

    def __init__(self, message: str, rows: list[Row]) -> None:
        super().__init__(message)
        self.rows = rows


def apply(
    spec: SpecOrPath,
    overrides: Mapping[str, object] | None = None,
    *,
    observer: Observer | None = None,
) -> list[Row]:
    """Run the job, or rejoin it; write the report; return a row for every line of the list.

    `overrides` maps dotted keys to values, as `--set` does. A line that fails is a row with
    status "error". A bad spec or list raises UsageError before anything starts.
    """
    spec, observer = loaded(spec, overrides), observer or Observer()
    with plain_errors():
        session = submitted(spec, observer)
        summary, rows = session.follow()
        observer.finished(summary)
        if spec.terminate:
            session.confirm_stop()
    if summary.state != "done":
        raise JobStopped(f"the job could not finish: {summary.reason}", rows)
    return rows


def submit(
    spec: SpecOrPath,
    overrides: Mapping[str, object] | None = None,
    *,
    observer: Observer | None = None,
) -> str:
    """Start the job and return its id. A later `apply` collects the results."""
    with plain_errors():
        return submitted(loaded(spec, overrides), observer or Observer()).job


def submitted(spec: Spec, observer: Observer) -> Session:
    draft = Draft(spec, load_lines(spec))
    session = Session(backend_for(spec), draft, observer)
    session.submit()
    return session


def loaded(spec: SpecOrPath, overrides: Mapping[str, object] | None) -> Spec:
    if isinstance(spec, Spec):
        if overrides:
            raise TypeError("overrides go with a path, not with a Spec that is already loaded")
        return spec
    return load_spec(Path(spec), [assignment(*pair) for pair in (overrides or {}).items()])


def assignment(key: str, value: object) -> str:
    if isinstance(value, Mapping | list | tuple):
        value = json.dumps(value)
    return f"{key}={'' if value is None else value}"


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = f"{Path(error.filename).parent}: " if isinstance(error.filename, str) else ""
        raise RunnerError(
            f"cannot write: {place}{error.strerror}. Finished work is kept: apply again."
        ) from error

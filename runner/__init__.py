"""Tag, parse and convert a list of documents: `rows = runner.apply("job.yaml")`."""

from importlib import import_module
from typing import TYPE_CHECKING

from runner.errors import RunnerError, UsageError
from runner.version import VERSION

if TYPE_CHECKING:
    from runner.client.api import JobStopped, Observer, Row, apply, submit

__all__ = ["JobStopped", "Observer", "Row", "RunnerError", "UsageError", "apply", "submit"]
__version__ = VERSION


def __getattr__(name: str) -> object:
    # On demand, as every node and compute process imports this package too.
    if name in __all__:
        return getattr(import_module("runner.client.api"), name)
    raise AttributeError(f"module 'runner' has no attribute {name!r}")

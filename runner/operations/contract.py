"""What a worker and an engine pass each other."""

from collections.abc import Sequence
from typing import Literal, Protocol

from msgspec import Struct


class Options(Struct, frozen=True):
    language: str = "en"
    models: str = ""
    """A folder on this machine, laid out like stanza_resources."""
    package: str = "default"
    precision: Literal["fast", "exact"] = "fast"
    pages: str | None = None
    """`first`, `all`, `3` or `2-5`; None leaves it to each operation."""
    dpi: int = 150


class Document(Struct, frozen=True):
    data: bytes
    charset: str | None = None
    """As the server declared it."""
    promised: Literal["pdf", "txt"] | None = None
    """What the source's name ends in. A web page under such a name is an error page."""


class Shard(Struct, frozen=True):
    operations: tuple[str, ...]
    data: bytes
    """UTF-8 text, or the whole PDF."""
    weight: float
    """1.0 is a full shard: a few seconds of work."""
    pages: tuple[int, ...] = ()


class Output(Struct, frozen=True):
    """One operation's result for a shard or, once joined, for a document."""

    data: bytes
    suffix: str
    note: str = ""
    """Shown on the row: "page 1 of 12", "2 long sentences were split"."""
    method: str = ""
    """What ran, for the head of the report."""
    words: int = 0
    thumbnail: bytes = b""


class Failure(Struct, frozen=True):
    cause: str


class Engine(Protocol):
    """A module that serves one family of operations.

    Importing it, `fingerprint`, `memory` and `weight` are light enough for a client or a
    supervisor. The rest runs in compute processes. `cut` and `join` raise DocumentError.
    """

    def fingerprint(self, operation: str, options: Options) -> str:
        """Everything but the document that the result depends on."""

    def memory(self, options: Options) -> int:
        """The bytes that a compute process normally needs."""

    def weight(self, size: int) -> float:
        """A guess at the work in a source of `size` bytes, in shards."""

    def cut(self, document: Document, operations: Sequence[str], options: Options) -> list[Shard]:
        """At least one shard for each operation, in order, decided by the content alone."""

    def run(self, shards: Sequence[Shard], options: Options) -> list[dict[str, Output | Failure]]:
        """Each shard's results, the same bytes whichever shards and operations come with it."""

    def join(self, operation: str, parts: Sequence[Output]) -> Output:
        """The document's result, from those of its shards (often only one)."""

"""What a report is made from."""

from typing import Literal

from msgspec import Struct


class Row(Struct, frozen=True, gc=False):
    """The result of one line of the list, as the .jsonl file holds it."""

    line: int
    operation: str
    source: str
    """A URL without its password, or a path as the list gave it."""
    status: Literal["ok", "error"]
    output: str | None
    """A path relative to the report."""
    error: str | None
    cached: bool
    note: str | None
    link: str | None = None
    """The source's href, already quoted: a URL, or a path relative to the report."""


class Summary(Struct, frozen=True):
    job: str
    state: Literal["done", "failed", "cancelled"]
    reason: str
    """Why the job stopped early, if it did."""
    fleet: str
    started: float
    seconds: float
    cost: float
    """Estimated US dollars; 0 on the local fleet."""
    words: int
    models: str
    """As the spec named them; empty without an NLP line."""
    methods: list[str]
    timeline: list[tuple[float, int]]
    """Seconds from the start, and the number of workers from then on."""

"""The typed form of a spec. Keys, defaults and meanings are in schemas/jobspec.schema.json."""

import shlex
from pathlib import Path
from typing import Literal

from msgspec import Struct

from runner.protocol import AwsSettings
from runner.spec.problems import Place
from runner.urls import without_password


class Nlp(Struct, frozen=True):
    language: str
    models: str
    precision: Literal["fast", "exact"]
    timeout: float


class Pdf(Struct, frozen=True):
    dpi: int
    timeout: float
    pages: str | None = None


class Fetch(Struct, frozen=True):
    mirrors: dict[str, str]
    per_host: int
    timeout: float
    allow_private: bool | None = None


class Fleet(Struct, frozen=True):
    provider: Literal["local", "aws"]
    name: str
    idle_timeout: float
    aws: AwsSettings
    max_workers: int | None = None
    deadline: float | None = None
    max_cost: float | None = None


class Spec(Struct, frozen=True):
    input: Path
    output: Path
    operations: tuple[str, ...]
    n: float
    terminate: bool
    nlp: Nlp
    pdf: Pdf
    fetch: Fetch
    fleet: Fleet
    model_folder: Path | None
    """None when `nlp.models` names a published package."""
    path: Path | None
    overrides: tuple[str, ...]
    places: dict[str, Place]
    """Where each dotted key was set."""

    @property
    def rows_file(self) -> Path:
        return self.output.with_suffix(".jsonl")

    @property
    def results_folder(self) -> Path:
        return self.output.with_name(f"{self.output.stem}_files")

    def command(self, verb: str) -> str:
        """The shell command that does `verb` with this spec."""
        settings = [word for one in self.overrides for word in ("--set", without_password(one))]
        return shlex.join(["runner", verb, *([str(self.path)] if self.path else []), *settings])

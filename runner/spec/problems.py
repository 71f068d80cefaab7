"""What is wrong with a spec or list, and where."""

import difflib
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from runner.errors import UsageError
from runner.urls import without_password


class Place(Struct, frozen=True):
    file: str
    line: int = 1
    column: int = 1
    """Both are 0 for the command line, where `file` is the option."""


class Problem(Place, frozen=True, kw_only=True):
    message: str

    @classmethod
    def at(cls, place: Place, message: str) -> Problem:
        return cls(place.file, place.line, place.column, message=message)

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}:{self.column}" if self.line else self.file
        return f"{where}: {self.message}"


class InvalidInput(UsageError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems

    @classmethod
    def at(cls, place: Place, message: str) -> InvalidInput:
        return cls([Problem.at(place, message)])


def choices(word: str, allowed: Iterable[str]) -> str:
    by_folded = {name.casefold(): name for name in allowed}
    close = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    guess = f"did you mean {by_folded[close[0]]}? " if close else ""
    return f"{guess}Allowed: {', '.join(by_folded.values())}"


def quoted(text: object) -> str:
    """Users' text made safe for a terminal, and short."""
    return repr(text if len(text := without_password(str(text))) <= 80 else text[:77] + "...")


def shown(path: Path) -> str:
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def read_text(path: Path, limit: int, named_at: Place) -> str:
    from bs4 import UnicodeDammit

    try:
        size = path.stat().st_size  # Nothing, for a pipe.
        with path.open("rb") as file:
            data = b"" if size > limit else file.read((size or limit) + 1)
    except OSError as error:
        raise InvalidInput.at(named_at, f"cannot read {shown(path)}: {error.strerror}") from error
    if max(len(data), size) > limit:
        raise InvalidInput.at(Place(shown(path)), f"the file is over the limit of {limit:,} bytes")
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
        raise InvalidInput.at(Place(shown(path)), "not plain text; save it as UTF-8 text or CSV")
    return text

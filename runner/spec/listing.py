"""The syntax of an input list, as people type it and spreadsheets save it."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from runner import limits
from runner.operations import OPERATIONS
from runner.spec.columns import Columns, columns_named_by
from runner.spec.problems import InvalidInput, Place, Problem, choices, quoted
from runner.urls import is_url

BY_FOLDED_NAME = {name.casefold(): name for name in OPERATIONS}
FIELDS = re.compile(r"""["'“]?([^\s,;|"'”]*)["'”]?[^\S\t]*([\t,;|]?)\s*(.*)""")
QUOTED = re.compile(r'"((?:[^"]|"")*)"|“(.*)”|<(.*)>|\'(.*)\'')
ROW = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060\x1a]")
TRAILING_COMMENT = re.compile(r"\s#(\s.*)?$")
LIKE_A_SOURCE = re.compile(r"://|www\.|\w\.(pdf|txt|html?)\b", re.IGNORECASE)
DOCUMENT_ENDING = re.compile(r"\.(pdf|txt|html?)$", re.IGNORECASE)
HOST_NAME = re.compile(r"[\w.:-]{1,253}")
MOST_PROBLEMS = 1000


class Line(Struct, frozen=True, gc=False):
    number: int
    operation: str
    written: str
    location: str
    """A URL, or an absolute path."""


class Damaged(Exception):
    def __init__(self, cause: str, near: str = "") -> None:
        self.cause, self.near = cause, near


def parse_list(text: str, file: str, folders: Sequence[Path]) -> list[Line]:
    """Relative paths are looked for in each of `folders` in turn."""
    lines: list[Line] = []
    problems: list[Problem] = []
    headings: set[str] = set()
    columns = None
    for number, raw, content in meaningful(text, file):
        try:
            if content not in headings:
                fields = picked(columns, raw) if columns else typed_fields(content)
                lines.append(checked_line(number, *fields, folders))
        except Damaged as damage:
            if not lines and not problems and is_heading(content, folders):
                headings.add(content)
                columns = columns or columns_named_by(raw)
                continue
            place = Place(file, number, max(raw.find(damage.near), 0) + 1)
            problems.append(Problem.at(place, damage.cause))
            if len(problems) == MOST_PROBLEMS:
                problems.append(Problem.at(place, f"stopped after {MOST_PROBLEMS} problems"))
                break
    if problems:
        raise InvalidInput(problems)
    if not lines:
        example = "POS<TAB>https://example.org/book.txt"
        raise InvalidInput.at(Place(file), f"the list has no line such as {example}")
    return lines


def meaningful(text: str, file: str) -> Iterator[tuple[int, str, str]]:
    if max(text.count("\n"), text.count("\r")) > limits.LIST_LINES:
        raise InvalidInput.at(Place(file), f"a list is limited to {limits.LIST_LINES:,} lines")
    for number, row in enumerate(ROW.finditer(text), 1):
        raw = INVISIBLE.sub("", row[1])
        if len(raw) > limits.LINE_CHARACTERS:
            limit = f"a line is limited to {limits.LINE_CHARACTERS:,} characters"
            raise InvalidInput.at(Place(file, number), limit)
        content = raw.strip().lstrip(",;\t ")
        if content.strip(',;"\t ') and not content.startswith(("#", '"#')):
            yield number, raw, content


def split_fields(content: str) -> tuple[str, str, str]:
    # A spreadsheet quotes the whole line if it was pasted into one cell.
    if (whole := QUOTED.fullmatch(content)) and whole[1]:
        content = whole[1].replace('""', '"')
    fields = FIELDS.match(content)
    assert fields
    return fields[1], fields[2], fields[3]


def typed_fields(content: str) -> tuple[str, str]:
    word, separator, rest = split_fields(content)
    return word, source_field(rest, separator) if word.casefold() in BY_FOLDED_NAME else rest


def picked(columns: Columns, row: str) -> tuple[str, str]:
    if not (fields := columns.pick(row)):
        raise Damaged(f"more columns than the header's {columns.width}; quote the source")
    return fields


def checked_line(number: int, word: str, source: str, folders: Sequence[Path]) -> Line:
    if not (operation := BY_FOLDED_NAME.get(word.casefold())):
        raise Damaged(no_operation(word, source))
    if not source:
        raise Damaged(f"{operation} needs a URL or a path after it")
    location = checked_url(source) if is_url(source) else found_file(source, folders)
    return Line(number, operation, source, location)


def no_operation(word: str, rest: str) -> str:
    later = next(
        (one for one in re.split(r"[\s,;]+", rest) if one.casefold() in BY_FOLDED_NAME), ""
    )
    if LIKE_A_SOURCE.search(word):
        return f"the line must start with an operation: {', '.join(OPERATIONS)}"
    if later:
        return f"stray text {quoted(word)} before the operation {later}"
    return f"unknown operation {quoted(word)}; {choices(word, OPERATIONS)}"


def source_field(rest: str, separator: str) -> str:
    if "#" in rest:
        bare = TRAILING_COMMENT.sub("", rest).rstrip()
        if is_url(bare) or DOCUMENT_ENDING.search(bare):  # Or it may be part of a file's name.
            rest = bare
    rest = rest.rstrip(" \t\xa0" + separator)
    if match := QUOTED.fullmatch(rest.removesuffix(f'{separator}""')):
        return match[match.lastindex or 0].replace('""', '"').strip()
    if "\t" in rest:
        raise Damaged(
            "a third column needs a header row that names `operation` and `source`",
            rest.rpartition("\t")[2],
        )
    if separator and separator in rest and not DOCUMENT_ENDING.search(rest):
        cause = f"is the {separator!r} part of the source? Quote it, or remove the extra column"
        raise Damaged(cause, rest)
    return rest


def checked_url(url: str) -> str:
    # Causes never quote the URL, which may hold a password.
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise Damaged("the URL has a bad host or port", url) from None
    if not HOST_NAME.fullmatch(parts.hostname or ""):
        raise Damaged("the URL has no valid host", url)
    if not url.replace("\xa0", " ").isprintable():
        raise Damaged("the URL holds a control character", url)
    if re.search(r"[\s,;](https?|s3)://", url):
        raise Damaged("two URLs on one line", url)
    if parts.scheme == "s3":
        if not parts.path.strip("/") or url.endswith("/"):
            raise Damaged("an s3:// source must name one object", url)
    elif " " in url and not DOCUMENT_ENDING.search(url):
        raise Damaged("text after the URL; if the space is part of it, write %20", url)
    return parts.scheme + url[len(parts.scheme) :]


def found_file(source: str, folders: Sequence[Path]) -> str:
    path = unquote(urlsplit(source).path) if source.lower().startswith("file://") else source
    # As typed, as Windows separates folders, and as macOS and others spell accents.
    for spelling in (path, path.replace("\\", "/"), normalize("NFC", path), normalize("NFD", path)):
        for folder in folders:
            candidate = os.path.join(folder, os.path.expanduser(spelling))
            if os.path.isfile(candidate):
                return candidate
    if re.match(r"(?i)https?|www\.|\w*:?//", path):
        raise Damaged("not a URL: it must start with http://, https:// or s3://", source)
    if os.path.isdir(folders[0] / path):
        raise Damaged(f"{quoted(path)} is a folder; for a folder, see `operations`", source)
    raise Damaged(f"no such file: {quoted(path)}", source)


def is_heading(content: str, folders: Sequence[Path]) -> bool:
    """Whether a line above the first task is a title or header row, and not a damaged task."""
    word, _, rest = split_fields(content)
    if LIKE_A_SOURCE.search(content) or any(os.path.isfile(at / rest) for at in folders):
        return False
    return word.casefold() not in BY_FOLDED_NAME or (" " in rest and "\t" not in content)

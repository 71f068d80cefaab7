"""Lists saved from a wider spreadsheet, whose header row says which two columns matter."""

import csv
from typing import NamedTuple

OPERATION_TITLES = {"operation", "operations", "op", "task", "action", "analysis", "command"}
SOURCE_TITLES = {"source", "url", "link", "path", "file", "filename", "document", "input"}


class Columns(NamedTuple):
    delimiter: str
    operation: int
    source: int
    width: int

    def pick(self, row: str) -> tuple[str, str] | None:
        """None if the row has more cells than the header, so that they may have shifted."""
        cells = split(row, self.delimiter)
        if any(cells[self.width :]):
            return None
        cells += [""] * self.width
        return cells[self.operation], cells[self.source]


def split(row: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([row], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def columns_named_by(header: str) -> Columns | None:
    """None for the usual two columns, and for any header that leaves doubt."""
    for delimiter in "\t,;":
        titles = [title.casefold() for title in split(header, delimiter)]
        operations = [at for at, title in enumerate(titles) if title in OPERATION_TITLES]
        sources = [at for at, title in enumerate(titles) if title in SOURCE_TITLES]
        is_usual = operations + sources == [0, 1] and not any(titles[2:])
        if len(operations) == len(sources) == 1 and not is_usual:
            return Columns(delimiter, operations[0], sources[0], len(titles))
    return None

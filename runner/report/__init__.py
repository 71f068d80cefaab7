"""A job's report: one HTML page that needs no other file, no network and no JavaScript."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from runner.report.model import Row, Summary


def write_report(
    path: Path, summary: Summary, rows: Sequence[Row], thumbnails: Mapping[str, bytes]
) -> None:
    """Replace `path` in one step. `thumbnails` holds JPEGs by Row.output.

    Previews are read from the result files, so write those first.
    """
    from runner.paths import replacing
    from runner.report.page import render

    # A file name that is not Unicode must not cost the whole report.
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(render(path, summary, rows, thumbnails))

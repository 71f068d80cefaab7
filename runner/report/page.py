"""The report's markup, a piece at a time, so that memory does not grow with the rows."""

import re
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import batched
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from runner import words
from runner.report import overview
from runner.report.model import Row, Summary
from runner.report.previews import Previews

LIVE_ROWS = 3_000
"""Later rows sit in <noscript>, which a browser with JavaScript holds as cheap text."""

_GROUP_ROWS = 100
_TEMPLATES = Path(__file__).with_name("templates")
# A known scheme, or a path on this machine: no colon before its first slash, and no host.
_SAFE_LINK = re.compile(
    r"https?://|file:///|(?![\x00-\x20]|[/\\]\s*[/\\])[^:/]*(/|\Z)", re.IGNORECASE
)


def render(
    path: Path, summary: Summary, rows: Sequence[Row], thumbnails: Mapping[str, bytes]
) -> Iterator[str]:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "duration": words.duration,
        "dollars": words.dollars,
        "moment": overview.moment,
        "source_href": source_href,
        "output_href": lambda output: quote(output, errors="surrogateescape"),
        "file_name": lambda output: output.rpartition("/")[2],
        "preview": Previews(path.parent, thumbnails).of,
    }
    script = (_TEMPLATES / "report.js").read_text("utf-8")
    return environment.get_template("report.html").generate(
        title=path.stem,
        summary=summary,
        totals=overview.totals(rows),
        timeline=overview.timeline(summary),
        groups=batched(rows, _GROUP_ROWS, strict=False),
        live_groups=LIVE_ROWS // _GROUP_ROWS,
        style=(_TEMPLATES / "report.css").read_text("utf-8"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def source_href(row: Row) -> str | None:
    link = row.link or (row.source if "://" in row.source else None)
    return link if link and _SAFE_LINK.match(link) else None

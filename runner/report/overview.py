"""The figures at the head of a report."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from runner.report.model import Row, Summary

CAUSES_SHOWN = 8


class Cause(NamedTuple):
    text: str
    lines: int
    first_line: int


class Totals(NamedTuple):
    lines: int
    failed: int
    cached: int
    operations: dict[str, int]
    causes: list[Cause]
    """The commonest first."""
    rarer_causes: int


class Timeline(NamedTuple):
    peak: int
    outline: str
    """An SVG path in a box of 100 by 100."""


def totals(rows: Sequence[Row]) -> Totals:
    failures = [row for row in rows if row.status == "error"]
    causes = Counter(row.error or "" for row in failures)
    first_lines = {row.error or "": row.line for row in reversed(failures)}
    return Totals(
        lines=len(rows),
        failed=len(failures),
        cached=sum(row.cached for row in rows),
        operations=Counter(row.operation for row in rows),
        causes=[Cause(text, n, first_lines[text]) for text, n in causes.most_common(CAUSES_SHOWN)],
        rarer_causes=max(0, len(causes) - CAUSES_SHOWN),
    )


def timeline(summary: Summary) -> Timeline | None:
    peak = max((workers for _, workers in summary.timeline), default=0)
    if not peak or summary.seconds <= 0:
        return None
    steps = (
        f"H{100 * min(max(at / summary.seconds, 0), 1):.2f}V{100 - 96 * workers / peak:.1f}"
        for at, workers in summary.timeline
    )
    return Timeline(peak, f"M0 100{''.join(steps)}H100")


def moment(timestamp: float) -> str:
    local = datetime.fromtimestamp(timestamp, UTC).astimezone()
    return f"{local.day} {local:%b %Y, %H:%M %Z}"

"""Which pages a job asks for, and how its row names them."""

from runner.errors import DocumentError


def select(wanted: str, total: int, limit: int) -> range:
    """Page numbers from 1. A range that runs past the last page stops there."""
    start, _, end = {"first": "1", "all": f"1-{total}"}.get(wanted, wanted).partition("-")
    first, last = int(start), int(end or start)
    pages = range(max(first, 1), min(last, total) + 1)
    if not pages:
        raise DocumentError(f"no {name(first, last)}: the PDF ends at page {total:,}")
    if len(pages) > limit:
        raise DocumentError(f"{len(pages):,} pages is over the limit of {limit:,}; set pdf.pages")
    return pages


def name(first: int, last: int) -> str:
    return f"page {first:,}" if first == last else f"pages {first:,}–{last:,}"

"""The PDF engine: shards are runs of pages, and each operation converts a page at a time."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import batched
from typing import TYPE_CHECKING, cast

from msgspec import Struct, msgpack, structs

from runner.errors import DocumentError
from runner.operations import implementation
from runner.operations.contract import Document, Failure, Options, Output, Shard
from runner.operations.pdf import selection
from runner.operations.pdf.conversion import Conversion, Converted

if TYPE_CHECKING:
    from runner.operations.pdf.reader import Pdf

# Raise it when the same PDF and options give other bytes, so that stored results are not reused.
_REVISION = 1
_OPENING_WEIGHT = 1 / 48
_BYTES_PER_SHARD = 50_000_000


class _Part(Struct):
    """A shard's Output.data, on its way from `run` to `join`."""

    total: int
    title: str
    pages: list[Converted]


def fingerprint(operation: str, options: Options) -> str:
    conversion = _conversion(operation)
    pages = options.pages or conversion.DEFAULT_PAGES
    return f"{operation} {_REVISION} {_method()} pages={pages} {conversion.settings(options)}"


def memory(options: Options) -> int:
    return 400_000_000


def weight(size: int) -> float:
    return max(1 / 32, size / _BYTES_PER_SHARD)


def cut(document: Document, operations: Sequence[str], options: Options) -> list[Shard]:
    with _open(document.data) as pdf:
        total = pdf.page_count
    sharing: dict[range, list[str]] = defaultdict(list)
    for operation in operations:
        try:
            sharing[_pages(operation, total, options)].append(operation)
        except DocumentError:
            # A shard of no pages, for which `run` gives the cause without spoiling the others.
            sharing[range(0)].append(operation)
    shards = []
    for pages, group in sharing.items():
        page_weight = sum(_conversion(operation).page_weight(options) for operation in group)
        length = max(1, int((1 - _OPENING_WEIGHT) / page_weight))
        shards += [
            Shard(tuple(group), document.data, _OPENING_WEIGHT + len(part) * page_weight, part)
            for part in list(batched(pages, length, strict=False)) or [()]
        ]
    return shards


def run(shards: Sequence[Shard], options: Options) -> list[dict[str, Output | Failure]]:
    return [_run_shard(shard, options) for shard in shards]


def join(operation: str, parts: Sequence[Output]) -> Output:
    decoded = [msgpack.decode(part.data, type=_Part) for part in parts]
    pages = [page for part in decoded for page in part.pages]
    output = _conversion(operation).assemble(pages, decoded[0].title)
    extent = f"{selection.name(pages[0].number, pages[-1].number)} of {decoded[0].total:,}"
    note = f"{extent}; {output.note}" if output.note else extent
    return structs.replace(output, note=note, method=_method())


def _run_shard(shard: Shard, options: Options) -> dict[str, Output | Failure]:
    try:
        pdf = _open(shard.data)
    except DocumentError as error:
        return dict.fromkeys(shard.operations, Failure(str(error)))
    with pdf:
        return {name: _convert(pdf, name, shard.pages, options) for name in shard.operations}


def _convert(pdf: Pdf, operation: str, pages: Sequence[int], options: Options) -> Output | Failure:
    conversion = _conversion(operation)
    try:
        numbers = pages or _pages(operation, pdf.page_count, options)
        converted = [conversion.convert(page, options) for page in pdf.pages(numbers)]
    except DocumentError as error:
        return Failure(str(error))
    return Output(msgpack.encode(_Part(pdf.page_count, pdf.title, converted)), ".part")


def _pages(operation: str, total: int, options: Options) -> range:
    conversion = _conversion(operation)
    return selection.select(options.pages or conversion.DEFAULT_PAGES, total, conversion.PAGE_LIMIT)


def _conversion(operation: str) -> Conversion:
    return cast("Conversion", implementation(operation))


def _open(data: bytes) -> Pdf:
    from runner.operations.pdf.reader import Pdf

    return Pdf(data)


@cache
def _method() -> str:
    from importlib.metadata import version

    return f"PDFium (pypdfium2 {version('pypdfium2')})"

"""The shape of a PDF operation's module."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from runner.operations.contract import Options, Output

if TYPE_CHECKING:
    from runner.operations.pdf.reader import Page


class Converted(Struct, frozen=True):
    """One page's share of a result."""

    number: int
    data: bytes
    note: str = ""
    thumbnail: bytes = b""


class Conversion(Protocol):
    """Importing one must be light, since a client does so for the fingerprint."""

    DEFAULT_PAGES: str
    PAGE_LIMIT: int

    def settings(self, options: Options) -> str:
        """What the result depends on, other than the document, the pages and PDFium."""

    def page_weight(self, options: Options) -> float:
        """The work in an ordinary page, in shards."""

    def convert(self, page: Page, options: Options) -> Converted: ...

    def assemble(self, pages: Sequence[Converted], title: str) -> Output:
        """The result, whose note need not say which pages it holds. Raises DocumentError."""

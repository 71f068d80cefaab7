"""A whole PDF as running text, for the language operations."""

from runner import limits
from runner.operations.pdf import selection
from runner.operations.pdf.paragraph import note_on_missing_text, rejoin
from runner.operations.pdf.reader import Pdf


def prose_of(data: bytes) -> str:
    with Pdf(data) as pdf:
        numbers = selection.select("all", pdf.page_count, limits.TEXT_PAGES)
        pages = [page.paragraphs() for page in pdf.pages(numbers)]
    note_on_missing_text(pages)
    paragraphs = rejoin(paragraph for page in pages for paragraph in page)
    return "\n\n".join(paragraph.text for paragraph in paragraphs)

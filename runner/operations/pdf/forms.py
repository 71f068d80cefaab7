"""What was typed or chosen in a page's form fields, which PDFium leaves out of its text."""

from collections.abc import Iterator
from ctypes import POINTER, cast, create_string_buffer

import pypdfium2
from pypdfium2 import raw

from runner.operations.pdf.lines import Line

_WRITTEN_FIELDS = {raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX}
_SIZE = 10.0


def filled_in(page: pypdfium2.PdfPage) -> Iterator[Line]:
    for index in range(raw.FPDFPage_GetAnnotCount(page) if page.formenv else 0):
        widget = raw.FPDFPage_GetAnnot(page, index)
        box = raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(widget, box)
        value = _shown_value(page.formenv, widget)
        raw.FPDFPage_CloseAnnot(widget)
        for row, text in enumerate(filter(str.strip, value.splitlines()), 1):
            baseline = row * _SIZE - box.top
            yield Line(text.strip(), box.left, box.right, baseline, _SIZE, bold=False, turn=0)


def _shown_value(form: pypdfium2.PdfFormEnv, widget: object) -> str:
    if (
        raw.FPDFAnnot_GetFormFieldType(form, widget) not in _WRITTEN_FIELDS
        or raw.FPDFAnnot_GetFormFieldFlags(form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
        or raw.FPDFAnnot_GetFlags(widget) & raw.FPDF_ANNOT_FLAG_HIDDEN
    ):
        return ""
    length = raw.FPDFAnnot_GetFormFieldValue(form, widget, None, 0)
    value = create_string_buffer(length)
    raw.FPDFAnnot_GetFormFieldValue(form, widget, cast(value, POINTER(raw.FPDF_WCHAR)), length)
    return value.raw[:-2].decode("utf-16-le", "replace")

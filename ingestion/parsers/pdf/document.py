"""A PDF's pages, typed or scanned, and the values in its form."""

import ctypes
import io
import logging
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from ingestion.blocks import Block, field
from ingestion.parsers import limits, ocr
from ingestion.parsers.pdf.geometry import Span
from ingestion.parsers.pdf.layout import Layout, Page
from ingestion.parsers.pdf.rules import with_tables
from ingestion.parsers.pdf.text import spans_of
from ingestion.parsers.reading import Reading, damaged, over_limit, page_ranges, password_protected
from knowledge.locations import Location
from knowledge.statements import Kind

_SAMPLE_PAGES = 8
_OCR_PIXELS = 2000  # along the longer side
_STAMP_CHARACTERS = 200  # a scan may carry a typed stamp or page number
_UNMAPPED = re.compile("[\x00-\x08\ue000-\uf8ff\ufffd]")
_NOT_COMMENTS = (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP, pdfium.FPDF_ANNOT_WIDGET)


def parse(data: bytes, reading: Reading) -> Iterator[Block]:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise password_protected() from error
        raise damaged("PDF") from error
    try:
        if len(document) > limits.PAGES:
            raise over_limit(limits.PAGES, "pages")
        notes: list[Block] = []
        pages = _pages(document, reading, notes)
        sample = list(islice(pages, _SAMPLE_PAGES))
        layout = Layout(sample)
        for page in chain(sample, pages):
            yield from layout.read(page)
        yield from layout.finish()
        yield from notes
        if document.get_formtype() != pdfium.FORMTYPE_NONE:
            yield from _form_values(data, reading)
        for at in range(document.count_attachments()):
            attachment = document.get_attachment(at)
            name = attachment.get_name()
            yield from reading.nested(name, bytes(attachment.get_data()), f"attachment {name}")
    finally:
        document.close()


def _pages(document: Any, reading: Reading, notes: list[Block]) -> Iterator[Page]:
    scanned: list[int] = []
    unread: dict[str, list[int]] = {}
    for number in range(1, len(document) + 1):
        try:
            page = document[number - 1]
            spans, sideways, height, grids = spans_of(page)
            notes += _annotations(page, number)
            is_scan = _needs_ocr(page, spans)
            if is_scan and len(scanned) >= limits.OCR_PAGES:
                reason = f"OCR reads up to {limits.OCR_PAGES} pages of a file. Split it to have the rest read."
                unread.setdefault(reason, []).append(number)
            elif is_scan:
                scale = _OCR_PIXELS / max(page.get_size())
                image = page.render(scale=scale).to_pil()
                if seen := ocr.spans_of(image, scale):
                    scanned.append(number)
                    spans, sideways, height, grids = seen, [], image.height / scale, []
                elif not ocr.is_blank(image):
                    unread.setdefault("OCR found no text in the image. If it has any, scan it sharper.", []).append(
                        number
                    )
            page.close()
        except pypdfium2.PdfiumError:
            unread.setdefault("The file is damaged there. Export it again.", []).append(number)
            continue
        spans = with_tables(spans, grids)
        yield Page(spans, height, Location(page=number), is_scanned=number in scanned, sideways=sideways)
    if scanned:
        reading.warn(ocr.notice(page_ranges(scanned)))
    for reason, numbers in unread.items():
        reading.leave_out(page_ranges(numbers), reason)


def _annotations(page: Any, number: int) -> Iterator[Block]:
    """Comments, and text that was typed onto the page in a viewer."""
    for at in range(pdfium.FPDFPage_GetAnnotCount(page.raw)):
        annotation = pdfium.FPDFPage_GetAnnot(page.raw, at)
        is_comment = pdfium.FPDFAnnot_GetSubtype(annotation) not in _NOT_COMMENTS
        size = pdfium.FPDFAnnot_GetStringValue(annotation, b"Contents", None, 0) if is_comment else 0
        characters = (ctypes.c_ushort * (size // 2))()
        pdfium.FPDFAnnot_GetStringValue(annotation, b"Contents", characters, size)
        pdfium.FPDFPage_CloseAnnot(annotation)
        if text := bytes(characters)[:-2].decode("utf-16-le", "ignore"):
            yield Block(Kind.PARAGRAPH, text, Location(page=number, area="comment"))


def _needs_ocr(page: Any, spans: list[Span]) -> bool:
    text = "".join(span.text for span in spans)
    if len(_UNMAPPED.findall(text)) * 3 > len(text):  # a font that does not say which letters it draws
        return True
    if len(text) > _STAMP_CHARACTERS:
        return False
    if not text:
        return pdfium.FPDFPage_CountObjects(page.raw) > 0
    bounds = (image.get_bounds() for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
    width, height = page.get_size()
    return sum((right - left) * (top - bottom) for left, bottom, right, top in bounds) > 0.4 * width * height


def _form_values(data: bytes, reading: Reading) -> Iterator[Block]:
    import pypdf  # only forms need it

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    seen = set()
    try:
        for number, page in enumerate(pypdf.PdfReader(io.BytesIO(data)).pages, start=1):
            for annotation in page.annotations or ():
                widget = annotation.get_object()
                owner = widget if "/T" in widget else widget.get("/Parent", widget).get_object()
                value = owner.get("/V")
                value = ", ".join(map(str, value)) if isinstance(value, list) else value
                name = str(owner.get("/TU") or owner.get("/T") or "")
                if widget.get("/Subtype") == "/Widget" and isinstance(value, str) and (name, value) not in seen:
                    seen.add((name, value))
                    shown = value.removeprefix("/") if isinstance(value, pypdf.generic.NameObject) else value
                    yield field(name, shown, Location(page=number, area="form"))
    except Exception:  # pypdf is stricter than PDFium, which has read the pages
        reading.leave_out("the form's values", "The form is damaged. Print it to a new PDF and upload that.")

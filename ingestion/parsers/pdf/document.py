"""A PDF's pages, typed or scanned, and the values in its form."""

import io
import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from ingestion import blocks
from ingestion.blocks import Block, Link
from ingestion.parsers import images, limits, ocr
from ingestion.parsers.pdf import annotations, scans
from ingestion.parsers.pdf.geometry import Span
from ingestion.parsers.pdf.layout import Layout, Page
from ingestion.parsers.pdf.ruled import with_tables
from ingestion.parsers.pdf.text import typed_on
from ingestion.parsers.reading import Reading, damaged, over_limit, page_ranges, password_protected
from knowledge.locations import Location
from knowledge.statements import Kind

_SAMPLE_PAGES = 8
_BOXES = ("☐", "□", "❑", "○")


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
        links: dict[int | None, list[Link]] = {}  # by page
        pages = _pages(document, reading, notes, links)
        sample = list(islice(pages, _SAMPLE_PAGES))
        layout = Layout(sample)
        for block in chain(chain.from_iterable(map(layout.read, chain(sample, pages))), layout.finish()):
            block.links = tuple(link for link in links.get(block.location.page, ()) if link.text in block.text)
            yield block
        yield from notes
        if document.get_formtype() != pdfium.FORMTYPE_NONE:
            yield from _form_values(data, reading)
        for at in range(document.count_attachments()):
            attachment = document.get_attachment(at)
            name = attachment.get_name()
            yield from reading.nested(name, bytes(attachment.get_data()), f"attachment {name}")
    finally:
        document.close()


@dataclass
class _Remarks:
    """The numbers of the pages that there is something to say about."""

    scanned: list[int] = field(default_factory=list)
    read_before: list[int] = field(default_factory=list)  # by the scanner's own OCR
    drawn_on: list[int] = field(default_factory=list)
    struck: list[int] = field(default_factory=list)
    pictured: list[int] = field(default_factory=list)
    unread: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # by reason

    def tell(self, reading: Reading) -> None:
        if scanned := sorted(self.scanned + self.read_before):
            reading.warn(ocr.notice(page_ranges(scanned)))
        if self.drawn_on:
            reason = "Ticks, signatures and stamps that are drawn by hand hold no text. Look at the original."
            reading.leave_out(f"what is drawn on {page_ranges(self.drawn_on)}", reason)
        if self.struck:
            reading.warn(f"Struck-out text was left out: {page_ranges(self.struck)}.")
        if self.pictured:
            reading.warn(images.unread_notice(page_ranges(self.pictured)))
        for reason, numbers in self.unread.items():
            reading.leave_out(page_ranges(numbers), reason)


def _pages(document: Any, reading: Reading, notes: list[Block], links: dict[int | None, list[Link]]) -> Iterator[Page]:
    remarks = _Remarks()
    for number in range(1, len(document) + 1):
        try:
            page = document[number - 1]
            links[number] = list(annotations.links_on(document, page))
            read = _page(page, number, remarks, notes)
            page.close()
        except pypdfium2.PdfiumError:
            remarks.unread["The file is damaged there. Export it again."].append(number)
        else:
            yield read
    remarks.tell(reading)


def _page(page: Any, number: int, remarks: _Remarks, notes: list[Block]) -> Page:
    typed, location = typed_on(page), Location(page=number)
    notes += (Block(Kind.PARAGRAPH, text, location._replace(area="comment")) for text in typed.added.comments)
    if typed.added.has_drawings:
        remarks.drawn_on.append(number)
    is_garbled = scans.is_garbled(typed.spans)
    if is_garbled or scans.may_be_one(page, typed.spans or typed.added.entries):
        # On a turned page, the typed text does not stand where it is drawn, so OCR reads it with the rest.
        kept = [] if is_garbled or page.get_rotation() or typed.height != page.get_height() else typed.spans
        if seen := _scanned(page, number, kept, remarks):
            return Page([*kept, *seen], page.get_height(), location, is_scanned=True, sideways=typed.apart)
    elif scans.has_pictures(page):
        (remarks.read_before if scans.has_unseen_text(page) else remarks.pictured).append(number)
    if typed.has_struck_text:
        remarks.struck.append(number)
    spans, apart = with_tables(_filled_in(typed.spans, typed.added.entries), typed.apart, typed.grids)
    return Page(spans, typed.height, location, sideways=apart, rules=typed.rules)


def _filled_in(spans: list[Span], entries: list[Span]) -> list[Span]:
    """An entry takes the place of the empty box that is printed under it."""

    def is_covered(span: Span) -> bool:
        return any(abs(one.centre - span.centre) + abs(one.middle - span.middle) < span.size for one in entries)

    return [*(span for span in spans if not (span.text in _BOXES and is_covered(span))), *entries]


def _scanned(page: Any, number: int, typed: list[Span], remarks: _Remarks) -> list[Span]:
    if len(remarks.scanned) >= limits.OCR_PAGES:
        remarks.unread[f"OCR reads up to {limits.OCR_PAGES} pages of a file. Split it to have the rest read."].append(
            number
        )
        return []
    image, scale = scans.picture_of(page, typed)
    if seen := ocr.spans_of(image, scale):
        remarks.scanned.append(number)
    elif ocr.ink(image) > ocr.MORE_THAN_SPECKS:
        reason = "OCR found no text in the image. If it has any, scan it sharper."
        (remarks.pictured if typed else remarks.unread[reason]).append(number)
    return seen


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
                    yield blocks.field(name, shown, Location(page=number, area="form"))
    except Exception:  # pypdf is stricter than PDFium, which has read the pages
        reading.leave_out("the form's values", "The form is damaged. Print it to a new PDF and upload that.")

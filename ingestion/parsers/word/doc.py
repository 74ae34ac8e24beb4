"""Documents of Word 97 to 2003."""

import re
from collections.abc import Iterator

import office_oxide

from ingestion.blocks import Block
from ingestion.parsers import html
from ingestion.parsers.reading import Reading, password_protected
from knowledge.locations import NOWHERE

# The fields whose content the libraries for DOC and RTF pass over, and what a person calls them.
_PASSED_OVER = {
    "FORMCHECKBOX": "which of its boxes are ticked",
    "FORMDROPDOWN": "what is chosen in its drop-downs",
    "EMBED ": "its equations and embedded files",
}
_REMEDY = "Save it as DOCX and upload that."
_NUMBERED_LIST = re.compile(r"<(/?)ol\b")


def parse(data: bytes, reading: Reading) -> Iterator[Block]:
    try:
        with office_oxide.Document.from_bytes(data, "doc") as document:
            page = document.to_html()
    except office_oxide.OfficeOxideError as error:
        raise password_protected() if "encrypt" in str(error).lower() else error from None
    note_passed_over(data, reading)
    yield from html.fragment(without_list_numbers(page, reading), reading, NOWHERE)


def without_list_numbers(page: str, reading: Reading) -> str:
    """The library starts a list again after each paragraph within it, and a wrong clause number is worse than none."""
    page, count = _NUMBERED_LIST.subn(r"<\1ul", page)
    if count:
        reading.leave_out("the automatic numbers of its clauses and lists", _REMEDY)
    return page


def note_passed_over(data: bytes, reading: Reading) -> None:
    for field, what in _PASSED_OVER.items():
        if field.encode() in data or field.encode("utf-16-le") in data:
            reading.leave_out(what, _REMEDY)

"""Sub-processors that are listed as bullets: "Hostly Inc. (Ireland): storage"."""

import re

from ingestion.extraction import values
from ingestion.extraction.page import Page
from knowledge import regions
from knowledge.claims import Name, NameStanding
from knowledge.statements import Kind

_HEADING = re.compile(r"sub.?processors?(?: list)?$|(?:list of|our|current|approved) sub.?processors", re.I)
_NAME = re.compile(r"(.+?(?:,? (?:Inc|Ltd|LLC)\b\.?)?)(?: \(| [-–—] |[.:,] |\.?$)")
_NAME_WORD = re.compile(r"(?>[^\W_]*?[A-Z\d])[\w.&'’,-]*|&|of")
_NO_VENDOR = re.compile(r"(?:The|A|An|Any|Each|We|Customer|Supplier|Processor|Last|Effective|Version|Note|Updated)\b")
_MAX_WORDS = 5


def name_its_vendor(page: Page) -> None:
    """A vendor's own page seldom says whose it is in a way that can be read."""
    if page.advice.vendor and page.entries:
        page.subject = Name.of("vendor", page.advice.vendor, NameStanding.DECLARED)
        page.name(page.subject, page.opening)


def read(page: Page) -> None:
    for entry in page.of_kind(Kind.ITEM, Kind.FIELD):
        found = _NAME.match(text := entry.block.text[entry.block.marker :])
        if not (found and entry.statements and _HEADING.search(entry.heading or page.title)):
            continue
        words = found[1].split()
        is_name = len(words) <= _MAX_WORDS and all(map(_NAME_WORD.fullmatch, words)) and values.is_name(found[1])
        if not is_name or _NO_VENDOR.match(text) or regions.canonical(found[1]):
            continue
        vendor = Name.of("vendor", found[1], NameStanding.DECLARED)
        quote = page.span(entry, entry.block.marker, min(len(entry.block.text), 500))
        page.name(vendor, quote)
        for place in regions.mentioned(text[found.end(1) :]):
            page.claim(vendor, "PROCESSES_IN", Name.of("region", place, NameStanding.LISTED), quote, "list")
        if page.subject and page.subject.kind == "vendor":
            page.claim(page.subject, "DEPENDS_ON", vendor, quote, "list")

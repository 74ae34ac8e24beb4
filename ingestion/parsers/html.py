"""Web pages, without their navigation, scripts and hidden parts."""

import re
import sys
from collections.abc import Iterator
from typing import Any

import lxml.etree
import lxml.html

from ingestion.blocks import Block, Link, field
from ingestion.parsers import limits, marks
from ingestion.parsers.reading import Reading
from ingestion.parsers.tables import GridRow, spanned, table_blocks
from ingestion.parsers.tidying import is_value
from knowledge.locations import Location
from knowledge.statements import Kind

Element = Any  # lxml ships no types

_SKIPPED = {"head", "script", "style", "noscript", "template", "nav", "svg", "iframe", "button", "del", "s", "strike"}
_SKIPPED_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar"}
_NAVIGATION_NAME = re.compile(
    r"(?:^| )(?:(?:site|main|top|side)[-_]?)?(?:nav|navbar|navigation|menu|breadcrumbs?|skip-link|cookie-banner)(?: |$)"
)
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.I)
_RAISED = re.compile(r"vertical-align\s*:\s*super", re.I)
_END_OF_PAGE = re.compile(r"</html\b[^<>]*>", re.I)  # a browser shows what follows it, but libxml2 drops that
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("html", "body", "main", "article", "section", "aside", "header", "footer", "div", "p", "blockquote", "center"),
    *("ul", "ol", "li", "dl", "dt", "dd", "figure", "figcaption", "details", "summary", "address", "form", "hr"),
    *("fieldset", "table", "thead", "tbody", "tfoot", "tr", "td", "th", "caption", "pre", *_HEADINGS),
}
_CALLS_FOR_A_TAG = 5


def parse(text: str, reading: Reading) -> Iterator[Block]:
    note_open_comment(text, reading)
    if (root := _root(text, reading)) is not None:
        reading.title = " ".join((root.findtext("head/title") or "").split())
        yield from _blocks(root, None)


def fragment(text: str, reading: Reading, location: Location) -> Iterator[Block]:
    """HTML inside a mail or a Markdown file. All its blocks get one location."""
    if (root := _root(text, reading)) is not None:
        yield from _blocks(root, location)


def note_open_comment(text: str, reading: Reading) -> None:
    """A comment that is never closed hides the rest of the file, which its author will not have meant."""
    if text.rfind("<!--") > text.rfind("-->"):
        reading.leave_out("all that follows a <!-- which is never closed", "Close it with --> and upload it again.")


def _root(text: str, reading: Reading) -> Element:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    text = _END_OF_PAGE.sub("", text)
    root = lxml.etree.fromstring(text.encode(errors="replace"), parser) if text.strip() else None
    if parser.error_log.filter_from_fatals():  # libxml2 stops there, and hands back what it has
        reading.leave_out(
            f"the HTML from where its tags are nested {limits.NESTED_TAGS:,} deep",
            "Close the open tags and upload it again.",
        )
    return root


def _blocks(root: Element, location: Location | None) -> list[Block]:
    """Tags that are never closed nest far deeper than Python's usual limit lets the walk go."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(usual + _CALLS_FOR_A_TAG * limits.NESTED_TAGS)
    try:
        return _Walker(location).blocks(root)
    finally:
        sys.setrecursionlimit(usual)


def _is_skipped(element: Element) -> bool:
    if element.tag in _SKIPPED or element.get("role") in _SKIPPED_ROLES or element.get("hidden") is not None:
        return True
    # The page's own frame, as opposed to an article's, is mostly links.
    if element.tag in ("header", "footer", "aside") and _is_mostly_links(element) and element.find(".//h1") is None:
        return True
    names = f"{element.get('class', '')} {element.get('id', '')}".lower()
    is_menu = element.tag not in ("html", "body") and _NAVIGATION_NAME.search(names) and _is_navigation(element)
    return bool(is_menu or _HIDDEN.search(element.get("style", "")))


def _is_navigation(element: Element) -> bool:
    """A wrapper around the whole page can have a menu's name too."""
    holds_prose = any(len(paragraph.text_content()) > 80 for paragraph in element.iter("p"))
    is_banner = "cookie-banner" in f"{element.get('class')} {element.get('id')}"
    return element.find(".//a") is not None and (is_banner or not holds_prose or _is_mostly_links(element))


def _is_mostly_links(element: Element) -> bool:
    linked = sum(len(link.text_content()) for link in element.iter("a"))
    return linked * 2 > len("".join(element.text_content().split()))


class _Walker:
    def __init__(self, location: Location | None) -> None:
        self._fixed = location
        self._found: list[Block] = []
        self._pieces: list[str] = []
        self._links: list[Link] = []
        self._numbers: dict[Element, int] = {}  # each ordered list's next one
        self._described: Block | None = None  # the last field of a definition list
        self._open_items = 0
        self._kind, self._level, self._line = Kind.PARAGRAPH, 0, None

    def blocks(self, element: Element) -> list[Block]:
        self._children(element)
        self._flush()
        return self._found

    def _location(self, line: int | None) -> Location:
        return self._fixed or Location(line=line)

    def _flush(self) -> None:
        text = " ".join("".join(self._pieces).split())
        if self._kind == Kind.ITEM and re.fullmatch(r"(?:\d+|[a-z])\.", text):  # an item's number waits for its text
            self._pieces = [f"{text} "]
        elif not text:
            self._pieces = []
        else:
            location, depth = self._location(self._line), max(self._open_items - 1, 0)
            self._found.append(Block(self._kind, text, location, self._level, links=tuple(self._links), depth=depth))
            self._pieces, self._links, self._kind, self._level = [], [], Kind.PARAGRAPH, 0

    def _children(self, element: Element) -> None:
        self._pieces.append(element.text or "")
        for child in element:
            if isinstance(child.tag, str) and not _is_skipped(child):
                self._element(child)
            self._pieces.append(child.tail or "")

    def _element(self, element: Element) -> None:
        tag = element.tag
        if tag == "br":
            self._pieces.append(" ")
            if self._kind == Kind.PARAGRAPH and not (element.tail or "").lstrip()[:1].islower():
                self._flush()
        elif tag in ("input", "select"):
            self._pieces.append(_form_value(element))
        elif tag not in _BLOCKS:
            start = len(self._pieces)
            self._children(element)
            if tag in ("sup", "sub") or _RAISED.search(element.get("style", "")):
                text, before = "".join(self._pieces[start:]), "".join(self._pieces[max(start - 3, 0) : start])
                self._pieces[start:] = [(marks.lowered if tag == "sub" else marks.raised)(text, before)]
            if tag == "a" and element.get("href"):
                self._links.append(Link(" ".join("".join(self._pieces[start:]).split()), element.get("href")))
        else:
            self._flush()
            self._line = element.sourceline
            self._open_items += tag == "li"
            self._block(element)
            self._flush()
            self._open_items -= tag == "li"
            if tag == "li" or tag in _HEADINGS:
                self._pieces, self._kind, self._level = [], Kind.PARAGRAPH, 0

    def _block(self, element: Element) -> None:
        tag = element.tag
        if tag == "pre":
            for line_break in element.iter("br"):
                line_break.tail = "\n" + (line_break.tail or "")
            self._found.append(Block(Kind.CODE, element.text_content(), self._location(element.sourceline)))
        elif tag == "table" and _holds_data(element):
            for caption in element.findall("caption"):
                self._element(caption)
            self._found += table_blocks(self._rows(element))
        elif tag == "dd":
            self._describe(element)
        else:
            if tag in _HEADINGS:
                self._kind, self._level = Kind.HEADING, _HEADINGS[tag]
            elif tag == "li":
                self._kind = Kind.ITEM
                if (parent := element.getparent()).tag == "ol":
                    number = self._numbers.get(parent, _number(parent.get("start"), 10**6))
                    self._numbers[parent] = number + 1
                    is_lettered = parent.get("type") == "a" and number <= 26
                    self._pieces.append(f"{chr(96 + number) if is_lettered else number}. ")
            self._children(element)

    def _describe(self, description: Element) -> None:
        """In a definition list, a term and its short description are a field. Further descriptions add to it."""
        start, before = len(self._found), description.getprevious()
        self._children(description)
        self._flush()
        if not (start and len(self._found) == start + 1 and before is not None):
            return
        term, value = self._found[-2:]
        if value.kind != Kind.PARAGRAPH or not is_value(value.text):
            return
        if before.tag == "dt" and term.text == " ".join(before.text_content().split()):
            named = field(term.text.rstrip(": "), value.text, term.location)
        elif before.tag == "dd" and term is self._described:
            named = field(term.cells[0].column, f"{term.cells[0].value}, {value.text}", term.location)
        else:
            return
        named.links = term.links + value.links
        self._found[-2:], self._described = [named], named

    def _rows(self, table: Element) -> Iterator[GridRow]:
        rows = [(row, [cell for cell in row if cell.tag in ("td", "th")]) for row in table.xpath("tr | */tr")]
        rows = [(row, cells) for row, cells in rows if not _is_skipped(row)]
        read = [[[] if _is_struck(cell) else _Walker(self._fixed).blocks(cell) for cell in cells] for _, cells in rows]
        spans = (
            (
                (
                    "\n".join(block.text for block in inner),
                    _number(cell.get("colspan"), 999),
                    _number(cell.get("rowspan"), 10**6),
                )
                for cell, inner in zip(cells, blocks, strict=True)
            )
            for (_, cells), blocks in zip(rows, read, strict=True)
        )
        is_header = True
        for (row, cells), blocks, (values, merged) in zip(rows, read, spanned(spans), strict=True):
            is_header = is_header and bool(cells) and all(cell.tag == "th" for cell in cells)
            links = tuple(link for inner in blocks for block in inner for link in block.links)
            is_bold = all(map(_is_bold, cells))
            yield GridRow(values, self._location(row.sourceline), 0, is_header, is_bold, merged=merged, links=links)


def _is_struck(cell: Element) -> bool:
    return "line-through" in cell.get("style", "")


def _form_value(control: Element) -> str:
    if control.tag == "select":
        return ", ".join(option.text_content() for option in control.xpath(".//option[@selected]"))
    if (kind := control.get("type", "text").lower()) in ("checkbox", "radio"):
        return f" {marks.UNTICKED if control.get('checked') is None else marks.TICKED} "
    return f" {control.get('value', '')} " if kind in ("text", "number", "date", "email") else ""


def _is_bold(cell: Element) -> bool:
    text = cell.text_content().strip()
    return cell.tag == "th" or not text or any(part.text_content().strip() == text for part in cell.iter("b", "strong"))


def _holds_data(table: Element) -> bool:
    """Mails and old pages use tables for layout."""
    has_header = table.xpath("(tr | */tr)[1][count(th) > 1]")
    if table.get("role") == "presentation" or (not has_header and table.xpath(".//table | .//h1 | .//h2")):
        return False
    return bool(table.xpath("(tr | */tr)[count(td | th) > 1]"))


def _number(value: str | None, most: int) -> int:
    return min(max(int(value), 1), most) if value and value.isdecimal() and len(value) < 9 else 1

"""What every format shares: clean text, bullets, `Key: value` fields and clause numbers.

Doing this once is what makes the same content give the same statements as Markdown, DOCX or PDF.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import accumulate

from infra.text import normalized
from ingestion.blocks import Block, field, row
from knowledge.statements import Cell, Kind

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff\ufffe\uffff\ud800-\udfff]")
_LIGATURE = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")  # and the shapes of Hebrew and Arabic letters
_IDEOGRAPH = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
BULLET = re.compile(r"(?:[•◦▪▫‣⁃●○■□·\uf0b7\uf0a7\uf0d8\uf0fc]\s*|[-*+–]\s+)(?=\S)")
FIELD = re.compile(r"^([^\W\d_][\w/&'’()-]*(?: [\w/&'’()-]+){0,3}) ?: +(\S.*)")
# A number is a clause's only before a capital or a quote: "2.5 million users" is a sentence.
NUMBERING = re.compile(
    r"(?:(?:Clause|Section|Article|§) ?(?P<named>\d{1,3}(?:\.\d{1,3})*)(?:[.:]| [-–—])?(?= +[A-Z])"
    r"|(?P<dotted>\d{1,3}(?:\.\d{1,3})+)\.?(?= +[^\sa-z\d%])"
    r"|(?P<plain>\d{1,3})[.)]"
    r"|\(?(?P<letter>[a-z]|[ivx]{1,5})\)|(?P<lettered>[a-z]|[ivx]{1,5})\.) +"
)
_LEAD_IN = re.compile(r"(?:There|Here|This|That|It|We|I|You|They) (?:is|are|was|were|ha(?:ve|s|d)|said|means)\b")
_HEADING_NUMBER = re.compile(r"(?P<plain>\d{1,2}) +(?=[A-Z])")


def clean(text: str) -> str:
    """One line of visible text."""
    if not (text.isascii() and text.isprintable()):
        text = normalized("NFC", _INVISIBLE.sub("", text))
        text = _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature.group()), text)
    return " ".join(text.split())


def is_unspaced(before: str, after: str) -> bool:
    """Chinese and Japanese wrap without a space."""
    return bool(_IDEOGRAPH.match(before[-1:]) and _IDEOGRAPH.match(after[:1]))


def tidy(blocks: Iterable[Block]) -> Iterator[Block]:
    clauses = _Clauses()
    for block in blocks:
        if block.cells:
            block = _clean_cells(block)
        elif block.kind == Kind.CODE:
            block.text = _INVISIBLE.sub("", block.text).strip("\n").rstrip()
        else:
            _join_lines(block)
            block = _recognise(block)
        if block.text:
            clauses.number(block)
            yield block


def _clean_cells(block: Block) -> Block:
    text = block.text
    is_plain = text.isprintable() and text.isascii() and "  " not in text
    if is_plain and all(cell.value.strip() == cell.value != "" for cell in block.cells):
        return block
    cells = (Cell(clean(cell.column), clean(cell.value), cell.reference, _listed(cell.value)) for cell in block.cells)
    cleaned = row((cell for cell in cells if cell.value), block.location, kind=block.kind)
    cleaned.links = block.links
    return cleaned


def _listed(value: str) -> str:
    """People list names one to a line, and joined by spaces those would be one name."""
    lines = [line for line in map(clean, value.split("\n")) if line]
    return (
        "; ".join(BULLET.sub("", line, count=1) if BULLET.match(line) else line for line in lines) if lines[1:] else ""
    )


def _join_lines(block: Block) -> None:
    lines = [clean(line) for line in block.text.split("\n")]
    if len(lines) > 1:
        for at in range(len(lines) - 1):
            if lines[at] and not is_unspaced(lines[at], lines[at + 1]):
                lines[at] += " "
        if block.location.line:
            block.breaks = tuple(accumulate(map(len, lines[:-1])))
    block.text = "".join(lines).rstrip()


def _recognise(block: Block) -> Block:
    if block.kind == Kind.PARAGRAPH and (bullet := BULLET.match(block.text)):
        block.kind, block.text = Kind.ITEM, block.text[bullet.end() :]
        block.breaks = tuple(at - bullet.end() for at in block.breaks)
    if (
        block.kind in (Kind.PARAGRAPH, Kind.ITEM)
        and not block.location.timestamp  # a speaker's name is no key
        and not block.location.is_unclear
        and (found := FIELD.fullmatch(block.text))
        and not _LEAD_IN.match(found.group(1))
        and is_value(found.group(2))
    ):
        named = field(found.group(1), found.group(2), block.location)
        named.links, named.depth = block.links, block.depth
        return named
    return block


def is_value(text: str) -> bool:
    """Short, or a list: not the sentences that follow a lead-in such as "Note:"."""
    return (
        len(text) <= 300 and not re.search(r"[a-z]{2}[.!?] +\w", text) and len(text.split()) <= 12 + 3 * text.count(",")
    )


class _Clauses:
    """Gives each block the number of the clause that it stands in."""

    def __init__(self) -> None:
        self._sections: list[tuple[int, str]] = []  # numbered headings above, with their levels
        self._clause: str | None = None
        self._area: str | None = None

    def number(self, block: Block) -> None:
        if block.location.area != self._area:
            self._sections, self._clause, self._area = [], None, block.location.area
        found = None
        if block.kind in (Kind.HEADING, Kind.PARAGRAPH, Kind.ITEM):
            found = NUMBERING.match(block.text) or (block.kind == Kind.HEADING and _HEADING_NUMBER.match(block.text))
        groups = found.groupdict() if found else {}
        block.marker = found.end() if found else block.marker
        own = groups.get("named") or groups.get("dotted")
        if block.kind == Kind.HEADING:
            self._sections = [section for section in self._sections if section[0] < block.level]
            if own := own or groups.get("plain"):
                self._sections.append((block.level, own))
            self._clause = self._sections[-1][1] if self._sections else None
        elif own:
            self._clause, block.kind = own, Kind.PARAGRAPH
        elif found:
            block.kind = Kind.ITEM
        clause = self._clause
        if clause and (letter := groups.get("letter")):
            clause += f"({letter})"
        elif not clause and groups.get("plain"):
            clause = groups["plain"]
        if clause and not block.location.clause:
            block.location = block.location._replace(clause=clause)

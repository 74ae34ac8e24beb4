"""A document as the readers of facts see it, and the one gate through which claims pass."""

import posixpath
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from urllib.parse import unquote, urlsplit

from infra.ids import derived_id
from ingestion.blocks import Block, Link, lay_out
from ingestion.chunking import Outline, statements_of
from knowledge.chunks import Chunk
from knowledge.claims import Claim, Detail, Name, Quote, Reading, Standing
from knowledge.locations import Location
from knowledge.names import path_key
from knowledge.statements import CELL_SEPARATOR, Cell, Kind, Statement

MAX_ENTRIES = 60_000
RULES_VERSION = version("companymind")  # a later release may find facts where this one found none
_MAX_QUOTES_FOR_A_FACT = 3
_WORTH_REMEMBERING = 20
_SHORT_ROW = 320
_MAX_TITLE = 500
_FREE_CLAIMS = 10_000  # a page may offer these, and one more for each character of its text
_NEARBY_LINKS, _MAX_LINKS = 20, 200
_MAX_LOST_LINKS = 20
_SCHEDULE = re.compile(r"(?:schedule|annex|appendix|exhibit) [a-z\d]", re.I)


class TooManyClaims(Exception):
    """Two long lists side by side state a fact for every pair, which is far more than the text is long."""


@dataclass
class Entry:
    """A block, in its place."""

    block: Block
    start: int
    headings: Sequence[str]  # above it, outermost first
    section: int  # counts headings, so entries under one heading share it

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""

    @cached_property
    def statements(self) -> list[Statement]:
        return list(statements_of(self.block, self.start))

    def links_near(self, statement: Statement) -> Sequence[Link]:
        """The links in the statement and a few on each side. For an ordinary block, that is all of them."""
        first = max(bisect_left(self._link_starts, statement.start) - _NEARBY_LINKS, 0)
        last = bisect_left(self._link_starts, statement.end) + _NEARBY_LINKS
        return self.block.links[first : min(last, first + _MAX_LINKS)]

    @cached_property
    def _link_starts(self) -> list[int]:
        """Links come in the order of the text. Looking for one that tidying has altered costs a pass over the rest."""
        starts, at, lost = [], 0, 0
        for link in self.block.links:
            found = self.block.text.find(link.text, at) if lost < _MAX_LOST_LINKS else -1
            starts.append(self.start + max(found, at))
            at, lost = (found + len(link.text), lost) if found >= 0 else (at, lost + 1)
        return starts

    @cached_property
    def cell_spans(self) -> dict[Cell, tuple[int, int]]:
        """Where each cell stands in the row's text."""
        spans, at = {}, 0
        for cell in self.block.cells:
            spans[cell] = at, at + len(str(cell))
            at = spans[cell][1] + len(CELL_SEPARATOR)
        return spans


class Page:
    def __init__(
        self,
        path: str,
        title: str,
        blocks: Iterable[Block],
        chunks: Sequence[Chunk],
        keeps_row: Callable[[Block], bool],
    ) -> None:
        self.path = path  # the path that it came with, so that a move changes no identity
        self.title = title[:_MAX_TITLE]
        self.present_path = path  # for links, and for what is numbered within a folder
        self.reading = Reading()
        self.warnings: list[str] = []
        self.entries: list[Entry] = []
        self.subject: Name | None = None  # what the page is a record of
        self.defined: dict[str, Name] = {}  # a contract's terms for its parties
        self.is_current = True  # false for a proposal, or a record that no longer holds
        self.known_barren: Set[str] = frozenset()  # from the last version
        self.barren: set[str] = set()
        self._offers = 0
        self._claims_left = _FREE_CLAIMS + sum(len(chunk.text) for chunk in chunks)
        self._noted: set[tuple[str, str, str]] = set()  # a name's id, with a detail or an alias that it has
        self._chunks = chunks
        self._starts = [chunk.start for chunk in chunks]
        self._quoted: Counter[tuple[str, ...]] = Counter()

        outline, headings, section, is_schedule = Outline(), [], 0, False
        for block, start, _ in lay_out(blocks):
            if block.kind == Kind.HEADING:
                outline.enter(block)
                headings, section = outline.headings, section + 1
                is_schedule = any(map(_SCHEDULE.match, headings))  # a contract's clauses refer to its rows
            if block.kind != Kind.CODE and (block.kind != Kind.ROW or is_schedule or keeps_row(block)):
                if len(self.entries) == MAX_ENTRIES:
                    self.warnings.append(f"Facts were taken from the first {MAX_ENTRIES:,} rows and paragraphs only.")
                    break
                self.entries.append(Entry(block, start, headings, section))

    def of_kind(self, *kinds: Kind) -> Iterator[Entry]:
        return (entry for entry in self.entries if entry.block.kind in kinds)

    def unless_barren(self, entry: Entry, read: Callable[[], None]) -> None:
        """Most prose states no fact. What stated none in the last version, in the same setting, is not read again."""
        # A lead-in depends on the list that follows, and a short page is read sooner than it is looked up.
        if entry.block.text.endswith(":") or len(self.entries) < _WORTH_REMEMBERING:
            return read()
        setting = (self.title, self.subject, self.defined, entry.headings, entry.block.kind, entry.block.links)
        key, offers = derived_id(RULES_VERSION, *setting, entry.block.text)[:12], self._offers
        if key not in self.known_barren:
            read()
        if offers == self._offers:
            self.barren.add(key)
        return None

    @cached_property
    def document(self) -> Name:
        return Name("document", self.present_path, path_key(self.present_path), Standing.MENTIONED)

    @cached_property
    def opening(self) -> Quote:
        """Where the page names itself: its title if it has one."""
        entry = next((entry for entry in self.entries[:8] if self.title in entry.block.text), self.entries[0])
        return self.quote(entry.statements[0]) if entry.statements else self.span(entry, 0, len(entry.block.text))

    def linked_path(self, target: str) -> str | None:
        """The key of the document that a link points at. One from a site's root keeps its leading slash."""
        if re.match(r"[a-z][\w+.-]*:|//", target, re.I) or not (path := unquote(urlsplit(target).path)):
            return None
        return path_key(posixpath.normpath(posixpath.join(posixpath.dirname(self.present_path), path)))

    def quote(self, statement: Statement) -> Quote:
        return self._quote(statement.text, statement.start, statement.location)

    def span(self, entry: Entry, start: int, end: int, location: Location | None = None) -> Quote:
        return self._quote(entry.block.text[start:end], entry.start + start, location or entry.block.location)

    def cell_quote(self, entry: Entry, *cells: Cell) -> Quote:
        """A whole row if it is short; otherwise from the first of these cells to the last, or else just the last."""
        block, spans = entry.block, entry.cell_spans
        start, end = min(spans[cell][0] for cell in cells), max(spans[cell][1] for cell in cells)
        if len(block.text) <= _SHORT_ROW:
            start, end = 0, len(block.text)
        elif end - start > _SHORT_ROW:
            start, end = spans[cells[-1]]
        location, reference = block.location, cells[-1].reference
        if reference and (row := re.search(r"\d+", location.cell or "")):
            location = location._replace(cell=reference if reference[-1].isdecimal() else reference + row.group())
        return self.span(entry, start, min(end, start + 2 * _SHORT_ROW), location)

    def _quote(self, text: str, start: int, location: Location) -> Quote:
        return Quote(text, start, max(bisect_right(self._starts, start), 1), location.packed())

    def holds(self, quote: Quote) -> bool:
        """Whether the quote stands, word for word, at its offset. Between chunks lies only white space or numbering."""
        found, end = False, quote.start + len(quote.text)
        for chunk in self._chunks[quote.part - 1 : quote.part + 2]:
            low, high = max(chunk.start, quote.start), min(chunk.start + len(chunk.text), end)
            if low < high:
                in_chunk = chunk.text[low - chunk.start : high - chunk.start]
                if in_chunk != quote.text[low - quote.start : high - quote.start]:
                    return False
                found = True
        return found

    def name(self, name: Name, quote: Quote, aliases: Iterable[str] = ()) -> None:
        if name.key and self.holds(quote):
            naming = self.reading.name(name, quote)
            naming.aliases += [
                alias for alias in aliases if alias and alias != name.key and self._is_new(name, "alias", alias)
            ]

    def detail(self, name: Name, what: str, value: str, quote: Quote) -> None:
        self._offers += 1
        if name.key and self.holds(quote):
            details = self.reading.name(name, quote).details
            if self._is_new(name, what, value):
                details.append(Detail(what, value, quote))

    def _is_new(self, name: Name, what: str, value: str) -> bool:
        is_new = (name.id, what, value) not in self._noted
        self._noted.add((name.id, what, value))
        return is_new

    def claim(
        self, subject: Name, predicate: str, object: Name, quote: Quote, method: str, qualifier: str = ""
    ) -> None:
        self._offers += 1
        self._claims_left -= 1
        if self._claims_left < 0:
            raise TooManyClaims
        fact = (subject.family, subject.key, predicate, object.family, object.key, qualifier)
        if not (subject.key and object.key) or fact[:2] == fact[3:5] or not self.holds(quote):
            return
        if self._quoted[fact] < _MAX_QUOTES_FOR_A_FACT and not self._quoted[(*fact, str(quote.start))]:
            self._quoted.update([fact, (*fact, str(quote.start))])
            self.reading.claim(Claim(subject, predicate, object, quote, method, qualifier))

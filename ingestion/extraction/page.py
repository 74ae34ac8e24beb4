"""A document as the readers of facts see it, and the one gate through which claims pass."""

import posixpath
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from urllib.parse import unquote, urlsplit

from ingestion.blocks import Block, lay_out
from ingestion.chunking import Outline
from ingestion.extraction.advice import Advice, fact_key
from ingestion.extraction.entries import Entry, Table
from ingestion.extraction.lines import Excerpt, Line, excerpts_of, key_of, lines_of
from ingestion.reading.judge import Judgement
from knowledge import outdated
from knowledge.chunks import Chunk
from knowledge.claims import Claim, Detail, Doubt, Name, NameStanding, Quote, Reading
from knowledge.locations import Location
from knowledge.names import path_key, without_legal_form
from knowledge.statements import Cell, Kind, Statement

MAX_ENTRIES = 60_000
SURE = 0.55  # from this chance on, a reading is used
PLAUSIBLE = 0.08  # and from this one on, it is suggested
_MAX_DOUBTS = 500
_ANSWERED = ("review", "model")  # the methods of claims that an answer has made
_COMPANIES = ("customer", "vendor")
# What may have changed since an old page was written. That a decision was taken or a contract signed stays true.
_OF_THE_PRESENT = (
    *("DEPENDS_ON", "USES", "POWERED_BY", "PROVIDES", "PART_OF", "PROCESSES_IN", "LOCATED_IN"),
    *("OWNS", "LEADS", "MEMBER_OF", "MANAGES", "REPORTS_TO", "ASSIGNED_TO"),
)
_MAX_QUOTES_FOR_A_FACT = 3
_SHORT_ROW = 320
_MAX_TITLE = 500
_FREE_CLAIMS = 10_000  # a page may offer these, and one more for each character of its text


class TooManyClaims(Exception):
    """Two long lists side by side state a fact for every pair, which is far more than the text is long."""


class Page:
    def __init__(
        self,
        path: str,
        title: str,
        blocks: Iterable[Block],
        chunks: Sequence[Chunk],
        advice: Advice,
        keeps_row: Callable[[Block, int], bool],
        *,
        is_contract: bool,
    ) -> None:
        """`keeps_row` is given a row and its table's place. Most rows of most tables hold no facts."""
        self.path = path  # the path that it came with, so that a move changes no identity
        self.title = title[:_MAX_TITLE]
        self.present_path = path  # for links, and for what is numbered within a folder
        self.advice = advice
        self.is_contract = is_contract  # it may be one, and is read as one
        self.reading = Reading()
        self.warnings: list[str] = []
        self.entries: list[Entry] = []
        self.tables: list[Table] = []
        self.subject: Name | None = None  # what the page is a record of
        self.is_current = True  # false for a proposal, or a record that no longer holds
        self._claims_left = _FREE_CLAIMS + sum(len(chunk.text) for chunk in chunks)
        self._noted: set[tuple[str, str, str]] = set()  # a name's id, with a detail or an alias that it has
        self._chunks = chunks
        self._starts = [chunk.start for chunk in chunks]
        self._quoted: Counter[tuple[str, ...]] = Counter()

        outline, headings, section, follows_row = Outline(), [], 0, False
        for block, start, _ in lay_out(blocks):
            if block.kind == Kind.HEADING:
                outline.enter(block)
                headings, section = outline.headings, section + 1
            entry, is_kept = (
                Entry(block, start, headings, section),
                block.kind != Kind.CODE and not block.location.is_unclear,
            )
            if block.kind == Kind.ROW:
                is_kept = self._enter_row(entry, keeps_row, is_first=not follows_row)
            follows_row = block.kind == Kind.ROW
            if is_kept and len(self.entries) == MAX_ENTRIES:
                self.warnings.append(f"Facts were taken from the first {MAX_ENTRIES:,} rows and paragraphs only.")
                break
            if is_kept:
                self.entries.append(entry)

    def _enter_row(self, row: Entry, keeps_row: Callable[[Block, int], bool], *, is_first: bool) -> bool:
        """Count it to its table, and say whether it is kept."""
        if is_first or self.tables[-1].samples.keys().isdisjoint(cell.column for cell in row.block.cells):
            self.tables += [Table(row.heading)] * (is_first or bool(self.tables[-1].samples))
        table, row.table = self.tables[-1], len(self.tables) - 1
        table.rows += 1
        if table.wants_samples:
            table.sample(row)
        is_kept = keeps_row(row.block, row.table)
        table.has_lost_rows |= not is_kept
        return is_kept

    @cached_property
    def lines(self) -> list[Line]:
        return list(lines_of(self.entries, with_rows=self.is_contract))

    @cached_property
    def excerpts(self) -> list[Excerpt]:
        return list(excerpts_of(self.lines, self.title, "terms" if self.is_contract else "links"))

    @cached_property
    def judged(self) -> list[tuple[Excerpt, Judgement]]:
        """The excerpts that the judge has read."""
        known = self.advice.judgements
        found = ((excerpt, known.get(key_of(excerpt.passage))) for excerpt in (self.excerpts if known else ()))
        return [(excerpt, judgement) for excerpt, judgement in found if judgement is not None]

    @cached_property
    def lower_case_words(self) -> set[str]:
        return {word for entry in self.entries for word in re.findall(r"\b[a-z]+\b", entry.block.text)}

    @property
    def statements(self) -> Iterator[Statement]:
        """All of them, those of rows that are not kept too."""
        return (statement for chunk in self._chunks for statement in chunk.statements)

    def of_kind(self, *kinds: Kind) -> Iterator[Entry]:
        return (entry for entry in self.entries if entry.block.kind in kinds)

    @cached_property
    def document(self) -> Name:
        return Name("document", self.present_path, path_key(self.present_path), NameStanding.MENTIONED)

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
        found, end = not quote.text, quote.start + len(quote.text)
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
            naming = self.reading.name(self._placed(name), quote)
            naming.aliases += [
                alias for alias in aliases if alias and alias != name.key and self._is_new(name, "alias", alias)
            ]

    def detail(self, name: Name, what: str, value: str, quote: Quote) -> None:
        if name.key and self.holds(quote):
            details = self.reading.name(self._placed(name), quote).details
            if self._is_new(name, what, value):
                details.append(Detail(what, value, quote))

    def _is_new(self, name: Name, what: str, value: str) -> bool:
        is_new = (name.id, what, value) not in self._noted
        self._noted.add((name.id, what, value))
        return is_new

    def claim(
        self,
        subject: Name,
        predicate: str,
        object: Name,
        quote: Quote,
        method: str,
        qualifier: str = "",
        *,
        chance: float = 1.0,
    ) -> None:
        """One that is less than sure becomes a doubt, unless it has been answered."""
        self._claims_left -= 1
        if self._claims_left < 0:
            raise TooManyClaims
        claim = Claim(self._placed(subject), predicate, self._placed(object), quote, method, qualifier)
        if not (subject.key and object.key) or subject.id == object.id or chance < PLAUSIBLE or not self.holds(quote):
            return
        if Location(**quote.location).is_unclear:
            return
        if method not in _ANSWERED and predicate in _OF_THE_PRESENT and self._is_outdated(quote):
            chance = min(chance, SURE / 2)  # so that it never stands against what is current
        if self.advice.answers and method not in _ANSWERED and fact_key(claim) in self.advice.answers:
            return
        fact = (subject.id, predicate, object.id, qualifier, str([chance >= SURE, subject.if_listed, object.if_listed]))
        if self._quoted[fact] >= _MAX_QUOTES_FOR_A_FACT or self._quoted[(*fact, str(quote.start))]:
            return
        self._quoted.update([fact, (*fact, str(quote.start))])
        if chance < SURE:
            self.doubt(Doubt(fact_key(claim), "fact", round(chance, 2), quote, (claim,)))
            return
        self.reading.claim(claim)
        for company in (end for end in (claim.subject, claim.object) if end.kind in _COMPANIES and not end.if_known):
            self.name(company, quote, ["".join(without_legal_form(company.text))])

    def _is_outdated(self, quote: Quote) -> bool:
        return bool(self._as_a_whole or outdated.of_place(Location(**quote.location)))

    @cached_property
    def _as_a_whole(self) -> str:
        """Why the whole page is out of date, if it is."""
        return outdated.of_document(self.present_path, self.title, self._chunks)

    def doubt(self, doubt: Doubt) -> None:
        if len(self.reading.doubts) < _MAX_DOUBTS:
            self.reading.doubts.append(doubt)

    def _placed(self, name: Name) -> Name:
        """The organisation is never its own customer or vendor."""
        is_own = name.kind in _COMPANIES and self.advice.is_own(name.text)
        return name._replace(kind="organisation", standing=NameStanding.DECLARED) if is_own else name

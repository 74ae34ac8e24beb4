"""Lines on pages to headings, paragraphs, list items and tables."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

from ingestion.blocks import Block
from ingestion.parsers.pdf import aligned, cells, columns
from ingestion.parsers.pdf.drawing import Rule
from ingestion.parsers.pdf.geometry import Line, Span, continued
from ingestion.parsers.tables import GridRow, table_blocks
from ingestion.parsers.tables.headers import could_be_header
from ingestion.parsers.tidying import BULLET, FIELD, NUMBERING
from knowledge.locations import Location
from knowledge.statements import Kind

_MARGIN = 0.09  # of the page's height
_PAGE_NUMBER = re.compile(r"[-– ]*(?:page )?#(?: ?(?:of|/) ?#)?[-– ]*", re.I)
_ENDS = (".", "!", "?", ":", ";", "。", '."', ".”", ".)")


@dataclass
class Page:
    spans: list[Span]
    height: float
    location: Location
    is_scanned: bool = False  # OCR's text sizes are too rough to compare closely
    sideways: Sequence[Span] = ()  # stamps and labels that do not run with the text
    rules: Sequence[Rule] = ()  # the horizontal ones


class Layout:
    """Reads a document's pages in order, since paragraphs and tables run on from one to the next."""

    def __init__(self, sample: Sequence[Page]) -> None:
        """`sample` is the first pages. They show the body's text size and the running headers."""
        sizes: Counter[float] = Counter()
        for page in sample:
            for span in page.spans:
                in_cells = sum(len(value) for row in span.rows for value in row.values)
                sizes[round(span.size, 1)] += in_cells or len(span.text)
        self._body_size = sizes.most_common(1)[0][0] if sizes else 10.0
        repeats = Counter(key for page in sample for key in {_margin_key(span, page) for span in page.spans} if key)
        self._running = {key for key, count in repeats.items() if count >= max(2, len(sample) // 3)}
        self._in_margins: dict[str, Block] = {}
        self._words: set[str] = set()
        self._open: Block | None = None
        self._last: Line | None = None
        self._last_is_full = False
        self._table: list[GridRow] = []
        self._reaches_foot = False  # the last line read is in the lower half of its page
        self._edges: Sequence[float] = ()  # where the open table's columns start
        self._leading = 0.0
        self._indents: list[float] = []  # of the open lists

    def read(self, page: Page) -> Iterator[Block]:
        for span in page.sideways:
            self._in_margins.setdefault(
                span.text, Block(Kind.PARAGRAPH, span.text, page.location._replace(area="margin"))
            )
        body = []
        for span in page.spans:
            self._words.update(re.findall(r"\w(?:[\w-]*\w)?", span.text.lower()))
            key = _margin_key(span, page)
            if key and _PAGE_NUMBER.fullmatch(key[0]):
                continue
            if key and key in self._running and round(span.size, 1) <= self._body_size and not _in_a_row(span, page):
                area = "header" if span.top < page.height / 2 else "footer"
                self._in_margins.setdefault(key[0], Block(Kind.PARAGRAPH, span.text, page.location._replace(area=area)))
            else:
                body.append(span)
        for lines in columns.flows(body) if body else ():
            yield from self._flow(lines, page)

    def finish(self) -> Iterator[Block]:
        yield from self._close()
        yield from self._in_margins.values()

    def _close(self) -> Iterator[Block]:
        if self._open:
            yield self._open
        if cells.are_fused(self._table):
            yield from (Block(Kind.PARAGRAPH, " ".join(row.own()), row.location.as_unclear()) for row in self._table)
        else:
            yield from table_blocks(self._table)
        self._open, self._table = None, []

    def _flow(self, lines: list[Line], page: Page) -> Iterator[Block]:
        right = max((line.right for line in lines if not line.spans[0].rows), default=0)
        gaps = sorted(b.top - a.bottom for a, b in pairwise(lines) if _runs_on(a, b))
        leading = gaps[len(gaps) // 2] if gaps else 0.25 * self._body_size
        # Only full lines of prose tell it: in a table, a gap between rows would pass for one within a cell.
        wraps = [b.top - a.bottom for a, b in pairwise(lines) if _runs_on(a, b) and _is_prose(a) and _is_prose(b)]
        self._leading = median(wraps) if wraps else self._leading
        at = top = self._finish_row(lines, page)
        while at < len(lines):
            if found := _ruled_table_at(lines, at) or aligned.table_at(lines, at, self._leading, page.rules):
                rows, edges, end = [replace(row, location=page.location) for row in found.rows], found.edges, found.end
                if not (self._resumes_table(len(rows[0].values)) if at == top else self._goes_on_with(rows[0])):
                    yield from self._close()
                    if found.is_doubtful:
                        yield from _as_drawn(lines[at:end], page.location)
                        at = end
                        continue
                elif _is_rest_of_a_row(rows[0].values):
                    self._extend_row(rows.pop(0).values)
                self._table += rows
                self._edges = edges
                self._reaches_foot = lines[end - 1].bottom > page.height / 2
                at = end
                continue
            line = lines[at]
            self._reaches_foot = line.bottom > page.height / 2
            level = self._heading_level(line, page)
            if _is_stray_row(line):
                yield from self._close()
                yield Block(Kind.PARAGRAPH, line.text, page.location.as_unclear())
            elif self._open and self._continues(line, level, leading if at else None, page):
                self._open.text = self._join(self._open.text, line.text)
            else:
                yield from self._close()
                self._open = Block(Kind.HEADING if level else Kind.PARAGRAPH, line.text, page.location, level)
                self._open.depth = self._depth_of(line)
            # Had the next word fitted on this line, the author ended it on purpose.
            following = lines[at + 1].text.split(" ", 1)[0] if at + 1 < len(lines) else "average"
            needed = (min(len(following), 25) + 3) * 0.55 * line.size
            self._last = line
            self._last_is_full = line.right + needed > right and line.right - line.left > 10 * line.size
            at += 1

    def _depth_of(self, line: Line) -> int:
        """In a list, by how far its bullet is indented."""
        if not BULLET.match(line.text):
            self._indents = []
            return 0
        self._indents = [*(left for left in self._indents if left < line.left - line.size / 2), line.left]
        return len(self._indents) - 1

    def _finish_row(self, lines: list[Line], page: Page) -> int:
        """Gives the lines at the top of a page to the cell that the page break cut. Returns how many they are."""
        if not (self._table and self._reaches_foot):
            return 0
        for at, line in enumerate(lines):
            values = [line.text if -1 < line.left - edge < line.size else "" for edge in self._edges]
            is_lone = len(line.spans) == 1 and not line.spans[0].rows and not self._heading_level(line, page)
            if not is_lone or values[0] or not any(map(all, zip(values, self._table[-1].values, strict=True))):
                return at
            self._extend_row(values)
        return len(lines)

    def _extend_row(self, values: list[str]) -> None:
        row = self._table[-1]
        row.values = [continued(above, below) for above, below in zip(row.values, values, strict=True)]

    def _resumes_table(self, width: int) -> bool:
        """At the top of a page, as many columns as before continue a table that ran out of room."""
        last, block = self._last, self._open
        if not self._reaches_foot:
            return False
        if last and block and block.text == last.text and len(last.spans) == width:  # only its header had room
            self._open, self._table = None, [GridRow([span.text for span in last.spans], block.location)]
        return bool(self._table) and len(self._table[-1].values) == width

    def _goes_on_with(self, row: GridRow) -> bool:
        """Rows of figures right below a table of as many columns are more of it."""
        return bool(self._table) and len(self._table[-1].values) == len(row.values) and not could_be_header(row)

    def _heading_level(self, line: Line, page: Page) -> int:
        """Larger type is a higher level. Zero for body text."""
        text, ratio = line.text, line.size / self._body_size
        if len(text) > 150 or BULLET.match(text) or not re.search(r"[^\W\d_]", text):
            return 0
        if page.is_scanned:
            return 3 if text.isupper() and len(text) > 5 and not FIELD.match(text) else 0
        if ratio >= 1.15:
            return 1 if ratio >= 1.7 else 2 if ratio >= 1.3 else 3
        is_bold_line = line.is_bold and ratio > 0.95 and not text.endswith((".", ",", ";")) and not FIELD.match(text)
        return 4 if is_bold_line and not text[0].islower() else 0

    def _continues(self, line: Line, level: int, leading: float | None, page: Page) -> bool:
        """`leading` is the usual gap within a paragraph, or None at the top of a page or column."""
        last, block, text = self._last, self._open, line.text
        if last is None or block is None or level != block.level:
            return False
        if BULLET.match(text) and (text[0] not in "-–" or not self._last_is_full or last.text.endswith(_ENDS)):
            return False
        if abs(line.size - last.size) > (0.5 if page.is_scanned else 0.12) * last.size:
            return False
        is_finished = last.text.endswith(_ENDS)
        if NUMBERING.match(text) and (is_finished or not self._last_is_full):
            return False
        if leading is None:
            return not is_finished and not level and (self._last_is_full or text[0].islower())
        if line.top - last.bottom > max(leading, 0.1 * last.size) + 0.35 * last.size:
            return False
        if FIELD.match(text) and (is_finished or FIELD.match(block.text)) and text[0].isupper():
            return False
        if level:
            return self._last_is_full or level < 3
        return self._last_is_full or (not is_finished and text[0].islower())

    def _join(self, above: str, below: str) -> str:
        """A hyphen at a line's end is dropped, unless the document shows that the word has one."""
        broken = re.search(r"(?<![\w-])([\w-]*\w)-$", above[-60:])
        if not broken:
            return f"{above}\n{below}"
        head, tail = broken.group(1).lower(), re.split(r"[^\w-]", below)[0]
        is_compound = f"{head}-{tail.lower()}" in self._words or not (head + tail).isalpha() or not tail.islower()
        return (above if is_compound and head + tail not in self._words else above[:-1]) + below


def _ruled_table_at(lines: Sequence[Line], at: int) -> aligned.Found | None:
    """A header that is only shaded stands just outside the table's lines."""
    line, table = lines[at], lines[at].spans[0]
    if table.rows:
        return aligned.Found(list(table.rows), list(table.edges), at + 1)
    table = lines[min(at + 1, len(lines) - 1)].spans[0]
    places = [bisect(table.edges, span.left + 1) - 1 for span in line.spans]
    names_each = places in (list(range(len(table.edges))), list(range(1, len(table.edges))))
    if not (table.rows and names_each and len(places) > 1 and table.top - line.bottom < line.size):
        return None
    header = cells.row_of([{place: [span] for place, span in zip(places, line.spans, strict=True)}], len(table.edges))
    return aligned.Found([header, *table.rows], list(table.edges), at + 2)


def _as_drawn(lines: Sequence[Line], location: Location) -> Iterator[Block]:
    """Texts that stand side by side are mostly drawn one after the other. A jump on the page starts the next."""
    texts: list[list[Span]] = []
    for span in sorted((span for line in lines for span in line.spans), key=lambda span: span.order):
        if (
            not texts
            or not -span.size < span.top - texts[-1][-1].top < 2 * span.size
            or span.right < texts[-1][-1].left
        ):
            texts.append([])
        texts[-1].append(span)
    for spans in texts:
        yield Block(Kind.PARAGRAPH, "\n".join(cells.text_of([span]) for span in spans), location.as_unclear())


def _is_stray_row(line: Line) -> bool:
    """Figures in columns that belong to no table that was found."""
    return len(line.spans) > 2 and sum(cells.is_amount(span.text) for span in line.spans) > 1


def _is_rest_of_a_row(values: list[str]) -> bool:
    """A new row would fill its first cell, or at least start no sentence in the middle."""
    return not values[0] and any(value[:1].islower() and " " in value for value in values)


def _runs_on(above: Line, below: Line) -> bool:
    is_text = not (above.spans[0].rows or below.spans[0].rows)
    return is_text and not above.text.endswith(_ENDS) and below.text[0].islower()


def _is_prose(line: Line) -> bool:
    return len(line.spans) == 1 and line.text.count(" ") >= 5


def _margin_key(span: Span, page: Page) -> tuple[str, int] | None:
    if span.rows or _MARGIN * page.height < span.middle < (1 - _MARGIN) * page.height:
        return None
    numbered = re.sub(
        r"(?i)^[-– ]*\d+[-– ]*$|(?<=page )\d+|(?<=\d of )\d+|^\d+(?= ?(?:of|/))|(?<=\d/)\d+$", "#", span.text
    )
    return (numbered, round(span.middle / 6)) if numbered != "#" or not _in_a_row(span, page) else None


def _in_a_row(span: Span, page: Page) -> bool:
    """A table's repeated header, or one of its numbers, has neighbours beside it and a row right next to it."""
    beside = [other for other in page.spans if abs(other.middle - span.middle) < span.size / 2]
    near = [other for other in page.spans if span.size / 2 <= abs(other.middle - span.middle) < 2.2 * span.size]
    return len(beside) > 1 and len(near) > 1

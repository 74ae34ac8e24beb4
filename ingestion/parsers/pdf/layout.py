"""Lines on pages to headings, paragraphs, list items and tables."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ingestion.blocks import Block
from ingestion.parsers.pdf import columns, grids
from ingestion.parsers.pdf.geometry import Line, Span
from ingestion.parsers.tables import GridRow, table_blocks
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


class Layout:
    """Reads a document's pages in order, since paragraphs and tables run on from one to the next."""

    def __init__(self, sample: Sequence[Page]) -> None:
        """`sample` is the first pages. They show the body's text size and the running headers."""
        sizes: Counter[float] = Counter()
        for page in sample:
            for span in page.spans:
                sizes[round(span.size, 1)] += len(span.text)
        self._body_size = sizes.most_common(1)[0][0] if sizes else 10.0
        repeats = Counter(key for page in sample for key in {_margin_key(span, page) for span in page.spans} if key)
        self._running = {key for key, count in repeats.items() if count >= max(2, len(sample) // 3)}
        self._in_margins: dict[str, Block] = {}
        self._words: set[str] = set()
        self._open: Block | None = None
        self._last: Line | None = None
        self._last_is_full = False
        self._table: list[GridRow] = []

    def read(self, page: Page) -> Iterator[Block]:
        for span in page.sideways:
            self._in_margins.setdefault(
                span.text, Block(Kind.PARAGRAPH, span.text, page.location._replace(area="margin"))
            )
        body = []
        for span in page.spans:
            self._words.update(re.findall(r"[\w-]*\w", span.text.lower()))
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
        yield from table_blocks(self._table)
        self._open, self._table = None, []

    def _flow(self, lines: list[Line], page: Page) -> Iterator[Block]:
        right = max(line.right for line in lines)
        gaps = sorted(
            b.top - a.bottom for a, b in pairwise(lines) if not a.text.endswith(_ENDS) and b.text[0].islower()
        )
        leading = gaps[len(gaps) // 2] if gaps else 0.25 * self._body_size
        at = 0
        while at < len(lines):
            if found := grids.table_at(lines, at):
                rows, end = found
                # At the top of a page, as many columns as before continue the table.
                if not (at == 0 and self._table and len(self._table[-1].values) == len(rows[0])):
                    yield from self._close()
                self._table += [GridRow(values, page.location) for values in rows]
                at = end
                continue
            line = lines[at]
            level = self._heading_level(line, page)
            if self._open and self._continues(line, level, leading if at else None, page):
                self._open.text = self._join(self._open.text, line.text)
            else:
                yield from self._close()
                self._open = Block(Kind.HEADING if level else Kind.PARAGRAPH, line.text, page.location, level)
            # Had the next word fitted on this line, the author ended it on purpose.
            following = lines[at + 1].text.split(" ", 1)[0] if at + 1 < len(lines) else "average"
            needed = (min(len(following), 25) + 3) * 0.55 * line.size
            self._last, self._last_is_full = (
                line,
                line.right + needed > right and line.right - line.left > 10 * line.size,
            )
            at += 1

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
        if (
            last is None
            or block is None
            or level != block.level
            or (BULLET.match(text) and (text[0] not in "-–" or not self._last_is_full or last.text.endswith(_ENDS)))
        ):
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
        broken = re.search(r"([\w-]*\w)-$", above[-60:])
        if not broken:
            return f"{above}\n{below}"
        head, tail = broken.group(1).lower(), re.split(r"[^\w-]", below)[0]
        is_compound = f"{head}-{tail.lower()}" in self._words or not (head + tail).isalpha() or not tail.islower()
        return (above if is_compound and head + tail not in self._words else above[:-1]) + below


def _margin_key(span: Span, page: Page) -> tuple[str, int] | None:
    if _MARGIN * page.height < span.middle < (1 - _MARGIN) * page.height:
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

"""The text of a Word document as it reads with all tracked changes accepted.

python-docx opens the package. Its paragraphs leave out insertions, text boxes and notes, so the XML is walked here.
"""

import io
from collections import deque
from collections.abc import Iterator
from typing import Any

from docx.oxml.parser import parse_xml
from docx.package import Package

from ingestion.blocks import Block, Link
from ingestion.parsers import images, plain
from ingestion.parsers.office import transitional
from ingestion.parsers.reading import Reading
from ingestion.parsers.tables import GridRow, table_blocks
from ingestion.parsers.word.runs import NOT_TEXT, RELATION_ID, REMOVED, Runs
from ingestion.parsers.word.styles import Element, Numbering, Styles, W, is_on, value
from knowledge.locations import NOWHERE, Location
from knowledge.statements import Kind

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_MAX_HEADING_WORDS = 15


def parse(data: bytes, reading: Reading) -> Iterator[Block]:
    main = Package.open(io.BytesIO(transitional(data))).main_document_part
    styles = Styles(next((root for _, root in _related(main, "styles")), None))
    numbering = Numbering(next((root for _, root in _related(main, "numbering")), None), styles)

    numbers = {
        (f"{W}{area}Reference", note.get(f"{W}id")): number
        for area in ("footnote", "endnote")
        for _, root in _related(main, f"{area}s")
        for number, note in enumerate(_notes(root), start=1)
    }

    def reader(part: Any) -> _Reader:
        return _Reader(part, styles, numbering, numbers, reading)

    body = list(reader(main).blocks(_root(main), NOWHERE))
    yield from body
    pictures = [r.target_part.blob for r in main.rels.values() if r.reltype.endswith("/image") and not r.is_external]
    if any(block.text.strip() for block in body):
        images.note_unread(pictures, reading)
    else:
        yield from images.embedded(pictures, reading, Location(area="picture"))

    for _, root in _related(main, "diagramData"):
        for paragraph in root.iter(f"{_DRAWING}p"):
            text = "".join(run.text or "" for run in paragraph.iter(f"{_DRAWING}t"))
            yield Block(Kind.ITEM, text, Location(area="diagram"))
    if any(relation.reltype.endswith(("/chart", "/oleObject", "/package")) for relation in main.rels.values()):
        reading.leave_out("its charts and embedded files", "Upload their source files by themselves.")

    if any(relation.reltype.endswith("/control") for relation in main.rels.values()):
        reading.leave_out("what is ticked or typed in its ActiveX controls", "Save it as PDF and upload that.")

    seen = set()
    for area in ("header", "footer"):
        for part, root in _related(main, area):
            for block in reader(part).blocks(root, Location(area=area)):
                if block.text not in seen:
                    seen.add(block.text)
                    yield block
    for area in ("footnote", "endnote", "comment"):
        for part, root in _related(main, f"{area}s"):
            for number, note in enumerate(_notes(root), start=1):
                author = f" by {name}" if (name := note.get(f"{W}author")) else ""
                yield from reader(part).blocks(note, Location(area=f"{area} {number}{author}"))


def _notes(root: Element) -> Iterator[Element]:
    return (note for note in root if note.get(f"{W}type") in (None, "normal"))


def _root(part: Any) -> Element:
    return part.element if hasattr(part, "element") else parse_xml(part.blob)


def _related(main: Any, kind: str) -> Iterator[tuple[Any, Element]]:
    for relation in main.rels.values():
        if relation.reltype.endswith(f"/{kind}") and not relation.is_external:
            yield relation.target_part, _root(relation.target_part)


class _Reader:
    def __init__(
        self, part: Any, styles: Styles, numbering: Numbering, notes: dict[tuple[str, str], int], reading: Reading
    ) -> None:
        self._notes = notes
        self._part, self._styles, self._numbering, self._reading = part, styles, numbering, reading

    def blocks(self, container: Element, location: Location) -> Iterator[Block]:
        if next(container.iter(f"{W}ins", f"{W}moveTo", *REMOVED), None) is not None:
            self._reading.warn("This document has tracked changes that are still open. They were read as accepted.")
        runs = Runs(self._part, self._styles, self._notes)
        for child in _within(container, "p", "tbl", "altChunk"):
            if child.tag == f"{W}tbl":
                yield from self._table(child, location)
            elif child.tag == f"{W}altChunk":
                inserted = self._part.rels[child.get(RELATION_ID)].target_part
                yield from self._reading.nested(inserted.partname, inserted.blob, "inserted content")
            else:
                runs.collect(child)
                # A paragraph whose end mark was deleted runs on into the next.
                if not any(child.find(f"{W}pPr/{W}rPr/{tag}") is not None for tag in REMOVED):
                    yield from self._paragraph(child, runs, location)
                    runs = Runs(self._part, self._styles, self._notes)
        yield Block(Kind.PARAGRAPH, runs.text, location)

    def _paragraph(self, paragraph: Element, runs: Runs, location: Location) -> Iterator[Block]:
        text = runs.text.strip()
        label = self._numbering.label(paragraph)
        style = self._styles.name(paragraph)
        if text and not style.startswith("toc "):
            level = self._styles.heading_level(paragraph)
            # Contracts put whole clauses in heading styles, and many authors make headings with bold alone.
            if level is not None and text.endswith((".", ";")) and len(text.split()) > 6:
                level = None
            elif level is None and runs.is_bold and _reads_like_a_heading(text) and location == NOWHERE:
                level = 6
            shown = f"{label.text} {text}" if label and label.text else text
            links = tuple(runs.links)
            if level is not None:
                yield Block(Kind.HEADING, shown, location, level, links=links)
            elif label or style.startswith("list "):
                depth = max(
                    label.depth if label else 0,
                    int(style[-1]) - 1 if style[-1:].isdecimal() and style.startswith("list ") else 0,
                )
                yield Block(Kind.ITEM, shown, location, links=links, marker=len(shown) - len(text), depth=depth)
            else:
                waiting = deque(links)
                for _, piece in plain.split_lines(text.split("\n"), short_lines_end=False):
                    yield Block(Kind.PARAGRAPH, piece, location, links=tuple(_taken_by(piece, waiting)))
        for box in runs.boxes:
            yield from self.blocks(box, location._replace(area=location.area or "text box"))

    def _table(self, table: Element, location: Location) -> Iterator[Block]:
        rows = [row for row in _within(table, "tr") if row.find(f"{W}trPr/{W}del") is None]
        if all(len(list(_within(row, "tc"))) == 1 for row in rows):  # a frame around ordinary text
            for row in rows:
                yield from self.blocks(next(_within(row, "tc")), location)
            return
        grid: list[GridRow] = []
        nested: list[Block] = []
        for row in rows:
            values = [""] * min(int(value(row, "trPr", "gridBefore") or 0), 64)
            merged: dict[int, str] = {}
            links: list[Link] = []
            for cell in _within(row, "tc"):
                inner = list(self.blocks(cell, location._replace(area=location.area or "table")))
                text = "\n".join(block.text for block in inner if block.kind != Kind.ROW).strip()
                links += [link for block in inner for link in block.links]
                nested += [block for block in inner if block.kind == Kind.ROW]
                if value(cell, "tcPr", "vMerge") in ("", "continue") and grid and len(values) < len(grid[-1].values):
                    text, merged[len(values)] = text or grid[-1].values[len(values)], ""
                span = min(int(value(cell, "tcPr", "gridSpan") or 1), 64)
                merged |= dict.fromkeys(range(len(values) + 1, len(values) + span), "")
                values += [text] * span
            is_header = is_on(row, "trPr", "tblHeader") and all(above.is_header for above in grid[-1:])
            written = (text for text in row.iter(f"{W}t") if (text.text or "").strip())
            is_bold = all(is_on(text.getparent(), "rPr", "b") for text in written)
            grid.append(GridRow(values, location, 0, is_header, is_bold, merged=merged, links=tuple(links)))
        yield from table_blocks(grid)
        for block in nested:
            block.location = location
            yield block


def _within(parent: Element, *names: str) -> Iterator[Element]:
    """The nearest descendants with these names, through content controls and insertions."""
    tags = {W + name for name in names}
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in NOT_TEXT:
            yield from _within(child, *names)


def _taken_by(text: str, links: deque[Link]) -> Iterator[Link]:
    """Take from the front of a paragraph's links those that start in this piece of it."""
    at = 0
    while links and (at := text.find(shown := links[0].text.partition("\n")[0], at)) >= 0:
        at += len(shown)
        yield links.popleft()


def _reads_like_a_heading(text: str) -> bool:
    return len(text.split()) <= _MAX_HEADING_WORDS and not text.endswith((".", ",", ";")) and ": " not in text

"""Rich Text files."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import anydoc

from ingestion.blocks import Block, Link
from ingestion.parsers import marks
from ingestion.parsers.reading import Reading
from ingestion.parsers.tables import GridRow, table_blocks
from ingestion.parsers.word.doc import note_passed_over
from knowledge.locations import NOWHERE, Location
from knowledge.statements import Kind

# The library reports only bold, italic and struck-out text. So hidden and deleted text is handed to it as struck out,
# and superscripts as italics, which mean nothing to us otherwise.
_RESPELLED = {b"v": b"strike", b"deleted": b"strike", b"super": b"i", b"nosupersub": b"i0", b"i": b"ul"}
_IN_THE_BODY = b"par"  # it also passes over headers and footers, unless they stand as ordinary paragraphs
_CONTROL_WORD = re.compile(
    rb"\\(?:[\\{}]|bin(\d{1,9}) ?|(v|deleted|super|nosupersub|i|(?:head|foot)er[lrf]?)(?![a-z]))"
)


def parse(data: bytes, reading: Reading) -> Iterator[Block]:
    document = anydoc.to_document(_respelled(data), "rtf")
    note_passed_over(data, reading)
    if b"\\moMath" in data or b"\\object" in data:
        reading.leave_out("its equations and embedded files", "Save it as DOCX and upload that.")
    yield from _blocks(document.blocks, NOWHERE)
    for number, note in enumerate(document.notes, start=1):
        yield from _blocks(note.blocks, Location(area=f"{note.kind} {number}"))


def _respelled(data: bytes) -> bytes:
    pieces, at = [], 0
    while found := _CONTROL_WORD.search(data, at):
        end = found.end() + int(found[1] or 0)  # past any raw bytes
        word = found[2] and b"\\" + _RESPELLED.get(found[2], _IN_THE_BODY)
        pieces.append(data[at : found.start()] + word if word else data[at:end])
        at = end
    return b"".join([*pieces, data[at:]])


def _blocks(blocks: Iterable[Any], location: Location, depth: int = 0) -> Iterator[Block]:
    for block in blocks:
        if block.content is not None:
            links: list[Link] = []
            text, kind = _text(block.content, links), Kind.HEADING if block.kind == "heading" else Kind.PARAGRAPH
            yield Block(kind, text, location, block.level or 0, links=tuple(links))
        elif block.list:
            yield from _items(block.list, location, depth)
        elif block.table:
            yield from table_blocks(_rows(block.table.grid, location))
        elif block.blocks:
            yield from _blocks(block.blocks, location, depth)
        elif block.text:
            yield Block(Kind.PARAGRAPH, block.text, location)


def _items(listed: Any, location: Location, depth: int) -> Iterator[Block]:
    for number, item in enumerate(listed.items, start=listed.start):
        counted = f"({chr(96 + number)})" if listed.marker.endswith("alpha") and number <= 26 else f"{number}."
        label = "" if listed.marker == "bullet" else f"{item.marker_label or counted} "
        for at, block in enumerate(_blocks(item.blocks, location, depth + 1)):
            if at == 0 and block.kind == Kind.PARAGRAPH:
                block.kind, block.text, block.marker, block.depth = Kind.ITEM, label + block.text, len(label), depth
            yield block


def _rows(grid: list[list[Any]], location: Location) -> Iterator[GridRow]:
    for slots in grid:
        cells = [slot.cell or grid[slot.origin_row][slot.origin_col].cell for slot in slots]
        inner = [list(_blocks(cell.blocks, location)) for cell in cells]
        yield GridRow(
            ["\n".join(block.text for block in blocks).strip() for blocks in inner],
            location,
            merged={at: "" for at, slot in enumerate(slots) if slot.kind == "covered"},
            links=tuple(link for blocks in inner for block in blocks for link in block.links),
        )


def _text(inlines: Iterable[Any], links: list[Link]) -> str:
    text = ""
    for inline in inlines:
        if inline.kind == "link":
            text += (shown := _text(inline.content, links))
            links += [Link(shown.strip(), inline.target.value)] * (inline.target.kind != "anchor")
        elif inline.kind == "checkbox":
            text += marks.TICKED if inline.checked else marks.UNTICKED
        elif inline.kind == "line_break":
            text += "\n"
        elif inline.text and not (inline.style and inline.style.strike):
            text += marks.raised(inline.text, text) if inline.style and inline.style.italic else inline.text
    return text

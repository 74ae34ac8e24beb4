"""An OpenDocument file's body: its text, its sheets or its slides."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator

import lxml.etree

from ingestion.blocks import Block, Link
from ingestion.parsers import images, limits
from ingestion.parsers.arranging import Box, in_reading_order
from ingestion.parsers.excel.sheet import MAX_MERGED_COLUMNS, Line, Look, blocks_of, line_of
from ingestion.parsers.opendocument.text import Element, Text, count, name_of, settings_of
from ingestion.parsers.reading import Reading, over_limit, page_ranges, password_protected
from knowledge.locations import HIDDEN_SLIDE, NOWHERE, Location
from knowledge.statements import Kind

_MOST_COLUMNS = 16_384
_POINTS = {"cm": 28.35, "mm": 2.835, "in": 72, "pt": 1}


def parse(data: bytes, reading: Reading) -> Iterator[Block]:
    package = zipfile.ZipFile(io.BytesIO(data))
    names = package.namelist()
    if "META-INF/manifest.xml" in names and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise password_protected()
    parser = lxml.etree.XMLParser(resolve_entities=False, remove_comments=True, huge_tree=True)
    roots = [
        lxml.etree.fromstring(package.read(name), parser) for name in ("styles.xml", "content.xml") if name in names
    ]
    text, body = Text(roots, reading), roots[-1].find("{*}body")[0]
    if reading.format == "ods":
        for table in body.iterfind("{*}table"):
            yield from _sheet(table, text, reading)
    elif reading.format == "odp":
        yield from _slides(body, text, reading)
    else:
        if body.find("{*}tracked-changes/*") is not None:
            reading.warn("This document has tracked changes that are still open. They were read as accepted.")
        yield from text.blocks(body, NOWHERE)
        for area in ("header", "footer"):
            parts = roots[0].iterfind(f".//{{*}}master-page/{{*}}{area}")
            yield from {
                block.text: block for part in parts for block in text.blocks(part, Location(area=area))
            }.values()
    yield from text.asides
    images.note_unread((package.read(name) for name in names if name.startswith("Pictures/")), reading)


def _sheet(table: Element, text: Text, reading: Reading) -> Iterator[Block]:
    settings = settings_of(table)
    merges: dict[int, list[tuple[int, int, int]]] = defaultdict(list)  # filled just ahead of each line
    is_hidden = text.properties(settings.get("style-name")).get("display") == "false"
    return blocks_of(settings.get("name", "Sheet"), _lines(table, text, merges), merges, reading, is_hidden=is_hidden)


def _lines(table: Element, text: Text, merges: dict[int, list[tuple[int, int, int]]]) -> Iterator[Line]:
    defaults: list[str | None] = []  # each column's style
    for column in map(settings_of, table.iter("{*}table-column")):
        repeats = min(count(column, "number-columns-repeated"), _MOST_COLUMNS - len(defaults))
        defaults += [column.get("default-cell-style-name")] * repeats
    number = 1
    for row in table.iter("{*}table-row"):
        cells: list[list[tuple[str, Look]]] = []
        targets: dict[int, str] = {}
        at = 0
        for cell in row:
            settings, links = settings_of(cell), list[Link]()
            look = text.look(settings.get("style-name") or (defaults[at] if at < len(defaults) else None))
            paragraphs = cell.iterfind("{*}p") if name_of(cell) == "table-cell" else ()
            runs = [run for part in paragraphs for run in (*text.runs(part, look, links, []), ("\n", look))]
            repeats = count(settings, "number-columns-repeated")
            if runs and at < _MOST_COLUMNS:
                cells += [[]] * (at - len(cells)) + [runs] * min(repeats, _MOST_COLUMNS - at)
                if links:
                    targets[at] = links[0].target
                across, down = count(settings, "number-columns-spanned"), count(settings, "number-rows-spanned")
                if across * down > 1:
                    merges[number].append((at, at + min(across, MAX_MERGED_COLUMNS) - 1, number + down - 1))
            at += repeats
        repeats = count(settings_of(row), "number-rows-repeated")
        if cells and number + repeats > limits.ROWS:
            raise over_limit(limits.ROWS, "rows in one table")
        yield from (line_of(number + more, cells, targets) for more in range(repeats if cells else 1))
        number += repeats


def _slides(body: Element, text: Text, reading: Reading) -> Iterator[Block]:
    hidden = []
    for number, page in enumerate(body.iterfind("{*}page"), start=1):
        is_hidden = text.properties(settings_of(page).get("style-name")).get("visibility") == "hidden"
        hidden += [number] * is_hidden
        location = Location(slide=number, area=HIDDEN_SLIDE if is_hidden else None)
        boxes = []
        for shape in (shape for shape in page if name_of(shape) not in ("notes", "forms")):
            settings = settings_of(shape)
            blocks = [block for block in text.blocks(shape, location) if block.text]
            if settings.get("class") == "title":
                yield Block(Kind.HEADING, " ".join(block.text for block in blocks), location, level=1)
            elif blocks:
                left, top, width, height = (_points(settings.get(name, "")) for name in ("x", "y", "width", "height"))
                boxes.append(Box(blocks, left, top, width, height, lines=len(blocks)))
        yield from (block for box in in_reading_order(boxes) for block in box.content)
        for notes in page.iterfind("{*}notes"):
            yield from text.blocks(
                notes, location._replace(area=f"notes of a {HIDDEN_SLIDE}" if is_hidden else "notes")
            )
    if hidden:
        reading.warn(f"Hidden slides were read too: {page_ranges(hidden, 'slide')}.")


def _points(length: str) -> float:
    found = re.fullmatch(r"(-?\d+(?:\.\d+)?)(cm|mm|in|pt)", length)
    return float(found[1]) * _POINTS[found[2]] if found else 0

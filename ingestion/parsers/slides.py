"""PowerPoint: each slide's title, text, tables, charts and notes."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

import lxml.etree
from pptx import Presentation
from pptx.shapes.group import GroupShape

from ingestion.blocks import Block, Link
from ingestion.parsers import equations, images, limits, marks
from ingestion.parsers.arranging import Box, in_reading_order
from ingestion.parsers.office import transitional
from ingestion.parsers.reading import Reading, over_limit, page_ranges
from ingestion.parsers.tables import GridRow, table_blocks
from knowledge.locations import HIDDEN_SLIDE, Location
from knowledge.statements import Kind

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_CHOICE = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"


def parse(data: bytes, reading: Reading) -> Iterator[Block]:
    slides = Presentation(io.BytesIO(transitional(data))).slides
    if len(slides) > limits.PAGES:
        raise over_limit(limits.PAGES, "slides")
    hidden, pictured = [], []
    for number, slide in enumerate(slides, start=1):
        is_hidden = slide.element.get("show") in ("0", "false")
        location = Location(slide=number, area=HIDDEN_SLIDE if is_hidden else None)
        _choose_richest(slide.element)
        title = slide.shapes.title
        if title is not None and title.has_text_frame:
            text = " ".join(block.text for block in _paragraphs(title.text_frame, location))
            yield Block(Kind.HEADING, text, location, level=1)
        body = list(_shapes((shape for shape in slide.shapes if shape != title), location))
        for relation in slide.part.rels.values():
            if relation.reltype.endswith("/diagramData"):
                body += _diagram(relation.target_part.blob, location)
        yield from body
        relations = slide.part.rels.values()
        pictures = (r.target_part.blob for r in relations if r.reltype.endswith("/image") and not r.is_external)
        if not any(block.text.strip() for block in body):
            yield from images.embedded(pictures, reading, location)
        elif images.could_hold_text(pictures):
            pictured.append(number)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
            yield from _paragraphs(
                notes, location._replace(area=f"notes of a {HIDDEN_SLIDE}" if is_hidden else "notes")
            )
        if is_hidden:
            hidden.append(number)
    if pictured:
        reading.warn(images.unread_notice(page_ranges(pictured, "slide")))
    if hidden:
        reading.warn(f"Hidden slides were read too: {page_ranges(hidden, 'slide')}.")


def _choose_richest(slide: Any) -> None:
    """A shape with an equation is stored twice, and python-pptx sees neither."""
    for both in list(slide.iter(f"{_CHOICE}AlternateContent")):
        for shape in both.findall(f"{_CHOICE}Choice/{{*}}sp"):
            both.addprevious(shape)


def _has_words(shape: Any) -> bool:
    if shape.has_text_frame or isinstance(shape, GroupShape):
        return any((text.text or "").strip() for text in shape.element.iter("{*}t"))
    return getattr(shape, "has_table", False) or getattr(shape, "has_chart", False)


def _box(shape: Any) -> Box:
    look: Any = next(shape.element.iter(f"{_DRAWING}rPr"), {})
    weight = int(look.get("sz", 1800)), look.get("b") == "1"
    lines = sum(1 for _ in shape.element.iter(f"{_DRAWING}p"))
    return Box(shape, shape.left or 0, shape.top or 0, shape.width or 0, shape.height or 0, weight, lines)


def _shapes(shapes: Iterable[Any], location: Location) -> Iterator[Block]:
    for shape in (box.content for box in in_reading_order([_box(shape) for shape in shapes if _has_words(shape)])):
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes, location)
        elif shape.has_text_frame:
            yield from _paragraphs(shape.text_frame, location)
        elif getattr(shape, "has_table", False):
            yield from table_blocks(_rows(shape.table, location))
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart, location)


def _paragraphs(frame: Any, location: Location) -> Iterator[Block]:
    for paragraph in frame.paragraphs:
        text = ""
        for element in paragraph._p:
            text += _shown(element, text)
        links = tuple(Link(run.text.strip(), target) for run in paragraph.runs if (target := _target(run)))
        kind = Kind.ITEM if paragraph.level else Kind.PARAGRAPH
        yield Block(kind, text, location, links=links, depth=paragraph.level)


def _shown(element: Any, before: str) -> str:
    if element.tag == f"{_DRAWING}br":
        return "\n"
    if element.tag.endswith("}m"):
        return equations.linear(element)
    look = element.find(f"{_DRAWING}rPr")
    text = element.findtext(f"{_DRAWING}t") or ""
    if look is None:
        return text
    if look.get("strike", "noStrike") != "noStrike":
        return ""
    font = look.find(f"{_DRAWING}sym" if "\uf000" < text[:1] <= "\uf0ff" else f"{_DRAWING}latin")
    text = marks.in_font(text, None if font is None else font.get("typeface"))
    height = float(look.get("baseline", "0").rstrip("%"))
    return marks.raised(text, before) if height > 0 else marks.lowered(text, before) if height else text


def _target(run: Any) -> str:
    link = run._r.find(f"{_DRAWING}rPr/{_DRAWING}hlinkClick")
    relation = None if link is None else run.part.rels.get(link.rId)
    return relation.target_ref if relation and relation.is_external else ""


def _rows(table: Any, location: Location) -> list[GridRow]:
    cells = [list(row.cells) for row in table.rows]
    values = [
        ["\n".join(block.text for block in _paragraphs(cell.text_frame, location)).strip() for cell in row]
        for row in cells
    ]
    merged: list[dict[int, str]] = [{} for _ in cells]
    for top, row in enumerate(cells):
        for left, cell in enumerate(row):
            if cell.is_merge_origin:
                for down in range(top, min(top + cell.span_height, len(cells))):
                    for across in range(left, min(left + cell.span_width, len(cells[down]))):
                        values[down][across], merged[down][across] = values[top][left], ""
    return [GridRow(row, location, merged=spans) for row, spans in zip(values, merged, strict=True)]


def _chart(chart: Any, location: Location) -> Iterator[Block]:
    if chart.has_title:
        yield from _paragraphs(chart.chart_title.text_frame, location)
    for plot in chart.plots:
        series = list(plot.series)
        rows = [GridRow(["", *(one.name for one in series)], location, is_header=True)]
        for category, *values in zip(plot.categories, *(one.values for one in series), strict=False):
            rows.append(GridRow([str(category), *("" if v is None else f"{v:.15g}" for v in values)], location))
        yield from table_blocks(rows)


def _diagram(xml: bytes, location: Location) -> Iterator[Block]:
    root = lxml.etree.fromstring(xml, lxml.etree.XMLParser(resolve_entities=False))
    for paragraph in root.iter(f"{_DRAWING}p"):
        yield Block(Kind.ITEM, "".join(run.text or "" for run in paragraph.iter(f"{_DRAWING}t")), location)

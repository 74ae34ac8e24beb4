"""Paragraphs, lists and tables, which all three kinds of OpenDocument file share."""

from collections.abc import Iterator
from typing import Any

from ingestion.blocks import Block, Link
from ingestion.parsers import marks
from ingestion.parsers.excel.sheet import PLAIN, Look, as_shown, look_of
from ingestion.parsers.reading import Reading
from ingestion.parsers.tables import GridRow, spanned, table_blocks
from ingestion.parsers.word.styles import numeral
from knowledge.locations import Location
from knowledge.statements import Kind

Element = Any  # lxml ships no types

_NOT_TEXT = {"tracked-changes", "table-of-content", "forms", "notes", "desc", "title", "ruby-text", "binary-data"}
_NUMERALS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman", "": "none"}


def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def settings_of(element: Element) -> dict[str, str]:
    """Its attributes, without their namespaces."""
    return {key.rpartition("}")[2]: value for key, value in element.attrib.items()}


def count(settings: dict[str, str], name: str) -> int:
    return max(int(value), 1) if (value := settings.get(name, "")).isdecimal() else 1


class Text:
    def __init__(self, roots: list[Element], reading: Reading) -> None:
        self._reading = reading
        self._styles = {settings_of(one).get("name"): one for root in roots for one in root.iter("{*}style")}
        self._lists = {settings_of(one).get("name"): one for root in roots for one in root.iter("{*}list-style")}
        self._controls = {settings_of(one).get("id"): one for root in roots for one in root.iterfind(".//{*}form/*")}
        self._outline = next((one for root in roots for one in root.iter("{*}outline-style")), None)
        self._properties: dict[str | None, dict[str, str]] = {}
        self._counters: dict[Element, list[int]] = {}  # by list style
        self.asides: list[Block] = []  # notes and comments, met on the way

    def properties(self, style: str | None) -> dict[str, str]:
        if style not in self._properties:
            self._properties[style] = {}  # first, since a style may name itself as its parent
            if (element := self._styles.get(style)) is not None:
                own = {name: value for part in element for name, value in settings_of(part).items()}
                self._properties[style] = self.properties(settings_of(element).get("parent-style-name")) | own
        return self._properties[style]

    def look(self, style: str | None, outer: Look = PLAIN) -> Look:
        if not (own := self.properties(style)):
            return outer
        position = own.get("text-position", "0").split()[0]
        height = -1 if position.startswith(("sub", "-")) else 0 if position.rstrip("%") == "0" else 1
        is_struck = own.get("text-line-through-style", "solid" if outer.is_struck else "none") != "none"
        is_bold = own.get("font-weight", "bold" * outer.is_bold) == "bold"
        return look_of(own.get("font-name", outer.font), is_bold, is_struck or own.get("display") == "none", height)

    def runs(self, element: Element, look: Look, links: list[Link], boxes: list[Element]) -> Iterator[tuple[str, Look]]:
        """Of a paragraph. Its links, and the frames that it anchors, are added to the lists."""
        look = self.look(settings_of(element).get("style-name"), look)
        yield element.text or "", look
        for child in element:
            name, settings = name_of(child), settings_of(child)
            if name in ("s", "tab", "line-break"):
                yield "\n" if name == "line-break" else " ", look
            elif name in ("note", "annotation"):
                area = Location(area=settings.get("note-class", "comment"))
                self.asides += (block for part in child.iter("{*}p") for block in self._paragraph(part, area))
            elif name in ("frame", "custom-shape", "g"):
                boxes.append(child)
            elif name in ("control", "fieldmark", "drop-down"):
                yield self._form_value(self._controls.get(settings.get("control"), child)), PLAIN
            elif name and name not in _NOT_TEXT:
                yield from (inner := list(self.runs(child, look, links, boxes)))
                if name == "a":
                    links.append(Link(as_shown(inner), settings.get("href", "")))
            yield child.tail or "", look

    def _form_value(self, control: Element) -> str:
        settings = settings_of(control)
        given = [(one.get("name"), one.get("value", "")) for one in map(settings_of, control.iter("{*}param"))]
        if name_of(control) in ("checkbox", "radio") or settings.get("type", "").endswith("CHECKBOX"):
            is_ticked = settings.get("current-state") == "checked" or settings.get("current-selected") == "true"
            return marks.TICKED if is_ticked or ("Checkbox_Checked", "true") in given else marks.UNTICKED
        entries = [value for name, value in given if name == "Dropdown_ListEntry"]
        chosen = int(dict(given).get("Dropdown_Selected", "0"))
        return "".join(entries[chosen : chosen + 1]) or settings.get("current-value") or control.text or ""

    def blocks(self, parent: Element, location: Location) -> Iterator[Block]:
        for child in parent:
            name = name_of(child)
            if name in ("p", "h"):
                yield from self._paragraph(child, location)
            elif name == "list":
                yield from self._list(child, location, None, 0)
            elif name == "table":
                yield from table_blocks(self._rows(child, location))
            elif name == "object":
                self._reading.leave_out("its equations, charts and embedded files", "Save it as PDF and upload that.")
            elif name not in _NOT_TEXT and settings_of(child).get("display") != "none":
                yield from self.blocks(child, location)

    def _paragraph(
        self, element: Element, location: Location, label: str | None = None, depth: int = 0
    ) -> Iterator[Block]:
        links: list[Link] = []
        boxes: list[Element] = []
        text, level = as_shown(self.runs(element, PLAIN, links, boxes)), 0
        if name_of(element) == "h":
            level = count(settings_of(element), "outline-level")
            label = label or self._label(self._outline, min(level, 10) - 1, {})
        shown = f"{label} {text}" if label and text else text
        kind = Kind.HEADING if level else Kind.PARAGRAPH if label is None else Kind.ITEM
        yield Block(kind, shown, location, level, links=tuple(links), marker=len(shown) - len(text), depth=depth)
        for box in boxes:
            yield from self.blocks(box, location)

    def _list(self, element: Element, location: Location, style: Element, depth: int) -> Iterator[Block]:
        settings = settings_of(element)
        style = self._lists.get(settings.get("style-name"), style)
        if not depth and not (settings.get("continue-numbering") == "true" or "continue-list" in settings):
            self._counters.pop(style, None)
        for item in element:
            for at, child in enumerate(item):
                if name_of(child) == "list":
                    yield from self._list(child, location, style, depth + 1)
                elif name_of(child) in ("p", "h"):
                    is_labelled = at == 0 and name_of(item) == "list-item"
                    label = self._label(style, depth, settings_of(item)) if is_labelled else None
                    yield from self._paragraph(child, location, label, depth)

    def _label(self, style: Element, depth: int, item: dict[str, str]) -> str:
        """Count an item, and give the number that it shows. Nothing for a bullet."""
        levels = [] if style is None else [settings_of(level) for level in style]
        if depth >= len(levels) or not (own := levels[depth]).get("num-format"):
            return ""
        before = self._counters.get(style, [])
        counters = [before[at] if at < len(before) else count(levels[at], "start-value") for at in range(depth + 1)]
        counters[depth] = (
            count(item, "start-value") if "start-value" in item else counters[depth] + (depth < len(before))
        )
        self._counters[style] = counters
        shown = range(max(depth + 1 - count(own, "display-levels"), 0), depth + 1)
        numbers = ".".join(numeral(counters[at], _NUMERALS.get(levels[at].get("num-format", ""))) for at in shown)
        return f"{own.get('num-prefix', '')}{numbers}{own.get('num-suffix', '')}".strip()

    def _rows(self, table: Element, location: Location) -> Iterator[GridRow]:
        rows = table.xpath("*[local-name() = 'table-row'] | */*[local-name() = 'table-row']")
        read = [
            [(list(self.blocks(cell, location)), settings_of(cell)) for cell in row.iterfind("{*}table-cell")]
            for row in rows
        ]

        def spans(blocks: list[Block], settings: dict[str, str]) -> tuple[str, int, int]:
            text = "\n".join(block.text for block in blocks).strip()
            return text, count(settings, "number-columns-spanned"), count(settings, "number-rows-spanned")

        grid = spanned((spans(*cell) for cell in cells) for cells in read)
        for row, cells, (values, merged) in zip(rows, read, grid, strict=True):
            links = tuple(link for blocks, _ in cells for block in blocks for link in block.links)
            is_header = name_of(row.getparent()) == "table-header-rows"
            yield GridRow(values, location, is_header=is_header, merged=merged, links=links)

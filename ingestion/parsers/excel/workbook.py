"""Every sheet of a workbook, streamed row by row so that memory does not grow with its size."""

import html
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import openpyxl
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils import coordinate_to_tuple, range_boundaries
from openpyxl.utils.escape import unescape

from ingestion.blocks import Block
from ingestion.parsers import limits
from ingestion.parsers.excel.formats import shown
from ingestion.parsers.excel.notes import link_targets, notes
from ingestion.parsers.excel.sheet import MAX_MERGED_COLUMNS, Line, Look, blocks_of, line_of, look_of
from ingestion.parsers.office import transitional
from ingestion.parsers.reading import Reading, over_limit

_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)"')
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^<>]*t="str")[^<>]*><f[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
_ZERO_RESULT = re.compile(rb'<c r="([A-Z]+\d+)"[^<>]*><f[^<>]*(?:/>|>[^<]*</f>)<v>0(?:\.0+)?</v>')
_LINK = re.compile(rb"<hyperlink [^<>]*>")
_LINKED_CELL, _RELATION = re.compile(rb' ref="([A-Z]{1,3}\d+)'), re.compile(rb':id="([^"]*)"')
_LINK_FORMULA = re.compile(rb'<c r="([A-Z]+\d+)"[^<>]*><f[^<>]*>HYPERLINK\((?:"|&quot;)([^"<]*?)(?:"|&quot;)[,)]')


@dataclass
class _Survey:
    """What openpyxl's streaming mode does not tell, from one quick pass over a sheet's XML."""

    merges: dict[int, list[tuple[int, int, int]]] = field(default_factory=lambda: defaultdict(list))
    uncalculated: list[str] = field(default_factory=list)
    formulas: int = 0
    zeroes: list[str] = field(default_factory=list)  # the formulas whose saved result is 0
    links: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))  # by row and column

    def link(self, cell: str, target: str) -> None:
        row, column = coordinate_to_tuple(cell)
        self.links[row][column - 1] = target


def parse(data: bytes, reading: Reading) -> Iterator[Block]:
    data = transitional(data)
    package = zipfile.ZipFile(io.BytesIO(data))
    asks_for_calculation = "xl/workbook.xml" in package.NameToInfo and b'fullCalcOnLoad="1"' in package.read(
        "xl/workbook.xml"
    )
    warnings.filterwarnings("ignore", module="openpyxl")
    for sheet in openpyxl.load_workbook(
        io.BytesIO(data), read_only=True, data_only=True, keep_links=False, rich_text=True
    ).worksheets:
        survey = _survey(package, sheet._worksheet_path)
        # A program that cannot calculate saves 0 for every formula, and leaves the work to Excel.
        is_unworked = len(survey.zeroes) == survey.formulas and (survey.formulas > 2 or asks_for_calculation)
        survey.zeroes = survey.zeroes if is_unworked else []
        if cells := survey.uncalculated + survey.zeroes:
            listed = ", ".join(cells[:5]) + (f" and {len(cells) - 5} more" if len(cells) > 5 else "")
            reason = "They have no saved result. Open the workbook in a spreadsheet program and save it."
            reading.leave_out(f"the formulas in sheet {sheet.title}, {listed}", reason)
        lines, floating = _lines(sheet, survey), notes(package, sheet._worksheet_path, sheet.title)
        is_hidden = sheet.sheet_state != "visible"
        yield from blocks_of(sheet.title, lines, survey.merges, reading, is_hidden=is_hidden, notes=floating)
    if any(name.startswith("xl/ctrlProps/") for name in package.namelist()):
        reading.leave_out("its tick boxes and other controls", "Put their values into cells.")


def _survey(package: zipfile.ZipFile, path: str) -> _Survey:
    survey, rows, rest = _Survey(), 0, b""
    targets = link_targets(package, path)
    with package.open(path) as xml:
        while True:
            more = xml.read(limits.MB)
            text = rest + more
            # Cut before a cell, so that no pattern is split.
            cut = (
                max(text.rfind(b"<c "), text.rfind(b"<mergeCell "), text.rfind(b"<hyperlink "), 0)
                if more
                else len(text)
            )
            text, rest = text[:cut], text[cut:]
            if (rows := rows + text.count(b"</row>")) > limits.ROWS:
                raise over_limit(limits.ROWS, "rows in one table")
            for reference in _MERGE.findall(text):
                left, top, right, bottom = range_boundaries(reference.decode())
                survey.merges[top].append((left - 1, min(right, left + MAX_MERGED_COLUMNS) - 1, bottom))
            _note_links(survey, text, targets)
            if b"<f" in text:
                survey.formulas += text.count(b"<f>") + text.count(b"<f ")
                survey.zeroes += map(bytes.decode, _ZERO_RESULT.findall(text))
                survey.uncalculated += map(bytes.decode, _UNCALCULATED.findall(text))
            if not more:
                return survey


def _note_links(survey: _Survey, xml: bytes, targets: dict[str, str]) -> None:
    for element in _LINK.findall(xml):
        place, relation = _LINKED_CELL.search(element), _RELATION.search(element)
        if place and relation and (target := targets.get(relation[1].decode())):
            survey.link(place[1].decode(), target)
    for cell, target in _LINK_FORMULA.findall(xml) if b"HYPERLINK(" in xml else ():
        survey.link(cell.decode(), html.unescape(target.decode()))


def _lines(sheet: Any, survey: _Survey) -> Iterator[Line]:
    sheet.reset_dimensions()  # the size that a file declares is often wrong
    styles: dict[int, tuple[Look, str]] = {}

    def runs(cell: Any) -> list[tuple[str, Look]]:
        if (value := cell.value) is None or (unworked and (cell.row, cell.column) in unworked):
            return []
        if cell._style_id not in styles:
            styles[cell._style_id] = _look(cell.font, cell.font.name), cell.number_format
        look, number_format = styles[cell._style_id]
        if isinstance(value, str):
            return [(_unescaped(value), look)]
        if not isinstance(value, CellRichText):
            return [(shown(value, number_format), look)]
        return [
            (_unescaped(str(run)), look if isinstance(run, str) else _look(run.font, run.font.rFont)) for run in value
        ]

    unworked = set(map(coordinate_to_tuple, survey.zeroes))
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        yield line_of(number, [runs(cell) for cell in cells], survey.links.get(number, {}))


def _look(font: Any, name: str | None) -> Look:
    return look_of(name, font.b, font.strike, {"superscript": 1, "subscript": -1}.get(font.vertAlign, 0))


def _unescaped(text: str) -> str:
    """Excel writes a carriage return as `_x000D_`."""
    return unescape(text).replace("\r\n", "\n") if "_x" in text else text

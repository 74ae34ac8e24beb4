"""Workbooks of Excel 97 to 2003."""

import io
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise
from typing import Any

import xlrd
from openpyxl.styles.numbers import is_timedelta_format

from ingestion.blocks import Block
from ingestion.parsers.excel.formats import shown
from ingestion.parsers.excel.sheet import Line, Look, blocks_of, line_of, look_of
from ingestion.parsers.reading import Reading, password_protected
from ingestion.parsers.tables import column_letter
from knowledge.locations import Location
from knowledge.statements import Kind

_REGIONAL_DATE = 14  # the built-in format that Excel shows in the reader's own style


def parse(data: bytes, reading: Reading) -> Iterator[Block]:
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except xlrd.XLRDError as error:
        raise password_protected() if "encrypted" in str(error) else error from None
    looks = [
        look_of(font.name, font.weight > 550, font.struck_out, {1: 1, 2: -1}.get(font.escapement, 0))
        for font in book.font_list
    ]
    for sheet in book.sheets():
        merges = defaultdict(list)
        for top, bottom, left, right in sheet.merged_cells:
            merges[top + 1].append((left, right - 1, bottom))
        notes = (
            Block(
                Kind.PARAGRAPH,
                note.text,
                Location(sheet=sheet.name, cell=f"{column_letter(column)}{row + 1}", area="comment"),
            )
            for (row, column), note in sheet.cell_note_map.items()
        )
        lines = _lines(book, sheet, looks)
        yield from blocks_of(sheet.name, lines, merges, reading, is_hidden=bool(sheet.visibility), notes=notes)


def _lines(book: Any, sheet: Any, looks: list[Look]) -> Iterator[Line]:
    links: dict[int, dict[int, str]] = defaultdict(dict)
    for link in sheet.hyperlink_list:
        if link.type == "url":
            links[link.frowx][link.fcolx] = link.url_or_path

    def runs(row: int, column: int, cell: Any) -> list[tuple[str, Look]]:
        style = book.xf_list[cell.xf_index]
        text = _text(book, cell, style.format_key)
        fonts = [(0, style.font_index), *sheet.rich_text_runlist_map.get((row, column), ()), (len(text), 0)]
        return [(text[start:end], looks[font]) for (start, font), (end, _) in pairwise(fonts) if start < end]

    for row in range(sheet.nrows):
        yield line_of(row + 1, [runs(row, column, cell) for column, cell in enumerate(sheet.row(row))], links[row])


def _text(book: Any, cell: Any, format_key: int) -> str:
    known = book.format_map.get(format_key)
    number_format = "yyyy-mm-dd" if format_key == _REGIONAL_DATE else known and known.format_str
    match cell.ctype:
        case xlrd.XL_CELL_DATE if is_timedelta_format(number_format):
            return shown(timedelta(cell.value), number_format)
        case xlrd.XL_CELL_DATE if 0 <= cell.value < 2_958_466:
            return shown(xlrd.xldate_as_datetime(cell.value, book.datemode), number_format)
        case xlrd.XL_CELL_NUMBER | xlrd.XL_CELL_DATE:
            return shown(cell.value, number_format if cell.ctype == xlrd.XL_CELL_NUMBER else None)
        case xlrd.XL_CELL_BOOLEAN:
            return shown(bool(cell.value), None)
        case xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value, "#ERROR")
    return str(cell.value)

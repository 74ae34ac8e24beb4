"""Recognising a quote in the edits of later versions, also after its table's columns were renamed or rearranged."""

import re
from collections.abc import Iterator

from knowledge.diff import comparison
from knowledge.diff.comparison import Edit, Side
from knowledge.evidence import Cited
from knowledge.language.sentences import sentence_spans
from knowledge.statements import CELL_SEPARATOR, Cell

_CLAUSE_NUMBER = re.compile(r"\(?(?:\d++(?:\.\d++)*+|[ivx]{2,}+|[a-z])[.)]? ")
_SHORTEST_CELL = 8
_LONG_CELL = 80  # characters, from which a quote may end within a cell


def pieces(text: str) -> Iterator[tuple[int, str]]:
    """Each row, and each sentence of the other lines, with its offset."""
    for line in re.finditer(r"[^\n]+", text):
        spans = [(0, len(line.group()))] if CELL_SEPARATOR in line.group() else sentence_spans(line.group())
        yield from ((line.start() + start, line.group()[start:end]) for start, end in spans)


def _quoted_cells(quote: str) -> list[Cell]:
    """A quote is free text, which an outside agent may have typed, so its cells can only be read from how it looks.

    A piece without a column's name belongs to the cell before it, whose value may hold a bar.
    """
    found: list[tuple[str, list[str]]] = []
    for piece in quote.split(CELL_SEPARATOR):
        column, colon, value = piece.partition(": ")
        if colon:
            found.append((column, [value]))
        elif found and found[-1][0]:
            found[-1][1].append(piece)
        else:
            found.append(("", [piece]))
    return [Cell(column, CELL_SEPARATOR.join(values)) for column, values in found]


class Quote:
    """A quote on its way through versions. Its offsets hold in its own version; in others, it is found by its text."""

    def __init__(self, cited: Cited) -> None:
        self.cited = cited
        # Each value with every name that its column has had. Old names stay, since a like table may keep them.
        self._cells = [({cell.column}, cell.value) for cell in _quoted_cells(cited.quote)]
        self._is_reshaped = False

    def is_at(self, side: Side, version: int | None) -> bool:
        held = self.cited
        if held.version == version:
            return side.start < held.end and held.start < side.start + len(side.text)
        if self._is_reshaped and self._is_in(side.text, may_be_cut=True):
            return True
        if held.quote.endswith(side.text):
            return not (rest := held.quote.removesuffix(side.text)) or bool(_CLAUSE_NUMBER.fullmatch(rest))
        if held.quote not in side.text:
            return False
        if len(side.cell_marks) > 1 and len(held.quote) >= _SHORTEST_CELL:
            return True
        return any(held.quote == piece for _, piece in pieces(side.text))  # a field or code is compared whole

    def survives(self, edit: Edit) -> bool:
        """It is some cells of a row, and only others changed."""
        if not (edit.kind == "changed" and edit.old and edit.new and edit.old.links == edit.new.links):
            return False
        before, after = len(edit.old.cell_marks), len(edit.new.cell_marks)
        return len(self._cells) < before and after <= before and self._is_in(edit.new.text)

    def is_beneath(self, edit: Edit) -> bool:
        if not edit.beneath:
            return False
        if self._is_reshaped:  # its row reads otherwise by now, so its hash is not known
            return self._fits(edit.columns)
        number = _CLAUSE_NUMBER.match(self.cited.quote)
        texts = {self.cited.quote, self.cited.quote[number.end() if number else 0 :]}
        return any(comparison.mark(text) in edit.beneath for text in texts)

    def has_column(self, name: str | None) -> bool:
        return any(name in names for names, _ in self._cells)

    def is_in_table(self, edit: Edit, version: int | None) -> bool:
        """Whether it may be a row of the table whose column this edit changes."""
        if edit.column is None:
            return False
        if self.cited.version == version:
            return edit.column.span[0] < self.cited.end and self.cited.start < edit.column.span[1]
        return self._fits(edit.columns)

    def rename(self, before: str | None, after: str | None) -> None:
        """Note an edit of a column of its table. Only a rename has both names."""
        self._is_reshaped = True
        for names, _ in self._cells:
            if after and before in names:
                names.add(after)

    def drop(self, column: str) -> None:
        self._is_reshaped = True
        self._cells = [(names, value) for names, value in self._cells if column not in names] or self._cells

    def _fits(self, columns: list[str]) -> bool:
        known = [not names.isdisjoint(columns) for names, _ in self._cells if "" not in names]
        return bool(known) and (all(known) or len(columns) == comparison.MAX_COLUMNS)

    def _is_in(self, row: str, *, may_be_cut: bool = False) -> bool:
        padded = f"{CELL_SEPARATOR}{row}{CELL_SEPARATOR}"

        def holds(name: str, value: str) -> bool:
            if may_be_cut and (not name or len(value) >= _LONG_CELL):
                return value in row
            return f"{CELL_SEPARATOR}{name and f'{name}: '}{value}{CELL_SEPARATOR}" in padded

        return all(any(holds(name, value) for name in names) for names, value in self._cells)

"""Recognising a quote in the edits of later versions, also after its table's columns were renamed or rearranged."""

import re
from collections.abc import Iterator

from knowledge.evidence import Cited
from knowledge.impact import diff
from knowledge.impact.diff import Edit, Side
from knowledge.impact.lines import CELL_BREAK, cells_of
from knowledge.statements import sentence_spans

_CLAUSE_NUMBER = re.compile(r"\(?(?:\d++(?:\.\d++)*+|[ivx]{2,}+|[a-z])[.)]? ")
_SHORTEST_CELL = 8
_LONG_CELL = 80  # characters, from which a quote may end within a cell


def pieces(text: str) -> Iterator[tuple[int, str]]:
    """Each row, and each sentence of the other lines, with its offset."""
    for line in re.finditer(r"[^\n]+", text):
        spans = [(0, len(line.group()))] if CELL_BREAK in line.group() else sentence_spans(line.group())
        yield from ((line.start() + start, line.group()[start:end]) for start, end in spans)


class Quote:
    """A quote on its way through versions. Its offsets hold in its own version; in others, it is found by its text."""

    def __init__(self, cited: Cited) -> None:
        self.cited = cited
        # Each value with every name that its column has had. Old names stay, since a like table may keep them.
        self._cells = [({cell.column}, cell.value) for cell in cells_of(cited.quote)]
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
        if CELL_BREAK in side.text and len(held.quote) >= _SHORTEST_CELL:
            return True
        return any(held.quote == piece for _, piece in pieces(side.text))  # a field or code is compared whole

    def survives(self, edit: Edit) -> bool:
        """It is some cells of a row, and only others changed."""
        if not (edit.kind == "changed" and edit.old and edit.new and edit.old.links == edit.new.links):
            return False
        before, after = len(cells_of(edit.old.text)), len(cells_of(edit.new.text))
        return len(self._cells) < before and after <= before and self._is_in(edit.new.text)

    def is_beneath(self, edit: Edit) -> bool:
        if not edit.beneath:
            return False
        if self._is_reshaped:  # its row reads otherwise by now, so its hash is not known
            return self._fits(edit.columns)
        number = _CLAUSE_NUMBER.match(self.cited.quote)
        texts = {self.cited.quote, self.cited.quote[number.end() if number else 0 :]}
        return any(diff.mark(text) in edit.beneath for text in texts)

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
        return bool(known) and (all(known) or len(columns) == diff.MAX_COLUMNS)

    def _is_in(self, row: str, *, may_be_cut: bool = False) -> bool:
        padded = f"{CELL_BREAK}{row}{CELL_BREAK}"

        def holds(name: str, value: str) -> bool:
            if may_be_cut and (not name or len(value) >= _LONG_CELL):
                return value in row
            return f"{CELL_BREAK}{name and f'{name}: '}{value}{CELL_BREAK}" in padded

        return all(any(holds(name, value) for name in names) for names, value in self._cells)

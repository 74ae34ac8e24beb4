"""Edits of a whole column of a table, each of which is one edit however many rows it touches."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

from knowledge.diff import labels
from knowledge.diff.lines import Line
from knowledge.statements import Cell, Kind

_MAX_TRIED = 100  # pairs of a lost and a gained column; beyond this, they are paired in order
# Such a value says nothing without its column's name.
_BARE_VALUE = re.compile(r"[\W\d]++(?:[^\W\d]{1,3})?|yes|no|true|false|[xyn]", re.I)
# A new column with such a name overrules the other cells of its row.
_OVERRULES = re.compile(
    r"\b(?:new|discontinued|deprecated|obsolete|withdrawn|expired|retired|cancell?ed|replaced|super[sc]eded"
    r"|correct(?:ed|ion)|exceptions?|override)\b",
    re.I,
)


@dataclass(eq=False)
class Table:
    rows: list[Line] = field(default_factory=list)
    values: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # of each named column
    first_rows: dict[str, Line] = field(default_factory=dict)  # in which each column is filled

    def is_mostly_filled(self, column: str) -> bool:
        return self.values[column].total() > max(len(self.rows) / 2, 1)


@dataclass(frozen=True)
class ColumnChange:
    """With both names it is a rename, and with neither, a new order of the columns."""

    old: Table
    new: Table
    before: str = ""
    after: str = ""
    alters_meaning: bool = False  # of the cells in it


def reconcile(old: Sequence[Line], new: Sequence[Line]) -> list[ColumnChange]:
    """Find the changes of whole columns, and take them out of the rows' `cells`, so that those can be compared."""
    found = []
    for one, other in _paired(_tables(old), _tables(new)):
        changes = list(_changes(one, other))
        _rewrite(one, {change.before: change.after for change in changes if change.before})
        _rewrite(other, {change.after: "" for change in changes if change.after and not change.before})
        found += changes
        if _is_reordered(one, other):
            found.append(ColumnChange(one, other))
    return found


def _tables(lines: Sequence[Line]) -> list[Table]:
    tables: list[Table] = []
    for line in lines:
        if line.kind != Kind.ROW or not (named := [cell for cell in line.cells if cell.column]):
            continue
        last = tables[-1] if tables else None
        is_same = last and last.rows[-1].heading is line.heading and last.rows[-1].lead is line.lead
        if not (last and is_same and any(cell.column in last.values for cell in named)):
            tables.append(Table())
        tables[-1].rows.append(line)
        for cell in named:
            tables[-1].values[cell.column][cell.value] += 1
            tables[-1].first_rows.setdefault(cell.column, line)
    return tables


def _paired(old: Sequence[Table], new: Sequence[Table]) -> Iterator[tuple[Table, Table]]:
    keys: list[Callable[[Table], Hashable]] = [
        lambda table: (table.rows[0].context, frozenset(table.values)),
        lambda table: table.rows[0].context,
        lambda table: frozenset(table.values),
        lambda table: None,
    ]
    taken: set[Table] = set()
    for key in keys:
        waiting: dict[Hashable, deque[Table]] = defaultdict(deque)
        for table in old:
            if table not in taken:
                waiting[key(table)].append(table)
        for table in new:
            if table not in taken and (same := waiting[key(table)]):
                taken |= {same[0], table}
                yield same.popleft(), table


def _changes(old: Table, new: Table) -> Iterator[ColumnChange]:
    lost = [name for name in old.values if name not in new.values]
    gained = [name for name in new.values if name not in old.values]
    renames = _renames(old, new, lost, gained)
    if not renames and len(lost) == len(old.values):
        return  # another table altogether
    for before, after in renames.items():
        bare = sum(count for value, count in old.values[before].items() if _BARE_VALUE.fullmatch(value))
        is_needed = 2 * bare > old.values[before].total()
        yield ColumnChange(old, new, before, after, labels.alters_meaning(before, after, is_needed=is_needed))
    # Where only a few rows have the cell, it is those rows that changed.
    for name in lost:
        if name not in renames and old.is_mostly_filled(name):
            yield ColumnChange(old, new, before=name, alters_meaning=True)
    renamed = set(renames.values())
    for name in gained:
        if name not in renamed and new.is_mostly_filled(name) and not _OVERRULES.search(name.replace("_", " ")):
            yield ColumnChange(old, new, after=name)


def _renames(old: Table, new: Table, lost: Sequence[str], gained: Sequence[str]) -> dict[str, str]:
    """A column was renamed if at least half of its values are now under a new name."""
    pairs = product(lost, gained) if len(lost) * len(gained) <= _MAX_TRIED else zip(lost, gained, strict=False)
    shares = {(a, b): (old.values[a] & new.values[b]).total() / old.values[a].total() for a, b in pairs}
    renames: dict[str, str] = {}
    taken = set()
    for before, after in sorted(shares, key=lambda pair: -shares[pair]):
        if shares[before, after] >= 0.5 and before not in renames and after not in taken:
            renames[before] = after
            taken.add(after)
    return renames


def _rewrite(table: Table, names: dict[str, str]) -> None:
    """Give these columns their new names. An empty name drops the column."""
    for row in table.rows if names else ():
        kept = (cell for cell in row.cells if names.get(cell.column) != "")
        row.cells = [Cell(names.get(cell.column, cell.column), cell.value) for cell in kept] or row.cells


def _is_reordered(old: Table, new: Table) -> bool:
    one, other = ([cell.column for cell in max((row.cells for row in table.rows), key=len)] for table in (old, new))
    shared = set(one) & set(other)
    return [name for name in one if name in shared] != [name for name in other if name in shared]

"""Statements that changed places, and whether their order says something."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import accumulate

from knowledge.diff.lines import Line
from knowledge.statements import Kind

_ORDERED_LIST = re.compile(
    r"\b(?:order|steps?|sequence|priorit(?:y|ies)|precedence|rank(?:ed|ing)?|procedure|runbook|escalat\w*+|how to)\b",
    re.I,
)
_REFERS_TO_ORDER = re.compile(
    r"\b(?:then|next|finally|afterwards?|otherwise|above|below|following|previous|preceding|step \d)\b"
    r"|^(?:first|second|third|last)(?:ly)?,",
    re.I,
)
_REFERS_BACK = re.compile(r"(?:however|but|except|th(?:is|ese|at|ose)|it|they|he|she|such)\b", re.I)


def out_of_order(old: Sequence[Line]) -> set[Line]:
    """Return the lines that changed places with another where the order matters.

    It does among the sentences of a paragraph, numbered steps or clauses, code, a list that is introduced as ordered,
    and statements that refer to their neighbours. Other paragraphs, bullets, rows and sections may come in any order.
    """
    paired = [line for line in old if line.twin]
    found = {line for swapped in _swapped(paired, lambda line: line.block) for line in swapped}
    numbered = [line for line in paired if line.kind == Kind.HEADING and _is_numbered(line)]
    found.update(*_swapped(numbered, lambda line: None))
    for swapped in _swapped([line for line in paired if line.kind != Kind.HEADING], _neighbourhood):
        if any(map(_has_a_place, swapped)):
            found.update(swapped)
    return found | set(_with_exchanged_numbers(paired))


def _with_exchanged_numbers(lines: Sequence[Line]) -> Iterator[Line]:
    """Steps that stay where they are, but take each other's numbers."""
    sections: dict[Line | None, list[tuple[Line, str, str]]] = defaultdict(list)
    for line in lines:
        if line.twin and line.statement.marker != line.twin.statement.marker:
            sections[line.heading].append((line, line.statement.marker, line.twin.statement.marker))
    for renumbered in sections.values():
        if sorted(old for _, old, _ in renumbered) == sorted(new for _, _, new in renumbered):
            yield from (line for line, _, _ in renumbered)


def _neighbourhood(line: Line) -> Hashable:
    """Bullets, fields and rows are ordered within their list, and all else within its section."""
    is_listed = line.kind in (Kind.ITEM, Kind.FIELD, Kind.ROW) and not _is_numbered(line)
    return (line.heading, line.lead, line.kind) if is_listed else line.heading


def _is_numbered(line: Line) -> bool:
    return line.is_numbered or bool(line.twin and line.twin.is_numbered)


def _has_a_place(line: Line) -> bool:
    if line.kind == Kind.CODE or _is_numbered(line) or line.is_label:
        return True
    if any(above and _ORDERED_LIST.search(above.text) for above in (line.heading, line.lead)):
        return True
    refers_back = not line.statement.continues and _REFERS_BACK.match(line.text)
    return line.kind != Kind.ROW and bool(refers_back or _REFERS_TO_ORDER.search(line.text))


def _swapped(lines: Sequence[Line], group_of: Callable[[Line], Hashable]) -> Iterator[list[Line]]:
    """Of each group, the lines that now stand before one that they stood after, or the other way round."""
    groups = defaultdict(list)
    for line in lines:
        groups[group_of(line)].append(line)
    for group in groups.values():
        places = _new_places(group)
        latest_so_far, earliest_to_come = accumulate(places, max), list(accumulate(reversed(places), min))[::-1]
        bounds = zip(group, latest_so_far, earliest_to_come, strict=True)
        yield [line for line, latest, earliest in bounds if latest > earliest]


def _new_places(lines: Sequence[Line]) -> list[int]:
    return [line.twin.at for line in lines if line.twin]


def displaced(old: Sequence[Line]) -> list[Line]:
    """Return the fewest lines that must be moved to give the new order: those outside its longest rising run."""
    paired = [line for line in old if line.twin]
    ends: list[int] = []  # for each length, the lowest new place at which a rising run of that length ends
    lengths = []
    for place in _new_places(paired):
        at = bisect_left(ends, place + 1)
        ends[at : at + 1] = [place]
        lengths.append(at + 1)
    moved, wanted = [], len(ends)
    for line, length in zip(reversed(paired), reversed(lengths), strict=True):
        if length == wanted:
            wanted -= 1
        else:
            moved.append(line)
    return moved[::-1]

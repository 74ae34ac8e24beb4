"""Ruled lines that cross each other, and so may be a table's."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ingestion.parsers.pdf.drawing import SLACK, Rule

_MOST_CELLS = 10_000


@dataclass
class Grid:
    across: list[Rule]
    down: list[Rule]

    def __post_init__(self) -> None:
        # A table may lack its outer frame, so the ends of the crossing lines are edges too.
        self.xs = _edges(self.down, self.across)
        self.ys = _edges(self.across, self.down)
        # Where several upright lines start together, a band of headers ends, with or without a line under it.
        starts = Counter(round(rule.start) for rule in self.down)
        self.ys = sorted(
            [*self.ys, *(y for y, count in starts.items() if count > 1 and all(abs(y - at) > SLACK for at in self.ys))]
        )

    def holds(self, x: float, y: float) -> bool:
        return self.xs[0] < x < self.xs[-1] and self.ys[0] < y < self.ys[-1]

    def parts(self, left: float, right: float, y: float) -> bool:
        """Whether a line runs between two words."""
        return any(left - 1 <= rule.at <= right + 1 and rule.start < y < rule.end for rule in self.down)


def grids_of(across: Sequence[Rule], down: Sequence[Rule]) -> list[Grid]:
    if len(across) * len(down) > _MOST_CELLS:
        return []
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for rule in down:
        if crossed := {other for other in across if other.covers(rule.at) and rule.covers(other.at)}:
            touching = [group for group in groups if group[0] & crossed]
            groups = [group for group in groups if not group[0] & crossed]
            uprights = [rule, *(other for group in touching for other in group[1])]
            groups.append((crossed.union(*(group[0] for group in touching)), uprights))
    grids = (Grid(list(crossed), uprights) for crossed, uprights in groups)
    return [grid for grid in grids if len(grid.xs) > 2 and len(grid.ys) > 1]


def _edges(rules: Sequence[Rule], crossing: Sequence[Rule]) -> list[float]:
    edges = sorted({rule.at for rule in rules})
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return [start] * (start < edges[0] - 2 * SLACK) + edges + [end] * (end > edges[-1] + 2 * SLACK)

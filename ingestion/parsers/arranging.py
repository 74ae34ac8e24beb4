"""The order in which a person reads the boxes on a slide."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

_OVERLAP = 0.15  # of a box's size, by which it may reach into its neighbour


class Box(NamedTuple):
    content: Any
    left: float
    top: float
    width: float
    height: float
    weight: tuple[float, bool] = (0, False)  # the size and boldness of its first words
    lines: int = 1


def in_reading_order(boxes: Sequence[Box]) -> list[Box]:
    """From top to bottom, but down each column where boxes stand in columns."""
    runs: list[list[list[Box]]] = []  # of bands that share their gutters
    for band in _split(boxes, lambda box: (box.top, box.height)):
        joined = [box for above in runs[-1] for box in above] + band if runs else []
        if joined and len(_columns(joined)) == len(_columns(runs[-1][0])) > 1:
            runs[-1].append(band)
        else:
            runs.append([band])
    ordered: list[Box] = []
    for bands in runs:
        for group in bands if _are_rows(bands) else [[box for band in bands for box in band]]:
            columns = _columns(group)
            if len(columns) > 1:
                ordered += [box for column in columns for box in in_reading_order(column)]
            else:
                ordered += sorted(group, key=lambda box: (box.top, box.left))
    return ordered


def _are_rows(bands: Sequence[Sequence[Box]]) -> bool:
    """Labels beside their values, or a table made of boxes, rather than a heading over each column."""
    if len(bands) < 2:
        return False
    top = sorted(bands[0], key=lambda box: box.left)
    has_labels = top[0].width < 0.6 * top[-1].width or top[0].weight > top[-1].weight
    is_headed = all(box.weight < top[0].weight for box in bands[1])
    is_a_grid = len(bands) > 2 and all(box.lines == 1 for band in bands for box in band)
    return has_labels or (is_a_grid and not is_headed)


def _columns(boxes: Sequence[Box]) -> list[list[Box]]:
    return _split(boxes, lambda box: (box.left, box.width))


def _split(boxes: Sequence[Box], extent: Callable[[Box], tuple[float, float]]) -> list[list[Box]]:
    """Groups with a clear gap between them, along one axis."""
    groups: list[list[Box]] = []
    reach = float("-inf")
    for box in sorted(boxes, key=lambda box: extent(box)[0] + _OVERLAP * extent(box)[1]):
        start, size = extent(box)
        if start + _OVERLAP * size > reach:
            groups.append([])
        groups[-1].append(box)
        reach = max(reach, start + (1 - _OVERLAP) * size)
    return groups

"""Tables drawn with ruled lines. Where a line is left out, the text's alignment stands in for it."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ingestion.parsers.pdf import cells
from ingestion.parsers.pdf.geometry import Span, lines_of
from ingestion.parsers.pdf.rules import Grid
from ingestion.parsers.tables import GridRow

_MOST_LINES_IN_A_CELL = 40

Place = tuple[int, int]  # a band between two horizontal lines, and a column


def with_tables(spans: list[Span], turned: list[Span], grids: Sequence[Grid]) -> tuple[list[Span], list[Span]]:
    """Both lists, with the spans of each ruled table replaced by one that holds its rows."""
    for grid in sorted(grids, key=lambda grid: grid.ys[-1] - grid.ys[0]):
        inside = [span for span in spans if _holds(grid, span)]
        if not inside or any(span.rows for span in inside):  # a frame round another table
            continue
        table = _Table(grid, inside + [span for span in turned if _holds(grid, span)])
        if rows := table.rows():
            spans, turned = ([span for span in some if not _holds(grid, span)] for some in (spans, turned))
            box = grid.xs[0], grid.xs[-1], grid.ys[0], grid.ys[-1]
            spans.append(Span("table", *box, inside[0].size, rows=cells.as_read(rows), edges=table.xs[:-1]))
    return spans, turned


def _holds(grid: Grid, span: Span) -> bool:
    return grid.holds(span.left + 1, span.middle)


class _Table:
    def __init__(self, grid: Grid, spans: Sequence[Span]) -> None:
        self._grid = grid
        self._bands: dict[int, list[Span]] = defaultdict(list)
        for span in spans:
            self._bands[bisect(grid.ys, span.middle) - 1].append(span)
        self.xs = sorted([*grid.xs, *(x for column in pairwise(grid.xs) for x in self._unruled_edges(*column))])
        self._columns = list(pairwise(self.xs))
        self._across, self._down = defaultdict(list), defaultdict(list)
        for rule in grid.across:
            self._across[rule.at].append(rule)
        for rule in grid.down:
            self._down[rule.at].append(rule)

    def _unruled_edges(self, left: float, right: float) -> list[float]:
        """Where white space divides most lines of a ruled column."""
        within = ([span for span in band if left < span.left + 1 < right] for band in self._bands.values())
        lines = [line for spans in within for line in lines_of(spans)]
        divided = [line for line in lines if len(line.spans) > 1]
        if len(divided) < 3 or len(divided) * 2 < len(lines):
            return []
        fullest = sorted(len(line.spans) for line in divided)[len(divided) // 2]
        extents = ((span.left, span.right) for line in divided if len(line.spans) >= fullest for span in line.spans)
        return [(start + end) / 2 for start, end in cells.gutters(extents) if end < right]

    def _column_of(self, span: Span) -> int:
        return min(bisect(self.xs, span.left + 1), len(self._columns)) - 1

    def _areas(self, band: int) -> Iterator[range]:
        """The band's cells. One with no line inside it is still several, if its text keeps to their columns."""
        top, bottom = self._grid.ys[band : band + 2]
        ruled = [
            at
            for at, x in enumerate(self.xs[:-1])
            if not at or any(rule.covers((top + bottom) / 2) for rule in self._down[x])
        ]
        for start, end in pairwise([*ruled, len(self._columns)]):
            spans = [span for span in self._bands.get(band, ()) if start <= self._column_of(span) < end]
            is_divided = any(len(line.spans) > 1 for line in lines_of(spans))
            is_lone_figure = len(spans) == 1 and band > 0 and cells.is_amount(spans[0].text)
            crossing = (
                (at, sum(span.left + 1 < self.xs[at] < span.right - 1 for span in spans))
                for at in range(start + 1, end)
            )
            inner = [at for at, count in crossing if count * 10 <= len(spans)]
            cuts = inner if is_divided or is_lone_figure or not spans else []
            yield from (range(*ends) for ends in pairwise([start, *cuts, end]))

    def rows(self) -> list[GridRow]:
        """Nothing, if the lines are a frame or a chart rather than a table."""
        origins: dict[Place, Place] = {}
        for band, top in enumerate(self._grid.ys[:-1]):
            for area in self._areas(band):
                centre = sum(self._columns[area[0]]) / 2
                runs_down = band and not any(rule.covers(centre) for rule in self._across[top])
                above = origins.get((band - 1, area[0]), (0, -1))
                is_same_width = (
                    all(origins.get((band - 1, at)) == above for at in area)
                    and origins.get((band - 1, area[-1] + 1)) != above
                )
                origin = above if runs_down and above[1] == area[0] and is_same_width else (band, area[0])
                origins |= {(band, at): origin for at in area}
        contents: dict[Place, list[Span]] = defaultdict(list)
        for band, spans in self._bands.items():
            for span in spans:
                contents[origins[band, self._column_of(span)]].append(span)
        self._part_listed_values(origins, contents)
        if len({column for _, column in contents}) < 2:
            return []
        rows = [row for band in range(len(self._grid.ys) - 1) for row in self._rows_of(band, origins, contents)]
        return [] if None in rows else [row for row in rows if row]

    def _part_listed_values(self, origins: dict[Place, Place], contents: dict[Place, list[Span]]) -> None:
        """A column without lines across it may still have a value for each row."""
        covered: dict[Place, list[Place]] = defaultdict(list)
        for place, origin in origins.items():
            covered[origin].append(place)
        for origin, places in covered.items():
            bands, spans = {band for band, _ in places if self._bands.get(band)}, contents.get(origin, [])
            by_band = defaultdict(list)
            for span in spans:
                by_band[bisect(self._grid.ys, span.middle) - 1].append(span)
            is_listed = len(by_band) > max(2, 0.7 * len(bands)) and (len(bands) > 3 or spans[1].text[0].isupper())
            if len(by_band) > 1 and (is_listed or all(cells.is_amount(span.text) for span in spans)):
                origins |= {(band, column): (band, origin[1]) for band, column in places}
                del contents[origin]
                contents |= {(band, origin[1]): own for band, own in by_band.items()}

    def _rows_of(
        self, band: int, origins: dict[Place, Place], contents: dict[Place, list[Span]]
    ) -> Iterator[GridRow | None]:
        """None for a cell that holds a page's worth of text."""
        width = len(self._columns)
        own = [origins[band, at] for at in range(width)]
        fresh = [origin for origin in dict.fromkeys(own) if origin[0] == band and origin in contents]
        tall = {origin for origin in own if origin[0] < band or origins.get((band + 1, origin[1])) == origin}
        lines: list[cells.Cells] = []
        column_of = {id(span): origin[1] for origin in fresh if origin not in tall for span in contents[origin]}
        for line in lines_of((span for origin in fresh if origin not in tall for span in contents[origin]), join=False):
            lines.append({})
            for span in line.spans:
                lines[-1].setdefault(column_of[id(span)], []).append(span)
        is_tall_enough = len(self._bands) == 1 or (band > min(self._bands) and len(self._bands) <= 3)
        is_whole_body = (
            is_tall_enough and len(self._bands[band]) * 2 >= sum(map(len, self._bands.values())) if fresh else False
        )
        groups = (
            cells.rows_between_rules(lines, self._columns, is_whole_body=is_whole_body) if lines else [[]] * bool(fresh)
        )
        for group in groups:
            row = cells.row_of(group, width)
            for at, origin in enumerate(own):
                if origin in tall:
                    held = [{0: line.spans} for line in lines_of(contents.get(origin, ()))]
                    row.values[at] = cells.row_of(held, 1).values[0]
                elif origin[1] != at:
                    row.values[at] = row.values[origin[1]]
            row.merged = {at: "" for at, origin in enumerate(own) if origin != (band, at)}
            yield row if len(group) <= _MOST_LINES_IN_A_CELL else None

"""What is printed on a page without being part of its text: watermarks, and the numbers of its lines."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median

from ingestion.parsers.pdf.geometry import Line, Span, lines_of

_MOST_LARGE_WORDS = 50


def watermarks(words: Sequence[Span], is_faint: Callable[[int], bool]) -> list[Span]:
    """Upright ones: far larger than the text, and either faint or printed across it."""
    usual = median(word.size for word in words) if words else 0
    large = [word for word in words if word.size > 2.5 * usual and len(word.text) > 1][:_MOST_LARGE_WORDS]

    def lies_across(word: Span) -> bool:
        margin = 0.2 * (word.bottom - word.top)
        under = (one for one in words if word.top + margin < one.middle < word.bottom - margin)
        return any(word.left < one.centre < word.right and one.size < word.size / 2 for one in under)

    return [word for word in large if is_faint(word.order) or lies_across(word)]


def line_numbers(words: Sequence[Span]) -> list[Span]:
    """Numbers that count up in a margin, beside sentences that run on from one line to the next."""
    numbers = [word for word in words if word.text.isdecimal() and len(word.text) <= 4]
    columns: dict[tuple[int, int], list[Span]] = defaultdict(list)
    for word in numbers if len(numbers) > 1 else ():
        for side, edge in enumerate((word.left, word.right, word.centre)):
            columns[side, round(edge / 3)].append(word)
    for column in sorted(columns.values(), key=len, reverse=True)[:3]:
        column.sort(key=lambda word: word.middle)
        steps = {int(below.text) - int(above.text) for above, below in pairwise(column)}
        is_counting = (steps == {1} and len(column) > 3) or steps in ({5}, {10})
        if is_counting and _number_lines(column, [word for word in words if not _is_among(word, column)], *steps):
            return column
    return []


def _is_among(word: Span, column: Sequence[Span]) -> bool:
    return word.text.isdecimal() and any(word is number for number in column)


def _number_lines(column: Sequence[Span], others: Sequence[Span], step: int) -> bool:
    top, bottom = column[0].top, column[-1].bottom
    beside = [word for word in others if top < word.middle < bottom]
    left, right = min(word.left for word in column), max(word.right for word in column)
    if not beside or not (all(word.left >= right for word in beside) or all(word.right <= left for word in beside)):
        return False
    lines = lines_of(beside)
    if step > 1:  # every fifth line has one
        return abs(len(lines) - 1 - step * (len(column) - 1)) <= len(column) + 1 and _are_prose(lines)
    pitches = [below.middle - above.middle for above, below in pairwise(column)]
    numbers_empty_lines = (
        sum(not any(one.top < line.spans[0].middle < one.bottom for line in lines) for one in column) > 1
    )
    is_ruled_paper = len(column) > 19 and max(pitches) < 1.1 * min(pitches) and numbers_empty_lines
    return is_ruled_paper or (len(lines) <= len(column) + 1 and _are_prose(lines))


def _are_prose(lines: Sequence[Line]) -> bool:
    runs_on = sum(below.text[0].islower() and above.text.count(" ") > 4 for above, below in pairwise(lines))
    return runs_on * 5 >= len(lines)

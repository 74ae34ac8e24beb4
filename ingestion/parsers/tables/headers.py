"""Which rows name a table's columns."""

import re
from collections.abc import Sequence

from ingestion.parsers.marks import TICKED, UNTICKED
from ingestion.parsers.tables.grid import GridRow, is_numeric
from knowledge.statements import TIER_SEPARATOR

_MOST_TIERS = 4
_DASHES = ("-", "--", "–", "—", "..", "...")
_SAMPLE_ROWS = 12
_FIGURES = re.compile(r"\d+")
_YEAR = re.compile(r"(?:19|20)\d\d")
_AMOUNT = re.compile(r"[^\d]{0,5}\d[\d\s.,:/'’-]*+[^\d]{0,5}")  # a figure, with its currency or unit
_PERIOD_OR_SCALE = re.compile(r"[QH]\d|\W*+000\W*+s?\W*+")
_NO_VALUE = re.compile(r"\W*|n/?a|n\.a\.|none|tb[acd]|unknown", re.I)
# Where a table holds only words, these tell its header from its rows.
_COLUMN_NAME = re.compile(
    r"(?:[a-z-]+ )?(?:name|id|title|type|status|date|owner|team|role|service|system|vendor|supplier|customer|region"
    r"|country|city|department|manager|e-?mail|phone|contact|project|product|category|description|purpose|note|comment"
    r"|cost|price|amount|limit|tier|priority|version|action|risk|location|address|number|total|definition|meaning"
    r"|answer|result|dependencie|approver|lead|language|company|presenter|author)s?|depends on|used by|owned by",
    re.I,
)


def is_column_name(value: str) -> bool:
    return bool(_COLUMN_NAME.fullmatch(value.rstrip(":")))


def names_columns(values: Sequence[str]) -> bool:
    named = sum(map(is_column_name, values))
    return named > 1 and named * 2 > len(values)


def could_be_header(row: GridRow) -> bool:
    values = row.own()
    numbers = [value for value in values if is_numeric(value)]
    has_names = len(values) > 2 and sum(map(is_column_name, values)) > 1
    periods = (len(numbers) > 1 or has_names) and all(_YEAR.search(number) and len(number) <= 10 for number in numbers)
    is_short = all(len(value) <= (150 if len(values) > 1 else 30) for value in values)
    lacks_values = sum(value in _DASHES for value in values) * 3 > len(values)
    return (not numbers or periods) and is_short and not lacks_values and not any(map(_is_content, values))


def _is_content(value: str) -> bool:
    """A tick box, the labels of a form, or a piece of a sentence."""
    is_prose = value.count(" ") > 7 and (value[0].islower() or value.endswith((".", ",")))
    is_form = value.endswith(":") and value.count(":") > 1
    return is_prose or is_form or TICKED in value or UNTICKED in value


def is_like_the_rest(rows: Sequence[GridRow]) -> bool:
    """Whether the first row begins as those below it do but for its figures: `9:00 to 9:30` over `9:30 to 10:15`."""
    column = min(rows[0].filled(), default=0)
    first, *below = (_FIGURES.sub("0", row.value(column)) for row in rows[:_SAMPLE_ROWS])
    return "0" in first and not is_numeric(first) and below.count(first) * 3 > len(below)


def header_position(ahead: Sequence[GridRow]) -> int:
    """Rows above the first that fills most of the table's width are titles and notes, but for a band of headers."""
    if ahead[0].is_header and len(ahead[0].own()) != 1:
        return 0
    start = next((at for at, row in enumerate(ahead) if len(row.own()) > 1), 0)
    # Two rows between gaps are too few to be a table of their own.
    end = next((at for at, row in enumerate(ahead) if row.after_gap and at > start + 2), len(ahead))
    width = max(len(row.own()) for row in ahead[:end])
    for at, row in enumerate(ahead[:end]):
        filled = sum(map(bool, row.values))
        is_note = len(row.own()) == 2 and width > 2 and (row.own()[0].endswith(":") or not could_be_header(row))
        stands_apart = filled < max(width - 1, min(width, 3)) and at + 1 < end and ahead[at + 1].after_gap
        is_wide = filled * 2 > width or names_columns(row.own())
        if len(row.own()) > 1 and is_wide and not (is_note or stands_apart):
            while at and _is_band_over(ahead[at - 1], ahead[at]):
                at -= 1
            return at
    return 0


def _is_band_over(row: GridRow, below: GridRow) -> bool:
    """A title starts at the table's edge and stands alone. A band groups some of the columns."""
    filled, own = row.filled(), row.own()
    if below.after_gap or not (own and could_be_header(row) and could_be_header(below)):
        return False
    if any(value.endswith(":") or ": " in value for value in own) or filled[-1] > below.filled()[-1]:
        return False
    is_merged, names = len(own) < len(filled), below.own()
    if len(own) == 1:
        return is_merged and filled[0] > min(below.filled()[0], 1) - (below.filled()[0] > 0)
    return is_merged or len(set(names)) < len(names) or not below.value(filled[0]) or filled[1] > filled[0] + 1


def tiers_of(rows: Sequence[GridRow]) -> int:
    """How many of these rows, the first of which is a header, name the columns together."""
    count = 1
    while count < min(_MOST_TIERS, len(rows) - 1) and _is_tier(rows[:count], rows[count], rows[count + 1 :]):
        count += 1
    return count


def _is_tier(above: Sequence[GridRow], row: GridRow, body: Sequence[GridRow]) -> bool:
    upper, own, body = above[-1], row.own(), body[:_SAMPLE_ROWS]
    fresh = [at for at in row.filled() if row.value(at) != upper.value(at)]
    if row.after_gap or not fresh or not could_be_header(GridRow([row.value(at) for at in fresh], row.location)):
        return False
    if all(_NO_VALUE.fullmatch(row.value(at)) and row.value(at) not in "%$€£#" for at in fresh[1:] or fresh):
        return False
    over_figures = [at for at in fresh if _holds_figures(at, body) and not _is_a_figure(row.value(at))]
    first = min((other.filled()[0] for other in body if other.filled()), default=0)
    lacks_a_label = first not in fresh and sum(bool(other.value(first)) for other in body) * 2 > len(body)
    divides_a_band = any(upper.repeats(at) and not row.repeats(at) for at in fresh)
    fills_a_gap = any(not any(tier.value(at) for tier in above) for at in fresh if at != first)
    if len(own) == 1:  # a unit or a wrapped name, unless it is a section's label
        return lacks_a_label and bool(over_figures) and upper.is_bold == row.is_bold
    if upper.is_bold and not row.is_bold and not (over_figures or names_columns(own)):
        return False
    is_like_a_header = lacks_a_label or row.is_header or names_columns(own) or len(set(own)) < len(own) - 1
    if divides_a_band:
        return is_like_a_header or bool(over_figures) or (row.is_bold and not body[0].is_bold)
    if fills_a_gap:
        return is_like_a_header or len(over_figures) > 1
    return len(over_figures) > 1 and (lacks_a_label or (len(over_figures) >= len(fresh) - 1 > 1 and row.is_bold))


def _is_a_figure(value: str) -> bool:
    return bool(_AMOUNT.fullmatch(value)) and not (_YEAR.search(value) or _PERIOD_OR_SCALE.fullmatch(value))


def is_evident(rows: Sequence[GridRow]) -> bool:
    """Whether anything but its place shows that the first of these rows is a header."""
    first, body = rows[0], rows[tiers_of(rows) :][:_SAMPLE_ROWS]
    names = [at for at in first.filled() if not any(map(str.isdecimal, _YEAR.sub("", first.value(at))))]
    stands_out = first.is_header or (first.is_bold and not any(row.is_bold for row in body[:2]))
    return stands_out or names_columns(first.own()) or any(_holds_figures(at, body) for at in names)


def _holds_figures(column: int, body: Sequence[GridRow]) -> bool:
    values = [value for row in body if (value := row.value(column)) and not _NO_VALUE.fullmatch(value)]
    return sum(bool(_AMOUNT.fullmatch(value)) for value in values) > 0.6 * len(values)


def column_names(tiers: Sequence[GridRow]) -> list[str]:
    """`Hotel › Staff` under a band, and `Limit in EUR` for a name that merely takes two rows."""
    width = max(len(tier.values) for tier in tiers)
    names, is_under_a_band = [""] * width, [False] * width
    bounds: set[int] = set()  # where the bands above start
    for depth, tier in enumerate(tiers):
        values = _spread(tier, tiers[depth + 1 :], bounds, width)
        for at, value in enumerate(" ".join(value.split()).rstrip(":") for value in values):
            if value and not names[at].endswith(value if tier.merged or names[at] == value else "\0"):
                names[at] += (TIER_SEPARATOR if is_under_a_band[at] else " " if names[at] else "") + value
                is_under_a_band[at] = values[at] in (*values[max(at - 1, 0) : at], *values[at + 1 : at + 2])
        bounds |= {at for at in range(1, width) if values[at] != values[at - 1]}
    return names


def _spread(tier: GridRow, below: Sequence[GridRow], bounds: set[int], width: int) -> list[str]:
    """A band that was not merged stands in its first column, and holds up to the next band."""
    values = [tier.value(at) for at in range(width)]
    if below and len(tier.own()) == len(tier.filled()):
        for at in range(1, width):
            is_divided = below[0].value(at) and below[0].value(at - 1)
            if not values[at] and is_divided and at not in bounds:
                values[at] = values[at - 1]
    return values

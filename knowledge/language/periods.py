"""Periods of days, weeks and months, as contracts write them."""

import math
import re
from datetime import timedelta
from typing import NamedTuple

from knowledge.language.numbers import in_digits

_PERIOD = re.compile(
    r"(?<!\w)(?<!\d[.,])(?P<amount>\d,\d{3}|\d{1,4}(?:\.\d{1,2})?)(?: ?\((?P<again>\d{1,4})\)|\))?[ -]"
    r"(?P<unit>(?:business |working |calendar )?(?:day|week|month))s?\b",
    re.I,
)
_CONTEXT = 120  # characters


class Period(NamedTuple):
    text: str  # "21 days", "1 business day"
    before: str  # the words just before it
    after: str


def periods_in(text: str) -> list[Period]:
    """Return each period in whole units, in digits.

    Too long a notice period raises a doubt, while too short a one hides a breach. So "thirty (60) days" is 60 days,
    and "1.5 months" is 2 months.
    """
    text = in_digits(text)
    periods = []
    for found in _PERIOD.finditer(text):
        amount = math.ceil(max(float(found["amount"].replace(",", "")), float(found["again"] or 0)))
        start, end = found.span()
        said = f"{amount} {found['unit'].lower()}{'s' * (amount != 1)}"
        periods.append(Period(said, text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]))
    return periods


def length_of(value: str) -> timedelta | None:
    """Of a period, or of a cell's bare number of days. Rounded up: a month is 31 days, and five working days a week."""
    for period in periods_in(value) or periods_in(re.sub(r"\d+", r"\g<0> days ", value, count=1)):
        amount, *kind, unit = period.text.split()
        days = int(amount) * {"week": 7, "month": 31}.get(unit.removesuffix("s"), 1)
        return timedelta(days=math.ceil(days * 7 / 5) if kind in (["business"], ["working"]) else days)
    return None

"""A cell's value as Excel shows it, under its number format. openpyxl reads formats but does not apply them."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

# Excel shows these in the reader's own regional style, which the file does not record. ISO is unambiguous.
_REGIONAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_SECTION = re.compile(r'(?:"[^"]*"|\\.|[^;])+')
_NUMBER_TOKEN = re.compile(
    r'"([^"]*)"|\\(.)|\[\$([^\[\]-]*+)[^\[\]]*\]|\[[^\[\]]*\]|[_*].|([#0?][#0?,]*(?:\.[#0?]*)?,*|\.[#0?]+)|(.)'
)
_DATE_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[[^\[\]]*\]|[_*].|(y+|m+|d+|h+|s+|am/pm)|(.)', re.I)
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(value: object, number_format: str | None) -> str:
    if isinstance(value, str):
        return value.strip()
    if value is None:
        return ""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, date | time):
        return _moment(value, number_format or "")
    if isinstance(value, int | float) and number_format not in (None, "General", "@"):
        return _number(value, number_format or "")
    return _general(value)


def _general(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


@lru_cache(maxsize=512)
def _sections(number_format: str) -> list[str]:
    return _SECTION.findall(number_format) or [""]


def _number(value: float, number_format: str) -> str:
    sections = _sections(number_format)
    section, sign = sections[0], "-" if value < 0 else ""
    if value < 0 and len(sections) > 1:
        section, sign = sections[1], "-" if re.fullmatch(r"\[\w+\][^(-]*", sections[1]) else ""
    elif value == 0 and len(sections) > 2:
        section = sections[2]
    tokens = _NUMBER_TOKEN.findall(section)
    patterns = [pattern for *_, pattern, _ in tokens if pattern]
    bare = "".join(other for *_, other in tokens)
    if re.search(r"[Ee/]", bare) or "[<" in number_format or "[>" in number_format or not patterns:
        return _general(value)
    amount = abs(Decimal(_general(value))) * 100 ** bare.count("%")
    if len(patterns) == 1:
        pieces = [_digits(amount, patterns[0])]
    else:  # a mask, such as 000-000
        digits = f"{amount:.0f}".zfill(sum(map(len, patterns)))
        pieces = []
        for pattern in reversed(patterns[1:]):
            digits, piece = digits[: -len(pattern)], digits[-len(pattern) :]
            pieces.insert(0, piece)
        pieces.insert(0, digits)
    filled = iter(pieces)
    return sign + "".join(next(filled) if token[3] else "".join(token) for token in tokens).strip()


def _digits(amount: Decimal, pattern: str) -> str:
    trimmed = pattern.rstrip(",")
    whole, _, decimals = trimmed.partition(".")
    amount = _EXACT.quantize(amount / 1000 ** (len(pattern) - len(trimmed)), Decimal(1).scaleb(-len(decimals)))
    left, _, right = format(amount, ",f" if "," in whole else "f").partition(".")
    right = right.rstrip("0").ljust(decimals.count("0"), "0")
    return left.zfill(whole.count("0")) + (f".{right}" if right else "")


def _moment(value: date | time, number_format: str) -> str:
    if isinstance(value, time):
        value = datetime.combine(date(1900, 1, 1), value)
    elif not isinstance(value, datetime):
        value = datetime.combine(value, time())
    tokens = _DATE_TOKEN.findall(_sections(_REGIONAL.get(number_format, number_format))[0])
    codes = [code.lower() for _, _, code, _ in tokens if code]
    if not codes:
        return value.isoformat(" ").removesuffix(" 00:00:00")
    hour = (value.hour % 12 or 12) if "am/pm" in codes else value.hour
    rendered = []
    for at, code in enumerate(codes):
        # `m` means minutes beside hours or seconds, and months elsewhere.
        is_minutes = (at and codes[at - 1][0] == "h") or (at + 1 < len(codes) and codes[at + 1][0] == "s")
        named = {"mmm": "%b", "mmmm": "%B", "mmmmm": "%b", "ddd": "%a", "dddd": "%A", "am/pm": "%p", "yy": "%y"}
        numbers = {"y": value.year, "m": value.minute if is_minutes else value.month, "d": value.day, "h": hour}
        rendered.append(
            value.strftime(named[code]) if code in named else str(numbers.get(code[0], value.second)).zfill(len(code))
        )
    filled = iter(rendered)
    return "".join(next(filled) if token[2] else "".join(token) for token in tokens).strip()

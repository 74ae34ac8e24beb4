"""Tables that are not a header over rows: labels beside values, headers down the side, sections, and forms."""

import re
from collections import Counter
from collections.abc import Sequence

from ingestion.parsers.tables.grid import GridRow, column_letter, is_numeric
from ingestion.parsers.tables.headers import is_column_name, names_columns

_PAIR_HEADERS = {"", "field", "key", "property", "attribute", "item", "value", "detail", "details"}
# The usual labels of the two-column table that heads a form or a record.
_LABELS = re.compile(
    r"title|status|date|authors?|owners?|version|scope|approv(?:ed by|ers?)|deciders?|review(?:ed by|ers?)"
    r"|supersede(?:s|d by)|effective(?: date| from)?|attendees"
    r"|customer|supplier|vendor|reference|tickets|created|(?:last )?updated",
    re.I,
)
_SORTS_OF_VALUE = {
    "number": re.compile(r"[-+(]?\d{1,3}(?:[ ,.']?\d{3})*+(?:[.,]\d+)?\)?"),
    "address": re.compile(r"[^\s@]+@\S+|https?://\S+"),
    "date": re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|(?:\d{1,2} )?[^\W\d]{3,9} (?:\d{1,2}, )?(?:19|20)\d\d"),
    "amount": re.compile(r"(?:[^\w\s]{1,2}|[A-Z]{3} )\d[\d.,\s]*+\D{0,12}|\d[\d.,\s]*+(?:%|(?<= )\D{1,12})"),
}


def heads_pairs(row: GridRow) -> bool:
    """`Field | Value`, which says nothing of its own."""
    return {value.lower() for value in row.values} <= _PAIR_HEADERS


def are_pairs(body: Sequence[GridRow]) -> bool:
    """Two columns whose first row is a label and its value, as the others are."""
    pairs = [own for row in body if len(own := row.own()) == 2]
    if not pairs:
        return False
    (label, value), labels = pairs[0], [label for label, _ in pairs]
    known = [label for label in labels if label.endswith(":") or _LABELS.fullmatch(label)]
    if label in known and len(known) * 2 > len(labels):
        return True
    is_marked = body[0].is_header or (body[0].is_bold and not body[-1].is_bold)
    if is_marked or is_column_name(value) or len(pairs) < 2 or len(set(labels)) < len(labels):
        return False
    # A column holds one sort of thing. The values of a record are a name, a date, a count.
    sorts = Counter(_sort_of(value) for _, value in pairs[1:])
    is_mixed = len(sorts) > 1 and max(sorts.values()) <= 0.67 * sorts.total()
    return is_mixed or names_columns(labels) or _sort_of(value) != "text"


def _sort_of(value: str) -> str:
    return next((sort for sort, pattern in _SORTS_OF_VALUE.items() if pattern.fullmatch(value)), "text")


def are_labelled(values: Sequence[str]) -> bool:
    """As on a form: `Name:`, a value, `Date:`, a value."""
    alternates = all(value.endswith(":") == (at % 2 == 0) for at, value in enumerate(values))
    return bool(values) and len(values) % 2 == 0 and alternates


def are_pairs_abreast(body: Sequence[GridRow]) -> bool:
    """A label and its value, twice or more in each row."""
    rows = [row.own() for row in body]
    if len(rows) > 8 or any(len(own) % 2 for own in rows) or len(rows[0]) < 4:
        return False
    labels, values = ([value for own in rows for value in own[side::2]] for side in (0, 1))
    known = [label for label in labels if is_column_name(label) or _LABELS.fullmatch(label)]
    return len(rows) > 1 and len(known) * 2 > len(labels) and not any(map(is_column_name, values))


def is_form(body: Sequence[GridRow]) -> bool:
    """Rows that are each divided in their own way share no columns."""
    divided = [row for row in body if len(row.own()) > 1]
    merged = [row for row in divided if any(map(row.repeats, row.merged))]
    divisions = {tuple(at for at in row.merged if row.repeats(at)) for row in merged[2:]}
    return len(divisions) > 2 and len(merged) * 2 > len(divided)


def turned(body: Sequence[GridRow]) -> list[GridRow]:
    """If the headers run down the first column, the table with its columns as rows. Otherwise nothing."""
    top = body[0]
    if len(body) < 3 or len(top.own()) < 2 or any(row.merged for row in body):
        return []
    side = min(row.filled()[0] for row in body if row.filled())
    corner, labels = top.value(side), [row.value(side) for row in body[1:]]
    things = [top.value(at) for at in top.filled() if at != side]
    is_named = is_column_name(corner) or corner.lower() in _PAIR_HEADERS
    if not (is_named and all(labels) and len(set(labels)) == len(labels) and names_columns(labels)):
        return []
    if len(things) < 2 or any(is_column_name(thing) or is_numeric(thing) for thing in things):
        return []
    rows = [GridRow([corner if is_column_name(corner) else "Name", *labels], top.place(), is_header=True)]
    for at in range(side + 1, max(len(row.values) for row in body)):
        cells = f"{column_letter(at)}{top.number}:{column_letter(at)}{body[-1].number}" if top.number else None
        values = [row.value(at) for row in body]
        links = tuple(link for row in body for link in row.links if any(link.text in value for value in values))
        rows.append(GridRow(values, top.location._replace(cell=cells), links=links))
    return [row for row in rows if any(row.values)]


def has_sections(body: Sequence[GridRow], first: int) -> bool:
    """Whether plain rows that fill only the first column head the rows below, rather than lack their other values."""
    lone = [at for at, row in enumerate(body) if label_of(row, first)]
    labels = [row.value(first) for row in body if len(row.own()) > 1]
    heads_rows = all(at + 1 < len(body) and len(body[at + 1].own()) > 1 for at in lone[:-1])
    repeats = len(set(labels)) < len(labels) - 1 or len(set(labels)) * 2 <= len(labels)
    stands_out = all(body[at].value(first).isupper() for at in lone) and not any(map(str.isupper, labels))
    return bool(lone) and heads_rows and (stands_out or (len(lone) > 1 and lone[0] == 0) or (repeats and len(lone) > 1))


def label_of(row: GridRow, first: int) -> str:
    """The row's one value, if it could head a section."""
    if len(row.values) > first + 1 and row.values[-1] not in ("", row.values[first]):  # most rows
        return ""
    own = row.own()
    return own[0] if len(own) == 1 and row.value(first) and len(own[0]) <= 100 and not own[0].endswith(".") else ""

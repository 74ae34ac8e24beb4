"""Making any text safe to store and to work on."""

import re
import unicodedata
from typing import Literal

from infra.errors import Invalid

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")  # NUL and lone surrogates
_RUN_OF_MARKS = re.compile(r"((?:[^\w\s]|[\uff9e\uff9f]){64})")  # the two are letters that normalise to marks


def require_storable(value: object, name: str) -> None:
    """Refuse a request value that holds, at any depth, text which the stores would reject."""
    stack = [(name, value)]
    while stack:
        where, item = stack.pop()
        if isinstance(item, str):
            if _UNSTORABLE.search(item):
                raise Invalid(f"{storable(where)} holds a NUL or a broken Unicode character. Remove it and try again.")
        elif isinstance(item, dict):
            stack += [(where, key) for key in item]
            stack += [(str(key), child) for key, child in item.items()]
        elif isinstance(item, list | tuple):
            stack += [(where, child) for child in item]


def storable(text: str) -> str:
    return _UNSTORABLE.sub("", text)


def normalized(form: Literal["NFC", "NFKD"], text: str) -> str:
    """Python sorts a run of combining marks in quadratic time, so a very long run is normalised in pieces."""
    return "".join(unicodedata.normalize(form, piece) for piece in _RUN_OF_MARKS.split(text))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"

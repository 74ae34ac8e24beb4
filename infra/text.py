"""What no store can hold: NUL and lone surrogates."""

import re

from infra.errors import Invalid

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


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


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"

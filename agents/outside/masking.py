"""Hiding the arguments that are named like credentials, and keeping them through an edit."""

import re
from typing import Any

from infra.errors import Invalid

_MASK = "(hidden)"
_SECRET = re.compile(
    r"passw|secret|api_?key|private_?key|authorization|credential|^(?:\w*(?:access|auth)_?)?token$", re.I
)


def masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _MASK if _SECRET.search(name) else masked(item) for name, item in value.items()}
    return [masked(item) for item in value] if isinstance(value, list) else value


def unmasked(edited: Any, old: Any) -> Any:
    """Put the old secrets back wherever the edited arguments still show the mask."""
    if isinstance(edited, dict):
        fields = old if isinstance(old, dict) else {}
        return {name: unmasked(item, fields.get(name)) for name, item in edited.items()}
    if isinstance(edited, list):
        items = old if isinstance(old, list) else []
        return [unmasked(item, _counterpart(edited, at, items)) for at, item in enumerate(edited)]
    if edited == _MASK and old is None:
        raise Invalid(f"It is not clear which secret {_MASK} stands for in the edited arguments. Give its value.")
    return old if edited == _MASK else edited


def _counterpart(edited: list[Any], at: int, old: list[Any]) -> Any:
    """The one old item that looks the same, or else the one in its place, if nothing else has moved."""
    shown = masked(old)
    if shown.count(edited[at]) == 1:
        return old[shown.index(edited[at])]
    is_in_order = len(edited) == len(old) and all(
        item == was or item not in shown for item, was in zip(edited, shown, strict=True)
    )
    return old[at] if is_in_order else None

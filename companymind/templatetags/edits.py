"""Showing the edits of a change."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from django import template
from django.core.paginator import Page, Paginator

from impact.reports import EditOut
from knowledge.diff.summary import shared_ends

register = template.Library()

_PAGE_SIZE = 300
_MAX_ALIGNED = 150  # words; aligning takes quadratic time, so a longer stretch is shown as replaced whole
_WORD = re.compile(r"(?<!\s)\s*+(?:[€£$]?\w++(?:[.,-]\w++)*+%?|\S)")


@register.filter
def edit_page(edits: Sequence[EditOut], number: str) -> "Page[EditOut]":
    """The material edits come first."""
    return Paginator(sorted(edits, key=lambda edit: not edit.material), _PAGE_SIZE).get_page(number)


@register.filter
def is_code(edit: EditOut) -> bool:
    return "\n" in f"{edit.before}{edit.after}"


@register.filter
def runs(edit: EditOut) -> list[tuple[str, str]]:
    """The words of its two sides as runs that were kept, taken out (`del`) or put in (`ins`)."""
    old, new = (_WORD.findall(text or "") for text in (edit.before, edit.after))
    head, tail = shared_ends(old, new)
    found = [("", "".join(old[:head]))]
    for gone, came in _aligned(old[head : len(old) - tail], new[head : len(new) - tail]):
        if gone == came:
            found.append(("", came))
        elif is_code(edit):  # its white space may be all that changed
            found += [("del", gone), ("ins", came)]
        else:
            found += [("", " " * (gone or came)[0].isspace()), ("del", gone.strip()), ("ins", came.strip())]
    return [run for run in [*found, ("", "".join(old[len(old) - tail :]))] if run[1]]


def _aligned(old: Sequence[str], new: Sequence[str]) -> list[tuple[str, str]]:
    if max(len(old), len(new)) > _MAX_ALIGNED:
        return [("".join(old), "".join(new))]
    matcher = SequenceMatcher(lambda word: len(word.strip()) < 4, old, new)  # align on names, not on "and"
    return [("".join(old[i:j]), "".join(new[k:m])) for _, i, j, k, m in matcher.get_opcodes()]

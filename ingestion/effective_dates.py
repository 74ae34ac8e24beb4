"""The date from which a text says that it applies."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from itertools import islice

from django.utils import timezone

from knowledge.chunks import Chunk
from knowledge.diff import comparison
from knowledge.language.dates import DATE, first_date, start_of

_OPENING = 12  # statements, among which a document states its own date
_EFFECTIVE = re.compile(
    r"(?:(?:^|[.|,;(—–-] ?)\W{0,12}(?:(?:version )?effective(?: date)?|valid from|in force from|applies from)"
    r"|\bth(?:is|ese) [\w -]{1,40}? (?:is|are|becomes?) effective"
    r"|\bth(?:is|ese) [\w -]{1,40}? (?:(?:takes?|comes? into) (?:effect|force)|appl(?:y|ies)(?= from)))"
    rf"(?: (?:from|on|as of))?\W{{1,4}}({DATE})",
    re.I,
)


_DATING = re.compile(r"ffect|FFECT|force|alid from|ppl(?:y|ies) from")  # far quicker than the whole pattern
_STARTING = re.compile(rf"(?:from|starting|beginning|effective|as of|with effect from)(?: on| from)? ({DATE})", re.I)


def of_version(old: Sequence[Chunk], new: Sequence[Chunk], edits: Sequence[comparison.Edit]) -> datetime | None:
    """A date that the old version stated too is no date for the new one."""
    stated = stated_date(new)
    return start_of(stated) if stated and stated != stated_date(old) else _announced(edits)


def stated_date(chunks: Sequence[Chunk]) -> date | None:
    opening = islice((statement for one in chunks for statement in one.statements), _OPENING)
    found = next(filter(None, (_EFFECTIVE.search(s.text) for s in opening if _DATING.search(s.text))), None)
    return first_date(found[1]) if found else None


def _announced(edits: Sequence[comparison.Edit]) -> datetime | None:
    """The future day from which every material edit says that it applies: "From 1 March 2027, we also…"."""
    starts = [_STARTING.match(edit.after or "") for edit in edits if edit.material]
    days = {first_date(found[1]) if found else None for found in starts}
    day = days.pop() if len(days) == 1 else None
    return start_of(day) if day and day > timezone.localdate() else None

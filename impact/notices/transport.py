"""What the ways of telling a person have in common."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from django.urls import reverse

from impact.models import Notice
from tenants.scope import Scope

_WORK = ("work", "Go to my work")
# For each kind of notice, the name of the page on which it is dealt with, and the words of a link there.
_PAGES = {
    Notice.Kind.QUESTION: ("review", "Go to Review"),
    Notice.Kind.REMINDER: ("contracts", "Go to Contracts"),
    Notice.Kind.GAP: ("gaps", "Go to Gaps"),
    Notice.Kind.SOURCE: ("sources", "Go to Sources"),
    **dict.fromkeys([Notice.Kind.PLAN, Notice.Kind.CASE, Notice.Kind.TASK], _WORK),
    **dict.fromkeys([Notice.Kind.APPROVAL, Notice.Kind.OUTCOME], _WORK),
}


class Transport(Protocol):
    def is_set_up(self, scope: Scope) -> bool: ...

    def send(self, reader: Scope, notices: Sequence[Notice]) -> Iterator[Sequence[Notice]]:
        """Yield the notices of each message once that is sent, and nothing if the person cannot be reached this way."""


def link_of(notice: Notice) -> tuple[str, str] | None:
    """The path of the page on which the notice is dealt with, and the link's words."""
    if notice.target and len(notice.items) == 1 and notice.kind in (Notice.Kind.CASE, Notice.Kind.REMEDIATION):
        return f"{reverse('case')}?id={notice.target}", "Open the case"
    page = _PAGES.get(Notice.Kind(notice.kind), _WORK if len(notice.items) > 1 else None)
    return (reverse(page[0]), page[1]) if page else None


def title_of(notices: Sequence[Notice]) -> str:
    first, *others = notices
    return first.title + (f", and {len(others):,} more notice{'s' * (len(others) > 1)}" if others else "")

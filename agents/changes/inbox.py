"""Reading notices, and taking from them what has been deleted."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from agents.models import Notice, Retraction
from infra.errors import NotFound
from knowledge.impact import changes
from knowledge.search.terms import query_terms
from tenants.models import Member
from tenants.scope import Scope

UNSEEN = "You may not read what replaces it."
_SAME_QUESTION = 0.5  # the share of their words that two questions have in common


def notices(scope: Scope) -> QuerySet[Notice]:
    return Notice.objects.filter(member=scope.person)


def mark_read(scope: Scope, id: str) -> Notice:
    notices(scope).filter(uid=id, read_at=None).update(read_at=timezone.now())
    if notice := notices(scope).filter(uid=id).first():
        return notice
    raise NotFound("You have no notice with that id.")


def text_of(scope: Scope, notice: Notice) -> str:
    return "\n\n".join(dict.fromkeys(filter(None, (words_for(scope, one) for one in notice.paragraphs))))


def words_for(scope: Scope, paragraph: dict[str, Any]) -> str:
    is_readable = scope.reads_all(paragraph["sources"])
    return str(paragraph["text" if is_readable else "fallback"])


def blank(scope: Scope, numbers: set[int]) -> None:
    """Whatever quoted a deleted source says only that one was withdrawn."""

    def blanked(paragraph: dict[str, Any]) -> dict[str, Any]:
        fallback = paragraph["fallback"].replace(UNSEEN, changes.WITHDRAWN)
        return paragraph | {"text": fallback, "fallback": fallback, "sources": []}

    for notice in Notice.objects.filter(member__organization=scope.organization).prefetch_related("retractions"):
        if any(numbers & set(one["sources"]) for one in notice.paragraphs):
            notice.paragraphs = [blanked(one) if numbers & set(one["sources"]) else one for one in notice.paragraphs]
            notice.save(update_fields=["paragraphs"])
        for retraction in notice.retractions.all():
            if numbers & set(retraction.paragraph["sources"]):
                retraction.paragraph = blanked(retraction.paragraph)
                retraction.save(update_fields=["paragraph"])


def forget_answers(member: Member, ids: Iterable[str]) -> None:
    """Their conversation is being deleted, and a notice repeats their questions."""
    gone = set(ids)
    for notice in Notice.objects.filter(member=member, retractions__answer__uid__in=gone).distinct():
        notice.paragraphs = [one for one in notice.paragraphs if one["answer"] not in gone]
        if notice.paragraphs:
            notice.save(update_fields=["paragraphs"])
        else:
            notice.delete()


def due_before(scope: Scope, question: str, topics: Collection[str]) -> list[Retraction]:
    """The corrections that must open an answer on these topics, oldest first."""
    waiting = Retraction.objects.filter(notice__member=scope.person, is_delivered=False).select_related(
        "answer", "notice"
    )
    terms = set(query_terms(question))

    def is_related(one: Retraction) -> bool:
        earlier = set(query_terms(one.answer.question))
        return not set(topics).isdisjoint(one.topics) or len(terms & earlier) > _SAME_QUESTION * len(terms | earlier)

    return [one for one in waiting.order_by("pk") if is_related(one)]

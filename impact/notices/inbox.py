"""Reading notices, and taking from them what has been deleted."""

from collections.abc import Collection, Iterable, Set

from django.db.models import QuerySet
from django.db.models.functions import Coalesce, Now
from django.utils import timezone

from impact.models import Case, CaseState, Notice, Retraction, Severity
from impact.notices.items import Item
from infra.cypher import Bitmap
from infra.errors import NotFound
from knowledge.search.terms import query_terms
from tenants.models import Member
from tenants.scope import Scope

_SETTLED = {Notice.Kind.CASE: "case", Notice.Kind.REMEDIATION: "remediation", Notice.Kind.APPROVAL: "action"}
_SAME_QUESTION = 0.5  # the share of their words that two questions have in common


def notices(scope: Scope) -> QuerySet[Notice]:
    return Notice.objects.filter(member=scope.person)


def mark_read(scope: Scope, id: str) -> Notice:
    notices(scope).filter(uid=id, read_at=None).update(read_at=timezone.now())
    if notice := notices(scope).filter(uid=id).first():
        return notice
    raise NotFound("You have no notice with that id.")


def settle(scope: Scope, target: str, kind: Notice.Kind) -> None:
    """A case or an approval no longer waits. The notices that say nothing else are retitled, and count as read."""
    about = Notice.objects.filter(member__organization=scope.organization, target=target, kind=kind)
    settled = Notice.objects.filter(pk__in=[notice.pk for notice in about if len(notice.items) == 1])
    settled.update(headline=f"This {_SETTLED[kind]} no longer waits for you", read_at=Coalesce("read_at", Now()))


def settle_resolved(scope: Scope, case: Case) -> None:
    """Also the notices of its change, once none of the cases that they tell of is left."""
    for kind in (Notice.Kind.CASE, Notice.Kind.REMEDIATION):
        settle(scope, case.uid, kind)
    if case.change is None:
        return
    left = set(Case.objects.filter(change=case.change).exclude(state=CaseState.RESOLVED).values_list("uid", flat=True))
    for notice in Notice.objects.filter(member__organization=scope.organization, change=case.change.uid):
        if case.uid in notice.cases and left.isdisjoint(notice.cases) and len(notice.items) > 1:
            if notice.kind == Notice.Kind.CASE:
                notice.headline, notice.read_at = "These cases no longer wait for you", notice.read_at or timezone.now()
            else:  # it has a correction too, which is still news
                notice.headline, notice.severity = "", Severity.MEDIUM
            notice.save(update_fields=["headline", "severity", "read_at"])


def items_of(scope: Scope, notice: Notice) -> list[Item]:
    """Return the notice's items, with whatever this reader may not see hidden."""
    return list({item.text: item for item in (item.seen_by(scope) for item in notice.items)}.values())


def text_of(scope: Scope, notice: Notice) -> str:
    return "\n\n".join(item.text for item in items_of(scope, notice))


def erase_sources(scope: Scope, numbers: Set[int]) -> None:
    """Replace each item that quoted a deleted source with a note that a source was withdrawn."""

    def erased(item: Item) -> Item:
        return item if numbers.isdisjoint(item.sources) else item.erased()

    for notice in Notice.objects.filter(member__organization=scope.organization, sources__any_in=Bitmap(numbers)):
        notice.items, notice.sources = list(map(erased, notice.items)), sorted(set(notice.sources) - numbers)
        notice.save(update_fields=["items", "sources"])
        for retraction in notice.retractions.all():
            retraction.item = erased(retraction.item)
            retraction.save(update_fields=["item"])


def erase_answers(member: Member, ids: Collection[str]) -> None:
    """Remove these answers from the member's notices, which quote their questions, when a conversation is deleted."""
    retractions = Retraction.objects.filter(notice__member=member, answer_uid__in=ids)
    for notice in Notice.objects.filter(pk__in=retractions.values("notice")):
        notice.items = [item for item in notice.items if item.answer not in ids]
        if notice.items:
            notice.save(update_fields=["items"])
        else:
            notice.delete()
    retractions.delete()


def retracted(scope: Scope, answers: Iterable[str]) -> set[str]:
    found = Retraction.objects.filter(notice__member=scope.person, answer_uid__in=answers)
    return set(found.values_list("answer_uid", flat=True))


def due_before(scope: Scope, question: str, topics: Collection[str]) -> list[Retraction]:
    """The corrections that must open an answer on these topics, oldest first."""
    waiting = Retraction.objects.filter(notice__member=scope.person, is_delivered=False).select_related("notice")
    terms = set(query_terms(question))

    def is_related(retraction: Retraction) -> bool:
        earlier = set(query_terms(retraction.question))
        is_same_question = len(terms & earlier) > _SAME_QUESTION * len(terms | earlier)
        return is_same_question or not set(topics).isdisjoint(retraction.topics)

    return [retraction for retraction in waiting.order_by("pk") if is_related(retraction)]

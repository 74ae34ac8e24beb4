"""Telling people. Each gets one notice for a change, whatever it means for them, and only what they may read of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from agents.changes import cards, inbox, mailing
from agents.models import Answer, Notice, Retraction
from infra import jobs
from infra.text import shorten
from knowledge import records
from knowledge.graph.directory import directory
from knowledge.impact import changes, people
from knowledge.impact.cases import Case
from knowledge.impact.dependents import Kind
from knowledge.impact.holdings import Holding
from knowledge.impact.plans import Plan
from knowledge.impact.rules.unread import UNREAD_EDIT
from knowledge.impact.verdicts import notice_due
from knowledge.models import Change
from knowledge.schema import View
from tenants import grants
from tenants.models import Member, Role
from tenants.scope import Scope, colleague_scope

_MAX_PARAGRAPHS = 12  # of one kind
_THINGS = {
    Notice.Kind.CORRECTION: (
        "answer or memory of yours no longer holds",
        "answers or memories of yours no longer hold",
    ),
    Notice.Kind.PLAN: ("plan of yours needs review", "plans of yours need review"),
    Notice.Kind.CASE: ("case is yours", "cases are yours"),
    Notice.Kind.TASK: ("thing that you keep rests on the old answer", "things that you keep rest on the old answer"),
}
_KINDS = {Kind.ANSWER: Notice.Kind.CORRECTION, Kind.MEMORY: Notice.Kind.CORRECTION, Kind.PLAN: Notice.Kind.PLAN}


@dataclass(frozen=True)
class _Paragraph:
    kind: Notice.Kind
    text: str
    fallback: str  # for a reader who may not see its sources
    sources: Iterable[int]
    answer: Answer | None = None
    holding: Holding | None = None


class Post:
    """The notices of one change. Sending one again rewrites it."""

    def __init__(self, view: View, change: Change) -> None:
        self._view, self._change = view, change
        self._held: dict[str, list[Holding]] = defaultdict(list)
        for holding in reversed(records.find(view, Holding, key=change.uid)):
            self._held[holding.keeper].append(holding)
        self._sent: dict[str, bool] = {}

    def send_all(self) -> None:
        assigned, teams = _assignees(self._view, self._change), cards.recipients(self._view, self._change)
        for uid in sorted((self._held.keys() | assigned.keys() | teams) - {""}):
            self._send(uid, cases=assigned.get(uid, []), has_card=uid in teams)

    def correct(self, uid: str) -> bool:
        """One notice corrects all of a person's answers, so it is written only for the first."""
        if uid not in self._sent:
            self._sent[uid] = self._send(uid)
        return self._sent[uid]

    def _send(self, uid: str, *, cases: Iterable[Case] = (), has_card: bool = False) -> bool:
        view, change = self._view, self._change
        if (reader := colleague_scope(view.scope, uid)) is None:
            return False
        paragraphs = [*_of_holdings(view, change, reader.person, self._held[uid]), *map(_of_case, cases)]
        if has_card and change.source in reader.readable:
            paragraphs.append(_of_change(change))
        if paragraphs:
            _save(view.scope, change, reader.person, paragraphs)
        return bool(paragraphs)


def send_cancellation(scope: Scope, change: Change) -> None:
    """A scheduled change will never apply. Its author is told, and so is whoever was told that it was coming."""
    text = f"A change that was scheduled will not happen, since a later version replaced it: {changes.origin(change)}."
    paragraph = _Paragraph(Notice.Kind.CHANGE, text, "A change that was scheduled will not happen.", [change.source])
    warned = Notice.objects.filter(change=change.uid, is_advance=True).values("member")
    for member in scope.organization.members.filter(Q(pk__in=warned) | Q(pk=change.author_id or 0), is_active=True):
        _save(scope, change, member, [paragraph])


@transaction.atomic
def _save(scope: Scope, change: Change, member: Member, paragraphs: list[_Paragraph]) -> None:
    grants.lock(scope)
    cited = {number for one in paragraphs for number in one.sources}
    alive = set(scope.resources().filter(number__in=cited).values_list("number", flat=True))

    def stored(one: _Paragraph) -> dict[str, object]:
        text = one.text if alive.issuperset(one.sources) else one.fallback
        return {
            "text": text,
            "fallback": one.fallback,
            "sources": sorted(one.sources),
            "answer": one.answer and one.answer.uid,
        }

    notice, is_new = Notice.objects.update_or_create(
        member=member,
        change=change.uid,
        is_advance=change.state == Change.State.SCHEDULED,
        defaults={
            "kind": min((one.kind for one in paragraphs), key=list(Notice.Kind).index),
            "paragraphs": [stored(one) for one in _shortened(paragraphs)],
        },
    )
    kept = set(
        Answer.objects.filter(pk__in=[one.answer.pk for one in paragraphs if one.answer]).values_list("pk", flat=True)
    )
    retractions = [
        Retraction(notice=notice, answer=one.answer, paragraph=stored(one), topics=_topics(one.answer, one.holding))
        for one in paragraphs
        if one.answer and one.holding and one.answer.pk in kept
    ]
    Retraction.objects.bulk_create(retractions, ignore_conflicts=True)
    if is_new and settings.EMAIL_HOST and member.user.email:
        jobs.enqueue(mailing.MAIL, scope.tenant, [notice.uid])


def _shortened(paragraphs: list[_Paragraph]) -> Iterator[_Paragraph]:
    """The first few of each kind, so that many corrections hide no case, and then how many more there are."""
    by_kind = defaultdict(list)
    for paragraph in {one.text: one for one in paragraphs}.values():
        by_kind[paragraph.kind].append(paragraph)
    for kind, own in by_kind.items():
        yield from own[:_MAX_PARAGRAPHS]
        if (more := len(own) - _MAX_PARAGRAPHS) > 0:
            text = f"And {more:,} more {_THINGS[kind][more > 1]}. The change's page lists them all."
            yield _Paragraph(kind, text, text, [])


def _topics(answer: Answer, holding: Holding) -> list[str]:
    cited = filter(None, (holding.stale, holding.current))
    return sorted({*(f"{one.source}:{one.part}" for one in cited), *answer.topics})


def _of_holdings(view: View, change: Change, member: Member, held: list[Holding]) -> Iterator[_Paragraph]:
    ids, source = [one.dependent for one in held], f"Source: {changes.origin(change)}."
    answers = {one.uid: one for one in Answer.objects.filter(uid__in=ids, conversation__member=member)}
    titles = {one.id: one.title for one in records.get_all(view, Plan, ids)}
    unseen = changes.WITHDRAWN if change.resource_id is None else inbox.UNSEEN
    for one in held:
        kind, answer = _KINDS.get(one.kind, Notice.Kind.TASK), answers.get(one.dependent)
        if one.kind == Kind.ANSWER and not answer:
            continue
        if answer:
            lead = f"You asked “{shorten(answer.question, 200)}” on {answer.created_at:%Y-%m-%d}."
            text = f"{lead} Earlier I told you: {one.was} That no longer holds. Now: {one.now} {source}"
            fallback = f"{lead} That answer no longer holds. {unseen}"
        else:
            thing = _thing(one, titles.get(one.dependent))
            text = f"{thing} relies on: {one.was} Now: {one.now} {source} {one.progress}".rstrip()
            unnamed = _thing(one.model_copy(update={"name": ""}), titles.get(one.dependent))
            fallback = f"{thing if one.agent else unnamed} relies on something that no longer holds. {unseen}"
        if answer and not one.was and one.sources:  # it holds again
            text, fallback = f"{lead} {one.now} {source}", f"{lead} That answer holds again."
        yield _Paragraph(
            kind, text if one.was or (answer and one.sources) else fallback, fallback, one.sources, answer, one
        )


def _thing(holding: Holding, title: str | None) -> str:
    if name := title or holding.name:
        return f"Your {holding.kind} “{name}”"
    return {Kind.ACTION: "An action that you asked for"}.get(holding.kind, f"A {holding.kind} of yours")


def _assignees(view: View, change: Change) -> dict[str, list[Case]]:
    found: dict[str, list[Case]] = defaultdict(list)
    opened = [case for case in records.find(view, Case, key=change.uid) if case.assignee_id or case.rule == UNREAD_EDIT]
    linked = people.members(view) if opened else {}
    for case in sorted(opened, key=lambda case: case.subject):
        person = directory(view).get(case.assignee_id)
        told = [linked[person]] if person and person in linked else []
        if case.rule == UNREAD_EDIT and not any(_may_read(view.scope, member, case) for member in told):
            told += _reviewers(view.scope, change, case)
        for member in dict.fromkeys(told):
            found[member.uid].append(case)
    return found


def _reviewers(scope: Scope, change: Change, case: Case) -> list[Member]:
    """An edit that no rule could judge must reach somebody: the admins who may read it, or else its author."""
    admins = scope.organization.members.filter(role__in=[Role.ADMIN, Role.OWNER], is_active=True)
    return [member for member in admins if _may_read(scope, member, case)] or list(filter(None, [change.author]))


def _may_read(scope: Scope, member: Member, case: Case) -> bool:
    reader = colleague_scope(scope, member.uid)
    return reader is not None and reader.reads_all(case.sources)


def _of_case(case: Case) -> _Paragraph:
    due = notice_due(case.proof.notice_by)
    lead = "A contract's edit waits for review." if case.rule == UNREAD_EDIT else f"A {case.severity} case is yours."
    text = f"{lead} {case.proof.explanation}{due}"
    fallback = "A case was assigned to you that draws on a document which you may not read. Ask an admin."
    return _Paragraph(Notice.Kind.CASE, text, fallback, case.sources)


def _of_change(change: Change) -> _Paragraph:
    verb = "will change" if change.state == Change.State.SCHEDULED else "has changed"
    text = f"Something that concerns your team {verb}. {change.summary} Source: {changes.origin(change)}."
    return _Paragraph(
        Notice.Kind.CHANGE, text, "A document that concerned your team is no longer available.", [change.source]
    )

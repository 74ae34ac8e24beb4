"""Writing notices. Each person gets one for a change, whatever it means for them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from django.db import transaction
from django.db.models import F, Q

from impact import extensions
from impact.models import Case, Dependent, Holding, Kind, Notice, Plan, Retraction, Severity, Verdict
from impact.notices import delivery, of_cases, recipients
from impact.notices.items import UNSEEN, Item
from impact.reliance import dependents
from infra.text import shorten
from ingestion.models import Version
from knowledge import changes
from knowledge.models import Change
from knowledge.schema import TenantGraph
from tenants import grants
from tenants.models import Member
from tenants.scope import Scope, colleague_scope

_MAX_ITEMS = 12  # of one kind
_THINGS = {
    Notice.Kind.CORRECTION: (
        "answer or memory of yours no longer holds",
        "answers or memories of yours no longer hold",
    ),
    Notice.Kind.PLAN: ("plan of yours needs review", "plans of yours need review"),
    Notice.Kind.CASE: ("case is yours", "cases are yours"),
    Notice.Kind.QUESTION: ("question waits in Review", "questions wait in Review"),
    Notice.Kind.TASK: ("thing that you keep rests on the old answer", "things that you keep rest on the old answer"),
}
_KINDS = {Kind.ANSWER: Notice.Kind.CORRECTION, Kind.MEMORY: Notice.Kind.CORRECTION, Kind.PLAN: Notice.Kind.PLAN}


@dataclass(frozen=True)
class _Entry:
    kind: Notice.Kind
    item: Item
    retraction: Retraction | None = None  # for an answer
    severity: str = Severity.MEDIUM
    case: str = ""  # its id
    headline: str = ""  # if its kind's own says too little

    @property
    def rank(self) -> tuple[float, int]:
        """The most serious sorts first. Of two that are equally so, a breach comes before anything else."""
        return -Severity(self.severity).weight, -1 if self.case else list(Notice.Kind).index(self.kind)


class Post:
    """The notices of one change. Sending one again rewrites it."""

    def __init__(self, view: TenantGraph, change: Change) -> None:
        self._view, self._change = view, change
        self._held: dict[int | None, list[Holding]] = defaultdict(list)
        for holding in Holding.objects.visible_to(view.scope).filter(change=change).order_by("pk"):
            self._held[holding.keeper_id].append(holding)
        self._sent: dict[int | None, bool] = {}
        self._asked = recipients.of_questions(view, change)

    @cached_property
    def _is_old_material(self) -> bool:
        """What a source's first sync finds is no news, until a date that it states arrives."""
        change = self._change
        if change.kind != Change.Kind.UPLOAD:
            return False
        found = Version.objects.filter(
            document__resource=change.resource_id, number=change.version or 0, is_backfill=True
        )
        is_waiting = change.state == Change.State.SCHEDULED
        return (found if is_waiting else found.exclude(effective_at__gt=F("created_at"))).exists()

    def send_all(self) -> None:
        assigned, teams = recipients.of_cases(self._view, self._change), recipients.of_change(self._view, self._change)
        for member in sorted(filter(None, self._held.keys() | assigned.keys() | self._asked.keys() | teams)):
            self._send(member, cases=assigned.get(member, []), concerns_team=member in teams)

    def correct(self, member: int | None) -> bool:
        """One notice corrects all of a person's answers, so it is written only for the first."""
        if member not in self._sent:
            self._sent[member] = self._send(member)
        return self._sent[member]

    def _send(self, member: int | None, *, cases: Sequence[Case] = (), concerns_team: bool = False) -> bool:
        scope, change = self._view.scope, self._change
        if self._is_old_material or (reader := colleague_scope(scope, member)) is None:
            return False
        # Not those that a person has assigned to them since, each of which had a notice of its own.
        others = Notice.objects.filter(member=reader.person, kind=Notice.Kind.CASE).exclude(change=change.uid)
        apart = set(others.values_list("target", flat=True)) if cases else set()
        entries = [
            *_of_holdings(scope, change, self._held[member]),
            *(_of_case(case) for case in cases if case.uid not in apart),
        ]
        entries += _of_questions(self._asked.get(member or 0, []))
        if concerns_team and change.source in reader.readable:
            entries.append(_of_change(change))
        return bool(entries) and _save(scope, change, reader.person, entries)


def send_cancellation(scope: Scope, change: Change) -> None:
    """A scheduled change will never apply. Its author is told, and so is whoever was told that it was coming."""
    said = "A change that was scheduled will not happen, since a later version replaced it."
    item = Item(opening=said, origin=changes.origin(change), fallback=said, sources=[change.source])
    warned = Notice.objects.filter(change=change.uid, is_advance=True).values("member")
    for member in scope.organization.members.filter(Q(pk__in=warned) | Q(pk=change.author_id or 0), is_active=True):
        _save(scope, change, member, [_Entry(Notice.Kind.CHANGE, item)])


@transaction.atomic
def _save(scope: Scope, change: Change, member: Member, entries: list[_Entry]) -> bool:
    """Save a member's notice, leaving out any source or conversation deleted since the entries were made."""
    grants.lock(scope)
    cited = {number for entry in entries for number in entry.item.sources}
    alive = set(scope.resources().filter(number__in=cited).values_list("number", flat=True))
    answers = Dependent.objects.of(scope).filter(uid__in=[entry.item.answer for entry in entries if entry.item.answer])
    kept = {None, *answers.values_list("uid", flat=True)}
    entries = [
        entry if alive.issuperset(entry.item.sources) else replace(entry, item=entry.item.erased())
        for entry in entries
        if entry.item.answer in kept
    ]
    if not entries:
        return False
    kind = min((entry.kind for entry in entries), key=list(Notice.Kind).index)
    told = Notice.objects.filter(member=member, change=change.uid).values_list("cases", flat=True).last() or []
    entries.sort(key=lambda entry: entry.rank)
    cases = [entry.case for entry in entries if entry.case]
    lead = {"headline": _headline(entries), "severity": entries[0].severity}
    about = {"target": "".join(cases[:1]), "cases": sorted({*told, *cases})}
    notice, is_new = Notice.objects.update_or_create(
        member=member,
        change=change.uid,
        is_advance=change.state == Change.State.SCHEDULED,
        defaults={"kind": kind, "items": list(_shortened(entries)), "sources": sorted(alive), **lead, **about},
    )
    for entry in entries:
        if entry.retraction:
            entry.retraction.notice, entry.retraction.item = notice, entry.item
    Retraction.objects.bulk_create(filter(None, (entry.retraction for entry in entries)), ignore_conflicts=True)
    if is_new or set(cases) - set(told):  # a question that has been answered may have become a case
        Notice.objects.filter(pk=notice.pk).update(read_at=None, sent_at=None)
        delivery.send_later(scope, notice)
    return True


def _headline(entries: list[_Entry]) -> str:
    first = entries[0]
    if not first.case:
        return first.headline or str(first.kind.label)
    return of_cases.headline(first.severity, sum(bool(e.case) and e.severity == first.severity for e in entries))


def _shortened(entries: list[_Entry]) -> Iterator[Item]:
    """Yield the first few items of each kind and a count of the rest, so that many corrections hide no case."""
    by_kind = defaultdict(list)
    for entry in {entry.item.text: entry for entry in entries}.values():
        by_kind[entry.kind].append(entry.item)
    for kind, items in by_kind.items():
        yield from items[:_MAX_ITEMS]
        if (more := len(items) - _MAX_ITEMS) > 0:
            yield Item(opening=f"And {more:,} more {_THINGS[kind][more > 1]}. The change's page lists them all.")


def _of_holdings(scope: Scope, change: Change, held: list[Holding]) -> Iterator[_Entry]:
    ids = [holding.dependent_uid for holding in held]
    answers = {answer.uid: answer for answer in dependents.own(scope, ids) if answer.kind == Kind.ANSWER}
    actions = extensions.described(scope, [one.dependent_uid for one in held if one.kind == Kind.ACTION])
    titles = dict(Plan.objects.of(scope).filter(uid__in=ids).values_list("uid", "title"))
    for holding in held:
        origin = changes.origin(change)
        item = Item(opening="", was=holding.was, now=holding.now, origin=origin, sources=holding.sources)
        item.why_hidden = changes.WITHDRAWN if change.resource_id is None else UNSEEN
        if answer := answers.get(holding.dependent_uid):
            yield _of_answer(item, holding, answer)
        elif action := actions.get(holding.dependent_uid):
            item.sources = sorted({*item.sources, *action.sources})
            yield replace(
                _of_thing(item, holding.copy_with(name=action.summary), None), headline="Your request was blocked"
            )
        elif holding.kind != Kind.ANSWER:  # or else its conversation is deleted
            yield _of_thing(item, holding, titles.get(holding.dependent_uid))


def _of_answer(item: Item, holding: Holding, answer: Dependent) -> _Entry:
    asked = f"You asked “{shorten(answer.question, 200)}” on {answer.created_at:%Y-%m-%d}."
    item.answer, item.opening, item.fallback = answer.uid, asked, f"{asked} That answer no longer holds."
    if not holding.was and holding.sources:
        item.opening, item.fallback, item.why_hidden = f"{asked} {holding.now}", f"{asked} That answer holds again.", ""
    elif not holding.was:
        item = item.hidden()
    passages = {f"{cited.source}:{cited.part}" for cited in (holding.stale, holding.current) if cited}
    topics = sorted(passages | answer.basis.topics)
    retraction = Retraction(answer_uid=answer.uid, question=answer.question, topics=topics)
    return _Entry(Notice.Kind.CORRECTION, item, retraction)


def _of_thing(item: Item, holding: Holding, title: str | None) -> _Entry:
    def called(name: str | None) -> str:
        unnamed = "An action that you asked for" if holding.kind == Kind.ACTION else f"A {holding.kind} of yours"
        return f"Your {holding.kind} “{name}”" if name else unnamed

    # A document's name is as private as the document. What an agent registered was named by its keeper.
    own_name = title or (holding.name if holding.agent else None)
    item.opening, item.progress = called(title or holding.name), holding.progress
    item.fallback = f"{called(own_name)} relies on something that no longer holds."
    kind = _KINDS.get(Kind(holding.kind), Notice.Kind.TASK)
    # A blocked action has done no harm, so it never outranks a critical breach.
    severity = Severity.HIGH if holding.kind == Kind.ACTION else holding.severity
    return _Entry(kind, item if holding.was else item.hidden(), severity=severity)


def _of_case(case: Case) -> _Entry:
    return _Entry(Notice.Kind.CASE, of_cases.item_of(case), severity=case.severity, case=case.uid)


def _of_questions(suspected: list[Verdict]) -> Iterator[_Entry]:
    by_question = defaultdict(list)
    for verdict in suspected:
        by_question[verdict.proof.question].append(verdict)
    for question, verdicts in by_question.items():
        said = f"{', '.join(dict.fromkeys(verdict.subject for verdict in verdicts))} may be in breach."
        said += f" Answer this in Review to settle it: {question}" * bool(question)
        fallback = "A breach is suspected that draws on a document which you may not read. Ask an admin."
        sources = sorted({number for verdict in verdicts for number in verdict.sources})
        yield _Entry(Notice.Kind.QUESTION, Item(opening=said, fallback=fallback, sources=sources))


def _of_change(change: Change) -> _Entry:
    verb = "will change" if change.state == Change.State.SCHEDULED else "has changed"
    item = Item(
        opening=f"Something that concerns your team {verb}. {change.summary}",
        origin=changes.origin(change),
        fallback="A document that concerned your team is no longer available.",
        sources=[change.source],
    )
    return _Entry(Notice.Kind.CHANGE, item, severity=Severity.LOW)

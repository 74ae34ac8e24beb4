"""Recording what an answer told its reader, and opening their next related answer with the correction."""

from dataclasses import dataclass

from django.db.models import Q

from agents.changes import inbox, told
from agents.models import Answer, Retraction
from agents.runs import Reply, Run
from infra import jobs
from knowledge.impact import changes, dependents
from knowledge.impact.dependents import Dependent, Kind
from knowledge.models import Change
from tenants.scope import Scope

_MAX_CORRECTIONS = 3


def record(run: Run, answer: Answer, reply: Reply) -> list[str]:
    """Returns its topics."""
    kinds = [entity.kind for entity in reply.entities]
    basis = told.basis(run.view, reply.text, reply.citations, run.results, question=answer.question, kinds=kinds)
    parents = dependents.own(run.view, told.recalled(reply.text, run.results))
    if basis or parents:
        reader = run.scope.reader
        own = Dependent(id=answer.uid, key=run.conversation, kind=Kind.ANSWER, owner=reader, keeper=reader, basis=basis)
        dependents.save(run.view, own, parents)
    passages = [f"{one.source}:{one.part}" for one in basis.statements]
    return sorted({*passages, *(f"{slot.entity}:{slot.predicate}" for slot in basis.slots if slot.entity)})


def catch_up(run: Run) -> None:
    """A change that came while the run worked was traced before its answer could be found."""
    is_recent = Q(created_at__gte=run.started_at) | Q(effective_at__gte=run.started_at)
    since = Change.objects.filter(is_recent, organization=run.scope.organization)
    missed = since.filter(source__in=run.sources, state=Change.State.IN_FORCE, material=True)
    jobs.enqueue(changes.TRACE, run.scope.tenant, missed.values_list("uid", flat=True))


@dataclass(frozen=True)
class Opening:
    """Put there by code, so no planner can leave it out or reword it."""

    retractions: list[Retraction]
    corrections: list[dict[str, str]]
    sources: set[int]

    @classmethod
    def due(cls, scope: Scope, question: str, topics: list[str]) -> "Opening":
        found = inbox.due_before(scope, question, topics)
        # Someone who asked thrice needs telling once, and of two changes to one answer the later says what holds.
        latest = {one.answer.pk: one for one in found}
        by_fault = {_fault(one): one for one in latest.values()}
        shown = list(by_fault.values())[-_MAX_CORRECTIONS:]
        corrections = [
            {"text": inbox.words_for(scope, one.paragraph), "answer": one.answer.uid, "change": one.notice.change}
            for one in shown
        ]
        readable = (one.paragraph["sources"] for one in shown if scope.reads_all(one.paragraph["sources"]))
        # The others wait for the next related answer.
        told = {_fault(one) for one in shown}
        delivered = [one for one in found if _fault(latest[one.answer.pk]) in told]
        return cls(delivered, corrections, {number for sources in readable for number in sources})

    @property
    def text(self) -> str:
        return "".join(f"Correction: {one['text']}\n\n" for one in self.corrections)

    def mark_delivered(self) -> None:
        if self.retractions:
            Retraction.objects.filter(pk__in=[one.pk for one in self.retractions]).update(is_delivered=True)


def _fault(retraction: Retraction) -> str:
    return retraction.paragraph["text"].partition(" Earlier I told you: ")[2] or retraction.notice.change

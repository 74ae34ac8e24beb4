"""Recording what an answer told its reader, and opening their next related answer with the correction."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from agents import answer_basis
from agents.models import Answer
from agents.runs import Reply, Run
from impact.models import Dependent, Kind, Retraction
from impact.notices import inbox
from impact.reliance import dependents
from knowledge import changes
from knowledge.models import Change
from tenants.scope import Scope

_MAX_CORRECTIONS = 3


def reliance(run: Run, answer: Answer, reply: Reply) -> tuple[Dependent, list[Dependent]]:
    """What the answer relies on, unsaved, and the memories that it repeats."""
    kinds = [entity.kind for entity in reply.entities]
    basis = answer_basis.basis(
        run.view,
        reply.text,
        reply.citations,
        run.results,
        question=answer.question,
        kinds=kinds,
        is_loose=reply.is_loose,
    )
    dependent = Dependent(uid=answer.uid, kind=Kind.ANSWER, question=answer.question, basis=basis)
    dependent.owner = dependent.keeper = run.scope.member
    dependent.conversation_uid = run.conversation
    dependent.needs_context = bool(run.previous) or run.within is not None
    return dependent, dependents.own(run.scope, answer_basis.recalled(reply.text, run.results))


def catch_up(run: Run) -> None:
    """Trace again the changes that came during the run, since they were traced before its answer was saved."""
    is_recent = Q(created_at__gte=run.started_at) | Q(effective_at__gte=run.started_at)
    since = Change.objects.filter(is_recent, organization=run.scope.organization)
    missed = since.filter(source__in=run.sources, state=Change.State.IN_FORCE, material=True)
    changes.trace_later(run.scope, missed.values_list("uid", flat=True))


@dataclass(frozen=True)
class Opening:
    """The corrections that open an answer. Code adds them, so no planner can leave them out or reword them."""

    retractions: list[Retraction]
    corrections: list[dict[str, Any]]
    sources: set[int]

    @classmethod
    def due(cls, scope: Scope, question: str, topics: Collection[str]) -> "Opening":
        found = inbox.due_before(scope, question, topics)
        # Someone who asked thrice needs telling once, and of two changes to one answer the later says what holds.
        latest = {retraction.answer_uid: retraction for retraction in found}
        by_fault = {_fault(retraction): retraction for retraction in latest.values()}
        shown = dict(list(by_fault.items())[-_MAX_CORRECTIONS:])  # the others wait for the next related answer
        items = {retraction: retraction.item.seen_by(scope) for retraction in shown.values()}
        corrections = [
            {"text": item.text, "answer": told.answer_uid, "change": told.notice.change, "item": item.model_dump()}
            for told, item in items.items()
        ]
        delivered = [retraction for retraction in found if _fault(latest[retraction.answer_uid]) in shown]
        return cls(delivered, corrections, {number for item in items.values() for number in item.sources})

    @property
    def text(self) -> str:
        return opening_text(self.corrections)

    def mark_delivered(self) -> None:
        if ids := [retraction.pk for retraction in self.retractions]:
            Retraction.objects.filter(pk__in=ids).update(is_delivered=True)


def opening_text(corrections: list[dict[str, Any]]) -> str:
    return "".join(f"Correction: {correction['text']}\n\n" for correction in corrections)


def _fault(retraction: Retraction) -> tuple[str, str, str]:
    return retraction.item.was, retraction.item.now, retraction.notice.change

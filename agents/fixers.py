"""The agents' part in a change: refreshing memories, blocking actions, erasing, and keeping a record of the run."""

from collections.abc import Iterator, Sequence, Set

from django.db import transaction

from agents import activity, memory, team, verified
from agents.conversations import WITHDRAWN
from agents.models import UNSENT, AgentRun, Answer, ApprovalState, Memory, MemoryKind, ToolCall
from agents.outside import approvals, telling
from agents.runs import BUILT_IN
from impact import extensions
from impact.extensions import Action, Fix
from impact.models import Dependent, Holding, Kind
from impact.reliance import dependents, repeats
from impact.reliance.basis import Basis
from impact.reliance.stale_items import Checkers
from infra.cypher import Bitmap
from infra.ids import derived_id
from infra.text import shorten
from knowledge import projection
from knowledge.diff import materiality
from knowledge.evidence import Cited
from knowledge.models import Change
from knowledge.schema import TenantGraph
from tenants.scope import Scope


def refresh_memory(view: TenantGraph, holding: Holding) -> Fix:
    old = memory.memories(view.scope).filter(uid=holding.dependent_uid).first()
    if old and not holding.is_stale:
        return Fix(False, "Its sources disagree, so a person must say which holds.")
    is_restated = old is not None and _restate(view, old, holding)
    memory.outdate(view.scope, [holding.dependent_uid])
    return Fix(True, "It was brought up to date." if is_restated else "It is no longer recalled.")


def _restate(view: TenantGraph, old: Memory, holding: Holding) -> bool:
    """Remember it again as its sources read now. False if nothing of it is left to say."""
    held = dependents.get(view.scope, holding.dependent_uid) or Dependent(kind=Kind.MEMORY, basis=Basis())
    checker = Checkers(view).of(held)
    successors = {cited: fate.current for cited in held.basis.statements if (fate := checker.fate(cited))}
    if not (text := _revised(old.text, holding, successors)):
        return False
    current = list(dict.fromkeys(filter(None, [holding.current, *successors.values()])))
    forward = checker.brought_forward(held)
    if forward.slots != held.basis.slots and holding.now not in text:
        text = _with_news(text, holding)  # a list cannot be patched as a sentence can
    memory.remember(
        view,
        text,
        old.kind,
        owner=old.owner_id,
        keeper=holding.keeper_id,
        sources={*old.sources, *holding.sources},
        evidence=[cited.shown for cited in current],
        conversation=old.conversation_uid,
        basis=Basis(statements=tuple(current)) | forward,
    )
    return True


def _revised(text: str, holding: Holding, successors: dict[Cited, Cited | None]) -> str:
    """Update a memory's text and keep the rest of it. `successors` maps each old statement to its replacement."""
    if not holding.stale or not holding.was or materiality.essence(text) == materiality.essence(holding.stale.quote):
        return holding.current.quote if holding.current else ""
    revised = text
    for stale, current in ({holding.stale: holding.current} | successors).items():
        after = current.quote if current else ""
        if (revised := repeats.patched(revised, stale.quote, after)) == after:
            return _with_news(text, holding)
    return revised


def _with_news(text: str, holding: Holding) -> str:
    return f"{text} (That has since changed. {holding.now})"


def block_action(view: TenantGraph, holding: Holding) -> Fix | None:
    approval = view.scope.organization.approvals.filter(uid=holding.dependent_uid).first()
    if approval is None:  # an outside agent's
        return None
    approvals.block(view.scope, approval, approvals.BLOCKED["stale" if holding.is_stale else "conflict"])
    approval.refresh_from_db()
    dependents.retire(view.scope, approval.uid)
    is_blocked = approval.state == ApprovalState.STALE
    return Fix(True, "It was blocked." if is_blocked else "It was no longer waiting to be sent.")


def texts(scope: Scope) -> Iterator[tuple[str, str]]:
    current = memory.memories(scope).filter(state=Memory.State.CURRENT)
    yield from current.exclude(kind=MemoryKind.EPISODIC).values_list("uid", "text")
    for id, arguments in scope.organization.approvals.filter(state__in=UNSENT).values_list("uid", "arguments"):
        yield id, "\n".join(map(str, arguments.values()))


def erase_uses(scope: Scope, numbers: Set[int]) -> None:
    answers = Answer.objects.filter(conversation__member__organization=scope.organization)
    answers.filter(sources__number__in=numbers).update(**WITHDRAWN)
    for model in (Memory, AgentRun):
        projection.delete(scope, model.objects.drawing_on(scope, numbers))
    verified.erase_groundless(scope)
    # That something was asked for, and what became of it, stays on record. What it said does not.
    asked = scope.organization.approvals.filter(sources__any_in=Bitmap(numbers))
    for approval in asked.exclude(arguments={}):
        telling.no_longer_waits(scope, approval)
    asked.filter(state__in=UNSENT).update(state=ApprovalState.STALE)
    asked.update(arguments={}, grounds=[], basis=None, reason="", outcome="A source of this request was withdrawn.")
    projection.refresh(scope, asked)


@transaction.atomic
def record_run(scope: Scope, change: Change, actions: Sequence[Action]) -> None:
    id = derived_id(change.uid, change.state)
    if not AgentRun.objects.of(scope).filter(uid=id).exists():
        sources = {number for action in actions for number in action.sources}
        run = AgentRun(uid=id, state="done", actor=scope.actor, planner=BUILT_IN)
        run.goal = shorten(f"Trace a change: {change.summary}", 200)
        run.sources = sorted(sources | ({change.source} if change.resource_id else set()))
        calls = [ToolCall(agent=team.IMPACT.name, tool=action.name, about=action.about) for action in actions]
        activity.save(scope, run, calls)


extensions.FIXERS |= {Kind.MEMORY: refresh_memory, Kind.ACTION: block_action}
extensions.DESCRIBERS.append(approvals.described)
extensions.TEXTS.append(texts)
extensions.ERASERS.append(erase_uses)
extensions.RECORDERS.append(record_run)

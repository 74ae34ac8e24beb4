"""Saved plans. A plan keeps the decisions that it used and is never rewritten: accepting makes a new revision."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from infra.choices import Inline
from infra.errors import Conflict, Invalid, NotFound
from infra.ids import derived_id, new_id
from knowledge import records
from knowledge.graph.directory import Entity, directory
from knowledge.impact import authority, dependents, freshness, holdings
from knowledge.impact.authority import Authority, Standing
from knowledge.impact.basis import Basis
from knowledge.impact.dependents import Dependent, Kind
from knowledge.impact.freshness import Checker, Reason, State
from knowledge.impact.work import services
from knowledge.records import Record
from knowledge.schema import View
from knowledge.vocabulary import Family
from tenants.models import Role

EARLIER = "earlier"  # the state of a revision that has a later one


class Status(Inline, StrEnum):
    CURRENT = "current"
    REVIEW = "review"  # what it used was replaced
    BLOCKED = "blocked"  # authority is missing, or in conflict
    EARLIER = EARLIER


class Plan(Record):
    """Its key is its first revision. It holds a person's own words and ids, so no deletion takes it from them."""

    label = "Plan"

    title: str
    notes: str
    work: str
    decisions: list[str]
    revision: int = 1
    acknowledged: list[str] = []  # the keys of the reasons that its owner has seen


@dataclass(frozen=True)
class Inspection:
    plan: Plan
    status: Status
    reasons: list[Reason]

    @property
    def is_acknowledged(self) -> bool:
        return bool(self.reasons) and all(reason.key in self.plan.acknowledged for reason in self.reasons)


def guidance(view: View, work: Entity) -> list[Standing]:
    judge = Authority(view)
    if work.family == Family.DECISION:
        return [own := judge.of(work), *([own.successor] if own.successor else [])]
    return list({one.decision: one for thing in services(view, work) for one in judge.over(thing)}.values())


def save(
    view: View,
    title: str,
    notes: str,
    work: Entity,
    decision: Entity | None,
    basis: Basis,
    parents: Sequence[Dependent],
) -> Plan:
    view.scope.require_write(Role.MEMBER, "save plans")
    if decision and decision.family != Family.DECISION:
        raise Invalid(f"{decision.name} is a {decision.kind}, not a decision.")
    over = (authority.Status.REPLACED, authority.Status.PROPOSED, authority.Status.SCHEDULED)
    found = guidance(view, decision)[:1] if decision else guidance(view, work)
    if decision and found[0].status in over:
        raise Conflict(f"A plan cannot rest on that. {found[0].why}", code="not_current")
    used = [one.decision.id for one in found if one.status not in over]
    id = new_id()
    plan = Plan(id=id, key=id, owner=view.scope.reader, title=title, notes=notes, work=work.id, decisions=used)
    return _store(view, plan, basis, parents)


def _store(view: View, plan: Plan, basis: Basis, parents: Sequence[Dependent] = ()) -> Plan:
    basis |= authority.resting_on(view, plan.decisions)
    dependents.save(
        view, Dependent(id=plan.id, kind=Kind.PLAN, owner=plan.owner, keeper=plan.owner, basis=basis), parents
    )
    records.add(view, [plan := plan.model_copy(update={"about": [plan.work, *plan.decisions]})])
    return plan


def get_plan(view: View, id: str) -> Plan:
    if plan := records.get(view, Plan, id):
        return plan
    raise NotFound("You have no plan with that id.")


def inspect(view: View, found: Sequence[Plan]) -> list[Inspection]:
    checker, held = Checker(view), {one.id: one for one in dependents.own(view, [plan.id for plan in found])}

    def one(plan: Plan) -> Inspection:
        if plan.state == EARLIER:
            return Inspection(plan, Status.EARLIER, [])
        reasons = [reason.seen_by(view.scope) for reason in checker.reasons(held[plan.id])]
        status = {State.FRESH: Status.CURRENT, State.STALE: Status.REVIEW}.get(freshness.state_of(reasons))
        return Inspection(plan, status or Status.BLOCKED, reasons)

    return [one(plan) for plan in found]


def acknowledge(view: View, plan: Plan) -> Plan:
    """Having read of the replacement changes nothing in the plan."""
    seen = [reason.key for reason in _awaiting(view, plan).reasons]
    return records.update(view, plan, acknowledged=seen) or get_plan(view, plan.id)


def accept(view: View, plan: Plan, notes: str | None = None) -> Plan:
    """A new revision, on the decisions that stand now."""
    if (found := _awaiting(view, plan)).status == Status.BLOCKED:
        raise Conflict(f"There is nothing to accept yet. {found.reasons[0].text}", code="no_authority")
    known, judge = directory(view), Authority(view)
    used = [judge.of(decision) for id in plan.decisions if (decision := known.get(id))]
    standing = [one.successor or one for one in used]
    if len(used) < len(plan.decisions) and (work := known.get(plan.work)):
        standing += guidance(view, work)
    kept = (one for one in standing if one.status not in (authority.Status.REPLACED, authority.Status.PROPOSED))
    revision = Plan(
        id=derived_id(plan.key, plan.revision + 1),
        **plan.model_dump(include={"key", "owner", "title", "work"}),
        notes=plan.notes if notes is None else notes,
        decisions=list(dict.fromkeys(one.decision.id for one in kept)),
        revision=plan.revision + 1,
    )
    basis = Basis(decisions=tuple(revision.decisions))
    if reasons := Checker(view).reasons(Dependent(kind=Kind.PLAN, basis=basis)):
        raise Conflict(f"The new revision would be blocked. {reasons[0].seen_by(view.scope).text}", code="no_authority")
    [held] = dependents.own(view, [plan.id])
    revision = _store(view, revision, Checker(view).brought_forward(held))
    records.update(view, plan, state=EARLIER)
    dependents.retire(view, plan.id)
    holdings.resolve(view, plan.id, "Its owner accepted the new guidance.")
    return revision


def delete(view: View, plan: Plan) -> None:
    view.scope.require_write(Role.MEMBER, "delete plans")
    revisions = [one.id for one in records.find(view, Plan, key=plan.key)]
    holdings.release(view, revisions, "The plan was deleted.")
    records.delete(view, Plan, revisions)


def _awaiting(view: View, plan: Plan) -> Inspection:
    view.scope.require_write(Role.MEMBER, "review plans")
    [found] = inspect(view, [plan])
    if found.status in (Status.CURRENT, Status.EARLIER):
        said = "has a later revision" if found.status == Status.EARLIER else "rests on current guidance"
        raise Conflict(f"This plan {said}, so it needs no review.")
    return found

"""Cases: one for each breach, with someone who must act. Only a rule opens one. The end of its breach closes it,
and so can a person.

A contract's edit that no rule could judge gets one too, which stays open until a person finds it harmless.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from impact import people, verdicts
from impact.models import Case, CaseState
from impact.notices import inbox
from impact.people import Ownership
from impact.proofs import Proof, Step
from impact.rules import RULES, Finding, Focus, Outcome, Rule, findings, rules_of, world
from impact.rules.judging import is_closed_by
from impact.rules.registry import listing
from impact.rules.unread import UNREAD_EDIT
from infra.errors import Conflict, NotFound
from infra.ids import derived_id
from knowledge import projection
from knowledge.changes import WITHDRAWN
from knowledge.graph import decisions
from knowledge.graph.directory import Entity, directory
from knowledge.models import Change
from knowledge.schema import TenantGraph
from tenants import audit
from tenants.models import Member
from tenants.scope import Scope

_MAX_PRECEDENTS = 5
_MAX_NAMED = 10  # customers in a review's text

Findings = Mapping[tuple[str, str, str], Finding]  # by rule, subject and cause


def cases(scope: Scope) -> QuerySet[Case]:
    """Return the cases that the reader may see, newest first."""
    return _with_change(Case.objects.visible_to(scope)).order_by("-pk")


def unresolved(scope: Scope) -> QuerySet[Case]:
    return cases(scope).exclude(state=CaseState.RESOLVED)


def _with_change(found: QuerySet[Case]) -> QuerySet[Case]:
    return found.select_related("change").defer("change__edits", "change__facts", "change__nodes", "change__withdrawn")


def get_case(scope: Scope, id: str) -> Case:
    if case := cases(scope).filter(uid=id).first():
        return case
    raise NotFound("There is no such case, or it draws on a document that you may not read.")


def breach_of(view: TenantGraph, case: Case) -> tuple[str, str, str]:
    known = directory(view)
    subject, cause = (entity.id if (entity := known.get(id)) else id for id in (case.subject_id, case.cause_id))
    return case.rule, subject, cause


def open_cases(view: TenantGraph, rule: Rule, found: Iterable[Finding], change: Change | None) -> list[Case]:
    """Return a case for each breach among the findings, opening one if needed. `view` is the whole graph."""
    earlier = defaultdict(list)
    for case in cases(view.scope).filter(rule=rule.name):
        earlier[breach_of(view, case)].append(case)
    breaches = (finding for finding in found if finding.is_breach and finding.needs_case)
    return [_open(view, rule, finding, earlier[rule.name, *finding.key], change) for finding in breaches]


def _open(view: TenantGraph, rule: Rule, finding: Finding, earlier: list[Case], change: Change | None) -> Case:
    for case in earlier:
        is_the_same = case.change == change if rule.is_about_an_event else is_closed_by(view, case, finding)
        if case.state != CaseState.RESOLVED or is_the_same:
            return case
    return _create(
        view.scope,
        derived_id(view.scope.tenant, rule.name, *finding.key, len(earlier)),
        change=change,
        about=[id for id in finding.key if id],
        rule=rule.name,
        subject_id=finding.subject.id,
        cause_id=finding.key[1],
        **_described(view, finding, event=change if rule.is_about_an_event or _is_yet_to_come(change) else None),
    )


@transaction.atomic
def _create(scope: Scope, id: str, **fields: Any) -> Case:
    case, _ = Case.objects.get_or_create(organization=scope.organization, uid=id, defaults=fields)
    projection.refresh(scope, [case])
    return case


def open_review(view: TenantGraph, change: Change, focus: Focus) -> Case | None:
    """Open one case for the change's edits that no rule accounted for. Calling it again opens no second one."""
    if (described := _review(view, change, focus)) is None:
        return None
    return _create(view.scope, derived_id(change.uid, UNREAD_EDIT), change=change, rule=UNREAD_EDIT, **described)


def _review(view: TenantGraph, change: Change | None, focus: Focus) -> dict[str, Any] | None:
    if (unread := focus.unread) is None:
        return None
    unknown = [finding for finding in findings(view, RULES[UNREAD_EDIT], focus) if finding.outcome == Outcome.UNKNOWN]
    party = next(iter([*unread.vendors, *unread.customers]), unread.paper)
    customers = [finding.subject for finding in unknown if finding.subject.kind == "customer"]
    named, others = customers[:_MAX_NAMED], len(customers) - _MAX_NAMED
    whom = f"{listing(named)}{f', with {others:,} more' if others > 0 else ''}" if named else "your customers"
    review = Finding(
        party,
        Outcome.UNKNOWN,
        f"{unread.paper.name} changed in a way that no rule can judge, so a person must read it. {unread.wording}",
        party,
        quotes=unread.quotes,
        next_steps=[
            f"Read the edit, and hold it against what was promised to {whom}.",
            "Record your conclusion here. None of them is called unaffected until you find the edit harmless.",
        ],
        named=named,
    )
    routed = [finding for finding in unknown if finding.routes]
    owners = {owner.owns.id: owner for finding in (*routed, review) for owner in owners_of(view, finding)}
    about = list(dict.fromkeys(finding.subject.id for finding in [review, *unknown]))
    concerned = {"subject_id": party.id, "cause_id": party.id, "about": about}
    return concerned | _described(view, review, event=change, owners=list(owners.values()))


def awaiting_review(scope: Scope) -> QuerySet[Case]:
    """Return all open cases of unread edits, whoever may see them. Their customers are in doubt until they close."""
    return Case.objects.of(scope).filter(rule=UNREAD_EDIT).exclude(state=CaseState.RESOLVED)


def _described(
    view: TenantGraph, finding: Finding, *, event: Change | None = None, owners: list[Ownership] | None = None
) -> dict[str, Any]:
    owners = owners or owners_of(view, finding)
    proof = [fact for owner in owners for fact in (owner.owns, *owner.leads)]
    cited = {n for f in proof for n in (f.supports[0].source.number, f.subject.named_by, f.object.named_by)}
    if event:  # the proof tells what that change says, and when
        cited.add(event.source)
    concerned = [finding.subject, finding.cause, *(owner.owns.object for owner in owners)]
    earlier = [r.decision for entity in concerned if entity for r in decisions.about(view, entity) if r.in_force]
    return {
        "subject": finding.subject.name,
        "severity": finding.severity,
        "proof": verdicts.proof_of(finding),
        "owners": list(dict.fromkeys(owner.owner.name for owner in owners)),
        "owner_ids": list(dict.fromkeys(owner.owner.id for owner in owners)),
        "ownership": [Step.of(fact) for fact in proof],
        "precedents": list(dict.fromkeys(decision.id for decision in earlier))[:_MAX_PRECEDENTS],
        "sources": sorted(verdicts.sources_of(finding) | cited),
    }


def owners_of(view: TenantGraph, finding: Finding) -> list[Ownership]:
    """Return the owners of the owned system nearest the cause on each route, or else the owners of the cause."""
    routes = [verdicts.stops(finding.subject, route)[-2::-1] for route in finding.routes]
    systems = [[stop for stop in route if stop.kind != "customer"] for route in routes]
    owned = people.ownership(view, {*(stop for route in systems for stop in route), *filter(None, [finding.cause])})
    nearest = [next((stop for stop in route if owned.get(stop)), finding.cause) for route in systems] or [finding.cause]
    return [owner for system in dict.fromkeys(nearest) if system for owner in owned.get(system, ())]


def lead_for(view: TenantGraph, case: Case) -> Entity | None:
    """Return who should take the case, or None if its system has no owner or the documents disagree on one."""
    things = {directory(view).get(step.id.split(".")[2]) for step in case.ownership if step.predicate == "OWNS"}
    owners = [owner for some in people.ownership(view, set(filter(None, things))).values() for owner in some]
    places = {id: place for place, id in enumerate(case.owner_ids)}
    owners.sort(key=lambda ownership: places.get(ownership.owner.id, len(places)))
    return next((head for owner in owners if not owner.is_disputed for head in owner.heads), None)


def member_for(view: TenantGraph, case: Case, linked: Mapping[Entity, Member]) -> Member | None:
    """The assignee, if they have an account. `linked` is what `people.members` gives."""
    person = directory(view).get(case.assignee_id)
    return case.assigned_member or (linked.get(person) if person else None)


def update(scope: Scope, case: Case, event: str, **changes: Any) -> Case:
    with transaction.atomic():
        if (updated := _update_unless_changed(scope, case, **changes)) is None:
            raise Conflict("Someone else changed this case just now. Read it again.")
        audit.record(scope, event, case.uid)
    return updated


@transaction.atomic
def _update_unless_changed(scope: Scope, case: Case, **changes: Any) -> Case | None:
    """Update the case, or return None if someone has assigned, edited or closed it since it was read."""
    as_read = {
        name: getattr(case, name) for name in ("pk", "state", "assignee", "assignee_id", "remediation", "decision")
    }
    if not Case.objects.filter(**as_read).update(**changes):
        return None
    if changes.get("state") == CaseState.RESOLVED:
        inbox.settle_resolved(scope, case)
    projection.refresh(scope, [case])
    return case.copy_with(**changes)


def _revise(scope: Scope, case: Case, changes_to: Callable[[Case], dict[str, Any]]) -> Case | None:
    """Apply the system's own update to a case, starting again if a person changed the case meanwhile."""
    current: Case | None = case
    while current:
        changes = changes_to(current)
        if all(getattr(current, name) == value for name, value in changes.items()):
            return None
        if updated := _update_unless_changed(scope, current, **changes):
            return updated
        current = Case.objects.filter(pk=case.pk).first()
    return None


def revisit(view: TenantGraph) -> Iterator[Case]:
    """Close each case whose breach has ended, and bring the others' proof up to date. Yields those that changed."""
    found = list(unresolved(view.scope))
    standing = standing_findings(view) if found else {}
    yield from filter(None, (_revise(view.scope, case, partial(_revisited, view, standing)) for case in found))


def standing_findings(view: TenantGraph) -> Findings:
    focus = Focus(timezone.localdate())
    rules = (rule for rule in rules_of(view.scope).values() if not rule.is_about_an_event)
    return {(rule.name, *finding.key): finding for rule in rules for finding in findings(view, rule, focus)}


def has_ended(view: TenantGraph, case: Case, standing: Findings) -> bool:
    rule, known = rules_of(view.scope).get(case.rule), directory(view)
    if rule is None:  # it was deleted
        return True
    subject, cause = known.get(case.subject_id), known.get(case.cause_id)
    if rule.name == UNREAD_EDIT:  # only a person ends it, unless its document is deleted
        return case.change is None
    if _is_yet_to_come(case.change):  # the graph does not show it yet
        return False
    if rule.is_about_an_event:
        return not (subject and cause and (not case.proof.routes or cause in world(view).reached(subject)))
    finding = standing.get(breach_of(view, case))
    if finding is None and cause:  # a worse verdict on the same subject may stand in front of this one
        alone = findings(view, rule, Focus(timezone.localdate(), frozenset([cause])))
        finding = next((other for other in alone if other.subject == subject), None)
    if finding is None:
        return True
    # Losing the clause or the list of regions does not show that the breach is over.
    return finding.outcome not in (Outcome.UNKNOWN, Outcome.SUSPECTED) and not (
        finding.is_breach and finding.needs_case
    )


def _is_yet_to_come(change: Change | None) -> bool:
    return change is not None and change.state == Change.State.SCHEDULED


def is_covered(view: TenantGraph, rule: str, finding: Finding, earlier: Iterable[Case]) -> bool:
    """Whether one of these cases is open for the breach, or a person closed it."""
    own = (case for case in earlier if breach_of(view, case) == (rule, *finding.key))
    return any(case.state != CaseState.RESOLVED or is_closed_by(view, case, finding) for case in own)


@transaction.atomic
def close_for(scope: Scope, change: Change, resolution: str) -> None:
    opened = Case.objects.filter(change=change).exclude(state=CaseState.RESOLVED)
    projection.refresh(scope, opened)
    closed = list(opened)
    opened.update(state=CaseState.RESOLVED, resolution=resolution)
    for case in closed:
        inbox.settle_resolved(scope, case)


def _revisited(view: TenantGraph, standing: Findings, case: Case) -> dict[str, Any]:
    if case.state == CaseState.RESOLVED:
        return {}
    if has_ended(view, case, standing):
        return {"state": CaseState.RESOLVED, "resolution": "Its breach has ended."}
    finding, known = standing.get(breach_of(view, case)), directory(view)
    if finding is None or not finding.is_breach or _is_yet_to_come(case.change):
        return {}
    changed = _described(view, finding)
    if case.remediation:  # a person wrote it from the sources of that time
        changed["sources"] = sorted({*changed["sources"], *case.sources})
    changed["proof"].notice_by = case.proof.notice_by or changed["proof"].notice_by
    assignee = known.get(case.assignee_id)
    staff = people.staff(view, filter(None, map(known.get, changed["owner_ids"])))
    if case.assigned_member_id or assignee in staff:
        return changed | {"sources": sorted({*changed["sources"], *([assignee.named_by] if assignee else [])})}
    return changed | {"assignee": "", "assignee_id": ""}


def erase_sources(view: TenantGraph, numbers: Collection[int]) -> None:
    """A case that drew on a deleted source keeps none of its words, and gets new proof if it is still due."""
    found = list(_with_change(Case.objects.drawing_on(view.scope, numbers)))
    standing = standing_findings(view) if found else {}
    for case in found:
        _revise(view.scope, case, partial(_erased, view, standing))


def _erased(view: TenantGraph, standing: Findings, case: Case) -> dict[str, Any]:
    subject = directory(view).get(case.subject_id)
    kept = [number for number in case.sources if number in view.scope.readable]
    changes = {
        "subject": subject.name if subject else "(withdrawn)",
        "sources": sorted({*kept, *([subject.named_by] if subject else [])}),
        "proof": Proof(explanation=WITHDRAWN),
        **{name: [] for name in ("owners", "ownership")},
        **dict.fromkeys(("assignee_id", "remediation"), ""),
        "assignee": str(case.assigned_member or ""),
    }
    is_over = case.state != CaseState.RESOLVED and has_ended(view, case, standing)
    return changes | ({"state": CaseState.RESOLVED, "resolution": WITHDRAWN} if is_over else {})


def prove_again(view: TenantGraph, case: Case, focus: Focus) -> Case | None:
    """Rebuild the proof of a case about an event, which `revisit` cannot judge. Return None if nothing changed."""
    rule, breach = RULES[case.rule], breach_of(view, case)
    if rule.name == UNREAD_EDIT:
        described = _review(view, case.change, focus)
    else:
        breaches = (finding for finding in findings(view, rule, focus) if finding.is_breach)
        finding = next((found for found in breaches if (rule.name, *found.key) == breach), None)
        described = _described(view, finding, event=case.change) if finding else None
    return _revise(view.scope, case, lambda _: described or {})

"""Cases: one for each breach, with someone who must act. Only a rule opens one, and the end of its breach closes it.

A contract's edit that no rule could judge gets one too, which a person closes once they have read it.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import StrEnum
from typing import Any

from django.utils import timezone

from infra.choices import Inline
from infra.errors import Conflict, Forbidden, Invalid, NotFound
from infra.ids import derived_id
from infra.text import shorten
from knowledge import records
from knowledge.claims import Claim, Detail, Name, Quote, Reading, Standing
from knowledge.graph import corrections, decisions
from knowledge.graph.directory import Entity, directory
from knowledge.impact import people, verdicts
from knowledge.impact.changes import WITHDRAWN
from knowledge.impact.dependents import Severity
from knowledge.impact.people import Ownership
from knowledge.impact.rules import RULES, Finding, Focus, Outcome, Rule, world
from knowledge.impact.rules.unread import UNREAD_EDIT
from knowledge.impact.verdicts import Proof, Step
from knowledge.models import Change
from knowledge.records import Record
from knowledge.schema import View
from tenants import audit
from tenants.models import Role

_MAX_PRECEDENTS = 5


class State(Inline, StrEnum):
    OPEN = "open"
    IN_REVIEW = "in_review"
    RESOLVED = "resolved"


UNRESOLVED = (State.OPEN, State.IN_REVIEW)


class Case(Record):
    """Its key is the change that opened it, if one did."""

    label = "Case"

    state: str = State.OPEN
    rule: str
    subject: str
    subject_id: str
    cause_id: str
    severity: Severity
    proof: Proof
    owners: list[str] = []
    owner_ids: list[str] = []
    ownership: list[Step] = []
    assignee: str | None = None
    assignee_id: str = ""
    precedents: list[str] = []  # the ids of earlier decisions, which each reader sees as far as they may
    remediation: str = ""
    decision: str = ""  # the id of the one that approved the remediation
    resolution: str = ""


def get_case(view: View, id: str) -> Case:
    if case := records.get(view, Case, id):
        return case
    raise NotFound("There is no such case, or it draws on a document that you may not read.")


def breach_of(view: View, case: Case) -> tuple[str, str, str]:
    known = directory(view)
    subject, cause = (one.id if (one := known.get(id)) else id for id in (case.subject_id, case.cause_id))
    return case.rule, subject, cause


def open_cases(view: View, rule: Rule, subject: Entity, focus: Focus, *, change: str | None = None) -> list[Case]:
    """`view` is the whole graph. A breach that has its case keeps it, so this can be repeated."""
    own = [one for one in rule.evaluate(world(view), focus) if one.subject == subject]
    breaches = [one for one in own if one.outcome == Outcome.IMPACTED and one.needs_case]
    if not breaches:
        found = own[0].outcome if own else "no verdict"
        said = "the breach is that of its direct dependency" if found == Outcome.IMPACTED else f"it gives {found}"
        raise Conflict(f"{rule.name} finds no violation of its own here: {said}.", code="no_violation")
    earlier = records.find(view, Case)
    return [_open(view, rule, finding, earlier, change) for finding in breaches]


def _open(view: View, rule: Rule, finding: Finding, earlier: list[Case], change: str | None) -> Case:
    same = [one for one in earlier if breach_of(view, one) == (rule.name, *finding.key)]
    for case in same:
        if case.state in UNRESOLVED or (rule.is_about_an_event and case.key == change):
            return case
    case = Case(
        id=derived_id(view.scope.tenant, rule.name, *finding.key, len(same)),
        key=change,
        about=[id for id in finding.key if id],
        rule=rule.name,
        subject_id=finding.subject.id,
        cause_id=finding.key[1],
        **_described(view, finding, event=change if rule.is_about_an_event else None),
    )
    records.add(view, [case])
    return case


def open_review(view: View, change: Change, focus: Focus) -> Case | None:
    """For the edits of this change that no rule accounted for. It can be repeated."""
    if (described := _review(view, change.uid, focus)) is None:
        return None
    records.add(
        view, [Case(id=(id := derived_id(change.uid, UNREAD_EDIT)), key=change.uid, rule=UNREAD_EDIT, **described)]
    )
    return records.get(view, Case, id)


def _review(view: View, change: str | None, focus: Focus) -> dict[str, Any] | None:
    if (unread := focus.unread) is None:
        return None
    findings = [one for one in RULES[UNREAD_EDIT].evaluate(world(view), focus) if one.outcome == Outcome.UNKNOWN]
    party = next(iter([*unread.vendors, *unread.customers]), unread.paper)
    review = Finding(
        party,
        Outcome.UNKNOWN,
        f"{unread.paper.name} changed in a way that no rule can judge, so a person must read it. {unread.wording}",
        party,
        quotes=unread.quotes,
        next_steps=[
            "Read the edit, and hold it against what the customers that may rest on it were promised.",
            "Approve your conclusion here. Until then, none of those customers is called unaffected.",
        ],
    )
    owners = [owner for one in [*(one for one in findings if one.routes), review] for owner in _owners(view, one)]
    about = list(dict.fromkeys(one.subject.id for one in [review, *findings]))
    concerned = {"subject_id": party.id, "cause_id": party.id, "about": about}
    return concerned | _described(
        view, review, event=change, owners=list({one.owns.id: one for one in owners}.values())
    )


def awaiting_review(view: View) -> list[Case]:
    """`view` is the whole graph. Each is about the customers that are in doubt until a person closes it."""
    return [case for case in records.find(view, Case, states=UNRESOLVED) if case.rule == UNREAD_EDIT]


def _described(
    view: View, finding: Finding, *, event: str | None = None, owners: list[Ownership] | None = None
) -> dict[str, Any]:
    owners = owners or _owners(view, finding)
    proof = [fact for one in owners for fact in (one.owns, *one.leads)]
    cited = {n for f in proof for n in (f.supports[0].source.number, f.subject.named_by, f.object.named_by)}
    if event:  # the proof tells what that change says, and when
        cited.update(view.scope.organization.changes.filter(uid=event).values_list("source", flat=True))
    concerned = [finding.subject, finding.cause, *(one.owns.object for one in owners)]
    earlier = [r.decision for one in concerned if one for r in decisions.about(view, one) if r.in_force]
    return {
        "subject": finding.subject.name,
        "severity": finding.severity,
        "proof": Proof.of(finding),
        "owners": list(dict.fromkeys(one.owner.name for one in owners)),
        "owner_ids": list(dict.fromkeys(one.owner.id for one in owners)),
        "ownership": [Step.of(fact) for fact in proof],
        "precedents": list(dict.fromkeys(one.id for one in earlier))[:_MAX_PRECEDENTS],
        "sources": sorted(verdicts.sources_of(finding) | cited),
    }


def _owners(view: View, finding: Finding) -> list[Ownership]:
    """On each route, those of the owned system that lies nearest the cause. Failing all, the cause's own."""
    routes = [verdicts.stops(finding.subject, route)[-2::-1] for route in finding.routes]
    systems = [[one for one in route if one.kind != "customer"] for route in routes]
    owned = people.ownership(view, {*(one for route in systems for one in route), *filter(None, [finding.cause])})
    nearest = [next((one for one in route if owned.get(one)), finding.cause) for route in systems] or [finding.cause]
    return [owner for one in dict.fromkeys(nearest) if one for owner in owned.get(one, ())]


def lead_for(view: View, case: Case) -> Entity | None:
    """None with no owner, or where the documents disagree on it: the case then waits."""
    things = {directory(view).get(step.id.split(".")[2]) for step in case.ownership if step.predicate == "OWNS"}
    owners = [one for some in people.ownership(view, set(filter(None, things))).values() for one in some]
    owners.sort(key=lambda one: case.owner_ids.index(one.owner.id) if one.owner.id in case.owner_ids else len(owners))
    return next((head for one in owners if not one.is_disputed for head in one.heads), None)


def assign(view: View, case: Case, person: Entity) -> Case:
    view.scope.require_write(Role.MEMBER, "assign cases")
    if case.state == State.RESOLVED:
        raise Conflict("This case is resolved, so it needs no assignee.")
    if not case.owner_ids:
        raise Conflict("No document says who owns the affected system. Record its owner first.", code="no_owner")
    if person not in people.staff(view, filter(None, map(directory(view).get, case.owner_ids))):
        raise Conflict(
            f"{person.name} is not in {' or '.join(case.owners)}, which owns the affected system.", code="not_in_team"
        )
    sources = sorted({*case.sources, person.named_by})
    return _update(view, case, "case.assigned", assignee=person.name, assignee_id=person.id, sources=sources)


def propose(view: View, case: Case, remediation: str) -> Case:
    view.scope.require_write(Role.MEMBER, "propose remediations")
    if case.state == State.RESOLVED:
        raise Conflict("This case is already resolved.")
    return _update(view, case, "case.proposed", state=State.IN_REVIEW, remediation=remediation, decision="")


def approve(view: View, case: Case, remediation: str = "") -> Case:
    """The case stays in review until its breach ends. No fact shows that notice was given, so approval ends that."""
    scope, known = view.scope, directory(view)
    scope.require_write(Role.MEMBER, "approve remediations")
    linked = {person for person, member in people.members(view, by_admin_only=True).items() if member == scope.person}
    if not (scope.allows(Role.ADMIN) or linked & {known.get(case.assignee_id), *people.approvers(view)}):
        raise Forbidden("Only an admin, or an assignee or approver whom an admin has linked, can approve this.")
    if not (text := remediation or case.remediation):
        raise Invalid("Say what is to be done, in `remediation`.")
    if case.decision and text == case.remediation:
        return case
    if case.state == State.RESOLVED:
        raise Conflict("This case is already resolved.")
    signer = next((person for person, member in people.members(view).items() if member == scope.person), None)
    name = Name(
        "decision", f"Remediation for {case.subject}: {shorten(text, 80)}", derived_id(case.id, text), Standing.DECLARED
    )
    is_over = RULES[case.rule].is_about_an_event
    outcome = (
        {"state": State.RESOLVED, "resolution": "Its remediation was approved."}
        if is_over
        else {"state": State.IN_REVIEW}
    )
    case = _update(view, case, "case.approved", remediation=text, decision=name.id, **outcome)
    concerned = list(filter(None, map(known.get, (case.subject_id, case.cause_id))))
    grounds = [{one.named_by} for one in (*concerned, signer) if one] + [{number} for number in case.sources]
    corrections.add_reading(view, _decision(name, text, signer or scope.actor, concerned), grounds)
    return case


def _decision(name: Name, text: str, signer: Entity | str, concerned: Iterable[Entity]) -> Reading:
    def as_name(entity: Entity) -> Name:
        use = next(use for use in entity.uses if use.name == entity.name)
        return Name(use.kind, use.name, use.key)

    person = Name.of("person", signer) if isinstance(signer, str) else as_name(signer)
    quote, reading = Quote(text, 0, 1, {"area": f"approved by {person.text}"}), Reading()
    said = {"status": "Approved", "date": str(timezone.localdate()), "summary": text}
    reading.name(name, quote).details += [Detail(what, value, quote) for what, value in said.items()]
    reading.claim(Claim(person, "APPROVED", name, quote, "person"))
    for entity in concerned:
        reading.claim(Claim(name, "GOVERNS", as_name(entity), quote, "person"))
    return reading


def _update(view: View, case: Case, event: str, **changed: object) -> Case:
    if (updated := records.update(view, case, **changed)) is None:
        raise Conflict("Someone else changed this case just now. Read it again.")
    audit.record(view.scope, event, case.id)
    return updated


def revisit(view: View) -> Iterator[Case]:
    """Close each case whose breach has ended, and bring the others' proof up to date. Yields those that changed."""
    unresolved = records.find(view, Case, states=UNRESOLVED)
    findings = standing_findings(view) if unresolved else {}
    for case in unresolved:
        changed = _revisited(view, case, findings)
        if any(getattr(case, name) != value for name, value in changed.items()) and (
            updated := records.update(view, case, **changed)
        ):
            yield updated


def standing_findings(view: View) -> dict[tuple[str, str, str], Finding]:
    focus = Focus(timezone.localdate())
    standing = (rule for rule in RULES.values() if not rule.is_about_an_event)
    return {(rule.name, *one.key): one for rule in standing for one in rule.evaluate(world(view), focus)}


def has_ended(view: View, case: Case, findings: Mapping[tuple[str, str, str], Finding]) -> bool:
    rule, known = RULES[case.rule], directory(view)
    subject, cause = known.get(case.subject_id), known.get(case.cause_id)
    if rule.name == UNREAD_EDIT:  # only a person ends it, unless its document is deleted
        return not view.scope.organization.changes.filter(uid=case.key).exists()
    if rule.is_about_an_event:
        if view.scope.organization.changes.filter(uid=case.key, state=Change.State.SCHEDULED).exists():
            return False  # its vendor is not in the graph yet
        return not (subject and cause and (not case.proof.routes or cause in world(view).reached(subject)))
    finding = findings.get(breach_of(view, case))
    if finding is None and cause:  # a worse verdict on the same subject may stand in front of this one
        alone = rule.evaluate(world(view), Focus(timezone.localdate(), frozenset([cause])))
        finding = next((one for one in alone if one.subject == subject), None)
    if finding is None:
        return True
    # Losing the clause or the list of regions does not show that the breach is over.
    return finding.outcome != Outcome.UNKNOWN and not (finding.outcome == Outcome.IMPACTED and finding.needs_case)


def close_for(view: View, change: str, resolution: str) -> None:
    for case in records.find(view, Case, key=change, states=UNRESOLVED):
        records.update(view, case, state=State.RESOLVED, resolution=resolution)


def _revisited(view: View, case: Case, findings: Mapping[tuple[str, str, str], Finding]) -> dict[str, object]:
    if has_ended(view, case, findings):
        return {"state": State.RESOLVED, "resolution": "Its breach has ended."}
    finding, known = findings.get(breach_of(view, case)), directory(view)
    if finding is None or finding.outcome != Outcome.IMPACTED:
        return {}
    changed = _described(view, finding)
    if case.remediation:  # a person wrote it from the sources of that time
        changed["sources"] = sorted({*changed["sources"], *case.sources})
    changed["proof"].notice_by = case.proof.notice_by or changed["proof"].notice_by
    assignee = known.get(case.assignee_id)
    if assignee and assignee in people.staff(view, filter(None, map(known.get, changed["owner_ids"]))):
        return changed | {"sources": sorted({*changed["sources"], assignee.named_by})}
    return changed | {"assignee": None, "assignee_id": ""}


def blank(view: View, numbers: Collection[int]) -> None:
    """Sources were deleted. A case that drew on one keeps none of its words, and gets new proof if it is still due."""
    if not (found := records.drawing_on(view, Case, numbers)):
        return
    known, findings = directory(view), standing_findings(view)
    for case in found:
        subject = known.get(case.subject_id)
        blanked: dict[str, object] = {
            "subject": subject.name if subject else "(withdrawn)",
            "sources": [
                *filter(view.scope.readable.__contains__, case.sources),
                *([subject.named_by] if subject else []),
            ],
            "proof": Proof(explanation=WITHDRAWN),
            "owners": [],
            "ownership": [],
            "assignee": None,
            "assignee_id": "",
            "remediation": "",
        }
        if case.state in UNRESOLVED and has_ended(view, case, findings):
            blanked |= {"state": State.RESOLVED, "resolution": WITHDRAWN}
        records.update(view, case, **blanked)


def prove_again(view: View, case: Case, focus: Focus) -> Case | None:
    """For a case about an event, which `revisit` cannot judge. None if the sources that are left do not show it."""
    rule, breach = RULES[case.rule], breach_of(view, case)
    if rule.name == UNREAD_EDIT and (described := _review(view, case.key, focus)):
        return records.update(view, case, **described)
    for finding in rule.evaluate(world(view), focus):
        if (rule.name, *finding.key) == breach and finding.outcome == Outcome.IMPACTED:
            return records.update(view, case, **_described(view, finding, event=case.key))
    return None

"""What people do with a case: assign it, propose and approve a remedy, dismiss it, or record a consent."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.utils import timezone

from impact import people, previews
from impact.cases import breach_of, update
from impact.models import Case, CaseState
from impact.notices import of_cases
from impact.rules import Focus, findings, rules_of
from impact.rules.judging import extent_of
from impact.rules.unread import UNREAD_EDIT
from infra.errors import Conflict, Forbidden, Invalid
from infra.ids import derived_id
from infra.text import shorten
from knowledge.claims import Claim, Detail, Name, NameStanding, Quote, Reading
from knowledge.graph import corrections
from knowledge.graph.directory import Entity, directory
from knowledge.models import Change
from knowledge.schema import TenantGraph, open_whole
from tenants import organizations
from tenants.models import Member, Role


def assign(view: TenantGraph, case: Case, person: Entity | Member, *, tell: bool = True) -> Case:
    """To any member, or to someone in the owning team, who needs no account. They are told, if they have one."""
    assignee = _assignee(view, case, person)
    with transaction.atomic():
        assigned = update(view.scope, case, "case.assigned", **assignee)
        if tell and (assigned.assignee, assigned.assignee_id) != (case.assignee, case.assignee_id):
            of_cases.assigned(view, assigned)
    return assigned


def _assignee(view: TenantGraph, case: Case, person: Entity | Member) -> dict[str, Any]:
    """The case's fields for this person, if they may be given it."""
    view.scope.require_write(Role.MEMBER, "assign cases")
    if case.state == CaseState.RESOLVED:
        raise Conflict("This case is resolved, so it needs no assignee.")
    if isinstance(person, Member):
        return {"assignee": str(person), "assignee_id": "", "assigned_member": person}
    is_staff = person in people.staff(view, filter(None, map(directory(view).get, case.owner_ids)))
    member = None if is_staff else people.members(view).get(person)
    if not (is_staff or member):
        if not case.owner_ids:
            raise Conflict("No document says who owns the affected system. Give a member's address.", code="no_owner")
        teams = " or ".join(case.owners)
        said = f"{person.name} is no member, and is not in {teams}, which owns the affected system."
        raise Conflict(said, code="not_in_team")
    sources = sorted({*case.sources, person.named_by})
    return {"assignee": person.name, "assignee_id": person.id, "assigned_member": member, "sources": sources}


@transaction.atomic
def propose(view: TenantGraph, case: Case, remediation: str) -> Case:
    view.scope.require_write(Role.MEMBER, "propose remediations")
    if case.state == CaseState.RESOLVED:
        raise Conflict("This case is already resolved.")
    proposed = update(
        view.scope, case, "case.proposed", state=CaseState.IN_REVIEW, remediation=remediation, decision=""
    )
    if remediation != case.remediation or case.decision:
        of_cases.proposed(view.scope, proposed, deciders(view, case))
    return proposed


def approve(view: TenantGraph, case: Case, remediation: str = "", *, is_harmless: bool = False) -> Case:
    """Record what is to be done as a decision.

    The case stays in review until the documents show that its breach has ended. For two kinds they cannot, so
    approval ends a case of missed notice, and one of an unread edit if the approver says that the edit `is_harmless`.
    """
    _require_approver(view, case)
    if is_harmless and case.rule != UNREAD_EDIT:
        raise Invalid("Only an edit that no rule could judge can be called harmless. This case is a breach.")
    if not (text := remediation or case.remediation):
        raise Invalid("Say what is to be done, in `remediation`.")
    if case.decision and text == case.remediation and (case.state == CaseState.RESOLVED or not is_harmless):
        return case
    if case.state == CaseState.RESOLVED:
        raise Conflict("This case is already resolved.")
    is_over = is_harmless if case.rule == UNREAD_EDIT else rules_of(view.scope)[case.rule].is_about_an_event
    resolution = "A person found the edit harmless." if is_harmless else "Its remediation was approved."
    outcome = {"state": CaseState.RESOLVED, "resolution": resolution} if is_over else {"state": CaseState.IN_REVIEW}
    return _decide(view, case, "case.approved", "Remediation for", text, **outcome)


def close(view: TenantGraph, case: Case, closure: Case.Closure, reason: str) -> Case:
    """Dismiss a case, or record the consent that ends its breach. It opens again only if the breach grows."""
    _require_approver(view, case)
    if case.state == CaseState.RESOLVED:
        raise Conflict("This case is already resolved.")
    is_consent = closure == Case.Closure.CONSENT
    if not (reason := reason.strip()):
        raise Invalid("Say who consented, when, and where that is written." if is_consent else "Say why, in `reason`.")
    if is_consent and case.rule == UNREAD_EDIT:
        raise Invalid("An edit that no rule could judge is no breach to consent to. Call it harmless, or dismiss it.")
    resolution = "A consent was recorded." if is_consent else "A person dismissed it."
    ended = {"state": CaseState.RESOLVED, "resolution": resolution, "closure": closure, "extent": _extent(view, case)}
    if is_consent:
        return _decide(view, case, "case.consented", "Consent of", reason, **ended)
    return update(view.scope, case, "case.dismissed", remediation=reason, decision="", **ended)


def _extent(view: TenantGraph, case: Case) -> list[str]:
    """What is in breach as things stand."""
    whole, rule = open_whole(view), rules_of(view.scope)[case.rule]
    is_ahead = case.change and (rule.is_about_an_event or case.change.state == Change.State.SCHEDULED)
    graph, focus = (
        previews.setting(whole, case.change, rule) if case.change and is_ahead else (whole, Focus(timezone.localdate()))
    )
    own = (finding for finding in findings(graph, rule, focus) if (rule.name, *finding.key) == breach_of(graph, case))
    return next(map(extent_of, own), [])


def deciders(view: TenantGraph, case: Case) -> set[Member]:
    """The admins, and the assignee and the approvers whom an admin has linked to members."""
    linked = people.members(view, by_admin_only=True)
    # Any member can be given a case, by themselves too, so that alone gives no say.
    assignee = None if case.assigned_member_id else directory(view).get(case.assignee_id)
    entitled = {linked[person] for person in (assignee, *people.approvers(view)) if person in linked}
    return {*organizations.admins(view.scope), *(one for one in entitled if Role(one.role).includes(Role.MEMBER))}


def may_decide(view: TenantGraph, case: Case) -> bool:
    return view.scope.allows(Role.ADMIN) or view.scope.person in deciders(view, case)


def _require_approver(view: TenantGraph, case: Case) -> None:
    view.scope.require_write(Role.MEMBER, "approve remediations or close cases")
    if not may_decide(view, case):
        raise Forbidden("Only an admin, or an assignee or approver whom an admin has linked, can decide this.")


def _decide(view: TenantGraph, case: Case, event: str, heading: str, text: str, **outcome: Any) -> Case:
    """Update the case, and write what was decided as a decision that later cases and answers recall."""
    scope, known = view.scope, directory(view)
    signer = next((person for person, member in people.members(view).items() if member == scope.person), None)
    title = f"{heading} {case.subject}: {shorten(text, 80)}"
    name = Name("decision", title, derived_id(case.uid, text), NameStanding.DECLARED)
    concerned = list(filter(None, map(known.get, dict.fromkeys([case.subject_id, case.cause_id]))))
    grounds = [{entity.named_by} for entity in (*concerned, signer) if entity] + [{number} for number in case.sources]
    with transaction.atomic():
        case = update(scope, case, event, remediation=text, decision=name.id, **outcome)
        of_cases.decided(view, case)
        correction = corrections.add_reading(scope, _decision(name, text, signer or scope.actor, concerned), grounds)
    corrections.show_at_once(view, correction)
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

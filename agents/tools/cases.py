"""Tools for obligations, rules and cases. The rules decide; a caller can only ask."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated

from django.utils import timezone
from pydantic import BaseModel, Field

from agents.tools.curation import Note
from agents.tools.entities import AsOf, Limit, NameText, ends_of, one_entity, sources_of
from agents.tools.registry import Result, tool, writes
from impact import case_actions, cases, people, previews, verdicts
from impact.models import Case, CaseState, Outcome, Severity, Verdict
from impact.reliance.basis import Slot
from impact.reports import ProofOut, VerdictOut, shown_steps
from impact.rules import RULES, Focus, Rule, findings, rules_of, world
from impact.rules.unread import UNREAD_EDIT
from infra.errors import Conflict, Invalid, NotFound
from ingestion.history import open_as_of
from knowledge import changes
from knowledge.evidence import Citation
from knowledge.graph import facts
from knowledge.graph.directory import Entity, directory
from knowledge.graph.shapes import FactOut, evidence_of
from knowledge.schema import TenantGraph, open_graph, open_whole
from tenants import organizations
from tenants.scope import Scope

RuleName = Annotated[str, Field(description=f"One of {', '.join(RULES)}, or one that an admin has defined.")]
ChangeId = Annotated[NameText | None, Field(description="The id of the change in question.")]
_MAX_SLOTS = 200


class ObligationOut(BaseModel):
    about: str
    terms: list[str] = Field(description="The regions that are allowed, or the value.")
    chain: list[FactOut]
    evidence: list[Citation]


@tool()
def obligations(scope: Scope, *, customer: NameText, as_of: AsOf = None) -> Result[list[ObligationOut]]:
    """Read what a customer's contracts demand: where its data may be, the notice that it is owed, and so on."""
    view = open_as_of(scope, as_of)
    entity, known = one_entity(view, customer), world(view)
    data, used = [], []
    for limit in known.residencies(entity):
        used += (chain := [*limit.chain, *limit.allows, *limit.forbids])
        shown = [FactOut.of(fact) for fact in chain]
        regions = [fact.object.name for fact in limit.allows] + [f"not {fact.object.name}" for fact in limit.forbids]
        quotes = evidence_of(shown[len(limit.chain) :])
        data.append(ObligationOut(about="data residency", terms=regions, chain=shown, evidence=quotes))
    for term, way in known.terms(entity).items():
        for said in profile.attributes.get("notice", ()) if (profile := known.profiles.get(term)) else ():
            used += way
            about = (profile and profile.value("type")) or "notice"
            shown = [FactOut.of(fact) for fact in way]
            data.append(ObligationOut(about=about, terms=[said.value], chain=shown, evidence=[said.citation]))
    for kind in ("deletion", "breach_notice", "ai_training", "uptime"):
        for provision in known.promised(entity, kind):
            about, quotes = kind.replace("_", " "), list(provision.evidence)
            data.append(ObligationOut(about=about, terms=[provision.in_words], chain=[], evidence=quotes))
    evidence = [citation for duty in data for citation in (*duty.evidence, *evidence_of(duty.chain))]
    return Result(data=data, evidence=list(dict.fromkeys(evidence)), sources=sources_of({entity, *ends_of(used)}))


def _rule(scope: Scope, name: str) -> Rule:
    if name not in (rules := rules_of(scope)):
        raise Invalid(f"There is no rule of that name. The rules are: {', '.join(rules)}.")
    return rules[name]


def _setting(view: TenantGraph, rule: Rule, change_id: str | None) -> tuple[TenantGraph, Focus]:
    whole = open_whole(view)
    if not change_id:
        if rule.is_about_an_event:
            raise Invalid(f"{rule.name} judges a change. Give its id in `change`.")
        return whole, Focus(timezone.localdate())
    return previews.setting(whole, changes.get_change(view.scope, change_id), rule)


def _in(whole: TenantGraph, entity: Entity) -> Entity:
    if found := directory(whole).get(entity.id) or directory(whole).get(min(entity.nodes)):
        return found
    raise NotFound("That entity is not part of this change.", code="unknown_entity")


@tool()
def evaluate_rule(
    scope: Scope,
    *,
    rule: RuleName,
    subject: NameText | None = None,
    cause: Annotated[NameText | None, Field(description="Only this vendor, or retired service.")] = None,
    change: ChangeId = None,
) -> Result[list[VerdictOut]]:
    """Run a rule on the graph as it is now, for one customer or all, and get each verdict with its proof."""
    view = open_graph(scope)
    whole, focus = _setting(view, chosen := _rule(scope, rule), change)
    if cause:
        focus = replace(focus, causes=frozenset([_in(whole, one_entity(view, cause))]))
    found = _as_things_stand(whole, verdicts.of_findings(chosen, findings(whole, chosen, focus)), change)
    if subject:
        wanted = _in(whole, one_entity(view, subject)).id
        found = [verdict for verdict in found if verdict.subject_id == wanted]
    shown = verdicts.seen_by(view, found)
    data = [VerdictOut.of(verdict) for verdict in shown]
    return Result(
        data=data,
        evidence=list(dict.fromkeys(citation for verdict in data for citation in verdict.evidence)),
        sources={number for verdict in shown for number in verdict.sources},
        slots=_slots(view, shown, is_for_one=bool(subject)),
        is_all_relied_on=True,
    )


def _as_things_stand(whole: TenantGraph, found: list[Verdict], change: str | None) -> list[Verdict]:
    """An edit that no rule could judge leaves customers in doubt, until a person has closed its case."""
    reviews = dict(cases.awaiting_review(whole.scope).values_list("change__uid", "about"))
    if change not in reviews:
        found = [verdict for verdict in found if verdict.rule != UNREAD_EDIT]
    in_doubt = filter(None, (directory(whole).get(id) for about in reviews.values() for id in about))
    return verdicts.doubted(found, {customer.id for customer in in_doubt})


def _slots(view: TenantGraph, shown: list[Verdict], *, is_for_one: bool) -> list[Slot]:
    """Return the lists whose growth would change these verdicts: regions, contracts, and who reaches the vendor."""
    known, slots = directory(view), set()
    for verdict in shown:
        terms = {step.id.split(".")[0] for step in verdict.proof.obligation if step.predicate in ("ALLOWS", "FORBIDS")}
        slots |= {Slot(entity=id, predicate=predicate) for id in terms for predicate in ("ALLOWS", "FORBIDS")}
        slots.add(Slot(entity=verdict.subject_id, predicate="BOUND_BY"))
        if cause := known.get(verdict.cause_id):
            slots.add(Slot(entity=cause.id, predicate="PROCESSES_IN"))
            reach = Slot(entity=verdict.subject_id, is_deep=True, kinds=(cause.kind,))
            slots.add(reach if is_for_one else Slot(entity=cause.id, outward=False, is_deep=True, kinds=("customer",)))
    return [slot.filled(view) for slot in list(slots)[:_MAX_SLOTS]]


class Precedent(BaseModel):
    id: str
    name: str
    evidence: Citation


class CaseOut(ProofOut):
    id: str
    subject: str
    rule: str
    state: CaseState
    assignee: str | None
    severity: Severity
    change: str | None
    owners: list[str]
    ownership: list[FactOut]
    precedents: list[Precedent] = Field(description="Earlier decisions on its subject, its cause or the owned system.")
    remediation: str | None
    decision: str | None = Field(description="The id of the decision that approved the remediation.")
    resolution: str | None
    closure: Case.Closure | None = Field(description="If a person closed it. Their reason is in `remediation`.")
    created_at: datetime


def shown_cases(view: TenantGraph, found: list[Case]) -> list[CaseOut]:
    ids = {id for case in found for id in case.precedents}
    earlier = {id: entity for id in ids if (entity := directory(view).get(id))}
    profiles = facts.profiles(view, set(earlier.values())) if earlier else {}

    def precedent(entity: Entity) -> Precedent:
        summary = profiles[entity].attributes.get("summary")
        quote = summary[0].citation if summary else profiles[entity].named_at
        return Precedent(id=entity.id, name=entity.name, evidence=quote)

    return [
        CaseOut.model_validate(
            {name: getattr(case, name) for name in ("subject", "rule", "state", "severity", "owners")}
            | {
                name: getattr(case, name) or None
                for name in ("assignee", "remediation", "decision", "resolution", "closure")
            }
            | ProofOut.fields_of(case.proof)
            | {
                "id": case.uid,
                "change": case.change.uid if case.change else None,
                "ownership": shown_steps(case.ownership),
                "precedents": [precedent(earlier[id]) for id in case.precedents if earlier.get(id) in profiles],
                "created_at": case.created_at,
            }
        )
        for case in found
    ]


def _result(view: TenantGraph, found: list[Case]) -> Result[list[CaseOut]]:
    data = shown_cases(view, found)
    quotes: list[Citation] = []
    for case in data:
        quotes += [*case.evidence, *evidence_of(case.ownership), *(earlier.evidence for earlier in case.precedents)]
    return Result(data=data, evidence=list(dict.fromkeys(quotes)), sources={n for case in found for n in case.sources})


@tool()
def list_cases(
    scope: Scope, *, subject: NameText | None = None, state: CaseState | None = None, limit: Limit = 50
) -> Result[list[CaseOut]]:
    """List cases, newest first, each with its proof, its owners and who must act."""
    view = open_graph(scope)
    listed = cases.cases(scope).filter(**({"state": state} if state else {}))
    found = list(listed if subject else listed[: limit + 1])
    if subject:
        entity = one_entity(view, subject)
        found = [case for case in found if entity in map(directory(view).get, case.about)]
    return _result(view, found[:limit]).model_copy(update={"truncated": len(found) > limit})


@writes
def create_case(scope: Scope, *, rule: RuleName, subject: NameText, change: ChangeId = None) -> Result[list[CaseOut]]:
    """Open a case for each of a subject's breaches of a rule. The rule is run again, and without a violation this is
    refused. A breach that has a case keeps it."""
    view = open_graph(scope)
    whole, focus = _setting(view, chosen := _rule(scope, rule), change)
    entity = _in(whole, one_entity(view, subject))
    own = [finding for finding in findings(whole, chosen, focus) if finding.subject == entity]
    if not (opened := cases.open_cases(whole, chosen, own, changes.get_change(scope, change) if change else None)):
        found = own[0].outcome if own else "no verdict"
        said = "the breach is that of its direct dependency" if found == Outcome.IMPACTED else f"it gives {found}"
        raise Conflict(f"{rule} finds no violation of its own here: {said}.", code="no_violation")
    result = _result(view, [case for case in opened if scope.reads_all(case.sources)])
    if len(result.data) < len(opened):
        result.notices.append("A case draws on a document that you may not read, so it is not shown.")
    return result


@writes
def assign_case(scope: Scope, *, id: NameText, person: NameText) -> Result[CaseOut]:
    """Assign a case to any member, by address or id, or by name to someone in the team that owns the affected system,
    who needs no account."""
    view, case = open_graph(scope), cases.get_case(scope, id)
    everyone = organizations.members(scope)
    member = everyone.filter(uid=person).first() or organizations.with_email(everyone, person).first()
    linked = (entity for entity, own in people.members(view).items() if own == member)
    result = _result(
        view, [case_actions.assign(view, case, next(linked, member) if member else one_entity(view, person))]
    )
    return result.holding(result.data[0])


@writes
def propose_remediation(
    scope: Scope, *, id: NameText, remediation: Annotated[Note, Field(min_length=1)]
) -> Result[CaseOut]:
    """Say what should be done about a case, which puts it in review. Only a person can approve it."""
    view = open_graph(scope)
    result = _result(view, [case_actions.propose(view, cases.get_case(scope, id), remediation)])
    return result.holding(result.data[0])

"""Tools for obligations, rules and cases. The rules decide; a caller can only ask."""

from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Literal

from django.utils import timezone
from pydantic import BaseModel, Field

from agents.changes import previews
from agents.changes.reports import ProofOut, VerdictOut, shown_steps
from agents.shapes import FactOut, evidence_of
from agents.tools.curation import Note
from agents.tools.entities import AsOf, Limit, NameText, ends_of, one_entity, sources_of
from agents.tools.registry import Result, tool, writes
from infra.errors import Invalid, NotFound
from ingestion.history import open_as_of
from knowledge import records
from knowledge.evidence import Citation
from knowledge.graph import facts
from knowledge.graph.directory import Entity, directory
from knowledge.impact import cases, changes, verdicts
from knowledge.impact.basis import Slot
from knowledge.impact.cases import Case
from knowledge.impact.dependents import Severity
from knowledge.impact.rules import RULES, Focus, Rule, world
from knowledge.impact.rules.unread import UNREAD_EDIT
from knowledge.impact.verdicts import Verdict
from knowledge.schema import View, open_graph, open_whole
from tenants.scope import Scope

if TYPE_CHECKING:
    RuleName = str
else:
    RuleName = Literal[tuple(RULES)]

ChangeId = Annotated[NameText | None, Field(description="The id of the change in question.")]
_MAX_SLOTS = 200


class ObligationOut(BaseModel):
    about: str
    terms: list[str] = Field(description="The regions that are allowed, or the period.")
    chain: list[FactOut]
    evidence: list[Citation]


@tool()
def obligations(scope: Scope, *, customer: NameText, as_of: AsOf = None) -> Result[list[ObligationOut]]:
    """Read what a customer's contracts demand: where its data may be, and the notice that it is owed."""
    view = open_as_of(scope, as_of)
    entity, known = one_entity(view, customer), world(view)
    data, used = [], []
    for limit in known.residencies(entity):
        used += (chain := [*limit.chain, *limit.allows, *limit.forbids])
        shown = [FactOut.of(fact) for fact in chain]
        regions = [fact.object.name for fact in limit.allows] + [f"not {fact.object.name}" for fact in limit.forbids]
        quotes = evidence_of(shown[len(limit.chain) :])
        data.append(ObligationOut(about="data residency", terms=regions, chain=shown, evidence=quotes))
    for one, way in known.terms(entity).items():
        for said in profile.attributes.get("notice", ()) if (profile := known.profiles.get(one)) else ():
            used += way
            about = (profile and profile.value("type")) or "notice"
            shown = [FactOut.of(fact) for fact in way]
            data.append(ObligationOut(about=about, terms=[said.value], chain=shown, evidence=[said.citation]))
    evidence = [citation for one in data for citation in (*one.evidence, *evidence_of(one.chain))]
    return Result(data=data, evidence=list(dict.fromkeys(evidence)), sources=sources_of({entity, *ends_of(used)}))


def _setting(view: View, rule: Rule, change_id: str | None) -> tuple[View, Focus]:
    whole = open_whole(view)
    if not change_id:
        if rule.is_about_an_event:
            raise Invalid(f"{rule.name} judges a change. Give its id in `change`.")
        return whole, Focus(timezone.localdate())
    return previews.setting(whole, changes.get_change(view.scope, change_id), rule)


def _in(whole: View, entity: Entity) -> Entity:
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
    whole, focus = _setting(view, RULES[rule], change)
    if cause:
        focus = replace(focus, causes=frozenset([_in(whole, one_entity(view, cause))]))
    found = _as_things_stand(whole, verdicts.evaluate(RULES[rule], world(whole), focus), change)
    if subject:
        wanted = _in(whole, one_entity(view, subject)).id
        found = [one for one in found if one.subject_id == wanted]
    shown = verdicts.seen_by(view, found)
    data = [VerdictOut.of(one) for one in shown]
    return Result(
        data=data,
        evidence=list(dict.fromkeys(citation for one in data for citation in one.evidence)),
        sources={number for one in shown for number in one.sources},
        slots=_slots(view, shown, is_for_one=bool(subject)),
        is_all_relied_on=True,
    )


def _as_things_stand(whole: View, found: list[Verdict], change: str | None) -> list[Verdict]:
    """An edit that no rule could judge leaves customers in doubt, until a person has closed its case."""
    reviews = cases.awaiting_review(whole)
    if not any(case.key == change for case in reviews):
        found = [one for one in found if one.rule != UNREAD_EDIT]
    in_doubt = filter(None, (directory(whole).get(id) for case in reviews for id in case.about))
    return verdicts.doubted(found, {customer.id for customer in in_doubt})


def _slots(view: View, shown: list[Verdict], *, is_for_one: bool) -> list[Slot]:
    """What would change these verdicts by growing: a vendor's regions, a contract's, and who reaches the vendor."""
    known, slots = directory(view), set()
    for one in shown:
        terms = {step.id.split(".")[0] for step in one.proof.obligation if step.predicate in ("ALLOWS", "FORBIDS")}
        slots |= {Slot(entity=id, predicate=predicate) for id in terms for predicate in ("ALLOWS", "FORBIDS")}
        slots.add(Slot(entity=one.subject_id, predicate="BOUND_BY"))
        if cause := known.get(one.cause_id):
            slots.add(Slot(entity=cause.id, predicate="PROCESSES_IN"))
            reach = Slot(entity=one.subject_id, is_deep=True, kinds=(cause.kind,))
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
    state: cases.State
    assignee: str | None
    severity: Severity
    change: str | None
    owners: list[str]
    ownership: list[FactOut]
    precedents: list[Precedent] = Field(description="Earlier decisions on its subject, its cause or the owned system.")
    remediation: str | None
    decision: str | None = Field(description="The id of the decision that approved the remediation.")
    resolution: str | None
    created_at: datetime


def shown_cases(view: View, found: list[Case]) -> list[CaseOut]:
    ids = {id for case in found for id in case.precedents}
    earlier = {id: one for id in ids if (one := directory(view).get(id))}
    profiles = facts.profiles(view, set(earlier.values())) if earlier else {}

    def precedent(entity: Entity) -> Precedent:
        summary = profiles[entity].attributes.get("summary")
        return Precedent(
            id=entity.id, name=entity.name, evidence=summary[0].citation if summary else profiles[entity].named_at
        )

    return [
        CaseOut.model_validate(
            case.model_dump(include={"id", "subject", "rule", "state", "assignee", "severity", "owners"})
            | {name: getattr(case, name) or None for name in ("remediation", "decision", "resolution")}
            | ProofOut.fields_of(case.proof)
            | {
                "change": case.key,
                "ownership": shown_steps(case.ownership),
                "precedents": [precedent(earlier[id]) for id in case.precedents if earlier.get(id) in profiles],
                "created_at": case.created_at,
            }
        )
        for case in found
    ]


def _result(view: View, found: list[Case]) -> Result[list[CaseOut]]:
    data = shown_cases(view, found)
    quotes = (
        c for one in data for c in (*one.evidence, *evidence_of(one.ownership), *(p.evidence for p in one.precedents))
    )
    return Result(data=data, evidence=list(dict.fromkeys(quotes)), sources={n for case in found for n in case.sources})


@tool()
def list_cases(
    scope: Scope, *, subject: NameText | None = None, state: cases.State | None = None, limit: Limit = 50
) -> Result[list[CaseOut]]:
    """List cases, newest first, each with its proof, its owners and who must act."""
    view = open_graph(scope)
    found = records.find(view, Case, states=[state] if state else None)
    if subject:
        entity = one_entity(view, subject)
        found = [case for case in found if entity in map(directory(view).get, case.about)]
    return _result(view, found[:limit]).model_copy(update={"truncated": len(found) > limit})


@writes
def create_case(scope: Scope, *, rule: RuleName, subject: NameText, change: ChangeId = None) -> Result[list[CaseOut]]:
    """Open a case for each of a subject's breaches of a rule. The rule is run again, and without a violation this is
    refused. A breach that has a case keeps it."""
    view = open_graph(scope)
    whole, focus = _setting(view, RULES[rule], change)
    opened = cases.open_cases(whole, RULES[rule], _in(whole, one_entity(view, subject)), focus, change=change)
    result = _result(view, records.get_all(view, Case, [case.id for case in opened]))
    if len(result.data) < len(opened):
        result.notices.append("A case draws on a document that you may not read, so it is not shown.")
    return result


@writes
def assign_case(scope: Scope, *, id: NameText, person: NameText) -> Result[CaseOut]:
    """Assign a case to someone in the team that owns the affected system. They need no account."""
    view = open_graph(scope)
    result = _result(view, [cases.assign(view, cases.get_case(view, id), one_entity(view, person))])
    return result.holding(result.data[0])


@writes
def propose_remediation(
    scope: Scope, *, id: NameText, remediation: Annotated[Note, Field(min_length=1)]
) -> Result[CaseOut]:
    """Say what should be done about a case, which puts it in review. Only a person can approve it."""
    view = open_graph(scope)
    result = _result(view, [cases.propose(view, cases.get_case(view, id), remediation)])
    return result.holding(result.data[0])

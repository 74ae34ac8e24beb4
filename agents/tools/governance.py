"""Checking work against the decisions that govern it."""

from pydantic import BaseModel, Field

from agents.tools.entities import NameText, ends_of, one_entity, sources_of
from agents.tools.registry import Result, tool
from agents.tools.search import Text
from infra.errors import Invalid
from knowledge.evidence import Citation
from knowledge.graph import governance
from knowledge.graph.shapes import EntityOut, FactOut, evidence_of
from knowledge.schema import open_graph
from tenants.scope import Scope


class FindingOut(BaseModel):
    outcome: governance.Outcome
    explanation: str
    entity: EntityOut
    decision: EntityOut | None
    approvers: list[str]
    facts: list[FactOut]
    decided: Citation | None = Field(description="What the decision says.")


@tool()
def check_proposal(scope: Scope, *, text: Text | None = None, work: NameText | None = None) -> Result[list[FindingOut]]:
    """Hold the `text` of a proposal, or a known pull request or issue (`work`), against the decisions in force for
    what it touches."""
    if not (text or work):
        raise Invalid("Give `text`, `work` or both.")
    view = open_graph(scope)
    item = one_entity(view, work) if work else None
    found = governance.review(view, f"{item.name if item else ''}. {text or ''}", item)
    data, named = [], {item} if item else set()
    for finding in found:
        record = finding.record
        approvals = record.by("APPROVED") if record else []
        summary = record.profile.attributes.get("summary") if record else None
        named |= {finding.entity, *ends_of([*finding.chain, *approvals])}
        data.append(
            FindingOut(
                outcome=finding.outcome,
                explanation=finding.explanation,
                entity=EntityOut.of(finding.entity),
                decision=EntityOut.of(record.decision) if record else None,
                approvers=[fact.subject.name for fact in approvals],
                facts=[FactOut.of(fact) for fact in (*finding.chain, *approvals)],
                decided=summary[0].citation if summary else None,
            )
        )
    evidence = evidence_of(fact for finding in data for fact in finding.facts)
    evidence += [finding.decided for finding in data if finding.decided]
    return Result(data=data, evidence=evidence, sources=sources_of(named))

"""Tools for what relies on what: registering, checking, asking who relies on a rule, and mending."""

from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from agents.outside import approvals
from agents.tools.curation import Note
from agents.tools.entities import MOMENT, Ids, Label, NameText
from agents.tools.registry import Result, by_a_person, tool, writes
from agents.tools.search import Text
from impact import reports
from impact.models import Holding, Kind, Severity
from impact.reliance import freshness, registering, tasks
from impact.reliance.registering import Quotation
from impact.reports import HolderOut, Naming, ReasonOut
from knowledge.evidence import Citation
from knowledge.language.dates import end_of
from knowledge.schema import open_graph
from tenants.scope import Scope


class FreshnessOut(BaseModel):
    state: freshness.Freshness
    reasons: list[ReasonOut]


@tool()
def check_fresh(scope: Scope, *, id: str) -> Result[FreshnessOut]:
    """Before you act on an answer, a memory, a fact, a plan, an approval or something that you registered, ask whether
    it still holds. Act only on `fresh`."""
    reasons = approvals.check(open_graph(scope), id.strip())
    data = FreshnessOut(state=freshness.state_of(reasons), reasons=[ReasonOut.of(reason) for reason in reasons])
    evidence = [citation for reason in data.reasons for citation in (reason.stale, reason.current) if citation]
    sources = {number for reason in reasons for number in reason.sources}
    return Result(data=data, evidence=evidence, sources=sources, is_history=True)


class Registered(FreshnessOut):
    id: str
    relies_on: list[Citation]


@writes
def register_dependent(
    scope: Scope,
    *,
    kind: Literal["rule", "plan", "action"],
    name: Annotated[Label, Field(description="Registering the same kind, agent and name again replaces it.")],
    agent: Label = "outside agent",
    relies_on: Ids = [],  # noqa: B006
    quotes: Annotated[list[Quotation], Field(max_length=100)] = [],  # noqa: B006
    due: Annotated[datetime | None, MOMENT, Field(description="When it will be acted on.")] = None,
    severity: Severity | None = None,
) -> Result[Registered]:
    """Register a cached rule, a plan or a pending action with what it relies on, so that a change can reach it."""
    view = open_graph(scope)
    saved = registering.register(
        view, Kind(kind), name, agent, relies_on, quotes, due=due and end_of(due), severity=severity
    )
    checked, evidence = check_fresh(scope, id=saved.uid).data, [cited.shown for cited in saved.basis.quotes]
    return Result(data=Registered(id=saved.uid, relies_on=evidence, **dict(checked)), evidence=evidence)


@writes
def retire_dependent(scope: Scope, *, id: NameText) -> Result[FreshnessOut]:
    """Say that something you registered is done with, or dropped."""
    registering.retire(scope, id)
    return check_fresh(scope, id=id)


class Reliant(BaseModel):
    id: str | None = Field(description="Null for what is another person's own.")
    kind: Kind
    name: str
    keeper: str | None
    agent: str | None
    via: list[str] = Field(description="What it derives from.")
    due: datetime | None


class Reliance(BaseModel):
    statements: list[Citation]
    dependents: list[Reliant]


@tool()
def who_relies_on(
    scope: Scope,
    *,
    rule: Annotated[Text, Field(description="The rule in your own words, a quote of it, or a fact's id.")],
    path: Annotated[NameText | None, Field(description="Only in this document.")] = None,
) -> Result[Reliance]:
    """Find the people, memories, agents, plans, actions and documents that would be wrong if a rule changed."""
    view = open_graph(scope)
    statements, found = registering.relying_on(view, rule, path)
    naming = Naming(scope, {dependent.uid: dependent.kind for dependent in found})
    names = {dependent.uid: naming.name(dependent.uid, dependent) for dependent in found}
    shown = [
        Reliant(
            id=dependent.uid if naming.is_open(dependent) else None,
            kind=Kind(dependent.kind),
            name=names[dependent.uid],
            keeper=naming.keeper(dependent),
            agent=dependent.agent or None,
            via=[names[id] for id in dependent.via if id in names],
            due=dependent.due,
        )
        for dependent in found
    ]
    evidence = [*statements, *(dependent.repeats.shown for dependent in found if dependent.repeats)]
    sources = {number for dependent in found for number in dependent.sources}
    data = Reliance(statements=statements, dependents=shown)
    return Result(data=data, evidence=evidence, sources=sources, is_history=True)


class Claimed(BaseModel):
    lease: str
    until: datetime
    brief: str
    holder: HolderOut


def _shown(scope: Scope, holding: Holding) -> HolderOut:
    return reports.shown_holders(scope, holding.change, [holding])[0]


@writes
def claim_task(
    scope: Scope, *, id: NameText | None = None, minutes: Annotated[int, Field(ge=1, le=1440)] = 30
) -> Result[Claimed | None]:
    """Claim a task that a change left, so that nobody else does it. Without `id`, the one that does harm soonest."""
    if (holding := tasks.claim(scope, id, timedelta(minutes=minutes))) is None:
        return Result(data=None)
    task = holding.task
    assert task.leased_until
    data = Claimed(lease=task.lease, until=task.leased_until, brief=task.brief, holder=_shown(scope, holding))
    return Result(data=data, sources=set(holding.sources))


@writes
def complete_task(
    scope: Scope,
    *,
    id: NameText,
    lease: Annotated[Note, Field(description="From claim_task.")] = "",
    retire: Annotated[bool, Field(description="The registered rule, plan or action is dropped.")] = False,
    dismiss: Annotated[Note, Field(description="Why it needs no mending.")] = "",
) -> Result[HolderOut]:
    """Complete a task. That is refused while its holder still has the old answer, unless you retire or dismiss it."""
    holding = tasks.complete(open_graph(scope), id, lease=lease, retire=retire, dismissal=dismiss)
    return Result(data=_shown(scope, holding), sources=set(holding.sources))


class Patched(BaseModel):
    document_id: str
    version: int


@by_a_person
def apply_patch(
    scope: Scope, *, id: NameText, text: Annotated[Note | None, Field(description="Your own wording.")] = None
) -> Result[Patched]:
    """Apply the patch that a task drafted, as a new version of its document."""
    document = tasks.apply_patch(scope, id, text)
    assert document.latest
    return Result(data=Patched(document_id=document.uid, version=document.latest.number))

"""Tools for what relies on what: registering, checking, asking who relies on a rule, and mending."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from agents.changes import fixers, guard, registering, reports
from agents.changes.registering import Quotation
from agents.changes.reports import HolderOut, Naming, ReasonOut
from agents.tools.curation import Note
from agents.tools.entities import MOMENT, Ids, Label, NameText
from agents.tools.registry import Result, by_a_person, tool, writes
from agents.tools.search import Text
from knowledge.dates import end_of
from knowledge.evidence import Citation
from knowledge.impact import freshness
from knowledge.impact.dependents import Kind, Severity
from knowledge.impact.holdings import Holding
from knowledge.schema import View, open_graph
from tenants.scope import Scope


class Freshness(BaseModel):
    state: freshness.State
    reasons: list[ReasonOut]


@tool()
def check_fresh(scope: Scope, *, id: str) -> Result[Freshness]:
    """Before you act on an answer, a memory, a fact, a plan, an approval or something that you registered, ask whether
    it still holds. Act only on `fresh`."""
    reasons = guard.check(open_graph(scope), id.strip())
    data = Freshness(state=freshness.state_of(reasons), reasons=[ReasonOut.of(one) for one in reasons])
    evidence = [citation for one in data.reasons for citation in (one.stale, one.current) if citation]
    return Result(data=data, evidence=evidence, sources={n for one in reasons for n in one.sources}, is_history=True)


class Registered(Freshness):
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
    checked, evidence = check_fresh(scope, id=saved.id).data, [one.shown for one in saved.basis.quotes]
    return Result(data=Registered(id=saved.id, relies_on=evidence, **dict(checked)), evidence=evidence)


@writes
def retire_dependent(scope: Scope, *, id: NameText) -> Result[Freshness]:
    """Say that something you registered is done with, or dropped."""
    registering.retire(open_graph(scope), id)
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
    naming = Naming(view, [one.id for one in found if one.kind == Kind.PLAN])
    names = {one.id: naming.name(one.id, one.kind, one.name, one.keeper, is_private=bool(one.owner)) for one in found}
    shown = [
        Reliant(
            id=one.id if naming.is_open(one.keeper, is_private=bool(one.owner)) else None,
            kind=one.kind,
            name=names[one.id],
            keeper=naming.keeper(one.keeper, is_private=bool(one.owner)),
            agent=one.agent or None,
            via=[names[id] for id in one.via if id in names],
            due=one.due,
        )
        for one in found
    ]
    evidence = [*statements, *(one.repeats.shown for one in found if one.repeats)]
    sources = {number for one in found for number in one.sources}
    return Result(
        data=Reliance(statements=statements, dependents=shown), evidence=evidence, sources=sources, is_history=True
    )


class Claimed(BaseModel):
    lease: str
    until: datetime
    brief: str
    holder: HolderOut


def _shown(view: View, holding: Holding) -> HolderOut:
    return reports.shown_holders(view, view.scope.organization.changes.get(uid=holding.key), [holding])[0]


@writes
def claim_task(
    scope: Scope, *, id: NameText | None = None, minutes: Annotated[int, Field(ge=1, le=1440)] = 30
) -> Result[Claimed | None]:
    """Claim a task that a change left, so that nobody else does it. Without `id`, the one that does harm soonest."""
    view = open_graph(scope)
    if (claimed := fixers.claim(view, id, 60 * minutes)) is None:
        return Result(data=None)
    task, holding = claimed
    until = datetime.fromtimestamp(task.until / 1e6, task.created_at.tzinfo)
    data = Claimed(lease=task.holder, until=until, brief=task.brief, holder=_shown(view, holding))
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
    view = open_graph(scope)
    holding = fixers.complete(view, id, lease=lease, retire=retire, dismissal=dismiss)
    return Result(data=_shown(view, holding), sources=set(holding.sources))


class Patched(BaseModel):
    document_id: str
    version: int


@by_a_person
def apply_patch(
    scope: Scope, *, id: NameText, text: Annotated[Note | None, Field(description="Your own wording.")] = None
) -> Result[Patched]:
    """Apply the patch that a task drafted, as a new version of its document."""
    document = fixers.apply_patch(open_graph(scope), id, text)
    assert document.latest
    return Result(data=Patched(document_id=document.uid, version=document.latest.number))

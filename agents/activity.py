"""The agents' own work as nodes, linked to the entities that it touched."""

from collections.abc import Sequence

from agents.models import Approval
from infra.cypher import Queries
from knowledge.graph.directory import Entity
from knowledge.records import Record
from knowledge.schema import View

QUERIES = Queries(__file__)


class AgentRun(Record):
    """Its key is its conversation, or whatever else woke it."""

    label = "AgentRun"

    goal: str
    actor: str
    planner: str
    tokens: int = 0


class ToolCall(Record):
    """Its key is its run."""

    label = "ToolCall"

    agent: str
    tool: str
    milliseconds: float


class ApprovalCopy(Record):
    """Its key is the run that asked. SQL owns an approval, and nothing is authorised from this."""

    label = "Approval"

    tool: str


def save(view: View, run: AgentRun, calls: Sequence[ToolCall], finished: Sequence[str]) -> None:
    """One write, since a person is waiting. `finished` are the leases of the hand-offs that the run completed."""
    view.graph.write(QUERIES["save"], run=run.row(), calls=[call.row() for call in calls], finished=finished)


def link_approval(view: View, approval: Approval) -> None:
    copy = ApprovalCopy(
        id=approval.uid,
        key=approval.run or None,
        owner=approval.requester.uid,
        sources=approval.sources,
        state=approval.state,
        tool=approval.tool,
    )
    view.graph.write(QUERIES["approval"], row=copy.row())


def touching(view: View, entity: Entity, limit: int) -> list[tuple[AgentRun, list[str]]]:
    """The visible runs, newest first, each with the tools through which it touched the entity."""
    rows = view.graph.read(QUERIES["touching"], nodes=list(entity.nodes), limit=limit)
    return [(AgentRun.of(run), list(dict.fromkeys(ToolCall.of(call).tool for call in calls))) for run, calls in rows]

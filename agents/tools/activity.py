"""Tools that look at the agents' own work."""

from datetime import datetime

from pydantic import BaseModel

from agents import activity
from agents.tools.entities import Limit, NameText, one_entity
from agents.tools.registry import Result, tool
from knowledge.schema import open_graph
from tenants.scope import Scope


class RunOut(BaseModel):
    id: str
    goal: str
    actor: str
    planner: str
    state: str
    tools: list[str]
    created_at: datetime


@tool()
def runs_touching(scope: Scope, *, entity: NameText, limit: Limit = 20) -> Result[list[RunOut]]:
    """Find the agent runs that touched an entity, newest first: your own, and those that no person started."""
    view = open_graph(scope)
    found = activity.touching(view, one_entity(view, entity), limit + 1)
    data = [
        RunOut(
            id=run.uid,
            tools=tools,
            **{name: getattr(run, name) for name in ("goal", "actor", "planner", "state", "created_at")},
        )
        for run, tools in found[:limit]
    ]
    sources = {number for run, _ in found[:limit] for number in run.sources}
    return Result(data=data, truncated=len(found) > limit, sources=sources)

"""The record of the agents' own work."""

from collections.abc import Sequence

from agents.models import AgentRun, ToolCall
from impact.models import Task
from infra.cypher import Queries
from knowledge import projection
from knowledge.graph.directory import Entity
from knowledge.schema import TenantGraph
from tenants.scope import Scope

QUERIES = Queries(__file__)


def save(scope: Scope, run: AgentRun, calls: Sequence[ToolCall], hand_offs: Sequence[Task] = ()) -> None:
    """Save a run with its calls and hand-offs, in the caller's transaction. The graph gets its copies later."""
    run.organization, run.owner = scope.organization, scope.member
    run.about = list(dict.fromkeys(id for call in calls for id in call.about))
    run.save()
    for call in calls:
        call.run = run
    ToolCall.objects.bulk_create(calls)
    projection.refresh(scope, [run, *Task.objects.bulk_create(hand_offs)], is_urgent=False)


def touching(view: TenantGraph, entity: Entity, limit: int) -> list[tuple[AgentRun, list[str]]]:
    """The visible runs, newest first, each with the tools through which it touched the entity."""
    projection.catch_up(view)
    ids = [id for [id] in view.graph.read(QUERIES["touching"], nodes=list(entity.nodes), limit=limit)]
    runs = AgentRun.objects.visible_to(view.scope).filter(uid__in=ids).prefetch_related("calls").order_by("-pk")

    def tools(run: AgentRun) -> list[str]:
        return list(dict.fromkeys(call.tool for call in run.calls.all() if not entity.nodes.isdisjoint(call.about)))

    return [(run, tools(run)) for run in runs]

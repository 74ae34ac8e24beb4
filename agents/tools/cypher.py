"""The way out for questions that no other tool covers."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from agents.models import AgentRun, ToolCall
from agents.tools.registry import Result, tool
from infra.ids import derived_id
from knowledge import projection
from knowledge.graph import freeform
from knowledge.graph.directory import directory
from knowledge.graph.freeform import MAX_ROWS, Layer
from knowledge.projection import Node
from knowledge.schema import TenantGraph, open_graph
from tenants.scope import Scope

_MAX_RECORDS = 20_000
_LABELS = ("AgentRun", "ToolCall", "Task", "Approval", "Memory", "Case")  # runs first, since others point at them


@tool()
def graph_query(scope: Scope, *, cypher: Annotated[str, Field(min_length=1)]) -> Result[list[dict[str, Any]]]:
    """Run one read-only Cypher query on what you may see. Entities are (:Entity {id, name, kind}), also labelled by
    kind (:Service, :Team), and facts are edges {quote, path}; graph_schema lists both. There are also (:Chunk {text})
    -[:PART_OF]->(:Doc {path, title}), (:ToolCall)-[:PART_OF]->(:AgentRun), and (:Memory or :Case)-[:ABOUT]->(:Entity).
    Paths need an upper bound. CALL, XOR, range, reduce, =~ and EXISTS {} are not available."""
    freeform.check(cypher)
    view = open_graph(scope)
    layers = [_layer(view, label) for label in _LABELS if label in cypher]
    rows, sources = freeform.run(view, cypher, layers)
    is_partial = any(len(layer.nodes) == _MAX_RECORDS for layer in layers)
    return Result(data=rows[:MAX_ROWS], truncated=len(rows) > MAX_ROWS or is_partial, sources=sources)


def _layer(view: TenantGraph, label: str) -> Layer:
    """Build a label's nodes from their SQL rows, since the graph's copies may be a moment behind."""
    found, known = list(_nodes(view.scope, label)), directory(view)
    nodes = [node.properties | {"id": id, "at": row.created_at.isoformat()} for id, row, node in found]
    edges = {("ABOUT", "Entity"): [[id, e.id] for id, _, node in found for end in node.about if (e := known.get(end))]}
    if in_runs := [[id, node.run] for id, _, node in found if node.run]:
        edges["PART_OF", "AgentRun"] = in_runs
    return Layer(label, nodes, edges, {number for _, row, _ in found for number in row.sources})


def _nodes(scope: Scope, label: str) -> Iterator[tuple[str, Any, Node]]:
    """Yield each visible node of a label, with its id and the row that gives its time and sources."""
    if label == "ToolCall":
        calls = ToolCall.objects.filter(run__in=AgentRun.objects.visible_to(scope)).select_related("run")
        for call in calls.order_by("-pk")[:_MAX_RECORDS]:
            properties = {name: getattr(call, name) for name in ("agent", "tool", "milliseconds")}
            yield derived_id(call.run.uid, call.pk), call.run, Node(properties, call.about, call.run.uid)
        return
    rows: Any = projection.rows_of(scope, label).order_by("-pk")
    if label == "Approval":
        visible = rows.filter(requester=scope.member, sources__all_in=scope.readable)
    else:
        visible = rows.visible_to(scope)
    yield from ((row.uid, row, row.as_node()) for row in visible[:_MAX_RECORDS])

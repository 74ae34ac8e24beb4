"""The way out for questions that no other tool covers."""

from typing import Annotated, Any

from pydantic import Field

from agents.activity import AgentRun, ApprovalCopy, ToolCall
from agents.memory import Memory
from agents.tasks import Task
from agents.tools.registry import Result, tool
from knowledge import records
from knowledge.graph import freeform
from knowledge.graph.directory import directory
from knowledge.graph.freeform import MAX_ROWS, Layer
from knowledge.records import Record
from knowledge.schema import View, open_graph
from tenants.scope import Scope

_MAX_RECORDS = 20_000
# The fields that a query sees. Runs come first, since others point at them.
_RECORDS: dict[type[Record], set[str]] = {
    AgentRun: {"state", "goal", "actor", "planner", "tokens"},
    ToolCall: {"agent", "tool", "milliseconds"},
    Task: {"state", "agent", "brief"},
    ApprovalCopy: {"state", "tool"},
    Memory: {"kind", "text", "author"},
}


@tool()
def graph_query(scope: Scope, *, cypher: Annotated[str, Field(min_length=1)]) -> Result[list[dict[str, Any]]]:
    """Run one read-only Cypher query on what you may see. Entities are (:Entity {id, name, kind}), also labelled by
    kind (:Service, :Team), and facts are edges {quote, path}; graph_schema lists both. There are also (:Chunk {text})
    -[:PART_OF]->(:Doc {path, title}), (:ToolCall)-[:PART_OF]->(:AgentRun), and (:Memory)-[:ABOUT]->(:Entity). Paths
    need an upper bound. CALL, XOR, range, reduce, =~ and EXISTS {} are not available."""
    freeform.check(cypher)
    view = open_graph(scope)
    layers = [_layer(view, kind) for kind in _RECORDS if kind.label in cypher]
    rows, sources = freeform.run(view, cypher, layers)
    is_partial = any(len(layer.nodes) == _MAX_RECORDS for layer in layers)
    return Result(data=rows[:MAX_ROWS], truncated=len(rows) > MAX_ROWS or is_partial, sources=sources)


def _layer(view: View, kind: type[Record]) -> Layer:
    found, known = records.find(view, kind, limit=_MAX_RECORDS), directory(view)
    nodes = [
        one.model_dump(mode="json", include={"id", *_RECORDS[kind]}) | {"at": one.created_at.isoformat()}
        for one in found
    ]
    edges = {("ABOUT", "Entity"): [[one.id, e.id] for one in found for id in one.about if (e := known.get(id))]}
    if kind in (ToolCall, Task, ApprovalCopy):
        edges["PART_OF", "AgentRun"] = [[one.id, one.key] for one in found if one.key]
    return Layer(kind.label, nodes, edges, {number for one in found for number in one.sources})

"""A graph as plain nodes and edges.

FalkorDB's own dumps are not used: an older server cannot load a newer one's, and 4.16 merges one into a live graph.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from infra.batches import batched
from infra.cypher import Graph, Queries, Query, Vector
from infra.ids import new_id
from knowledge import schema
from knowledge.search import vectors

QUERIES = Queries(__file__)

Item = dict[str, Any]

_READ_SIZE = 500
_WRITE_SIZE = 250


def read(graph: Graph) -> Iterator[Item]:
    """The nodes, then the edges. People go on asking meanwhile, and a deleted node's number can pass to a new one."""
    seen: dict[int, str | None] = {}
    for number, label, properties in _pages(graph, QUERIES["nodes"]):
        seen[number] = properties.get("id")
        if "vector" in properties:
            properties["vector"] = [round(value, 5) for value in properties["vector"]]  # as they were written
        yield {"node": number, "label": label, "properties": properties}
    for start, start_id, type, end, end_id, properties in _pages(graph, QUERIES["edges"]):
        if (seen.get(start, ""), seen.get(end, "")) == (start_id, end_id):
            yield {"start": start, "type": type, "end": end, "properties": properties}


def _pages(graph: Graph, query: Query) -> Iterator[list[Any]]:
    [[last]] = graph.read(QUERIES["last_node"])
    for start in range(0, last + 1, _READ_SIZE):
        yield from graph.read(query, start=start, end=start + _READ_SIZE)


def load(graph: Graph, items: Iterable[Item], *, clock: int) -> None:
    """Where there is no graph. Indexes come first, so that none is ever under construction. `Meta` comes last."""
    graph.create()
    schema.register_names(graph)
    numbers: dict[int, int] = {}  # old: new
    meta, has_vector_index = {}, False
    for batch in batched(items, _WRITE_SIZE):
        nodes, edges = defaultdict(list), defaultdict(list)
        for item in batch:
            if "type" in item:
                edges[item["type"]].append(item)
            elif item["label"] == "Meta":
                meta = item["properties"]
            else:
                nodes[item["label"]].append(item)
        if "Embedding" in nodes and not has_vector_index:
            dimension = len(nodes["Embedding"][0]["properties"]["vector"])
            schema.create_index(graph, vectors.QUERIES["create_index"].filled(dimension=str(dimension)))
            schema.await_indexes(graph)
            has_vector_index = True
        for label, some in nodes.items():
            created = graph.write(QUERIES["add_nodes"].filled(label=label), rows=[_node(item) for item in some])
            numbers |= {row[0]: row[1] for row in created}
        for type, some in edges.items():
            rows = [[numbers[item["start"]], numbers[item["end"]], item["properties"]] for item in some]
            graph.write(QUERIES["add_edges"].filled(type=type), rows=rows)
    meta |= {"schema": schema.FINGERPRINT, "revision": new_id(), "clock": clock}
    graph.write(schema.QUERIES["stamp"], values=meta if has_vector_index else meta | {"model": None})


def _node(item: Item) -> list[Any]:
    properties = dict(item["properties"])
    vector = properties.pop("vector", None)
    return [item["node"], properties, vector and Vector(vector)]

"""Whole-graph algorithms, run in a disposable FalkorDB on a copy of what the reader may see."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from infra.batches import batched
from infra.caches import Recent
from infra.cypher import Queries
from infra.disposable import Disposable, disposable
from knowledge.graph import facts
from knowledge.graph.directory import Entity
from knowledge.graph.facts import Fact
from knowledge.schema import View
from knowledge.vocabulary import KINDS

QUERIES = Queries(__file__)

_WRITE_SIZE = 5000
_MAX_SAMPLES = 256  # betweenness is exact up to this many entities, and estimated beyond


class Algorithm(StrEnum):
    PAGERANK = "pagerank"
    BETWEENNESS = "betweenness"
    LABEL_PROPAGATION = "label_propagation"
    WCC = "wcc"


@dataclass(frozen=True)
class Replica:
    dump: bytes
    entities: dict[str, Entity]
    sources: set[int]


_replicas: Recent[Replica] = Recent(8)


def run(view: View, algorithm: Algorithm) -> tuple[dict[Entity, float], set[int]]:
    """A score or a group number for each entity in the dependency graph, and the sources of that graph."""

    def copy() -> Replica:
        found = facts.find(view, predicates=["DEPENDS_ON"])
        ends = {end for fact in found for end in (fact.subject, fact.object)}
        return replicate(ends, found, as_type="DEPENDS_ON")

    replica = _replicas.get((view.cache_key, "dependencies"), copy)
    if not replica.entities:
        return {}, set()
    with disposable(replica.dump) as graph:
        rows = graph.read(QUERIES[algorithm], samples=min(len(replica.entities), _MAX_SAMPLES))
    return {replica.entities[id]: value for id, value in rows}, replica.sources


def replicate(entities: Iterable[Entity], found: Sequence[Fact], *, as_type: str | None = None) -> Replica:
    by_id = {entity.id: entity for entity in sorted(entities, key=lambda entity: entity.id)}
    nodes, edges = defaultdict(list), defaultdict(list)
    for entity in by_id.values():
        nodes[KINDS[entity.kind].label].append([entity.id, entity.name, entity.kind])
    for fact in found:
        proof = fact.supports[0]
        quote = None if as_type else proof.citation.quote
        edges[as_type or fact.predicate].append([fact.subject.id, fact.object.id, quote, proof.source.path])
    with disposable() as graph:
        graph.write(QUERIES["index"])
        graph.await_indexes()
        load(graph, "nodes", "label", nodes)
        load(graph, "edges", "type", edges)
        dump = graph.dump()
    sources = {use.source for entity in by_id.values() for use in entity.uses}
    return Replica(dump, by_id, sources)


def load(graph: Disposable, query: str, slot: str, groups: Mapping[str, list[Any]]) -> None:
    for name, rows in groups.items():
        for batch in batched(rows, _WRITE_SIZE):
            graph.write(QUERIES[query].filled(**{slot: name}), rows=batch)

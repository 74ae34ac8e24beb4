"""Copies of what a reader may see, for a disposable FalkorDB, and the algorithms that run over all dependencies."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from infra.batches import batched
from infra.caches import Recent
from infra.cypher import Queries
from infra.disposable import Disposable, disposable
from knowledge.graph import clusters, facts, ranking
from knowledge.graph.directory import Entity
from knowledge.graph.facts import Fact
from knowledge.schema import TenantGraph
from knowledge.vocabulary import KINDS

QUERIES = Queries(__file__)

_WRITE_SIZE = 5000


class Algorithm(StrEnum):
    CRITICALITY = "criticality"
    PAGERANK = "pagerank"
    BETWEENNESS = "betweenness"
    LABEL_PROPAGATION = "label_propagation"
    WCC = "wcc"

    @property
    def gives_groups(self) -> bool:
        return self in (Algorithm.LABEL_PROPAGATION, Algorithm.WCC)


@dataclass(frozen=True)
class Replica:
    dump: bytes
    entities: dict[str, Entity]
    edges: list[tuple[str, str]]  # the ids at their ends
    sources: set[int]


_replicas: Recent[Replica] = Recent(8)


def dependencies(view: TenantGraph) -> Replica:
    """What depends on what. An API depends on the service that provides it."""

    def copy() -> Replica:
        provided = facts.find(view, predicates=["PROVIDES"])
        found = facts.find(view, predicates=["DEPENDS_ON"])
        found += [replace(fact, subject=fact.object, object=fact.subject) for fact in provided]
        ends = {end for fact in found for end in (fact.subject, fact.object)}
        return replicate(ends, found, as_type="DEPENDS_ON")

    return _replicas.get((view.cache_key, "dependencies"), copy)


def ranked(replica: Replica, algorithm: Algorithm) -> list[tuple[Entity, float]]:
    """Each entity with its score, highest first."""
    if algorithm == Algorithm.PAGERANK:
        scores = _computed_by_engine(replica, algorithm)
    else:
        scores = (ranking.criticality if algorithm == Algorithm.CRITICALITY else ranking.betweenness)(replica.edges)
    found = ((replica.entities[id], round(score, 6)) for id, score in scores.items())
    return sorted(found, key=lambda pair: (-pair[1], pair[0].name))


def grouped(replica: Replica, algorithm: Algorithm) -> list[list[Entity]]:
    """The clusters or the islands, largest first."""
    is_islands = algorithm == Algorithm.WCC
    labels = _computed_by_engine(replica, algorithm) if is_islands else clusters.propagate_labels(replica.edges)
    return [[replica.entities[id] for id in group] for group in clusters.groups(replica.edges, labels)]


def _computed_by_engine(replica: Replica, algorithm: Algorithm) -> dict[str, Any]:
    if not replica.entities:
        return {}
    with disposable(replica.dump) as graph:
        return {row[0]: row[1] for row in graph.read(QUERIES[algorithm])}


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
    return Replica(dump, by_id, [(fact.subject.id, fact.object.id) for fact in found], sources)


def load(graph: Disposable, query: str, slot: str, groups: Mapping[str, list[Any]]) -> None:
    for name, rows in groups.items():
        for batch in batched(rows, _WRITE_SIZE):
            graph.write(QUERIES[query].filled(**{slot: name}), rows=batch)

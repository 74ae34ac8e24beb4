"""Tools that walk the graph, or compute over all of it."""

from collections import defaultdict
from itertools import pairwise
from typing import Annotated

from pydantic import BaseModel, Field

from agents.tools.entities import AsOf, Limit, NameText, ends_of, one_entity, sources_of
from agents.tools.registry import Result, tool
from impact import work
from impact.reliance.basis import Slot
from ingestion.history import open_as_of
from knowledge.graph import facts, replica, walks
from knowledge.graph.directory import Entity
from knowledge.graph.facts import Fact
from knowledge.graph.replica import Algorithm
from knowledge.graph.shapes import EntityOut, FactOut, evidence_of
from knowledge.schema import TenantGraph, open_graph
from knowledge.vocabulary import Family
from tenants.scope import Scope

_PROVED = 300  # entities whose routes come with their quotes

ReachLimit = Annotated[int, Field(ge=1, le=20_000)]


class Reached(EntityOut):
    hops: int
    routes: list[list[str]] = Field(
        description="The shortest through each direct dependency, in the order of dependence."
    )
    owners: list[str]
    leads: list[str] = Field(description="Of the owning teams.")
    proof: list[FactOut] = Field(description=f"The facts of the first route. Given for the first {_PROVED} entities.")
    ownership: list[FactOut]


@tool()
def blast_radius(
    scope: Scope, *, entity: NameText, limit: ReachLimit = 10_000, as_of: AsOf = None
) -> Result[list[Reached]]:
    """Find all that breaks if something fails or is shut down, at any depth, nearest first, with routes and owners."""
    view = open_as_of(scope, as_of)
    return _reached(view, walks.dependents(view, one_entity(view, entity)), limit, is_downward=False)


@tool()
def dependencies(
    scope: Scope, *, entity: NameText, limit: ReachLimit = 10_000, as_of: AsOf = None
) -> Result[list[Reached]]:
    """Find all that something rests on, at any depth, nearest first, with routes and owners."""
    view = open_as_of(scope, as_of)
    return _reached(view, walks.dependencies(view, one_entity(view, entity)), limit, is_downward=True)


def _reached(view: TenantGraph, reach: walks.Reach, limit: int, *, is_downward: bool) -> Result[list[Reached]]:
    items = {entity for entity in reach.hops if entity.family == Family.WORK}
    finished = items - work.unfinished(view, items)
    ranked = sorted(reach.hops.keys() - finished, key=lambda entity: (reach.hops[entity], entity.name, entity.id))
    routes = {entity: reach.routes(entity) for entity in ranked[:limit]}
    if is_downward:
        routes = {entity: [route[::-1] for route in some] for entity, some in routes.items()}
    proved = ranked[: min(limit, _PROVED)]
    links = walks.links(view, {pair for entity in proved for route in routes[entity] for pair in pairwise(route)})
    firsts = {pair for entity in proved for pair in pairwise(routes[entity][0])}
    shown = {pair: FactOut.of(fact) for pair, fact in links.items() if pair in firsts}
    others = [fact.supports[0] for pair, fact in links.items() if pair not in firsts]
    owned, led = _ownership(view, list(routes))

    data = []
    for at, (entity, own_routes) in enumerate(routes.items()):
        owning = owned.get(entity, [])
        leading = [lead for fact in owning for lead in led[fact.subject]]
        data.append(
            Reached(
                id=entity.id,
                name=entity.name,
                kind=entity.kind,
                hops=reach.hops[entity],
                routes=[[step.name for step in route] for route in own_routes],
                owners=[fact.subject.name for fact in owning],
                leads=[fact.subject.name for fact in leading],
                proof=[shown[pair] for pair in pairwise(own_routes[0]) if pair in shown] if at < _PROVED else [],
                ownership=[FactOut.of(fact) for fact in owning + leading] if at < _PROVED else [],
            )
        )
    is_cut = reach.is_cut_off or len(ranked) > limit
    people = [fact for some in (*owned.values(), *led.values()) for fact in some]
    quoted = evidence_of([*shown.values(), *(fact for reached in data for fact in reached.ownership)])
    return Result(
        data=data,
        evidence=list(dict.fromkeys([*quoted, *(support.citation for support in others)])),
        truncated=is_cut,
        notices=["The walk was cut off, so more may be affected than is shown."] if is_cut else [],
        sources=reach.sources | sources_of({reach.origin, *routes, *ends_of(people)}),
        slots=[
            Slot(entity=reach.origin.id, outward=is_downward, is_deep=True, members=tuple(e.id for e in reach.hops))
        ],
    )


def _ownership(view: TenantGraph, entities: list[Entity]) -> tuple[dict[Entity, list[Fact]], dict[Entity, list[Fact]]]:
    owned, led = defaultdict(list), defaultdict(list)
    for fact in facts.find(view, objects=entities, predicates=["OWNS", "ASSIGNED_TO"]):
        owned[fact.object].append(fact)
    for fact in facts.find(
        view, objects={fact.subject for some in owned.values() for fact in some}, predicates=["LEADS"]
    ):
        led[fact.object].append(fact)
    return owned, led


class Path(BaseModel):
    names: list[str] = Field(description="Empty if there is no path.")
    facts: list[FactOut]


@tool()
def shortest_path(
    scope: Scope, *, source: NameText, target: NameText, max_hops: Annotated[int, Field(ge=1, le=20)] = 8
) -> Result[Path]:
    """Explain how two entities are connected, along facts of any kind in either direction."""
    view = open_graph(scope)
    steps = [one_entity(view, source)]
    goal = one_entity(view, target)
    found, is_cut = walks.shortest_path(view, steps[0], goal, max_hops=max_hops)
    for fact in found or ():
        steps.append(fact.other(steps[-1]))
    shown = [FactOut.of(fact) for fact in found or ()]
    data = Path(names=[] if found is None else [step.name for step in steps], facts=shown)
    return Result(data=data, evidence=evidence_of(shown), truncated=is_cut, sources=sources_of({*steps, goal}))


class Ranked(EntityOut):
    score: float | None = Field(description="For criticality, pagerank and betweenness.")
    group: int | None = Field(description="For label_propagation and wcc. The largest group is 1.")


@tool()
def graph_algorithm(scope: Scope, *, algorithm: Algorithm, limit: Limit = 100) -> Result[list[Ranked]]:
    """Analyse all dependencies: what most rests on (criticality), where chains of dependence end (pagerank),
    bottlenecks (betweenness), clusters (label_propagation) or islands (wcc)."""
    graph = replica.dependencies(open_graph(scope))
    if algorithm.gives_groups:
        members = [(entity, n) for n, group in enumerate(replica.grouped(graph, algorithm), 1) for entity in group]
        data = [Ranked(**dict(EntityOut.of(entity)), score=None, group=n) for entity, n in members[:limit]]
    else:
        scored = replica.ranked(graph, algorithm)
        data = [Ranked(**dict(EntityOut.of(entity)), score=score, group=None) for entity, score in scored[:limit]]
    return Result(data=data, truncated=len(graph.entities) > limit, sources=graph.sources)

"""Breadth-first walks: what a failure reaches, what something rests on, and how two entities connect."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from infra.cypher import Queries
from knowledge.graph import facts, overlay
from knowledge.graph.directory import Directory, Entity, directory
from knowledge.graph.facts import Fact
from knowledge.schema import View
from knowledge.vocabulary import PREDICATES, STORED, Family, Impact

QUERIES = Queries(__file__)

MAX_REACHED = 100_000
MAX_ROUTES = 5
_DETOUR_BUDGET = 300_000  # steps spent, in one walk, on routes that must go round a cycle

# For each edge type that carries impact: whether a failure travels against the edge.
_AGAINST = {name: PREDICATES[name].impact == Impact.TO_SUBJECT for name in STORED if PREDICATES[name].impact}


@dataclass
class Reach:
    """All that a walk met, with every edge between them."""

    origin: Entity
    hops: dict[Entity, int] = field(default_factory=dict)
    # For each entity, its neighbours on the side of the origin. The first lies on a shortest route.
    nearer: dict[Entity, list[Entity]] = field(default_factory=lambda: defaultdict(list))
    sources: set[int] = field(default_factory=set)
    is_cut_off: bool = False
    _budget: int = _DETOUR_BUDGET

    def shortest(self, entity: Entity) -> list[Entity]:
        route = [entity]
        while route[-1] != self.origin:
            route.append(min(self.nearer[route[-1]], key=lambda one: (self.hops.get(one, 0), one.name, one.id)))
        return route

    def routes(self, entity: Entity) -> list[list[Entity]]:
        """The shortest route to the origin through each direct neighbour, best first. None visits anything twice."""
        found = []
        for first in set(self.nearer[entity]):
            onward: list[Entity] | None = self.shortest(first)
            if onward and entity in onward:
                onward = self._detour(first, avoiding=entity)
            if onward:
                found.append([entity, *onward])
        return sorted(found, key=lambda route: (len(route), [one.name for one in route]))[:MAX_ROUTES]

    def _detour(self, start: Entity, *, avoiding: Entity) -> list[Entity] | None:
        queue, seen = [[start]], {start, avoiding}
        for route in queue:
            if route[-1] == self.origin:
                return route
            if self._budget <= 0:
                self.is_cut_off = True
                return None
            self._budget -= 1
            fresh = sorted(set(self.nearer[route[-1]]) - seen, key=lambda one: one.name)
            seen.update(fresh)
            queue += [[*route, one] for one in fresh]
        return None


def dependents(view: View, origin: Entity) -> Reach:
    """Everything that a failure of the origin reaches, at any depth."""
    return _walk(view, origin, _AGAINST)


def dependencies(view: View, origin: Entity) -> Reach:
    """Everything whose failure would reach the origin."""
    return _walk(view, origin, {type: not against for type, against in _AGAINST.items()})


def _walk(view: View, origin: Entity, directions: Mapping[str, bool]) -> Reach:
    known, reach = directory(view), Reach(origin)
    hops, nearer = reach.hops, reach.nearer
    frontier, depth = {origin}, 0
    directions = {type: way for type, way in directions.items() if facts.any_of(view, [type])}
    while frontier and not reach.is_cut_off:
        depth += 1
        met = set()
        for near, far in _steps(view, known, frontier, directions, reach.sources):
            if far != origin and far != near and near in frontier:
                nearer[far].append(near)
                if far not in hops:
                    hops[far] = depth
                    met.add(far)
        frontier = met
        reach.is_cut_off = len(hops) > MAX_REACHED
    return reach


def _steps(
    view: View, known: Directory, frontier: Collection[Entity], directions: Mapping[str, bool], sources: set[int]
) -> Iterator[tuple[Entity, Entity]]:
    nodes = " ".join({use.node for entity in frontier for use in entity.uses})
    at, rejected = known.at, known.rejected
    for type, inward in directions.items():
        [columns] = view.graph.read(QUERIES["inward" if inward else "outward"].filled(type=type), nodes=nodes)
        near_nodes, far_nodes, numbers = map(json.loads, columns)
        sources.update(numbers)
        rows = zip(near_nodes, far_nodes, numbers, strict=True)
        for near_node, far_node, number in overlay.steps(view, rows, type, inward):
            if rejected and ((far_node, type, near_node) if inward else (near_node, type, far_node)) in rejected:
                continue
            if (near := at(near_node, number)) and (far := at(far_node, number)):
                yield near, far


def links(view: View, pairs: Collection[tuple[Entity, Entity]]) -> dict[tuple[Entity, Entity], Fact]:
    """The fact behind each step of some routes. A pair is a dependent and what it depends on."""
    wanted = set(pairs)
    found = {}
    for type, against in _AGAINST.items():
        subjects = {dependent if against else dependency for dependent, dependency in wanted}
        for fact in facts.find(view, subjects=subjects, predicates=[type]):
            pair = (fact.subject, fact.object) if against else (fact.object, fact.subject)
            if pair in wanted:
                found[pair] = fact
    return found


def shortest_path(view: View, start: Entity, goal: Entity, *, max_hops: int) -> tuple[list[Fact] | None, bool]:
    """Along facts of any kind, in either direction, and whether the search stopped short of the whole graph."""
    arrived: dict[Entity, list[Fact]] = {start: []}
    frontier = [start]
    for _ in range(max_hops):
        met = []
        edge = set(frontier)
        for fact in facts.around(view, frontier):
            for near, far in ((fact.subject, fact.object), (fact.object, fact.subject)):
                if near in edge and far not in arrived:
                    arrived[far] = [*arrived[near], fact]
                    met.append(far)
        # Two things are not connected merely because both are in the EU.
        frontier = [entity for entity in met if entity.family != Family.REGION]
        if goal in arrived or not frontier:
            return arrived.get(goal), False
    return None, True

"""Breadth-first walks: what a failure reaches, what something rests on, and how two entities connect."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from infra.cypher import Queries
from knowledge.graph import facts, overlay
from knowledge.graph.directory import Directory, Entity, directory
from knowledge.graph.facts import Fact
from knowledge.schema import TenantGraph
from knowledge.vocabulary import PREDICATES, STORED, Family, Impact

QUERIES = Queries(__file__)

MAX_REACHED = 100_000
MAX_ROUTES = 5
_DETOUR_BUDGET = 300_000  # steps spent, in one walk, on routes that must go round a cycle

# For each edge type that carries impact: whether a failure travels against the edge.
_AGAINST = {name: PREDICATES[name].impact == Impact.TO_SUBJECT for name in STORED if PREDICATES[name].impact}


@dataclass
class Reach:
    """All that a walk met, with every edge between them. Ids stand for entities here, as they compare far faster."""

    origin: Entity
    hops: dict[Entity, int] = field(default_factory=dict)  # in the order in which they were met
    # For each entity, its neighbours on the side of the origin.
    nearer: dict[str, list[Entity]] = field(default_factory=lambda: defaultdict(list))
    sources: set[int] = field(default_factory=set)
    is_cut_off: bool = False
    _budget: int = _DETOUR_BUDGET
    _routes: dict[str, list[Entity]] = field(default_factory=dict)  # the shortest, of those asked for so far

    def routes(self, entity: Entity) -> list[list[Entity]]:
        """The shortest route to the origin through each direct neighbour, best first. None visits anything twice."""
        found, own = [], len(self._shortest(entity))
        for first in {neighbour.id: neighbour for neighbour in self.nearer[entity.id]}.values():
            onward: list[Entity] | None = self._shortest(first)
            if onward and len(onward) > own and onward[-own].id == entity.id:  # the only place where it could be
                onward = self._detour(first, entity)
            if onward:
                found.append((len(onward), first.name, first.id, [entity, *onward]))
        return [ranked[-1] for ranked in sorted(found)[:MAX_ROUTES]]

    @cached_property
    def _next(self) -> dict[str, Entity]:
        """For each entity, the next on its shortest route."""
        depth = {entity.id: hops for entity, hops in self.hops.items()} | {self.origin.id: 0}
        return {id: min(some, key=lambda one: (depth[one.id], one.name, one.id)) for id, some in self.nearer.items()}

    def _shortest(self, start: Entity) -> list[Entity]:
        if (known := self._routes.get(start.id)) is None:
            known = [start]
            while (step := self._next.get(known[-1].id)) and step.id not in self._routes:
                known.append(step)
            known = self._routes[start.id] = known + self._routes[step.id] if step else known
        return known

    def _detour(self, start: Entity, avoiding: Entity) -> list[Entity] | None:
        """Search outward only as far as entities whose own shortest route will do."""
        best: list[Entity] | None = None
        queue, seen = [[start]], {start.id, avoiding.id}
        for route in queue:
            if best and len(route) >= len(best):
                break
            if self._budget <= 0:
                self.is_cut_off = True
                return None
            self._budget -= 1
            if avoiding not in (onward := self._shortest(route[-1])):
                whole = route[:-1] + onward
                best = whole if best is None or len(whole) < len(best) else best
                continue
            fresh = {one.id: one for one in self.nearer[route[-1].id] if one.id not in seen}
            seen.update(fresh)
            queue += [[*route, one] for one in sorted(fresh.values(), key=lambda one: one.name)]
        return best


def dependents(view: TenantGraph, origin: Entity) -> Reach:
    """Everything that a failure of the origin reaches, at any depth."""
    return _walk(view, origin, _AGAINST)


def dependencies(view: TenantGraph, origin: Entity) -> Reach:
    """Everything whose failure would reach the origin."""
    return _walk(view, origin, {type: not against for type, against in _AGAINST.items()})


def _walk(view: TenantGraph, origin: Entity, directions: Mapping[str, bool]) -> Reach:
    known, reach = directory(view), Reach(origin)
    hops, nearer = reach.hops, reach.nearer
    frontier, depth = {origin.id: origin}, 0
    directions = {type: way for type, way in directions.items() if facts.any_of(view, [type])}
    while frontier and not reach.is_cut_off:
        depth += 1
        met = {}
        for near, far in _steps(view, known, frontier.values(), directions, reach.sources):
            if (id := far.id) != origin.id and id != near.id and near.id in frontier:
                if id not in nearer:
                    hops[far], met[id] = depth, far
                nearer[id].append(near)
        frontier = met
        reach.is_cut_off = len(hops) > MAX_REACHED
    return reach


def _steps(
    view: TenantGraph, known: Directory, frontier: Collection[Entity], directions: Mapping[str, bool], sources: set[int]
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


def links(view: TenantGraph, pairs: Collection[tuple[Entity, Entity]]) -> dict[tuple[Entity, Entity], Fact]:
    """The fact behind each step of some routes. A pair is a dependent and what it depends on."""
    found: dict[tuple[Entity, Entity], Fact] = {}
    for type, against in _AGAINST.items():
        if facts.any_of(view, [type]) or isinstance(view, overlay.Overlay):
            stated = facts.between(view, {pair if against else pair[::-1] for pair in pairs}, type)
            found |= {(fact.subject, fact.object) if against else (fact.object, fact.subject): fact for fact in stated}
    return found


def shortest_path(view: TenantGraph, start: Entity, goal: Entity, *, max_hops: int) -> tuple[list[Fact] | None, bool]:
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

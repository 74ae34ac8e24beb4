"""The work that a service or a decision affects, and who can review it."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise

from impact import people
from impact.reliance.basis import Slot
from knowledge.graph import facts, walks
from knowledge.graph.directory import Entity
from knowledge.graph.facts import Fact
from knowledge.schema import TenantGraph
from knowledge.vocabulary import KINDS, Family

_FINISHED = re.compile(r"closed|merged|done|resolved|complete|cancel", re.I)
_WORK = tuple(kind.name for kind in KINDS.values() if kind.family == Family.WORK)


@dataclass
class Affected:
    item: Entity
    routes: list[list[Entity]] = field(default_factory=list)
    proof: list[Fact] = field(default_factory=list)
    assignments: list[Fact] = field(default_factory=list)


def services(view: TenantGraph, entity: Entity) -> list[Entity]:
    """What a piece of work touches, or a decision governs. Anything else stands for itself."""
    predicate = {Family.WORK: "TOUCHES", Family.DECISION: "GOVERNS"}.get(entity.family)
    if predicate is None:
        return [entity]
    return [fact.object for fact in facts.find(view, subjects=[entity], predicates=[predicate])]


def unfinished(view: TenantGraph, items: Collection[Entity]) -> set[Entity]:
    profiles = facts.profiles(view, items)
    return {item for item in items if not (item in profiles and _FINISHED.match(profiles[item].value("status") or ""))}


def affected(view: TenantGraph, entity: Entity) -> tuple[list[Affected], list[Slot], bool]:
    """Return the affected open work, nearest first, the lists that were read, and whether a walk was cut off."""
    found: dict[Entity, Affected] = {}
    slots, is_cut = [], False
    for origin in services(view, entity):
        reach = walks.dependents(view, origin)
        items = [entity for entity in reach.hops if entity.family == Family.WORK]
        members = tuple(item.id for item in items)
        slots.append(Slot(entity=origin.id, outward=False, is_deep=True, kinds=_WORK, members=members))
        for item in unfinished(view, items):
            for touched in set(reach.nearer[item.id]):
                own = found.setdefault(item, Affected(item))
                own.routes += [[origin]] if touched == origin else reach.routes(touched)
        is_cut |= reach.is_cut_off
    steps = {item: [pair for route in found[item].routes for pair in pairwise([item, *route])] for item in found}
    links = walks.links(view, {pair for pairs in steps.values() for pair in pairs})
    for work in found.values():
        work.routes.sort(key=lambda route: (len(route), [stop.name for stop in route]))
        work.proof = [links[pair] for pair in dict.fromkeys(steps[work.item]) if pair in links]
    for fact in facts.find(view, objects=list(found), predicates=["ASSIGNED_TO"]):
        found[fact.object].assignments.append(fact)
    return sorted(found.values(), key=lambda work: (len(work.routes[0]), work.item.name)), slots, is_cut


def reviewers(view: TenantGraph, entity: Entity) -> dict[Entity, list[Fact]]:
    """Return the recorded reviewers or, for a service that has none, the lead of the team that owns it."""
    things = services(view, entity)
    found = defaultdict(list)
    for fact in facts.find(view, objects=[entity, *things], predicates=["REVIEWER_FOR"]):
        found[fact.subject].append(fact)
    reviewed = {fact.object for some in found.values() for fact in some}
    for owners in people.ownership(view, [] if entity in reviewed else set(things) - reviewed).values():
        for ownership in owners:
            for head in ownership.heads:
                found[head] += [*(fact for fact in ownership.leads if fact.subject == head), ownership.owns]
    return dict(found)


def assigned_to(view: TenantGraph, persons: Collection[Entity]) -> list[Fact]:
    found = facts.find(view, subjects=persons, predicates=["ASSIGNED_TO"])
    open_items = unfinished(view, {fact.object for fact in found})
    return [fact for fact in found if fact.object in open_items]

"""The work that a service or a decision affects, and who can review it."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise

from knowledge.graph import facts, walks
from knowledge.graph.directory import Entity
from knowledge.graph.facts import Fact
from knowledge.impact import people
from knowledge.impact.basis import Slot
from knowledge.schema import View
from knowledge.vocabulary import KINDS, Family

_FINISHED = re.compile(r"closed|merged|done|resolved|complete|cancel", re.I)
_WORK = tuple(kind.name for kind in KINDS.values() if kind.family == Family.WORK)


@dataclass
class Affected:
    item: Entity
    routes: list[list[Entity]] = field(default_factory=list)
    proof: list[Fact] = field(default_factory=list)
    assignments: list[Fact] = field(default_factory=list)


def services(view: View, entity: Entity) -> list[Entity]:
    """What a piece of work touches, or a decision governs. Anything else stands for itself."""
    predicate = {Family.WORK: "TOUCHES", Family.DECISION: "GOVERNS"}.get(entity.family)
    return (
        [fact.object for fact in facts.find(view, subjects=[entity], predicates=[predicate])] if predicate else [entity]
    )


def unfinished(view: View, items: Collection[Entity]) -> set[Entity]:
    profiles = facts.profiles(view, items)
    return {one for one in items if not (one in profiles and _FINISHED.match(profiles[one].value("status") or ""))}


def affected(view: View, entity: Entity) -> tuple[list[Affected], list[Slot], bool]:
    """Nearest first, with the lists that were read and whether a walk was cut off. Losing one route leaves the rest."""
    found: dict[Entity, Affected] = {}
    slots, is_cut = [], False
    for origin in services(view, entity):
        reach = walks.dependents(view, origin)
        items = [one for one in reach.hops if one.family == Family.WORK]
        slots.append(
            Slot(entity=origin.id, outward=False, is_deep=True, kinds=_WORK, members=tuple(i.id for i in items))
        )
        for item in unfinished(view, items):
            for touched in set(reach.nearer[item]):
                own = found.setdefault(item, Affected(item))
                own.routes += [[origin]] if touched == origin else reach.routes(touched)
        is_cut |= reach.is_cut_off
    steps = {
        one.item: [pair for route in one.routes for pair in pairwise([one.item, *route])] for one in found.values()
    }
    links = walks.links(view, {pair for pairs in steps.values() for pair in pairs})
    for one in found.values():
        one.routes.sort(key=lambda route: (len(route), [stop.name for stop in route]))
        one.proof = [links[pair] for pair in dict.fromkeys(steps[one.item]) if pair in links]
    for fact in facts.find(view, objects=list(found), predicates=["ASSIGNED_TO"]):
        found[fact.object].assignments.append(fact)
    return sorted(found.values(), key=lambda one: (len(one.routes[0]), one.item.name)), slots, is_cut


def reviewers(view: View, entity: Entity) -> dict[Entity, list[Fact]]:
    """Those who are recorded as reviewers; where a service has none, the lead of the team that owns it."""
    things = services(view, entity)
    found = defaultdict(list)
    for fact in facts.find(view, objects=[entity, *things], predicates=["REVIEWER_FOR"]):
        found[fact.subject].append(fact)
    reviewed = {fact.object for some in found.values() for fact in some}
    for owners in people.ownership(view, [] if entity in reviewed else set(things) - reviewed).values():
        for one in owners:
            for head in one.heads:
                found[head] += [*(fact for fact in one.leads if fact.subject == head), one.owns]
    return dict(found)


def assigned_to(view: View, persons: Collection[Entity]) -> list[Fact]:
    found = facts.find(view, subjects=persons, predicates=["ASSIGNED_TO"])
    open_items = unfinished(view, {fact.object for fact in found})
    return [fact for fact in found if fact.object in open_items]

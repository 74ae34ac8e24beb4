"""The facts that rules judge, loaded once so that a rule needs no store."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from math import ceil

from django.utils import timezone

from knowledge.evidence import Citation
from knowledge.graph import decisions, facts, walks
from knowledge.graph.directory import Entity, directory
from knowledge.graph.facts import Attribute, Fact, Profile
from knowledge.schema import View
from knowledge.vocabulary import Family, stored_as

PREDICATES = (
    "DEPENDS_ON",
    "PROVIDES",
    "PROCESSES_IN",
    "BOUND_BY",
    "HAS_CLAUSE",
    "IMPOSES",
    "ALLOWS",
    "FORBIDS",
    "DEPRECATES",
)
_RETIRED = re.compile(r"\W*(?:deprecated|retired|decommissioned|sunset|shut down|end.of.life|eol|discontinued)", re.I)
_PERIOD = re.compile(r"(\d{1,4})\W*(business |working )?(?:calendar )?(day|week|month)?", re.I)

Chain = Sequence[Fact]


@dataclass(frozen=True)
class Residency:
    """What one contract says of regions. If it only forbids, it allows the rest."""

    chain: Chain  # from the customer to the obligation
    allows: Sequence[Fact]
    forbids: Sequence[Fact] = ()


@dataclass(frozen=True)
class NoticePeriod:
    chain: Chain
    said: Attribute

    @property
    def length(self) -> timedelta:
        """Rounded up: a month is 31 days, and five working days are a week."""
        found = _PERIOD.search(self.said.value)
        assert found
        days = int(found[1]) * {"week": 7, "month": 31}.get((found[3] or "").lower(), 1)
        return timedelta(days=ceil(days * 7 / 5) if found[2] else days)


@dataclass(frozen=True)
class Retirement:
    why: str
    facts: Sequence[Fact] = ()
    quotes: Sequence[Citation] = ()


@dataclass(frozen=True)
class World:
    customers: Sequence[Entity]
    facts: Sequence[Fact]
    profiles: Mapping[Entity, Profile]
    retired: Mapping[Entity, Retirement]
    limit: int = walks.MAX_REACHED
    _walks: dict[Entity, tuple[dict[Entity, Chain], bool]] = field(default_factory=dict)

    @cached_property
    def _from(self) -> dict[tuple[Entity, str], list[Fact]]:
        found = defaultdict(list)
        for fact in self.facts:
            if fact.predicate == "PROVIDES":  # an API rests on its provider
                found[fact.object, "DEPENDS_ON"].append(fact)
            else:
                found[fact.subject, stored_as(fact.predicate)].append(fact)
        return dict(found)

    def of(self, entity: Entity, predicate: str) -> Sequence[Fact]:
        return self._from.get((entity, predicate), ())

    def reached(self, origin: Entity) -> dict[Entity, Chain]:
        """All that it rests on, each by a shortest chain."""
        if origin not in self._walks:
            found: dict[Entity, Chain] = {origin: ()}
            queue = [origin]
            for near in queue:
                for fact in self.of(near, "DEPENDS_ON") if len(found) <= self.limit else ():
                    if (far := fact.other(near)) not in found:
                        found[far] = (*found[near], fact)
                        queue.append(far)
            del found[origin]
            self._walks[origin] = found, len(found) >= self.limit
        return self._walks[origin][0]

    def unused(self, vendors: Iterable[Entity]) -> list[Entity]:
        used = {fact.object for fact in self.facts if stored_as(fact.predicate) == "DEPENDS_ON"}
        return sorted(set(vendors) - used, key=lambda one: one.name)

    def is_cut_off(self, origin: Entity) -> bool:
        self.reached(origin)
        return self._walks[origin][1]

    def routes(self, origin: Entity, goal: Entity) -> list[Chain]:
        """The shortest through each direct dependency."""
        found: list[Chain] = []
        for fact in self.of(origin, "DEPENDS_ON"):
            onward = () if (first := fact.other(origin)) == goal else self.reached(first).get(goal)
            if onward is not None and not any(origin in (step.subject, step.object) for step in onward):
                found.append((fact, *onward))
        return sorted(found, key=len)[: walks.MAX_ROUTES]

    def chains(self, origin: Entity) -> list[Chain]:
        """To the things at the bottom of what it uses."""
        reached = self.reached(origin)
        ends = [chain for one, chain in reached.items() if not self.of(one, "DEPENDS_ON")]
        return (ends or list(reached.values()))[: walks.MAX_ROUTES]

    def terms(self, customer: Entity) -> dict[Entity, Chain]:
        """The customer itself, its contracts, their clauses and their obligations."""
        found: dict[Entity, Chain] = {customer: ()}
        for predicate in ("BOUND_BY", "HAS_CLAUSE", "IMPOSES"):
            found = {f.object: (*chain, f) for one, chain in found.items() for f in self.of(one, predicate)} | found
        return found

    def residencies(self, customer: Entity) -> list[Residency]:
        terms = self.terms(customer)
        found = {
            one: Residency(chain, allows, self.of(one, "FORBIDS"))
            for one, chain in terms.items()
            if (allows := self.of(one, "ALLOWS") or self._promised(one)) or self.of(one, "FORBIDS")
        }
        added = {one: found.pop(one) for one in list(found) if self._detail(one, "amends") == "extends"}
        more = [fact for one in added.values() for fact in one.allows]
        standing = [found[one] for one in self._unamended(found)]
        return [replace(one, allows=[*one.allows, *more]) for one in standing] or list(added.values())

    def _promised(self, contract: Entity) -> list[Fact]:
        """A customer's own processing agreement says where its processor keeps the data, which is what it allows."""
        sources = {use.source for use in contract.uses} if contract.kind == "contract" else set()
        places = (fact for fact in self.facts if fact.predicate == "PROCESSES_IN") if sources else ()
        return [f for f in places if any(s.method == "contract" and s.source.number in sources for s in f.supports)]

    def _detail(self, entity: Entity, name: str) -> str | None:
        return profile.value(name) if (profile := self.profiles.get(entity)) else None

    def _unamended(self, obligations: Collection[Entity]) -> list[Entity]:
        """The amendment with the highest number, if one replaces the others."""
        amendments = [one for one in obligations if self._detail(one, "amends") == "replaces"]
        amendments.sort(key=lambda one: [int(number) for number in re.findall(r"\d+", one.name)])
        return amendments[-1:] or list(obligations)

    def notice_period(self, customer: Entity) -> NoticePeriod | None:
        """The longest that is due before a change of sub-processor."""
        terms, found = self.terms(customer), defaultdict(list)
        for one, chain in terms.items():
            for said in self.profiles[one].attributes.get("notice", ()) if one in self.profiles else ():
                about = self._detail(one, "type") or said.citation.quote  # a table has no clause to say what it is for
                if re.search(r"sub.?processor", about, re.I) and _PERIOD.search(said.value):
                    found[one].append(NoticePeriod(chain, said))
        return max(
            (period for one in self._unamended(found) for period in found[one]),
            key=lambda one: one.length,
            default=None,
        )

    def without(self, entity: Entity) -> "World":
        return replace(self, retired={**self.retired, entity: Retirement("would be removed")})


def world(view: View) -> World:
    return view.derived(("world", timezone.localdate()), lambda: _load(view))


def has_limits(view: View) -> bool:
    """Whether anything could be breached. Most bulk loads have nothing of the kind, and so never load a world."""
    limits = ["ALLOWS", "FORBIDS", "DEPRECATES", "PROCESSES_IN"]
    return facts.any_of(view, limits) or facts.any_detail(
        view, "status", ["service", "system", "api", "product", "vendor"]
    )


def _load(view: View) -> World:
    found = facts.find(view, predicates=PREDICATES)
    customers = sorted((one for one in directory(view).entities if one.kind == "customer"), key=lambda one: one.name)
    ends = {fact.subject if fact.predicate == "PROVIDES" else fact.object for fact in found}
    needed = {one for one in ends if one.family != Family.REGION}
    profiles = facts.profiles(view, {*customers, *needed})
    return World(customers, found, profiles, dict(_retired(view, found, profiles)))


def _retired(
    view: View, found: Sequence[Fact], profiles: Mapping[Entity, Profile]
) -> Iterable[tuple[Entity, Retirement]]:
    for entity, profile in profiles.items():
        if entity.family in (Family.THING, Family.API) and _RETIRED.match(status := profile.value("status") or ""):
            yield entity, Retirement(f"has the status “{status}”", quotes=[profile.attributes["status"][0].citation])
    for fact in found:
        if fact.predicate == "DEPRECATES" and any(one.in_force for one in decisions.records_of(view, [fact.subject])):
            yield fact.object, Retirement(f"is retired by {fact.subject.name}", [fact])

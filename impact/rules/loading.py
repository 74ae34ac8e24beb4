"""Loading the facts that the declared rules read, and telling when no rule need run."""

import re
from collections.abc import Iterable, Mapping, Sequence

from django.utils import timezone

from impact.rules.premises import Retirement, World
from impact.rules.registry import RULES, Rule
from knowledge.graph import decisions, facts
from knowledge.graph.directory import Entity, directory
from knowledge.graph.facts import Fact, Profile
from knowledge.models import Change
from knowledge.schema import TenantGraph
from knowledge.vocabulary import KINDS, Family, stored_as

_RETIRED = re.compile(r"\W*(?:deprecated|retired|decommissioned|sunset|shut down|end.of.life|eol|discontinued)", re.I)
_THINGS = [kind.name for kind in KINDS.values() if kind.family in (Family.THING, Family.API)]


def world(view: TenantGraph) -> World:
    return view.derived(("world", timezone.localdate()), lambda: _load(view))


def could_be_breached(view: TenantGraph, rule: Rule) -> bool:
    """Whether the graph has anything that could breach the rule. This spares most bulk loads from loading a World."""
    if not (rule.about or rule.details):
        return True
    return facts.any_of(view, rule.about) or any(facts.any_detail(view, name, _THINGS) for name in rule.details)


def has_limits(view: TenantGraph) -> bool:
    """Whether the graph holds anything that a rule about a state could find breached."""
    return any(could_be_breached(view, rule) for rule in RULES.values() if not rule.is_about_an_event)


def may_matter(change: Change) -> bool:
    """Whether any rule could care about the change, judged from the Change alone, without loading the graph."""
    touched = {stored_as(fact["predicate"]) for fact in change.facts}
    listed = {id for fact in change.facts for id in (fact["subject_id"], fact["object_id"])}
    is_plain = change.kind in (Change.Kind.VERSION, Change.Kind.UPLOAD) and set(change.nodes) <= listed
    return not is_plain or bool(change.vendors) or not touched.isdisjoint(predicates())


def predicates() -> frozenset[str]:
    return frozenset().union(*(rule.reads for rule in RULES.values()))


def _load(view: TenantGraph) -> World:
    found = facts.find(view, predicates=sorted(predicates()))
    customers = sorted(
        (entity for entity in directory(view).entities if entity.kind == "customer"), key=lambda entity: entity.name
    )
    ends = {fact.subject if fact.predicate == "PROVIDES" else fact.object for fact in found}
    needed = {end for end in ends if end.family != Family.REGION}
    profiles = facts.profiles(view, {*customers, *needed})
    return World(customers, found, profiles, dict(_retired(view, found, profiles)))


def _retired(
    view: TenantGraph, found: Sequence[Fact], profiles: Mapping[Entity, Profile]
) -> Iterable[tuple[Entity, Retirement]]:
    for entity, profile in profiles.items():
        if entity.family in (Family.THING, Family.API) and _RETIRED.match(status := profile.value("status") or ""):
            yield entity, Retirement(f"has the status “{status}”", quotes=[profile.attributes["status"][0].citation])
    for fact in found:
        if fact.predicate == "DEPRECATES" and any(
            record.in_force for record in decisions.records_of(view, [fact.subject])
        ):
            yield fact.object, Retirement(f"is retired by {fact.subject.name}", [fact])

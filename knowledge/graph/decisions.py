"""Where a decision came from, and whether it still stands."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.utils import timezone

from knowledge.graph import facts
from knowledge.graph.directory import Entity
from knowledge.graph.facts import Fact, Profile
from knowledge.language.dates import first_date
from knowledge.schema import TenantGraph
from knowledge.vocabulary import Family

ACCEPTED = re.compile(r"^\W*(?:accepted|approved|adopted|agreed|decided|active|implemented|final|partl|partial)", re.I)
UNDECIDED = re.compile(
    r"^\W*(?:proposed|pending|draft|(?:in|under) review|review|open|rejected|withdrawn|declined)", re.I
)
RETIRED = re.compile(r"^\W*(?:super[sc]eded|deprecated|replaced|obsolete|retired)", re.I)


@dataclass(frozen=True)
class Provenance:
    decision: Entity
    profile: Profile
    facts: list[Fact]  # all that have the decision at either end
    replaced_by: list[Fact]  # only full supersessions by decisions that were taken

    @property
    def status(self) -> str | None:
        return self.profile.value("status")

    @property
    def in_force(self) -> bool | None:
        """None where nothing says that it was accepted."""
        status = self.status or ""
        if self.replaced_by or RETIRED.match(status) or _is_yet_to_come(self.profile):
            return False
        return True if ACCEPTED.match(status) or self.by("APPROVED") else None

    def by(self, *predicates: str) -> list[Fact]:
        return [fact for fact in self.facts if fact.predicate in predicates]


def _is_yet_to_come(profile: Profile) -> bool:
    effective = first_date(profile.value("effective") or "")
    return bool(UNDECIDED.match(profile.value("status") or "") or (effective and effective > timezone.localdate()))


def about(view: TenantGraph, entity: Entity) -> list[Provenance]:
    """A decision itself, or the decisions that govern something. Those in force come first, then the newest."""
    found = [entity]
    if entity.family != Family.DECISION:
        found = list(
            dict.fromkeys(f.subject for f in facts.find(view, objects=[entity], predicates=["GOVERNS", "DEPRECATES"]))
        )
    return sorted(records_of(view, found), key=precedence, reverse=True)


def precedence(record: Provenance) -> tuple[bool, str]:
    return record.in_force is not False, record.profile.value("date") or ""


def records_of(view: TenantGraph, found: Collection[Entity]) -> list[Provenance]:
    related = defaultdict(list)
    for fact in facts.around(view, found):
        related[fact.subject].append(fact)
        related[fact.object].append(fact)
    successors = {
        entity: [f for f in related[entity] if f.predicate == "SUPERSEDES" and f.object == entity and not f.qualifier]
        for entity in found
    }
    profiles = facts.profiles(view, {*found, *(fact.subject for some in successors.values() for fact in some)})
    records = []
    for decision in found:
        if decision in profiles:
            in_effect = [fact for fact in successors[decision] if not _is_yet_to_come(profiles[fact.subject])]
            records.append(Provenance(decision, profiles[decision], related[decision], in_effect))
    return records

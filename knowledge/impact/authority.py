"""Whether a decision can ground an action: approved with authority, in scope, written down and in effect.

Newer is not truer. Only a decision that meets all four replaces another.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from django.utils import timezone

from infra.choices import Inline
from knowledge import claims
from knowledge.dates import first_date
from knowledge.evidence import Citation, Cited
from knowledge.graph import decisions
from knowledge.graph.decisions import ACCEPTED, RETIRED, UNDECIDED, Provenance
from knowledge.graph.directory import Entity, directory
from knowledge.graph.facts import Fact
from knowledge.impact import people
from knowledge.impact.basis import Basis
from knowledge.impact.people import Ownership
from knowledge.schema import View
from knowledge.search.terms import query_terms

_TITLE_FILLER = set(query_terms("ADR RFC decision record use adopt choose move switch"))


class Status(Inline, StrEnum):
    CURRENT = "current"
    REPLACED = "replaced"
    PROPOSED = "proposed"  # or rejected
    SCHEDULED = "scheduled"
    UNAUTHORISED = "unauthorised"
    CONFLICT = "conflict"


@dataclass
class Standing:
    record: Provenance
    status: Status
    why: str
    proof: list[Fact] = field(default_factory=list)
    successor: "Standing | None" = None  # the last in the line of its replacements
    effective: date | None = None

    @property
    def decision(self) -> Entity:
        return self.record.decision

    @property
    def wording(self) -> Citation:
        summary = self.record.profile.attributes.get("summary")
        return summary[0].citation if summary else self.record.profile.named_at

    @property
    def sources(self) -> set[int]:
        cited = {fact.supports[0].source.number for fact in self.proof}
        return {self.decision.named_by} | cited | (self.successor.sources if self.successor else set())


@dataclass(frozen=True)
class _Ledger:
    """Every decision with the owners of what it governs, loaded together so that judging one needs no query."""

    records: Mapping[Entity, Provenance]
    governing: Mapping[Entity, list[Fact]]
    owners: Mapping[Entity, list[Ownership]]

    @classmethod
    def load(cls, view: View) -> "_Ledger":
        records = decisions.records_of(view, [one for one in directory(view).entities if one.kind == "decision"])
        governing = defaultdict(list)
        for record in sorted(records, key=decisions.precedence, reverse=True):
            for fact in record.by("GOVERNS", "DEPRECATES"):
                governing[fact.object].append(fact)
        owners = people.ownership(view, list(governing))
        return cls({record.decision: record for record in records}, dict(governing), dict(owners))


def _ledger(view: View) -> _Ledger:
    return view.derived(("ledger", timezone.localdate()), lambda: _Ledger.load(view))


class Authority:
    def __init__(self, view: View) -> None:
        self._ledger, self._approvers = _ledger(view), people.approvers(view)
        self._records = self._ledger.records

    def over(self, thing: Entity) -> list[Standing]:
        """The decisions that govern something, with those that replaced them. Current ones come first."""
        found = {tie.subject: self.of(tie.subject) for tie in self._ledger.governing.get(thing, ())}
        found |= {last.decision: last for one in list(found.values()) if (last := one.successor)}
        return sorted(found.values(), key=lambda one: (one.status != Status.CURRENT, one.status == Status.REPLACED))

    def of(self, decision: Entity, seen: frozenset[Entity] = frozenset()) -> Standing:
        record = self._records[decision]
        own, name = self._alone(record), decision.name
        later = [
            f
            for f in record.by("SUPERSEDES")
            if f.object == decision and f.subject in self._records and not f.qualifier
        ]
        if any(fact.subject in seen for fact in later):
            return Standing(record, Status.CONFLICT, f"{name} and another decision each replace the other.", later)
        heirs = [(fact, self._alone(self._records[fact.subject])) for fact in later]
        taken = [(fact, heir) for fact, heir in heirs if heir.status not in (Status.PROPOSED, Status.SCHEDULED)]
        taken = [(fact, heir) for fact, heir in taken if self._share_scope(record, heir.record)]
        valid = [(fact, self.of(h.decision, seen | {decision})) for fact, h in taken if h.status in _ONCE_VALID]
        lasts = {(heir.successor or heir).decision: heir.successor or heir for _, heir in valid}
        if len(lasts) > 1:
            why = f"{' and '.join(one.name for one in lasts)} each replace {name}, and neither replaces the other."
            return Standing(record, Status.CONFLICT, why, [fact for fact, _ in valid])
        if valid:
            [last] = lasts.values()
            why = f"{name} was replaced by {last.decision.name}."
            return Standing(record, Status.REPLACED, why, [valid[0][0]], last)
        for fact, heir in taken:
            why = f"{heir.decision.name} claims to replace {name}, but cannot: {heir.why}"
            return Standing(record, Status.CONFLICT, why, [fact, *heir.proof])
        return (own.status == Status.CURRENT and self._rival(own, seen)) or own

    def _owned(self, scope: Iterable[Fact]) -> dict[Entity, list[Ownership]]:
        return {fact.object: owners for fact in scope if (owners := self._ledger.owners.get(fact.object))}

    def _scope(self, record: Provenance, seen: frozenset[Entity] = frozenset()) -> list[Fact]:
        """What it governs. One that names nothing with an owner takes the scope of what it replaces."""
        own = record.by("GOVERNS", "DEPRECATES")
        if self._owned(own):
            return own
        older = [f.object for f in record.by("SUPERSEDES") if f.subject == record.decision and f.object not in seen]
        return own + [
            fact
            for one in older
            if one in self._records
            for fact in self._scope(self._records[one], seen | {record.decision})
        ]

    def _share_scope(self, one: Provenance, other: Provenance) -> bool:
        first, second = ({fact.object for fact in self._scope(record)} for record in (one, other))
        return not first or bool(first & second)

    def _alone(self, record: Provenance) -> Standing:
        """Its standing if nothing replaced it."""
        name, status, approvals = record.decision.name, record.status or "", record.by("APPROVED")
        if UNDECIDED.match(status):
            return Standing(record, Status.PROPOSED, f"{name} has the status “{status}”, so it decides nothing.")
        if record.decision.standing < claims.Standing.DECLARED:
            return Standing(record, Status.UNAUTHORISED, f"{name} is referred to, but no source holds it.")
        effective = first_date(record.profile.value("effective") or "")
        if effective and effective > timezone.localdate():
            return Standing(record, Status.SCHEDULED, f"{name} takes effect on {effective}.", effective=effective)
        if not approvals:
            said = "says that it was accepted, but " if ACCEPTED.match(status) else ""
            status_of = Status.REPLACED if RETIRED.match(status) else Status.UNAUTHORISED
            why = f"has the status “{status}”" if RETIRED.match(status) else f"{said}names no approver"
            return Standing(record, status_of, f"{name} {why}.")
        standing = self._approved(record, approvals)
        if RETIRED.match(status):
            return Standing(record, Status.REPLACED, f"{name} has the status “{status}”.", standing.proof)
        return standing

    def _approved(self, record: Provenance, approvals: list[Fact]) -> Standing:
        name, scope = record.decision.name, self._scope(record)
        signed = {fact.subject: fact for fact in approvals}
        for person in signed.keys() & self._approvers:
            why = f"{name} was approved by {person.name}, whom an admin lists as an approver."
            return Standing(record, Status.CURRENT, why, [signed[person]])
        owned = self._owned(scope)
        ties = {fact.object: fact for fact in scope}
        for thing, owners in owned.items():
            for one in owners:
                for person in signed.keys() & set(one.heads):
                    proof = [signed[person], *(f for f in one.leads if f.subject == person), one.owns, ties[thing]]
                    if one.is_disputed:
                        why = f"{name} was approved by {person.name}, but the documents disagree on who answers for"
                        return Standing(record, Status.CONFLICT, f"{why} {thing.name}.", proof)
                    role = "owns" if person == one.owner else f"leads {one.owner.name}, the owner of"
                    why = f"{name} was approved by {person.name}, who {role} {thing.name}."
                    return Standing(record, Status.CURRENT, why, proof)
        who = " and ".join(person.name for person in signed)
        lacking = "does not lead a team that owns what it governs" if owned else "has no recorded authority over it"
        why = f"{name} was approved by {who}, who {lacking} and is not a listed approver."
        return Standing(record, Status.UNAUTHORISED, why, [*approvals, *(o.owns for s in owned.values() for o in s)])

    def _rival(self, own: Standing, seen: frozenset[Entity]) -> Standing | None:
        """Another decision that stands, on the same question in the same scope, with another choice."""
        record = own.record
        governed = {fact.object for fact in record.by("GOVERNS")}
        for tie in (tie for one in sorted(governed, key=lambda one: one.name) for tie in self._ledger.governing[one]):
            if tie.subject == own.decision or tie.subject in seen:
                continue
            other = self._records[tie.subject]
            others = {fact.object for fact in other.by("GOVERNS")}
            is_related = any(own.decision in (fact.subject, fact.object) for fact in other.by("SUPERSEDES"))
            if is_related or not (governed - others and others - governed) or other.replaced_by:
                continue
            names = {term for entity in governed | others for term in query_terms(entity.name)} | _TITLE_FILLER
            first, second = ({t for t in query_terms(r.decision.name) if t.isalpha()} - names for r in (record, other))
            is_same_question = first and len(first & second) >= 0.5 * len(first | second)
            if is_same_question and self._alone(other).status == Status.CURRENT:
                why = f"{own.decision.name} and {other.decision.name} choose differently for {tie.object.name}"
                return Standing(record, Status.CONFLICT, f"{why}, and neither replaces the other.", [tie])
        return None


# A successor that was itself replaced has still replaced its predecessor.
_ONCE_VALID = (Status.CURRENT, Status.REPLACED)


def in_force_among(view: View, sources: Collection[int]) -> tuple[str, ...]:
    """The ids of the decisions that these sources are the records of, unless they no longer or do not yet stand."""
    found = [
        one for number in sorted(sources) for one in directory(view).records.get(number, ()) if one.kind == "decision"
    ]
    return tuple(one.id for one in found if _ledger(view).records[one].in_force is not False)


def resting_on(view: View, ids: Iterable[str]) -> Basis:
    """On these decisions as they read now."""
    ids = tuple(ids)
    found = (_ledger(view).records.get(entity) for id in ids if (entity := directory(view).get(id)))
    return Basis(decisions=ids, records=tuple(Cited.keep(one.profile.named_at) for one in found if one))

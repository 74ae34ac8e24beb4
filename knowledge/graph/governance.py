"""A pull request or a proposal, held against the decisions in force for what it touches."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from infra.choices import Inline
from knowledge.graph import decisions, facts, linking
from knowledge.graph.decisions import Provenance
from knowledge.graph.directory import Entity, directory
from knowledge.graph.facts import Fact
from knowledge.schema import TenantGraph
from knowledge.vocabulary import Family

# Words that stand shortly before something that a text gives up, rather than takes on.
_LEAVING = re.compile(
    r"\b(?:remov\w+|drop\w*|delet\w+|retir\w+|deprecat\w+|decommission\w*|replac\w+|bypass\w*|stop\w* \w+ing|from|off"
    r"|instead of|without|no longer \w+|not \w+|never \w+|shut\w* down)(?: (?!with\b|to\b|by\b)[\w-]+){0,2} $",
    re.I,
)


class Outcome(Inline, StrEnum):
    CONFLICT = "conflict"
    REVIEW = "review"  # a decision bears on it, and rules cannot tell whether it is kept
    IN_LINE = "in_line"
    UNKNOWN = "unknown"  # no decision is recorded, which is not permission


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    entity: Entity
    explanation: str
    record: Provenance | None = None
    chain: tuple[Fact, ...] = ()


def review(view: TenantGraph, text: str, work: Entity | None = None) -> list[Finding]:
    """Conflicts first."""
    leaves: dict[Entity, bool] = {}
    for mention in linking.mentions(directory(view), text):
        if (entity := mention.entities[0]).family in (Family.THING, Family.API):
            # Taking something on anywhere in the text outweighs leaving it elsewhere.
            before = text[max(mention.start - 80, 0) : mention.start]
            leaves[entity] = leaves.get(entity, True) and bool(_LEAVING.search(before))
    for fact in facts.find(view, subjects=[work], predicates=["TOUCHES"]) if work else ():
        leaves.setdefault(fact.object, False)
    touched = set(leaves)
    found = [finding for entity, is_left in leaves.items() for finding in _findings(view, entity, is_left, touched)]
    return sorted(found, key=lambda finding: list(Outcome).index(finding.outcome))


def _in_force(view: TenantGraph, entity: Entity) -> list[tuple[Provenance, Fact]]:
    """Each with the fact that ties it to the entity, a retirement if there is one."""
    return [
        (record, next(f for name in ("DEPRECATES", "GOVERNS") for f in record.by(name) if f.object == entity))
        for record in decisions.about(view, entity)
        if record.in_force
    ]


def _findings(view: TenantGraph, entity: Entity, is_left: bool, touched: set[Entity]) -> Iterator[Finding]:
    governing = _in_force(view, entity)
    for record, tie in governing:
        name = record.decision.name
        if tie.predicate == "DEPRECATES":
            outcome, verb = (Outcome.IN_LINE, "moves away from") if is_left else (Outcome.CONFLICT, "relies on")
            said = f"It {verb} {entity.name}, which {name} deprecates."
        elif is_left:
            outcome, said = Outcome.CONFLICT, f"It gives up {entity.name}, which {name} settled on."
        else:
            outcome, said = Outcome.REVIEW, f"{name} governs {entity.name}. Check the change against it."
        yield Finding(outcome, entity, said, record, (tie,))
    beneath = [
        Finding(
            Outcome.REVIEW,
            entity,
            f"{entity.name} depends on {fact.object.name}, which {record.decision.name} deprecates.",
            record,
            (fact, tie),
        )
        for fact in facts.find(view, subjects=[entity], predicates=["DEPENDS_ON"])
        if fact.object not in touched
        for record, tie in _in_force(view, fact.object)
        if tie.predicate == "DEPRECATES"
    ]
    yield from beneath
    if not (governing or beneath):
        yield Finding(Outcome.UNKNOWN, entity, f"No decision in force that you can read governs {entity.name}.")

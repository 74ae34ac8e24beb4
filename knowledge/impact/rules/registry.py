"""Declaring rules, and what they return."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from infra.choices import Inline
from knowledge import regions
from knowledge.evidence import Citation
from knowledge.graph.directory import Entity
from knowledge.graph.facts import Fact
from knowledge.impact.dependents import Severity
from knowledge.impact.rules.world import Chain, World


class Outcome(Inline, StrEnum):
    IMPACTED = "impacted"
    UNKNOWN = "unknown"
    ALLOWED = "allowed"
    NO_DEPENDENCY = "no_dependency"


@dataclass(frozen=True)
class UnreadEdits:
    """Material edits to a contract that no other rule accounted for."""

    paper: Entity  # stands for the document
    quotes: Sequence[Citation]
    wording: str  # the first few, in words
    customers: Sequence[Entity]  # those that are a party to it
    vendors: Sequence[Entity]
    possible_users: frozenset[Entity]  # what some sentence names beside one of those vendors


@dataclass(frozen=True)
class Focus:
    """What a change is about. With nothing set, a rule looks at everything."""

    today: date
    causes: frozenset[Entity] = frozenset()  # only these vendors, or retired services
    added: frozenset[Entity] = frozenset()  # vendors that come into use
    announced: date | None = None
    effective: date | None = None
    is_listed: bool = False  # they were added to a list of sub-processors, which covers whoever it does not exclude
    unread: UnreadEdits | None = None


@dataclass(frozen=True)
class Finding:
    subject: Entity
    outcome: Outcome
    explanation: str
    cause: Entity | None = None
    routes: Sequence[Chain] = ()  # from the subject to the cause; or, with no dependency, to what it does rest on
    terms: Sequence[Fact] = ()  # from the subject to what its contract demands
    conflict: Sequence[Fact] = ()
    quotes: Sequence[Citation] = ()
    severity: Severity = Severity.MEDIUM
    notice_by: date | None = None
    next_steps: Sequence[str] = ()
    named: Sequence[Entity] = ()  # whatever else its explanation names
    needs_case: bool = True  # false where it only suffers from another's breach
    extent: frozenset[str] = field(default_factory=frozenset)  # a breach that grows is a new one

    @property
    def key(self) -> tuple[str, str]:
        return self.subject.id, self.cause.id if self.cause else ""


Evaluate = Callable[[World, Focus], Iterable[Finding]]


@dataclass(frozen=True)
class Rule:
    name: str
    evaluate: Evaluate
    about: frozenset[str]  # a change to one of these predicates always gets its verdicts
    is_about_an_event: bool  # it judges a change, where the others judge a state


RULES: dict[str, Rule] = {}


def rule(name: str, *, about: Iterable[str] = (), is_about_an_event: bool = False) -> Callable[[Evaluate], Evaluate]:
    def declare(evaluate: Evaluate) -> Evaluate:
        RULES[name] = Rule(name, evaluate, frozenset(about), is_about_an_event)
        return evaluate

    return declare


def worst(findings: Sequence[Finding]) -> Iterator[Finding]:
    """For one subject: each breach, or else the least reassuring verdict."""
    breaches = [one for one in findings if one.outcome == Outcome.IMPACTED]
    yield from breaches or [min(findings, key=lambda one: list(Outcome).index(one.outcome))]


def unreached(world: World, customer: Entity, causes: Sequence[Entity]) -> Finding:
    """Only a chain that was followed to its end shows that there is no dependency."""
    what = " or ".join(one.name for one in causes) if 0 < len(causes) <= 3 else "any of those concerned"
    cause = causes[0] if len(causes) == 1 else None
    if world.is_cut_off(customer):
        return Finding(customer, Outcome.UNKNOWN, f"The walk from {customer.name} was cut off before its end.", cause)
    if not (chains := world.chains(customer)):
        return Finding(customer, Outcome.UNKNOWN, f"No document says what {customer.name} uses.", cause)
    said = f"Nothing that {customer.name} uses depends on {what}."
    return Finding(customer, Outcome.NO_DEPENDENCY, said, cause, chains, named=causes[:3])


def listing(entities: Iterable[Entity]) -> str:
    *others, last = dict.fromkeys(regions.in_words(one.name) if one.kind == "region" else one.name for one in entities)
    return f"{', '.join(others)} and {last}" if others else last

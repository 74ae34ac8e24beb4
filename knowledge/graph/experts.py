"""Whom to ask about something."""

from collections import defaultdict
from dataclasses import dataclass, field

from knowledge.graph import facts
from knowledge.graph.directory import Entity
from knowledge.graph.facts import Fact
from knowledge.schema import TenantGraph

# How much a tie to the entity counts, and then a person's tie to whatever that leads to.
_TIES = {"OWNS": 1.0, "REVIEWER_FOR": 1.0, "GOVERNS": 0.6, "DEPRECATES": 0.6, "TOUCHES": 0.6}
_ROLES = {"LEADS": 1.0, "MEMBER_OF": 0.4, "APPROVED": 0.8, "PROPOSES": 1.0, "ASSIGNED_TO": 1.0, "AUTHORED": 0.7}


@dataclass
class Expert:
    person: Entity
    score: float = 0.0
    reasons: list[list[Fact]] = field(default_factory=list)  # chains of facts, from the person to the entity


def experts(view: TenantGraph, entity: Entity) -> list[Expert]:
    ties = defaultdict(list)
    for tie in facts.find(view, objects=[entity], predicates=_TIES):
        ties[tie.subject].append(tie)
    chains = [[tie] for some in ties.values() for tie in some]
    for role in facts.find(view, objects=[entity, *ties], predicates=_ROLES):
        chains += [[role, tie] for tie in ties.get(role.object, [])[:1]] or [[role]]
    found: dict[Entity, Expert] = {}
    for chain in chains:
        if (person := chain[0].subject).kind == "person":
            expert = found.setdefault(person, Expert(person))
            weights = [(_TIES | _ROLES)[fact.predicate] for fact in chain]
            expert.score += weights[0] * (weights[1] if len(weights) > 1 else 1.2)
            expert.reasons.append(chain)
    return sorted(found.values(), key=lambda expert: (-expert.score, expert.person.name))

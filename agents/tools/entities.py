"""What the graph tools share: the types of their arguments, and how a name is looked up."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from infra.errors import Invalid, NotFound
from knowledge.graph.directory import Entity, directory
from knowledge.graph.facts import Fact
from knowledge.language.dates import read_moment
from knowledge.schema import TenantGraph
from knowledge.vocabulary import KINDS, PREDICATES, Family

NameText = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=600), Field(description="A name or an id.")
]
MOMENT = BeforeValidator(lambda value: None if value is None else read_moment(str(value)))
AsOf = Annotated[
    date | datetime | None,
    MOMENT,
    Field(description="What was true at the end of this day, or at this moment."),
]
Ids = Annotated[list[NameText], Field(max_length=100, description="Of answers, facts, decisions or other dependents.")]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Limit = Annotated[int, Field(ge=1, le=1000)]
if TYPE_CHECKING:  # a Literal made from data means nothing to a type checker
    KindName = str
    PredicateName = str
else:
    KindName = Literal[tuple(KINDS)]
    PredicateName = Annotated[
        Literal[tuple(PREDICATES)],
        BeforeValidator(lambda value: value.upper().replace(" ", "_") if isinstance(value, str) else value),
    ]


def sources_of(entities: Iterable[Entity]) -> set[int]:
    """The sources that give these entities the names that are shown."""
    return {entity.named_by for entity in entities}


def ends_of(facts: Iterable[Fact]) -> set[Entity]:
    return {end for fact in facts for end in (fact.subject, fact.object)}


def namesakes(entities: list[Entity]) -> list[Entity]:
    """The likeliest meanings of a name. More than one means that it is ambiguous."""
    alike = [entity for entity in entities if entity.family == entities[0].family]
    best = max((entity.standing for entity in alike), default=0)
    return [entity for entity in alike if entity.standing == best]


def one_entity(view: TenantGraph, name: str) -> Entity:
    found = namesakes(directory(view).named(name))
    if not found:
        raise NotFound(
            "Nothing that you can read has that name. Look for it with find_entities.", code="unknown_entity"
        )
    if len(found) > 1:
        ids = ", ".join(entity.id for entity in found)
        raise Invalid(f"{len(found)} entities have that name. Give one of their ids: {ids}.", code="ambiguous")
    return found[0]


def decision_or_thing(view: TenantGraph, name: str) -> Entity:
    decided = [entity for entity in directory(view).named(name) if entity.family == Family.DECISION]
    return decided[0] if len(decided) == 1 else one_entity(view, name)

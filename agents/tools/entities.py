"""What the graph tools share: how entities and facts are shown, and how a name is looked up."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints

from infra.errors import Invalid, NotFound
from knowledge.evidence import Citation
from knowledge.graph.directory import Entity, directory
from knowledge.graph.facts import Fact
from knowledge.schema import View
from knowledge.vocabulary import KINDS, PREDICATES

_MAX_QUOTES = 5

NameText = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=600), Field(description="A name or an id.")
]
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


class EntityOut(BaseModel):
    id: str
    name: str
    kind: str

    @classmethod
    def of(cls, entity: Entity) -> "EntityOut":
        return cls(id=entity.id, name=entity.name, kind=entity.kind)


class FactOut(BaseModel):
    id: str
    subject: str
    predicate: str
    object: str
    evidence: list[Citation]
    subject_id: str
    subject_kind: str
    object_id: str
    object_kind: str
    methods: list[str] = Field(description="How it was found: table, prose, person and so on.")
    qualifier: str | None = Field(description="`partial` or `pending`, for a supersession that retires nothing.")
    confirmed: bool

    @classmethod
    def of(cls, fact: Fact) -> "FactOut":
        # One quote from each source first, so that every document behind the fact is among those shown.
        firsts = list({support.source.number: support for support in reversed(fact.supports)}.values())[::-1]
        supports = list(dict.fromkeys([*firsts, *fact.supports]))[: max(_MAX_QUOTES, min(len(firsts), 20))]
        return cls(
            id=fact.id,
            subject=fact.subject.name,
            predicate=fact.predicate,
            object=fact.object.name,
            evidence=[support.citation for support in supports],
            subject_id=fact.subject.id,
            subject_kind=fact.subject.kind,
            object_id=fact.object.id,
            object_kind=fact.object.kind,
            methods=sorted({support.method for support in fact.supports}),
            qualifier=fact.qualifier or None,
            confirmed=fact.is_confirmed,
        )


def evidence_of(facts: Iterable[FactOut]) -> list[Citation]:
    return list(dict.fromkeys(citation for fact in facts for citation in fact.evidence))


def sources_of(entities: Iterable[Entity]) -> set[int]:
    """The sources that give these entities the names that are shown."""
    return {min(use.source for use in entity.uses if use.name == entity.name) for entity in entities}


def ends_of(facts: Iterable[Fact]) -> set[Entity]:
    return {end for fact in facts for end in (fact.subject, fact.object)}


def namesakes(entities: list[Entity]) -> list[Entity]:
    """The likeliest meanings of a name. More than one means that it is ambiguous."""
    alike = [entity for entity in entities if entity.family == entities[0].family]
    best = max((entity.standing for entity in alike), default=0)
    return [entity for entity in alike if entity.standing == best]


def one_entity(view: View, name: str) -> Entity:
    found = namesakes(directory(view).named(name))
    if not found:
        raise NotFound(
            "Nothing that you can read has that name. Look for it with find_entities.", code="unknown_entity"
        )
    if len(found) > 1:
        ids = ", ".join(entity.id for entity in found)
        raise Invalid(f"{len(found)} entities have that name. Give one of their ids: {ids}.", code="ambiguous")
    return found[0]

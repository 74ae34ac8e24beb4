"""What something rests on: statements, facts, the lists that it read, and decisions."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict

from infra.ids import derived_id
from knowledge.evidence import Citation, Cited
from knowledge.graph import facts, walks
from knowledge.graph.directory import Entity, directory
from knowledge.graph.facts import Fact
from knowledge.schema import View
from knowledge.vocabulary import PREDICATES

# For what any change of the graph may touch, such as a walk or the authority behind a decision.
ANYWHERE = derived_id("anchor", "anywhere")


def source_anchor(number: int) -> str:
    return derived_id("anchor", number)


class HeldFact(BaseModel):
    model_config = ConfigDict(frozen=True)

    subject: str
    predicate: str
    object: str
    quote: Cited
    said: str  # in plain words, if its quote has both names; otherwise they are another source's, and are not kept

    @classmethod
    def of(cls, id: str, subject: str, object: str, citation: Citation) -> "HeldFact":
        subject_id, predicate, object_id = id.split(".")
        is_own = all(name.casefold() in citation.quote.casefold() for name in (subject, object))
        said = f"{subject} {PREDICATES[predicate].reads} {object}." if is_own else f"“{citation.quote}”"
        return cls(subject=subject_id, predicate=predicate, object=object_id, quote=Cited.keep(citation), said=said)


class Slot(BaseModel):
    """A list that was read. An addition makes it wrong, though it retires nothing."""

    model_config = ConfigDict(frozen=True)

    entity: str = ""  # with none, the list is of everything that has the predicate, or is of the kind
    predicate: str = ""
    outward: bool = True  # the entity is the subject
    is_deep: bool = False  # all that it rests on, or all that rests on it
    kinds: tuple[str, ...] = ()
    members: tuple[str, ...] = ()

    @classmethod
    def of(cls, entity: Entity | None, predicate: str, found: Iterable[Fact], *, outward: bool) -> "Slot":
        own = [f for f in found if entity in (None, f.subject if outward else f.object)]
        members = sorted({(fact.object if outward else fact.subject).id for fact in own})
        return cls(entity=entity.id if entity else "", predicate=predicate, outward=outward, members=tuple(members))

    def filled(self, view: View) -> "Slot":
        return self.model_copy(update={"members": tuple(sorted(one.id for one in self.read(view)))})

    def read(self, view: View) -> dict[Entity, list[Fact]]:
        """Its members now, each with the fact that puts it there where that is one step."""
        known = directory(view)
        entity = known.get(self.entity)
        found: dict[Entity, list[Fact]] = {}
        if self.is_deep and entity:
            found = {one: [] for one in (walks.dependencies if self.outward else walks.dependents)(view, entity).hops}
        elif self.predicate and (entity or not self.entity):
            subjects, objects = ([entity] if entity and is_own else None for is_own in (self.outward, not self.outward))
            for fact in facts.find(view, subjects=subjects, predicates=[self.predicate], objects=objects):
                found.setdefault(fact.object if self.outward else fact.subject, []).append(fact)
        elif not self.entity:
            found = {one: [] for one in known.entities}
        return {one: proof for one, proof in found.items() if not self.kinds or one.kind in self.kinds}


class Basis(BaseModel):
    model_config = ConfigDict(frozen=True)

    statements: tuple[Cited, ...] = ()
    facts: tuple[HeldFact, ...] = ()
    slots: tuple[Slot, ...] = ()
    decisions: tuple[str, ...] = ()  # that were in force
    records: tuple[Cited, ...] = ()  # of decisions that it relies on as a whole, in the version that it used

    def __or__(self, other: "Basis") -> "Basis":
        return Basis(**{name: tuple(dict.fromkeys([*own, *getattr(other, name)])) for name, own in self})

    def __bool__(self) -> bool:
        return any(own for _, own in self)

    @property
    def quotes(self) -> list[Cited]:
        return [*self.statements, *(fact.quote for fact in self.facts)]

    @property
    def sources(self) -> set[int]:
        return {quote.source for quote in (*self.quotes, *self.records)}

    @property
    def anchors(self) -> set[str]:
        """Where a change finds it. An entity's anchor has the entity's id."""
        nodes = {id for fact in self.facts for id in (fact.subject, fact.object)}
        nodes |= {ANYWHERE if slot.is_deep or not slot.entity else slot.entity for slot in self.slots}
        return nodes | set(map(source_anchor, self.sources)) | ({ANYWHERE} if self.decisions else set())

"""What agents remember between conversations: what happened, what is true and how things are done."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from infra.choices import Inline
from infra.cypher import Queries, Vector
from infra.embedder import NoEmbedder, get_embedder
from infra.errors import Forbidden, NotFound
from infra.ids import derived_id
from knowledge import records
from knowledge.evidence import Citation
from knowledge.graph import linking
from knowledge.graph.directory import Entity, directory
from knowledge.impact import dependents, holdings
from knowledge.impact.basis import Basis
from knowledge.impact.dependents import Dependent
from knowledge.records import Record
from knowledge.schema import View
from knowledge.search.terms import index_terms, query_terms
from tenants.models import Role

QUERIES = Queries(__file__)

# Relevance is on the scale of the embeddings' similarity.
_SHARED_WORDS, _SAME_ENTITY = 0.5, 0.15
RELEVANT = 0.5


class Kind(Inline, StrEnum):
    EPISODIC = "episodic"
    SEMANTIC = "semantic"
    PROCEDURAL = "procedural"


class Memory(Record):
    """Its key is the conversation that it came from, if any."""

    label = "Memory"

    kind: Kind
    text: str
    author: str
    evidence: list[Citation] = []

    @property
    def is_shared(self) -> bool:
        return not self.owner


@dataclass(frozen=True)
class Recollection:
    memory: Memory
    relevance: float


def named_in(view: View, text: str) -> list[Entity]:
    return [mention.entities[0] for mention in linking.mentions(directory(view), text)]


def remember(
    view: View,
    text: str,
    kind: Kind,
    *,
    owner: str,
    about: Iterable[Entity] = (),
    sources: Iterable[int] = (),
    evidence: Iterable[Citation] = (),
    conversation: str = "",
    keeper: str = "",
    basis: Basis | None = None,
    parents: Sequence[Dependent] = (),
) -> Memory:
    """With no owner it is for everyone who may read its sources. Saying the same again adds nothing."""
    numbers = sorted(set(sources))
    memory = Memory(
        id=derived_id("memory", owner, text, numbers),
        owner=owner,
        sources=numbers,
        key=conversation or None,
        about=list(dict.fromkeys(entity.id for entity in [*about, *named_in(view, text)])),
        kind=kind,
        text=text,
        author=view.scope.actor,
        evidence=list(evidence),
    )
    # What happened stays true, whatever changes later.
    basis, parents = (Basis(), ()) if kind == Kind.EPISODIC else (basis or Basis(), parents)
    memory.sources = sorted({*numbers, *basis.sources, *(n for parent in parents for n in parent.sources)})
    if (earlier := records.get(view, Memory, memory.id)) and earlier.state == memory.state:
        memory.key = earlier.key
    elif earlier:  # it was outdated, and is said again
        records.delete(view, Memory, [memory.id])
    own = memory.model_dump(include={"id", "owner", "sources", "key"})
    dependents.save(
        view,
        Dependent(**own, kind=dependents.Kind.MEMORY, keeper=keeper or owner or view.scope.reader, basis=basis),
        parents,
    )
    records.add(view, [memory])
    model, vector = _embedded(text)
    view.graph.write(QUERIES["index"], id=memory.id, words=sorted(set(index_terms(text))), model=model, vector=vector)
    return memory


def recall(view: View, query: str, *, kind: Kind | None = None, limit: int = 5) -> list[Recollection]:
    """The most relevant, by meaning, by words and by the entities that they are linked to."""
    if not records.find(view, Memory, limit=1):
        return []
    model, vector = _embedded(query)
    rows = view.graph.read(
        QUERIES["recall"],
        model=model,
        vector=vector,
        words=query_terms(query),
        nodes=[node for entity in named_in(view, query) for node in (entity.id, *entity.nodes)],
        shared_words=_SHARED_WORDS,
        same_entity=_SAME_ENTITY,
        least=RELEVANT,
    )
    found = (Recollection(Memory.of(row), relevance) for row, relevance in rows)
    return [one for one in found if kind in (None, one.memory.kind)][:limit]


def forget(view: View, id: str) -> None:
    scope, memory = view.scope, records.get(view, Memory, id)
    if memory is None:
        raise NotFound("There is no such memory.")
    scope.require_write(Role.VIEWER, "delete memories")
    if not (memory.owner or memory.author == scope.actor or scope.allows(Role.ADMIN)):
        raise Forbidden("Only its author or an admin can delete a shared memory.")
    records.delete(view, Memory, [id])
    holdings.release(view, [id], "The memory was deleted.")


def _embedded(text: str) -> tuple[str, Vector]:
    with suppress(NoEmbedder):
        embedder = get_embedder()
        return embedder.name, Vector(embedder.embed_one(text).tolist())
    return "", Vector([0.0])

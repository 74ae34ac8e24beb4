"""Tools for the team's shared memory."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from agents import memory
from agents.changes import registering
from agents.memory import Kind, Memory
from agents.shapes import EntityOut
from agents.tools.entities import Ids, NameText, one_entity, sources_of
from agents.tools.registry import Effect, Grounds, Result, tool
from agents.tools.search import Text
from infra.errors import Forbidden
from ingestion import documents
from knowledge.evidence import Citation
from knowledge.graph.directory import Entity, directory
from knowledge.schema import View, open_graph
from tenants.models import Role
from tenants.scope import Scope


class MemoryOut(BaseModel):
    id: str
    kind: Kind
    text: str
    author: str
    shared: bool
    about: list[EntityOut]
    evidence: list[Citation]
    created_at: datetime
    relevance: float | None = None

    @classmethod
    def of(cls, view: View, one: Memory, relevance: float | None = None) -> "MemoryOut":
        return cls(
            **one.model_dump(include={"id", "kind", "text", "author", "evidence"}),
            shared=one.is_shared,
            about=[EntityOut.of(entity) for entity in _linked(view, one)],
            created_at=one.created_at,
            relevance=relevance and round(relevance, 3),
        )


def _linked(view: View, one: Memory) -> list[Entity]:
    return list(dict.fromkeys(filter(None, map(directory(view).get, one.about))))


@tool(effect=Effect.WRITE)
def remember(
    scope: Scope,
    *,
    text: Text,
    kind: Annotated[Kind, Field(description="What happened, what is true, or how to do something.")] = Kind.SEMANTIC,
    about: Annotated[list[NameText], Field(max_length=20, description="Beside those that the text names.")] = [],  # noqa: B006
    source_documents: Annotated[list[NameText], Field(max_length=50, description="Ids of what it came from.")] = [],  # noqa: B006
    shared: Annotated[bool, Field(description="For everyone who may read its sources, not only for you.")] = False,
    relies_on: Ids = [],  # noqa: B006
    grounds: Grounds,
) -> Result[MemoryOut]:
    """Keep something for later conversations, linked to the entities that it is about."""
    if shared:
        scope.require(Role.MEMBER, "share memories")
        if grounds.by_model:
            raise Forbidden("Only a person can share a memory.")
    view = open_graph(scope)
    named = {documents.get_document(scope, id).resource.number for id in source_documents}
    basis, parents = registering.resolve(view, [*relies_on, *grounds.via])
    saved = memory.remember(
        view,
        text,
        kind,
        owner="" if shared else scope.reader,
        about=[one_entity(view, name) for name in about],
        sources=grounds.sources | named,
        evidence=grounds.citations,
        conversation=grounds.conversation,
        basis=basis | grounds.basis,
        parents=parents,
    )
    return Result(data=MemoryOut.of(view, saved), sources={*saved.sources, *sources_of(_linked(view, saved))})


@tool()
def recall(
    scope: Scope, *, query: Text, kind: Kind | None = None, limit: Annotated[int, Field(ge=1, le=50)] = 5
) -> Result[list[MemoryOut]]:
    """Find what was remembered earlier that bears on a question, most relevant first."""
    view = open_graph(scope)
    found = memory.recall(view, query, kind=kind, limit=limit)
    sources = {number for one in found for number in (*one.memory.sources, *sources_of(_linked(view, one.memory)))}
    return Result(data=[MemoryOut.of(view, one.memory, one.relevance) for one in found], sources=sources)

"""`Doc` and `Chunk` nodes: publishing, loading and erasing them.

A chunk node never changes, and its id comes from its text. Its place in the current version lives on
its `PART_OF` edge, so a new version stores and embeds only the chunks that differ.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from infra.batches import batched
from infra.cypher import Queries
from infra.ids import derived_id, new_id
from knowledge.evidence import Citation, Source
from knowledge.locations import Location
from knowledge.schema import TenantGraph
from knowledge.search.terms import index_terms
from knowledge.statements import Kind, Statement

QUERIES = Queries(__file__)

HEADING_SEPARATOR = " > "
_WRITE_SIZE = 250  # a long write holds up every other tenant on the server


@dataclass(frozen=True)
class Chunk:
    heading: str  # the document's title and the headings above the chunk
    text: str
    start: int
    layout: str  # its statements as JSON, which keeps a large document small in memory

    @classmethod
    def of(cls, heading: str, text: str, start: int, statements: Iterable[Statement]) -> "Chunk":
        layout = [[s.start - start, len(s.text), s.kind, _where(s), *_details(s)] for s in statements]
        return cls(heading, text, start, json.dumps(layout, separators=(",", ":")))

    @cached_property
    def statements(self) -> list[Statement]:
        return [self._statement(*entry) for entry in json.loads(self.layout)]

    def between(self, first: Statement, last: Statement) -> str:
        return self.text[first.start - self.start : last.end - self.start]

    def _statement(
        self, at: int, length: int, kind: str, where: dict[str, Any], continues: int = 0, marker: str = "", *links: str
    ) -> Statement:
        text, cells = self.text[at : at + length], tuple(map(tuple, where.pop("cells", ())))
        return Statement(text, self.start + at, Kind(kind), Location(**where), marker, links, bool(continues), cells)


def _where(statement: Statement) -> dict[str, Any]:
    return statement.location.packed() | ({"cells": statement.cell_marks} if statement.cell_marks else {})


def _details(statement: Statement) -> list[int | str]:
    """The end of a statement's entry in a layout, which is left out where it would be empty."""
    details: list[int | str] = [int(statement.continues), statement.marker, *statement.links]
    return details if any(details) else []


@dataclass(frozen=True)
class Passage:
    """A chunk in its place in a document. Parts count from 1."""

    id: str
    chunk: Chunk
    part: int
    source: Source

    def cite(self, first: Statement | None = None, last: Statement | None = None) -> Citation:
        """Quote from one statement to another. With neither, the whole passage."""
        chunk = self.chunk
        if first is None:
            first, last = chunk.statements[0], chunk.statements[-1]
        quote = chunk.between(first, last or first)
        return Citation.of(self.source, self.part, Statement(quote, first.start, first.kind, first.location))


@dataclass(frozen=True)
class Publication:
    source: Source
    chunks: Sequence[Chunk]

    def identified(self) -> Iterator[tuple[str, Chunk]]:
        repeats: Counter[str] = Counter()
        for chunk in self.chunks:
            content = derived_id(self.source.id, chunk.heading, chunk.text)
            repeats[content] += 1
            yield derived_id(content, repeats[content]), chunk


def publish(view: TenantGraph, publications: Sequence[Publication]) -> None:
    """Make these versions the ones that readers see."""
    stale = set(ids_of(view, [publication.source.number for publication in publications]))
    docs, parts, fresh = [], [], []
    for publication in publications:
        source = publication.source
        for part, (id, chunk) in enumerate(publication.identified(), start=1):
            parts.append(
                {"chunk": id, "doc": source.number, "part": part, "start": chunk.start, "statements": chunk.layout}
            )
            if id in stale:
                stale.remove(id)
            else:
                fresh.append((id, chunk, source, part))
        docs.append(
            {
                "doc": source.number,
                "id": source.id,
                "path": source.path,
                "title": source.title,
                "version": source.version,
                "url": source.url,
                "chunks": len(publication.chunks),
                "length": sum(_length(chunk) for chunk in publication.chunks),
            }
        )
    for batch in batched(fresh, _WRITE_SIZE):
        view.graph.write(QUERIES["stage"], chunks=[_node(*new) for new in batch])
    view.graph.write(QUERIES["publish"], docs=docs, parts=parts, revision=new_id(), replaces=bool(stale))
    _drop(view, stale)


def erase(view: TenantGraph, numbers: Sequence[int]) -> None:
    view.graph.write(QUERIES["drop_documents"], docs=numbers, revision=new_id())
    _drop(view, ids_of(view, numbers))


def load(view: TenantGraph, ids: Sequence[str]) -> list[Passage]:
    """The readable, published passages among these, in the order given."""
    found = {
        id: Passage(id, Chunk(heading, text, start, layout), part, Source(*source))
        for id, heading, text, start, layout, part, *source in view.graph.read(QUERIES["load"], ids=ids)
    }
    return [found[id] for id in ids if id in found]


def ids_of(view: TenantGraph, numbers: Sequence[int]) -> list[str]:
    """Not yet filtered by what the reader may see, as `load` does."""
    return view.graph.read(QUERIES["existing"], docs=numbers)[0][0]


def of_sources(view: TenantGraph, numbers: Sequence[int], *, limit: int) -> list[Passage]:
    """Whole sources for as long as they fit, in the order given."""
    ids, rows = list[str](), {row[0]: row[1] for row in view.graph.read(QUERIES["by_source"], docs=numbers)}
    for number in numbers:
        if len(ids) + len(own := rows.get(number, [])) <= limit:
            ids += own
    place = {number: at for at, number in enumerate(numbers)}
    return sorted(load(view, ids), key=lambda passage: (place[passage.source.number], passage.part))


def _length(chunk: Chunk) -> int:
    return len(chunk.heading) + len(chunk.text)


def _node(id: str, chunk: Chunk, source: Source, part: int) -> dict[str, object]:
    name = PurePosixPath(source.path).stem if part == 1 else ""
    terms = index_terms(f"{chunk.heading}\n{chunk.text}")
    terms += [term for term in index_terms(name) if term not in terms]
    return {
        "id": id,
        "doc": source.number,
        "heading": chunk.heading,
        "text": chunk.text,
        "terms": " ".join(terms),
        "length": _length(chunk),
    }


def _drop(view: TenantGraph, ids: Iterable[str]) -> None:
    for batch in batched(ids, _WRITE_SIZE):
        view.graph.write(QUERIES["drop"], ids=batch)

"""The graph as it was, or as it would be: some sources say something else, and nothing is written."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from infra.ids import derived_id, new_id
from knowledge.claims import Reading
from knowledge.evidence import Source
from knowledge.schema import TenantGraph
from knowledge.vocabulary import stored_as

Row = list[Any]


@dataclass(frozen=True)
class Edition:
    """What one version of a source says, with its uncertain names settled."""

    source: Source
    reading: Reading


@dataclass(frozen=True, kw_only=True)
class Overlay(TenantGraph):
    editions: Mapping[int, Edition | None]  # None for a source that does not exist there
    removed: frozenset[str]  # nodes that have no facts there

    @cached_property
    def claims(self) -> list[Row]:
        return [
            [c.subject.id, stored_as(c.predicate), c.object.id, n, json.dumps(c.quote), c.method, c.qualifier]
            for n, reading in self.readings()
            for c in reading.claims
        ]

    def readings(self) -> Iterator[tuple[int, Reading]]:
        return ((number, one.reading) for number, one in self.editions.items() if one)


def suppose(
    view: TenantGraph, editions: Mapping[int, Edition | None], *, removed: Collection[str] = (), is_stored: bool = False
) -> Overlay:
    """Its revision is its own. Where the editions are stored versions, what is cached for it can be used again."""
    readable = {number: one for number, one in editions.items() if number in view.scope.readable}
    if isinstance(view, Overlay):
        readable, removed = {**view.editions, **readable}, {*view.removed, *removed}
    versions = sorted((number, one.source.version if one else 0) for number, one in readable.items())
    revision = derived_id(view.revision, versions, sorted(removed)) if is_stored else new_id()
    return Overlay(view.scope, view.graph, revision, view.model, editions=readable, removed=frozenset(removed))


def sources(view: TenantGraph, stored: Mapping[int, Source]) -> dict[int, Source]:
    editions = view.editions if isinstance(view, Overlay) else {}
    kept = {number: source for number, source in stored.items() if number not in editions}
    return kept | {number: one.source for number, one in editions.items() if one}


def is_absent(view: TenantGraph, number: int) -> bool:
    return isinstance(view, Overlay) and number in view.editions and view.editions[number] is None


def namings(view: TenantGraph, rows: Iterable[Row]) -> Iterable[Row]:
    if not isinstance(view, Overlay):
        return rows
    return [row for row in rows if row[1] not in view.editions] + [
        [id, number, one.name.text, one.name.key, one.name.kind, int(one.name.standing), one.aliases]
        for number, reading in view.readings()
        for id, one in reading.namings.items()
    ]


def details(view: TenantGraph, rows: Iterable[Row], nodes: Collection[str]) -> Iterable[Row]:
    if not isinstance(view, Overlay):
        return rows
    return [row for row in rows if row[1] not in view.editions] + [
        [id, number, int(one.name.standing), json.dumps(one.quote), json.dumps(one.details)]
        for number, reading in view.readings()
        for id, one in reading.namings.items()
        if id in nodes
    ]


def claims(view: TenantGraph, rows: Iterable[Row], types: Collection[str]) -> Iterable[Row]:
    """With every supposed claim of these types, whatever its ends: the caller picks those that it asked for."""
    if not isinstance(view, Overlay):
        return rows
    both = [row for row in rows if row[3] not in view.editions] + [row for row in view.claims if row[1] in types]
    return [row for row in both if view.removed.isdisjoint((row[0], row[2]))]


def steps(
    view: TenantGraph, found: Iterable[tuple[str, str, int]], type: str, inward: bool
) -> Iterable[tuple[str, str, int]]:
    """The same for one level of a walk, whose rows are a near node, a far node and a source."""
    if not isinstance(view, Overlay):
        return found
    rows = [[far, type, near, number] if inward else [near, type, far, number] for near, far, number in found]
    return [(r[2], r[0], r[3]) if inward else (r[0], r[2], r[3]) for r in claims(view, rows, [type])]

"""Records: what people and agents have done, as nodes beside the entities that they are about.

A record is visible only to readers of all its sources and, if it has an owner, only to them. What queries
filter by is a property of the node; the rest is one JSON body, which keeps the set of keys closed.
"""

import json
import threading
import time
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, Field

from infra.batches import batched
from infra.cypher import RECORD_KEYS, Queries
from infra.ids import may_be_ids, new_id
from knowledge.schema import View

QUERIES = Queries(__file__)

_WRITE_SIZE = 500
_END_OF_TIME = 2**62
_clock, _latest = threading.Lock(), 0


def now() -> int:
    """Microseconds, never the same twice in one process: a record's time is also its place in a list."""
    global _latest
    with _clock:
        _latest = max(_latest + 1, time.time_ns() // 1000)
        return _latest


class Record(BaseModel):
    label: ClassVar[str]

    id: str = Field(default_factory=new_id)
    at: int = Field(default_factory=now)
    owner: str = ""  # a member's id
    sources: list[int] = []
    state: str = "current"
    key: str | None = None  # the id of what it belongs to, such as a run
    about: list[str] = []  # entities' ids

    @property
    def created_at(self) -> datetime:
        return datetime.fromtimestamp(self.at / 1e6, UTC)

    def row(self) -> dict[str, Any]:
        body = self.model_dump(mode="json")
        row = {name: body.pop(name) for name in RECORD_KEYS if name in body}
        return row | {"body": json.dumps(body, ensure_ascii=False, separators=(",", ":"))}

    @classmethod
    def of(cls, properties: dict[str, Any]) -> Self:
        return cls.model_validate(
            json.loads(properties["body"]) | {k: v for k, v in properties.items() if v is not None}
        )


R = TypeVar("R", bound=Record)


def add(view: View, records: Sequence[Record]) -> None:
    """Records of one kind. One whose id exists is left as it is, so a step can be repeated."""
    for batch in batched({record.id: record for record in records}.values(), _WRITE_SIZE):
        view.graph.write(QUERIES["add"].filled(label=batch[0].label), rows=[record.row() for record in batch])


def update(view: View, record: R, **changes: Any) -> R | None:
    """The changed record, or None if someone else changed or deleted it since it was read."""
    changed, old = record.model_copy(update=changes), record.row()
    query = QUERIES["update"].filled(label=record.label)
    if view.graph.write(query, old=old, new=changed.row()):
        return changed
    # An earlier release may have stored the same record with other fields.
    for [row] in view.graph.read(QUERIES["by_id"].filled(label=record.label), ids=[record.id]):
        if row["body"] != old["body"] == record.of(row).row()["body"]:
            return changed if view.graph.write(query, old=old | {"body": row["body"]}, new=changed.row()) else None
    return None


def get(view: View, kind: type[R], id: str) -> R | None:
    return next(iter(get_all(view, kind, [id])), None)


def get_all(view: View, kind: type[R], ids: Iterable[str]) -> list[R]:
    wanted = may_be_ids(ids)
    rows = view.graph.read(QUERIES["by_id"].filled(label=kind.label), ids=wanted) if wanted else []
    return [kind.of(row) for [row] in rows]


def find(
    view: View,
    kind: type[R],
    *,
    key: str | None = None,
    about: Collection[str] | None = None,
    states: Collection[str] | None = None,
    before: int | None = None,
    limit: int = 100_000,
) -> list[R]:
    """The visible ones, newest first."""
    query = QUERIES["by_key" if key else "everything" if about is None else "by_entity"].filled(label=kind.label)
    rows = view.graph.read(
        query,
        key=key,
        nodes=list(about or ()),
        states=None if states is None else list(states),
        before=before or _END_OF_TIME,
        limit=limit,
    )
    return [kind.of(row) for [row] in rows]


def delete(view: View, kind: type[Record], ids: Iterable[str]) -> None:
    for batch in batched(ids, _WRITE_SIZE):
        view.graph.write(QUERIES["delete"].filled(label=kind.label), ids=batch)


def drawing_on(view: View, kind: type[R], numbers: Collection[int]) -> list[R]:
    """For erasing: those with one of these sources, whoever may see them."""
    rows = view.graph.read(QUERIES["by_source"].filled(label=kind.label), numbers=list(numbers))
    return [kind.of(row) for [row] in rows]


def erase(view: View, label: str, numbers: Collection[int]) -> None:
    """Delete the records that have one of these sources."""
    query = QUERIES["erase"].filled(label=label)
    while view.graph.write(query, numbers=list(numbers), limit=_WRITE_SIZE)[0][0] == _WRITE_SIZE:
        pass


def deleted_sources(view: View, labels: Iterable[str]) -> set[int]:
    """The resources that are gone although a record still draws on them."""
    found = {n for label in labels for [n] in view.graph.read(QUERIES["sources"].filled(label=label))}
    return found - set(view.scope.resources().values_list("number", flat=True))

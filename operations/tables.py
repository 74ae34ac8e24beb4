"""An organisation's SQL rows, found from the models' foreign keys, so that a new model needs no code here."""

import base64
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from functools import cache
from graphlib import TopologicalSorter
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db import connection
from django.db.models import AutoField, FileField, ForeignKey, Model, QuerySet
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from infra.models import Job
from tenants.models import Organization, User

Row = dict[str, Any]
Table = type[Model]

_PAGE = 200


def _links(model: Table) -> list[ForeignKey[Any, Any]]:
    return [field for field in model._meta.concrete_fields if isinstance(field, ForeignKey)]


def _target(link: ForeignKey[Any, Any]) -> Table:
    return link.target_field.model


def _lookup(model: Table) -> str | None:
    """The shortest way from a model to its organisation's id, along keys that cannot be null."""
    ways, seen = deque([(model, "")]), {model}
    while ways:
        at, way = ways.popleft()
        if at is Organization:
            return f"{way}uid"
        for link in _links(at):
            if not link.null and _target(link) not in seen:
                seen.add(_target(link))
                ways.append((_target(link), f"{way}{link.name}__"))
    return None


@cache
def owned() -> dict[Table, str]:
    """Map each model that an organisation owns, accounts included, to its lookup. Parents come before children."""
    lookups = {model: way for model in apps.get_models(include_auto_created=True) if (way := _lookup(model))}
    lookups |= {User: "memberships__organization__uid", Job: "tenant"}
    needs = {model: [_target(link) for link in _links(model) if not link.null] for model in lookups}
    return {model: lookups[model] for model in TopologicalSorter(needs).static_order()}


def own_tables() -> list[Table]:
    """Return the owned models, except accounts, which organisations share, and jobs."""
    return [model for model in owned() if model not in (User, Job)]


def rows_of(model: Table, tenant: str) -> QuerySet[Any]:
    return model._base_manager.filter(**{owned()[model]: tenant})


def files_of(tenant: str) -> set[str]:
    """The names of the stored files that its rows point at."""
    columns = [(model, f.name) for model in owned() for f in model._meta.concrete_fields if isinstance(f, FileField)]
    return {name for model, column in columns for name in rows_of(model, tenant).values_list(column, flat=True) if name}


@contextmanager
def snapshot() -> Iterator[None]:
    """Reads in this block see one moment. `atomic` would hold SQLite's write lock all the while."""
    if connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        is_sqlite = connection.vendor == "sqlite"
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def read(rows: QuerySet[Any]) -> Iterator[Row]:
    """Yield the rows in primary key order, with values that JSON can hold."""
    key = rows.model._meta.pk.attname
    keys = list(rows.order_by(key).values_list(key, flat=True))
    for start in range(0, len(keys), _PAGE):
        page = rows.model._base_manager.using(rows.db).filter(pk__in=keys[start : start + _PAGE])
        for row in page.order_by(key).values():
            yield {name: _plain(value) for name, value in row.items()}


def _plain(value: Any) -> Any:
    match value:
        case bytes() | memoryview():
            return base64.b64encode(value).decode()
        case date():
            return value.isoformat()
        case BaseModel() | list():
            return to_jsonable_python(value)
        case Decimal() | UUID():
            return str(value)
    return value


def instance(model: Table, row: Row) -> Any:
    fields = {field.attname: field for field in model._meta.concrete_fields}
    return model(**{name: fields[name].to_python(value) for name, value in row.items()})


def insert(record: Model, using: str = "default") -> None:
    record.save_base(raw=True, force_insert=True, using=using)  # raw, or its times would become the present


class Loader:
    """Inserts rows under new keys, since the old ones may be another organisation's here. Their order is kept."""

    def __init__(self) -> None:
        self.keys: dict[Table, dict[Any, Any]] = defaultdict(dict)  # old: new
        self._later: list[tuple[Table, Any, ForeignKey[Any, Any], Any]] = []

    def load(self, model: Table, rows: Iterable[Row]) -> None:
        for row in rows:
            record = instance(model, row)
            old, waiting = record.pk, []
            for link in _links(model):
                if (key := getattr(record, link.attname)) is None:
                    continue
                setattr(record, link.attname, self.keys[_target(link)].get(key))
                if getattr(record, link.attname) is None:
                    waiting.append((link, key))
            if isinstance(model._meta.pk, AutoField):
                record.pk = None
            insert(record)
            self.keys[model][old] = record.pk
            self._later += [(model, record.pk, link, key) for link, key in waiting]

    def finish(self) -> None:
        """Fill in the keys that point forwards, as a document's do at its versions."""
        for model, pk, link, key in self._later:
            model._base_manager.filter(pk=pk).update(**{link.attname: self.keys[_target(link)][key]})

"""Folders are the beginnings of paths. One that has sharing of its own passes it to the documents under it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.functions import Left, Substr

from ingestion.models import Folder
from ingestion.paths import folders_of
from tenants import grants
from tenants.grants import Audience
from tenants.models import Member
from tenants.scope import Scope


def folders(scope: Scope) -> QuerySet[Folder]:
    """Those with sharing of their own, among those that the actor may read."""
    return scope.organization.folders.filter(resource__in=scope.resources()).select_related("resource")


def starting_with(rows: QuerySet[Any], prefix: str) -> QuerySet[Any]:
    """Not `startswith`, which ignores case on SQLite."""
    return rows.alias(start=Left("path", len(prefix))).filter(start=prefix)


def directly_in(rows: QuerySet[Any], folder: str) -> QuerySet[Any]:
    """Of rows under this folder, those that are in none of its subfolders."""
    return rows.alias(rest=Substr("path", len(folder) + 2)).exclude(rest__contains="/")


def numbers_within(scope: Scope, ids: Sequence[str], prefix: str) -> frozenset[int] | None:
    """Of the documents that have one of these ids, or whose path starts so. None if neither is given."""
    if not (ids or prefix):
        return None
    everyones = scope.organization.documents
    chosen = everyones.filter(Q(uid__in=ids) | Q(archive__uid__in=ids))
    found = [chosen, starting_with(everyones.all(), prefix)] if prefix else [chosen]
    return frozenset(number for rows in found for number in rows.values_list("resource__number", flat=True))


def governing(scope: Scope, paths: Iterable[str]) -> dict[str, Folder]:
    """For each path, the nearest folder above it that has sharing. It holds whether or not the actor may read it.

    `HR` counts as `hr` unless it has sharing of its own, since most file systems do not tell them apart.
    """
    rows = scope.organization.folders.select_related("resource").prefetch_related("resource__groups")
    exact = {folder.path: folder for folder in rows}
    folded = {path.casefold(): folder for path, folder in exact.items()}

    def above(path: str) -> Iterator[Folder | None]:
        return (exact.get(folder) or folded.get(folder.casefold()) for folder in folders_of(path))

    nearest = {path: next(filter(None, above(path)), None) for path in paths}
    return {path: folder for path, folder in nearest.items() if folder}


def audience_of(folder: Folder | None) -> Audience:
    return Audience.of(folder.resource) if folder else Audience()


def audience_above(scope: Scope, path: str) -> Audience:
    """What a new document with this path would get."""
    return audience_of(governing(scope, [path]).get(path))


def create(scope: Scope, path: str, audience: Audience, *, owner: Member | None) -> Folder:
    [resource] = grants.create_resources(scope, 1, audience, owner=owner)
    return scope.organization.folders.create(path=path, resource=resource)

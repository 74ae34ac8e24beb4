"""What a listing no longer holds: it has moved, or it is gone."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from django.db.models import QuerySet

from infra import jobs
from ingestion import documents, openings
from ingestion.models import Document
from ingestion.renames import File, find_moves
from sources import audiences, scheduling
from sources.connectors.base import Entry
from sources.jobs import ALERT
from sources.models import Item, Source
from sources.problems import Refused, asking
from sources.working import Turn
from tenants.models import Visibility
from tenants.scope import Scope

# More than both of these at once, or everything, waits for an admin.
MANY, LARGE_SHARE = 10, 0.2
_MOST_COMPARED = 200  # files that are read to see whether one was moved and edited at once


def _missing(source: Source) -> QuerySet[Item]:
    return source.items.exclude(seen_in=source.sync)


def find_moved(turn: Turn) -> dict[int, int]:
    """Where an id is a path: for each new item that is a missing one, the primary keys of the new and of the old."""
    source = turn.source
    missing = _missing(source).exclude(document=None).select_related("document__latest")
    if turn.connector.has_stable_ids or source.has_gaps or not (gone := {item.path: item for item in missing}):
        return {}
    new = {item.path: item for item in source.items.filter(seen_in=source.sync, document=None, problem="")}
    is_few = len(gone) + len(new) <= _MOST_COMPARED

    def old_text(item: Item) -> str:
        return openings.of_document(item.document) if item.document and is_few else ""

    def new_text(item: Item) -> str:
        with suppress(Refused), asking():
            return openings.of_file(item.path, turn.connector.fetch(Entry(**item.entry))) if is_few else ""
        return ""

    moves = find_moves(
        [File(path, item.stored_version, partial(old_text, item)) for path, item in gone.items()],
        [File(path, item.entry["version"], partial(new_text, item)) for path, item in new.items()],
        source.items.filter(seen_in=source.sync).values_list("path", flat=True),
    )
    return {new[move.new.path].pk: gone[move.old.path].pk for move in moves}


def settle_missing(scope: Scope, source: Source, moved: Mapping[int, int]) -> None:
    """Call at the end of a listing, with the organisation locked."""
    for new, old in moved.items():
        if before := source.items.filter(pk=old).values("document", "stored_version").first():
            source.items.filter(pk=old).delete()
            source.items.filter(pk=new).update(**before, is_due=True)
    missing = _missing(source)
    if source.visibility == Visibility.SOURCE:
        audiences.close(scope, missing)
    if source.has_gaps:
        return
    missing.filter(document=None).delete()
    count, total = missing.count(), source.items.exclude(document=None).count()
    if count and (count == total or count > max(MANY, LARGE_SHARE * total)):
        if missing.filter(is_gone=False).update(is_gone=True, is_due=False):
            jobs.enqueue(ALERT, scope.tenant, [scheduling.subject(source)])
    else:
        delete(scope, missing.filter(is_gone=False))


def delete(scope: Scope, items: QuerySet[Item]) -> None:
    documents.delete_all(scope, Document.objects.filter(item__in=items))
    items.delete()

"""The second half of a sync: bring each document in step with its item, as an upload or a move would."""

from collections.abc import Sequence
from dataclasses import dataclass
from posixpath import splitext

from django.db.models import QuerySet

from infra import disk, jobs
from infra.errors import OverQuota
from ingestion import moves, versions
from ingestion.jobs import INDEX, MOVE, PARSE, weight
from ingestion.models import Document
from ingestion.parsers.limits import MB
from ingestion.paths import MAX_PATH
from ingestion.versions import NewDocument, Target, Upload
from sources import audiences, working
from sources.connectors.base import Entry
from sources.jobs import FETCH
from sources.models import Item, Source
from sources.problems import Refused, SourceFailed, asking
from sources.working import Turn
from tenants import mirrors
from tenants.grants import Audience
from tenants.mirrors import Readers
from tenants.scope import Scope, system_scope

_AT_ONCE, _BYTES_AT_ONCE = 250, 20 * MB
# A sync waits while this much is still to be read, so that someone's upload is never far down the queue.
_BACKLOG = 6 * jobs.BATCH
_REFUSALS_IN_A_ROW = 20  # with a fault of the source's own, which is then taken to be down


@dataclass
class _Fetched:
    item: Item
    entry: Entry
    data: bytes | None = None  # None if its content has not changed
    reference: str = ""
    readers: Readers | None = None
    problem: str = ""


def _give_up(tenant: str, id: str) -> None:
    working.give_up(system_scope(tenant), id)


@jobs.handles(FETCH, on_parked=_give_up)
def fetch_source(tenant: str, ids: list[str]) -> None:
    scope = system_scope(tenant)
    if (source := scope.organization.sources.filter(uid=ids[0]).first()) is None:
        return
    with working.supervised(scope, source), working.taking_turn(scope, source) as turn:
        while batch := list(_due(turn.source)[:_AT_ONCE]):
            if _is_backed_up(scope):
                raise jobs.Postponed("Waiting for what was fetched to be read.")
            _bring_in(turn, batch)
            if turn.is_over:
                jobs.enqueue(FETCH, tenant, ids)
                return
        _finish(turn)


def _due(source: Source) -> QuerySet[Item]:
    """A new item waits for the end of its listing, which may find that it is an old one, moved."""
    due = source.items.filter(is_due=True).select_related("document__resource", "document__latest", "document__current")
    return due.exclude(document=None, seen_in=source.sync).order_by("pk")


def _is_backed_up(scope: Scope) -> bool:
    waiting = jobs.unfinished(scope.tenant).filter(kind__in=[PARSE.name, INDEX.name])
    return sum(waiting.values_list("weight", flat=True)) > _BACKLOG


def _bring_in(turn: Turn, items: Sequence[Item]) -> None:
    """What has been fetched is kept, even if the source then fails or asks for a pause."""
    fetched: list[_Fetched] = []
    try:
        _fetch(turn, items, fetched)
    except SourceFailed:
        if not turn.mirror:
            _store(turn, fetched)
        raise
    # After the content, since it may have been restricted and edited since it was listed.
    turn.connector.forget()
    for one in fetched if turn.mirror else ():
        if one.data is not None:
            one.readers, one.problem = audiences.read(turn.connector, one.entry)
    _store(turn, fetched)


def _fetch(turn: Turn, items: Sequence[Item], fetched: list[_Fetched]) -> None:
    size = faults = 0
    for item in items[: _AT_ONCE // 10] if turn.mirror else items:
        one = _Fetched(item, Entry(**item.entry))
        try:
            if item.document is None or item.stored_version != one.entry.version:
                with asking():
                    one.data, one.reference = turn.connector.fetch(one.entry), turn.connector.reference(one.entry)
                faults = 0
        except Refused as refusal:
            one.problem, faults = refusal.message, faults + (refusal.http_status >= 500)
            if faults == _REFUSALS_IN_A_ROW:
                raise
        if one.data is not None and not one.data.strip() and item.document:
            one.problem = "It is empty now, so its last text was kept. Delete it at the source if it no longer holds."
        fetched.append(one)
        if (size := size + len(one.data or b"")) > _BYTES_AT_ONCE or turn.is_over:
            break


def _store(turn: Turn, fetched: Sequence[_Fetched]) -> None:
    disk.require_room(sum(len(one.data or b"") for one in fetched))
    try:
        with turn.saving() as source:
            # A listing may have run meanwhile. What it has changed is still due.
            now = source.items.filter(is_due=True).in_bulk([one.item.pk for one in fetched])
            current = [one for one in fetched if (item := now.get(one.item.pk)) and _is_as_fetched(item, one.item)]
            good = [one for one in current if not one.problem]
            paths = _paths(source, [one.item for one in good])
            _share(turn, current)
            _move(turn, good, paths)
            _add_versions(turn, [one for one in good if one.data is not None], paths)
            for one in current:
                one.item.is_due, one.item.problem = False, one.problem
                one.item.stored_version = one.item.stored_version if one.problem else one.entry.version
            # As an upsert, which is far quicker than `bulk_update`.
            fields = ["is_due", "problem", "stored_version", "document", "access_list"]
            items = [one.item for one in current]
            Item.objects.bulk_create(items, update_conflicts=True, unique_fields=["id"], update_fields=fields)
    except OverQuota as refusal:
        raise SourceFailed(refusal.message, code=refusal.code) from None


def _is_as_fetched(now: Item, then: Item) -> bool:
    return (now.entry, now.access_list_id, now.document_id) == (then.entry, then.access_list_id, then.document_id)


def _paths(source: Source, items: Sequence[Item]) -> dict[int, str]:
    """Of things that share a path, one keeps it, and the others get a mark of their own. It is always the same one."""
    alike = source.items.filter(path__in=[item.path for item in items], is_gone=False).order_by("-key")
    keepers = dict(alike.values_list("path", "key"))

    def marked(item: Item) -> str:
        stem, suffix = splitext(item.path)
        return f"{stem[: MAX_PATH - 40]} ({item.key[:6]}){suffix[:20]}"

    return {item.pk: item.path if keepers.get(item.path, item.key) == item.key else marked(item) for item in items}


def _share(turn: Turn, fetched: Sequence[_Fetched]) -> None:
    for one in fetched:
        if turn.mirror and one.readers is not None:
            item, access_list = one.item, mirrors.access_list(turn.mirror, one.readers)
            if item.document and item.document.resource.access_list_id != access_list:
                audiences.give(turn.scope, [item.document.pk], Audience.of_list(access_list))
            item.access_list_id = access_list


def _move(turn: Turn, fetched: Sequence[_Fetched], paths: dict[int, str]) -> None:
    moved: dict[Document, str] = {}
    for one in fetched:
        if (document := one.item.document) and document.url != (url := _url_of(one.entry)):
            (document.members.all() | Document.objects.filter(pk=document.pk)).update(url=url)
            jobs.enqueue(MOVE, turn.scope.tenant, {str(document.resource.number): weight(0)})
        if document and document.path != paths[one.item.pk]:
            moved[document] = paths[one.item.pk]
    moves.relocate(turn.scope, moved)


def _url_of(entry: Entry) -> str:
    return entry.url if entry.url.startswith(("https://", "http://")) else ""


def _add_versions(turn: Turn, fetched: Sequence[_Fetched], paths: dict[int, str]) -> None:
    source, uploads, targets = turn.source, [], dict[str, Target]()
    chosen = None if turn.mirror else audiences.chosen(source)
    for one in fetched:
        item, path = one.item, paths[one.item.pk]
        is_backfill = item.is_backfill and item.document is None
        uploads.append(
            Upload(path, one.data or b"", one.entry.title[:500], reference=one.reference, is_backfill=is_backfill)
        )
        audience, vendor = chosen or Audience.of_list(item.access_list_id), source.settings.get("vendor", "")
        targets[path] = item.document or NewDocument(audience, False, True, _url_of(one.entry), vendor)
    receipts = versions.store(turn.scope, uploads, targets, owner=audiences.owner(source)) if uploads else []
    for one, receipt in zip(fetched, receipts, strict=True):
        one.item.document = receipt.document


def _finish(turn: Turn) -> None:
    with turn.saving() as source:
        if not source.error_code:
            source.synced_at, source.failures = source.listed_at, 0
            source.save(update_fields=["synced_at", "failures"])
    turn.connector.finish()

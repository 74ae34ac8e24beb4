"""The first half of a sync: find what is at the source, and who may read it.

Each page is saved with its checkpoint, so a listing goes on where it stopped. Readers change here, at once. Content
follows in `fetching`.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache

from django.db.models import Count, F
from django.utils import timezone

from infra import jobs
from infra.batches import batched
from infra.errors import Invalid
from infra.text import storable
from ingestion.paths import clean_path, member_path
from sources import audiences, pruning, scheduling, working
from sources.connecting import key_of
from sources.connectors.base import Entry, Page
from sources.jobs import LIST
from sources.models import Item, Source
from sources.problems import Refused, SourceFailed, asking
from sources.working import Turn
from tenants import mirrors
from tenants.grants import Audience
from tenants.mirrors import Readers
from tenants.models import AccessList
from tenants.scope import system_scope

_MISSED_PASSES = 3  # then access closes
_AT_ONCE = 1000
_GAPS = "Part of it could not be listed, so nothing is deleted. Check that its account can read every chosen folder."


def _give_up(tenant: str, subject: str) -> None:
    working.give_up(system_scope(tenant), subject.partition(":")[0])


@jobs.handles(LIST, on_parked=_give_up)
def list_source(tenant: str, subjects: list[str]) -> None:
    scope, (id, _, sync) = system_scope(tenant), subjects[0].partition(":")
    if (source := scope.organization.sources.filter(uid=id, sync=sync).first()) is None:
        return
    with working.supervised(scope, source), working.taking_turn(scope, source, "sync") as turn:
        with turn.saving() as saved:
            saved.started_at = saved.started_at or timezone.now()
            saved.save(update_fields=["started_at"])
        if _read_pages(turn) and _read_groups(turn):
            _finish(turn)
        else:
            jobs.enqueue(LIST, tenant, subjects)


def _read_pages(turn: Turn) -> bool:
    """Return whether the last has been read."""
    with asking():
        pages = turn.connector.pages(turn.source.checkpoint)
    while not turn.source.is_listed:
        with asking():
            page = next(pages, Page([]))
        *early, last = list(batched(page.entries, _AT_ONCE)) or [[]]
        for entries in early:
            _save(turn, entries, None)
        _save(turn, last, page)
        if turn.is_over:
            break
    return turn.source.is_listed


def _save(turn: Turn, entries: Sequence[Entry], ending: Page | None) -> None:
    readers = {entry.id: audiences.read(turn.connector, entry) for entry in entries} if turn.mirror else {}
    with turn.saving() as source:
        _note(turn, {key_of(entry.id): entry for entry in entries}, readers)
        if ending:
            if ending.is_unchanged:
                source.items.filter(is_gone=False).update(seen_in=source.sync)
                source.items.filter(is_gone=False).exclude(problem="").update(is_due=True)
            source.checkpoint, source.is_listed = ending.checkpoint, ending.checkpoint is None
            source.has_gaps |= ending.has_gaps
            source.snapshot = ending.snapshot if source.is_listed else ""
            source.save()


def _note(turn: Turn, entries: dict[str, Entry], readers: dict[str, tuple[Readers, str]]) -> None:
    source, mirror = turn.source, turn.mirror
    known = {item.key: item for item in source.items.filter(key__in=entries)}
    list_of = cache(lambda who: mirrors.access_list(mirror, who) if mirror else None)
    changed: list[Item] = []
    reshared: dict[int | None, list[int]] = defaultdict(list)
    for key, entry in entries.items():
        who, unreadable = readers.get(entry.id, (mirrors.NOBODY, ""))
        item = known.get(key) or Item(source=source, key=key, entry={}, is_backfill=source.listed_at is None)
        path, problem = _path_of(source, entry)
        listed, problem = asdict(entry), entry.problem or unreadable or problem
        if item.document_id and item.access_list_id != list_of(who):
            reshared[list_of(who)].append(item.document_id)
        if (item.entry, item.path, item.access_list_id, item.problem) != (listed, path, list_of(who), problem):
            item.entry, item.path, item.access_list_id, item.problem = listed, path, list_of(who), problem
            item.is_due, item.seen_in = not problem, source.sync
            changed.append(item)
    Item.objects.filter(pk__in=[item.pk for item in known.values()]).update(seen_in=source.sync, is_gone=False)
    Item.objects.bulk_update(
        [item for item in changed if item.pk], ["entry", "path", "access_list", "problem", "is_due"], 100
    )
    Item.objects.bulk_create([item for item in changed if not item.pk])
    for access_list, documents in reshared.items():
        audiences.give(turn.scope, documents, Audience.of_list(access_list))


def _path_of(source: Source, entry: Entry) -> tuple[str, str]:
    path = member_path(source.name, storable(entry.path))
    try:
        return clean_path(path), ""
    except Invalid as refusal:
        return source.name, refusal.message


def _read_groups(turn: Turn) -> bool:
    """Return whether all have been read. One that cannot be has no members."""
    for group in mirrors.unread_groups(turn.mirror, turn.source.sync) if turn.mirror else ():
        try:
            with asking():
                addresses = list(turn.connector.members(group.definition))
        except Refused:
            addresses = []
        with turn.saving() as source:
            mirrors.set_members(turn.scope, group, addresses, source.sync)
        if turn.is_over:
            return False
    return True


def _finish(turn: Turn) -> None:
    scope, interval = turn.scope, scheduling.interval(turn.source)
    moved = pruning.find_moved(turn)
    with turn.saving() as source:
        now = timezone.now()
        began = source.started_at or now
        pruning.settle_missing(scope, source, moved)
        _mark_namesakes(source)
        if turn.mirror:
            used = AccessList.objects.filter(pk__in=source.items.values("access_list"))
            mirrors.renew(scope, turn.mirror, now + _MISSED_PASSES * max(interval, now - began), used=used)
        source.listed_at = began
        source.error_code = source.error_message = ""
        scheduling.fetch_later(scope, source)
        if source.has_gaps:
            scheduling.fail(scope, source, SourceFailed(_GAPS, code="incomplete"))
        else:
            next_at = max(began + interval, now + interval / 2)
            scheduling.plan(scope, source, None if source.is_asked_again else next_at)


def _mark_namesakes(source: Source) -> None:
    """Things that share a path, or used to, have it looked at again, since which of them gets it may have changed."""
    shared = source.items.values("path").annotate(count=Count("pk")).filter(count__gt=1).values("path")
    doubtful = source.items.filter(path__in=shared) | source.items.exclude(document=None).exclude(
        document__path=F("path")
    )
    doubtful.filter(problem="", is_gone=False).update(is_due=True)

"""From parsed versions to the graph: chunk, extract, publish, embed, judge.

Each job makes the graph match what SQL holds now, so any of them can be repeated after a crash.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import islice

from django.db import transaction
from django.db.models import Case, F, OuterRef, QuerySet, Subquery, Value, When
from django.utils import timezone

from infra import jobs
from infra.batches import batched
from infra.inference import embedder
from infra.inference.loader import RETRY_SECONDS, NoModel
from ingestion import effective_dates, enrichment, judging, own_names, revisions, scheduling
from ingestion.extraction import candidates
from ingestion.jobs import EMBED, INDEX, MOVE, READ, REREAD, REVERT, weight
from ingestion.models import Content, Document, SavedJudgement, Version
from ingestion.reading import judge
from ingestion.revisions import Read
from ingestion.versions import CRASHED, revive
from knowledge import changes, chunks, schema
from knowledge.claims import Reading
from knowledge.graph import store
from knowledge.models import Change
from knowledge.schema import TenantGraph
from knowledge.search import vectors
from tenants import grants
from tenants.scope import Scope, system_scope

_EMBED_AT_ONCE = 1024  # then the seat is given up, so that other tenants get their turn
_JUDGED_AT_ONCE = 400  # passages, likewise
_REBUILD_AT_ONCE = 100


def _give_up(tenant: str, subject: str) -> None:
    scope, number = system_scope(tenant), int(subject)
    stuck = _versions(scope, [number]).filter(Version.is_due(), is_parsed=True)
    changes.overtake(scope, number, list(stuck.values_list("number", flat=True)))
    stuck.update(
        is_scheduled=False,
        status=Version.Status.FAILED,
        error_code=CRASHED,
        error_message="Indexing this file kept failing on the server. Upload it again.",
    )
    jobs.enqueue(REVERT, tenant, [subject])


def _try_again(tenant: str, subject: str) -> None:
    revive(_versions(system_scope(tenant), [int(subject)]).filter(is_parsed=True))


@jobs.handles(INDEX, on_parked=_give_up, on_retried=_try_again)
def index(tenant: str, subjects: list[str]) -> None:
    scope = system_scope(tenant)
    view = schema.open_graph(scope, rebuilding=True)
    numbers = [int(subject) for subject in subjects]
    existing = set(scope.resources().filter(number__in=numbers).values_list("number", flat=True))
    if deleted := [number for number in numbers if number not in existing]:
        _erase(view, deleted)
    while versions := _next_versions(scope, numbers):
        _advance(view, versions)


@jobs.handles(REVERT)
def revert(tenant: str, subjects: list[str]) -> None:
    """A version that failed may be in the graph, whole or in part. The one in force takes its place again."""
    scope, numbers = system_scope(tenant), [int(subject) for subject in subjects]
    view = schema.open_graph(scope, rebuilding=True)
    _embed_later(scope, sizes := _publish(view, _read(view, _in_force(scope, numbers))))
    if lacking := [number for number in numbers if number not in sizes]:
        _erase(view, lacking)


def republish(view: TenantGraph) -> None:
    """Write the versions in force into a graph that lacks them. That is no change, so nobody hears of it."""
    scope = view.scope
    in_force = scope.organization.documents.exclude(current=None).values_list("current", flat=True)
    for batch in batched(list(in_force), _REBUILD_AT_ONCE):
        versions = Version.objects.filter(pk__in=batch).select_related("document__resource")
        _write_again(view, _read_again(view, list(versions)))
    store.restore(view)


@jobs.handles(READ)
def read_with_the_judge(tenant: str, subjects: list[str]) -> None:
    """Have the judge read the passages that the finder flags in the versions in force, and then read those again."""
    scope, room = system_scope(tenant), _JUDGED_AT_ONCE
    versions = _in_force(scope, map(int, subjects))
    advice = judging.advice_for(scope, [version.document_id for version in versions])
    judged, finished, wanted = {}, set(), {}
    for version, blocks in _with_blocks(versions) if judge.enabled() else ():
        if room <= 0:
            break
        page, _ = revisions.open_version(version, blocks, advice[version.document_id])
        wanted[version] = candidates.of(page)
        waiting = {key: passage for key, passage in wanted[version].items() if key not in page.advice.judgements}
        judged[version] = judging.judge_in_background(dict(islice(waiting.items(), room)))
        finished |= {version} if len(waiting) <= room else set()
        room -= len(waiting)
    with transaction.atomic():
        grants.lock(scope)
        for version, judgements in judged.items():
            judging.save(version.document_id, judgements)
        for version in finished:  # what an earlier judge said, or this one of earlier versions
            if unused := advice[version.document_id].judgements.keys() - wanted[version].keys():
                SavedJudgement.objects.filter(document__current=version, passage__in=list(unused)[:10_000]).delete()
        done, left = (
            {v.document.resource.number: v.size for v in versions if (v in finished) == side} for side in (True, False)
        )
        jobs.enqueue(REREAD, tenant, {str(number): weight(size) for number, size in done.items()})
        judging.request(scope, left if room <= 0 else {})


@jobs.handles(REREAD)
def reread(tenant: str, subjects: list[str]) -> None:
    """Extract again from the versions in force, now that a model or a person has said more of them."""
    scope = system_scope(tenant)
    view = schema.open_graph(scope, rebuilding=True)
    reads = _read_knowing_own_names(view, _in_force(scope, map(int, subjects)), _read_again)
    store.record(view, {read.source.number: read.reading for read in reads})
    with transaction.atomic():
        grants.lock(scope)
        _note_readers(scope, reads)
        changes.review(scope, [read.source.number for read in reads])
        enrichment.request(scope, [read.source.number for read in reads if read.reading.doubts])


@jobs.handles(MOVE)
def move(tenant: str, subjects: list[str]) -> None:
    """Write the versions in force under their new paths. That is no change, so nobody hears of it."""
    view = schema.open_graph(system_scope(tenant), rebuilding=True)
    _write_again(view, _read_again(view, _in_force(view.scope, map(int, subjects))))


def _write_again(view: TenantGraph, reads: Sequence[Read]) -> None:
    _embed_later(view.scope, _publish(view, reads))
    _note_readers(view.scope, reads)


@jobs.handles(EMBED)
def embed(tenant: str, subjects: list[str]) -> None:
    if not embedder.enabled():
        return
    model, scope = embedding_model(), system_scope(tenant)
    view = schema.open_graph(scope, rebuilding=True)
    numbers = [int(subject) for subject in subjects if subject]
    if view.model != model.name:
        # First, so that a crash while changing the model still leaves every document queued.
        everything = scope.organization.documents.exclude(current=None).values_list("resource__number", "current__size")
        _embed_later(scope, {number: weight(size) for number, size in everything if number not in numbers})
        vectors.adopt_model(view, model)
    if vectors.embed_missing(view, model, numbers, limit=_EMBED_AT_ONCE) == _EMBED_AT_ONCE:
        _embed_later(scope, dict.fromkeys(numbers, jobs.BATCH // len(numbers)))
    schema.checkpoint(view)


def embedding_model() -> embedder.Embedder:
    """For a job, which waits if the model cannot be had now."""
    try:
        return embedder.get_embedder(wait=True)
    except NoModel as problem:
        later = timezone.now() + timedelta(seconds=RETRY_SECONDS)
        raise jobs.Postponed(f"Waiting, because {problem}.", until=later) from None


def _versions(scope: Scope, numbers: Iterable[int]) -> QuerySet[Version]:
    return Version.objects.filter(document__resource__in=scope.resources().filter(number__in=numbers))


def _next_versions(scope: Scope, numbers: Sequence[int]) -> list[Version]:
    """For each document, its oldest version that is unpublished or due, if that has been parsed. None is skipped."""
    waiting = (
        _versions(scope, numbers).filter(Version.is_due()).select_related("document__resource", "document__current")
    )
    oldest = {version.document_id: version for version in waiting.order_by("-number")}
    return [version for version in oldest.values() if version.is_parsed]


def _advance(view: TenantGraph, versions: Sequence[Version]) -> None:
    """The stages of an upload, once `parsing.parse` has turned its bytes into blocks in a process of its own."""
    scope = view.scope
    reads = _read_knowing_own_names(view, versions, _read)  # cut into passages, and extract names, facts and terms
    found = [change for read in reads if (change := _compare(view, read))]  # with the version in force
    sizes = _publish(view, [read for read in reads if not read.version.is_scheduled])  # readers see it from here on
    with transaction.atomic():
        grants.lock(scope)
        _mark_ready(versions, reads)
        _hand_to_impact(scope, reads, found)  # which finds what the change broke
        _embed_later(scope, sizes)
        _note_readers(scope, reads)  # the judge reads what it has not seen
        enrichment.request(scope, sizes)  # a language model reads it too, if one is set


def _compare(view: TenantGraph, read: Read) -> Change | None:
    """Also decides whether the version takes effect now, or is scheduled for its date."""
    change = _first_change(view, read) if read.version.document.current is None else _next_change(view, read)
    read.version.is_scheduled = bool(change and change.state == Change.State.SCHEDULED)
    if read.version.is_scheduled:
        revisions.keep_reading(read.version, read.reading)
    return change


def _first_change(view: TenantGraph, read: Read) -> Change | None:
    """A first version gives a Change only if it has to wait.

    A decision need not wait, since its date is part of its standing.
    """
    version = read.version
    if version.number > 1:
        version.effective_at = version.effective_at or scheduling.inherited_date(version, read.chunks)
    version.effective_at = version.effective_at or effective_dates.of_version([], read.chunks, [])
    is_early = version.starts_at > timezone.now() and not _dates_a_decision(read.reading)
    if not (is_early or version.is_scheduled):
        return None
    return revisions.change_of(view, version, Reading(), read.reading, revisions.compare([], read))


def _dates_a_decision(reading: Reading) -> bool:
    decisions = (naming for naming in reading.namings.values() if naming.name.kind == "decision")
    return any(detail.name == "effective" for naming in decisions for detail in naming.details)


def _next_change(view: TenantGraph, read: Read) -> Change:
    version, old = read.version, read.version.document.current
    assert old
    old.document = version.document
    old_reading = revisions.reading_in_force(view, old, read.advice)
    comparison = revisions.compare(revisions.chunks_of(old), read)
    if not version.effective_at and any(edit.material for edit in comparison.edits):
        version.effective_at = scheduling.inherited_date(version, read.chunks)
    version.effective_at = version.effective_at or comparison.effective_at
    change = revisions.change_of(view, version, old_reading, read.reading, comparison)
    if change.state == Change.State.IN_FORCE:  # before the graph's store forgets it
        revisions.keep_reading(old, old_reading)
    return change


def _with_blocks(versions: Sequence[Version]) -> Iterator[tuple[Version, bytes]]:
    stored = dict(Content.objects.filter(version__in=versions).values_list("version", "blocks"))
    # One that has none was deleted just now.
    return ((version, blocks) for version in versions if (blocks := bytes(stored.get(version.pk) or b"")))


def _read(view: TenantGraph, versions: Sequence[Version]) -> list[Read]:
    """A first version is searchable before the judge reads it. An edit is judged here, as its verdicts hang on that."""
    advice = judging.advice_for(view.scope, [version.document_id for version in versions])

    def is_an_edit(version: Version) -> bool:
        return version.document.current_id not in (None, version.pk) or bool(version.effective_at)

    return [
        revisions.read(version, blocks, advice[version.document_id], may_judge=is_an_edit(version))
        for version, blocks in _with_blocks(versions)
    ]


def _read_again(view: TenantGraph, versions: Sequence[Version]) -> list[Read]:
    """What an earlier reader understood stays until this one has read to the end."""
    reads = _read(view, versions)
    earlier = store.saved(view, [read.source.number for read in reads if _awaits_this_reader(read)])
    return [replace(read, reading=earlier.get(read.source.number, read.reading)) for read in reads]


def _awaits_this_reader(read: Read) -> bool:
    is_in_force = read.version.document.current_id == read.version.pk
    is_earlier = read.version.document.read_by not in (judging.reader_version(), judging.PARTLY)
    return is_in_force and is_earlier and not read.is_complete


def _read_knowing_own_names(
    view: TenantGraph, versions: Sequence[Version], read: Callable[[TenantGraph, Sequence[Version]], list[Read]]
) -> list[Read]:
    """These contracts may be the first to show what the organisation is called, which decides how they are read."""
    reads = read(view, versions)
    view = schema.open_graph(view.scope, rebuilding=True) if any(one.reading.paper for one in reads) else view
    return (
        read(view, versions)
        if own_names.infer(view, {one.source.number: one.reading.paper for one in reads})
        else reads
    )


def _in_force(scope: Scope, numbers: Iterable[int]) -> list[Version]:
    return list(_versions(scope, numbers).filter(document__current=F("pk")).select_related("document__resource"))


def _note_readers(scope: Scope, reads: Sequence[Read]) -> None:
    """Record how far each has been read, and queue those that the judge has yet to see."""
    for read in reads:
        judging.save(read.version.document_id, read.judged)
    for is_complete, reader in ((True, judging.reader_version()), (False, judging.PARTLY)):
        if own := [read.version for read in reads if read.is_complete == is_complete and not _awaits_this_reader(read)]:
            Document.objects.filter(current__in=own).update(read_by=reader)
    waiting = (read for read in reads if not (read.is_complete or read.version.is_scheduled))
    judging.request(scope, {read.source.number: read.version.size for read in waiting})


def _erase(view: TenantGraph, numbers: Sequence[int]) -> None:
    chunks.erase(view, numbers)
    store.record(view, {number: Reading() for number in numbers})


def _publish(view: TenantGraph, reads: Sequence[Read]) -> dict[int, int]:
    """Returns how many chunks each document has."""
    if reads:
        chunks.publish(view, [chunks.Publication(read.source, read.chunks) for read in reads])
        store.record(view, {read.source.number: read.reading for read in reads})
    return {read.source.number: len(read.chunks) for read in reads}


def _mark_ready(versions: Sequence[Version], reads: Sequence[Read]) -> None:
    for read in reads:
        _note(read)
    finished = Version.objects.filter(pk__in=[version.pk for version in versions])
    partial, ready = Value(Version.Status.PARTIAL), Value(Version.Status.READY)
    finished.update(status=Case(When(is_partial=True, then=partial), default=ready))
    in_force = [version for version in versions if not version.is_scheduled]
    own = finished.filter(document=OuterRef("pk")).values("pk")
    Document.objects.filter(pk__in=[version.document_id for version in in_force]).update(current=Subquery(own))


def _hand_to_impact(scope: Scope, reads: Sequence[Read], found: Sequence[Change]) -> None:
    alive = set(scope.resources().filter(pk__in=[change.resource_id for change in found]).values_list("pk", flat=True))
    by_source = {change.source: change for change in found if change.resource_id in alive}
    _announce(scope, list(by_source.values()))
    for read in (read for read in reads if read.version.number > 1):
        _settle_waiting(scope, read, by_source.get(read.source.number))
    firsts = (read for read in reads if read.version.document.current is None and read.source.number not in by_source)
    changes.review(scope, [read.source.number for read in firsts if changes.states_anything(read.reading)])


def _note(read: Read) -> None:
    """Most versions of a large batch have nothing to note, and cost no query."""
    version = read.version
    noted: dict[str, object] = {}
    if not set(read.warnings) <= set(version.warnings):
        noted |= {"warnings": version.warnings + read.warnings, "is_partial": True}
    if version.effective_at:
        noted |= {"effective_at": version.effective_at, "is_scheduled": version.is_scheduled}
    if noted:
        Version.objects.filter(pk=version.pk).update(**noted)


def _announce(scope: Scope, found: Sequence[Change]) -> None:
    paths = dict(
        scope.organization.documents.filter(uid__in=[one.document_id for one in found]).values_list("uid", "path")
    )
    for change in found:
        change.path = paths[change.document_id]  # it may have been moved while this was read
        if change.state == Change.State.SCHEDULED:
            jobs.enqueue(INDEX, scope.tenant, [str(change.source)], at=change.effective_at)
        else:
            in_force = _versions(scope, [change.source]).filter(number=change.version or 0)
            Content.objects.filter(version__in=in_force).update(reading=None)
    changes.announce(scope, found)


def _settle_waiting(scope: Scope, read: Read, change: Change | None) -> None:
    version, old = read.version, read.version.document.current
    if version.is_scheduled:
        replaced = scheduling.saying_the_same(version, read.chunks)
        scheduling.overtake(scope, version.document, [waiting for waiting, _ in replaced])
    else:
        is_typo_fix = bool(change and old and not change.material and old.sha256 != version.sha256)
        scheduling.settle_waiting(scope, version, is_typo_fix=is_typo_fix or version.is_rereading)


def _embed_later(scope: Scope, sizes: dict[int, int]) -> None:
    if embedder.enabled():
        jobs.enqueue(EMBED, scope.tenant, {str(number): size for number, size in sizes.items()})

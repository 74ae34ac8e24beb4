"""From parsed versions to the graph: chunk, extract, publish, embed.

Each job makes the graph match what SQL holds now, so any of them can be repeated after a crash.
"""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Case, F, OuterRef, QuerySet, Subquery, Value, When
from django.utils import timezone

from infra import embedder, jobs
from infra.batches import batched
from ingestion import effective_dates, enrichment, revisions, scheduling
from ingestion.jobs import EMBED, INDEX, MOVE, REREAD, REVERT, weight
from ingestion.models import Content, Document, Version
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
    _embed_later(scope, sizes := _publish(view, _read_in_force(scope, numbers)))
    if lacking := [number for number in numbers if number not in sizes]:
        _erase(view, lacking)


def republish(view: TenantGraph) -> None:
    """Write the versions in force into a graph that lacks them. That is no change, so nobody hears of it."""
    scope = view.scope
    in_force = scope.organization.documents.exclude(current=None).values_list("current", flat=True)
    for batch in batched(list(in_force), _REBUILD_AT_ONCE):
        versions = Version.objects.filter(pk__in=batch).select_related("document__resource")
        _embed_later(scope, _publish(view, _read(list(versions))))
    store.restore(view)


@jobs.handles(REREAD)
def reread(tenant: str, subjects: list[str]) -> None:
    """Extract again from the versions in force, now that a model has proposed facts for them."""
    scope = system_scope(tenant)
    reads = _read_in_force(scope, map(int, subjects))
    changes.review(scope, _publish(schema.open_graph(scope, rebuilding=True), reads))


@jobs.handles(MOVE)
def move(tenant: str, subjects: list[str]) -> None:
    """Write the versions in force under their new paths. That is no change, so nobody hears of it."""
    scope = system_scope(tenant)
    _embed_later(scope, _publish(schema.open_graph(scope, rebuilding=True), _read_in_force(scope, map(int, subjects))))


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
    except embedder.NoEmbedder as problem:
        later = timezone.now() + timedelta(seconds=embedder.RETRY_SECONDS)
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
    reads = _read(versions)  # cut into passages, and extract names and facts
    found = [change for read in reads if (change := _compare(view, read))]  # with the version in force
    sizes = _publish(view, [read for read in reads if not read.version.is_scheduled])  # readers see it from here on
    with transaction.atomic():
        grants.lock(scope)
        _mark_ready(versions, reads)
        _hand_to_impact(scope, reads, found)  # which finds what the change broke
        _embed_later(scope, sizes)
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
    old_reading, comparison = revisions.saved_reading(view, old), revisions.compare(revisions.chunks_of(old), read)
    if not version.effective_at and any(edit.material for edit in comparison.edits):
        version.effective_at = scheduling.inherited_date(version, read.chunks)
    version.effective_at = version.effective_at or comparison.effective_at
    change = revisions.change_of(view, version, old_reading, read.reading, comparison)
    if change.state == Change.State.IN_FORCE:  # before the graph's store forgets it
        revisions.keep_reading(old, old_reading)
    return change


def _read(versions: Sequence[Version]) -> list[Read]:
    stored = dict(Content.objects.filter(version__in=versions).values_list("version", "blocks"))
    earlier = Content.objects.filter(version__in=[v.document.current_id for v in versions if v.document.current_id])
    barren = dict(earlier.values_list("version__document", "barren"))
    proposed = enrichment.saved(version.document_id for version in versions)
    return [
        revisions.read(version, blocks, proposed[version.document_id], barren.get(version.document_id) or ())
        for version in versions
        if (blocks := bytes(stored.get(version.pk) or b""))  # unless it was deleted just now
    ]


def _read_in_force(scope: Scope, numbers: Iterable[int]) -> list[Read]:
    in_force = _versions(scope, numbers).filter(document__current=F("pk"))
    return _read(list(in_force.select_related("document__resource")))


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
    if read.barren:
        Content.objects.filter(version=version).update(barren=sorted(read.barren))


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
        scheduling.settle_waiting(scope, version, is_typo_fix=is_typo_fix)


def _embed_later(scope: Scope, sizes: dict[int, int]) -> None:
    if embedder.enabled():
        jobs.enqueue(EMBED, scope.tenant, {str(number): size for number, size in sizes.items()})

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
from ingestion import enrichment, stages, uploads
from ingestion.blocks import read_blocks
from ingestion.chunking import chunk
from ingestion.extraction import extract
from ingestion.models import Content, Document, Version
from knowledge import chunks, schema
from knowledge.claims import Reading
from knowledge.evidence import Source
from knowledge.graph import store
from knowledge.schema import View
from knowledge.search import vectors
from tenants.models import Organization
from tenants.scope import Scope, system_scope

_EMBED_AT_ONCE = 1024  # then the seat is given up, so that other tenants get their turn
_REBUILD_AT_ONCE = 100


def _give_up(tenant: str, subject: str) -> None:
    _versions(system_scope(tenant), [int(subject)]).filter(is_parsed=True, status__in=Version.UNFINISHED).update(
        status=Version.Status.FAILED,
        error_code=uploads.CRASHED,
        error_message="Indexing this file kept failing on the server. Upload it again.",
    )


@jobs.handles(stages.INDEX, on_parked=_give_up)
def index(tenant: str, subjects: list[str]) -> None:
    scope = system_scope(tenant)
    view = schema.open_graph(scope, rebuilding=True)
    numbers = [int(subject) for subject in subjects]
    existing = set(scope.resources().filter(number__in=numbers).values_list("number", flat=True))
    if deleted := [number for number in numbers if number not in existing]:
        chunks.erase(view, deleted)
        store.record(view, {number: Reading() for number in deleted})
    while versions := _next_versions(scope, numbers):
        _put_in_force(scope, versions, _publish(view, versions))


@jobs.handles(schema.REBUILD)
def rebuild(tenant: str, subjects: list[str]) -> None:
    scope = system_scope(tenant)
    view = schema.open_graph(scope, rebuilding=True)
    in_force = scope.organization.documents.exclude(current=None).values_list("current", flat=True)
    for batch in batched(list(in_force), _REBUILD_AT_ONCE):
        versions = Version.objects.filter(pk__in=batch).select_related("document__resource")
        _embed_later(scope, _publish(view, list(versions)))
    store.restore(view)
    schema.mark_complete(view)


@jobs.handles(stages.REREAD)
def reread(tenant: str, subjects: list[str]) -> None:
    """Extract again from the versions in force, now that a model has proposed facts for them."""
    scope = system_scope(tenant)
    in_force = _versions(scope, map(int, subjects)).filter(document__current=F("pk"))
    _publish(schema.open_graph(scope, rebuilding=True), list(in_force.select_related("document__resource")))


@jobs.handles(stages.EMBED)
def embed(tenant: str, subjects: list[str]) -> None:
    if not embedder.enabled():
        return
    try:
        model = embedder.get_embedder(wait=True)
    except embedder.NoEmbedder as problem:
        later = timezone.now() + timedelta(seconds=embedder.RETRY_SECONDS)
        raise jobs.Postponed(f"Waiting, because {problem}.", until=later) from None
    scope = system_scope(tenant)
    view = schema.open_graph(scope, rebuilding=True)
    numbers = [int(subject) for subject in subjects if subject]
    if view.model != model.name:
        # First, so that a crash while changing the model still leaves every document queued.
        everything = scope.organization.documents.exclude(current=None).values_list("resource__number", "current__size")
        _embed_later(scope, {number: stages.weight(size) for number, size in everything if number not in numbers})
        vectors.adopt_model(view, model)
    if vectors.embed_missing(view, model, numbers, limit=_EMBED_AT_ONCE) == _EMBED_AT_ONCE:
        _embed_later(scope, dict.fromkeys(numbers, jobs.BATCH // len(numbers)))


def check_embeddings() -> None:
    """When a worker starts: embed again wherever the model setting has changed."""
    if embedder.enabled():
        for organization in Organization.objects.filter(has_graph=True):
            jobs.enqueue(stages.EMBED, organization.uid)


def _versions(scope: Scope, numbers: Iterable[int]) -> QuerySet[Version]:
    return Version.objects.filter(document__resource__in=scope.resources().filter(number__in=numbers))


def _next_versions(scope: Scope, numbers: Sequence[int]) -> list[Version]:
    """For each document, its oldest unpublished version, if that has been parsed. None is skipped."""
    waiting = _versions(scope, numbers).filter(status__in=Version.UNFINISHED).select_related("document__resource")
    oldest = {version.document_id: version for version in waiting.order_by("-number")}
    return [version for version in oldest.values() if version.is_parsed]


def _publish(view: View, versions: Sequence[Version]) -> dict[int, int]:
    """Chunk, extract and publish. Returns how many chunks each document has."""
    stored = dict(Content.objects.filter(version__in=versions).values_list("version", "blocks"))
    proposed = enrichment.saved(version.document_id for version in versions)
    publications, readings = [], {}
    for version in versions:
        if blocks := bytes(stored.get(version.pk) or b""):  # unless it was deleted just now
            document = version.document
            source = Source(document.resource.number, document.uid, document.path, version.title, version.number)
            pieces = list(chunk(read_blocks(blocks), version.title))
            publications.append(chunks.Publication(source, pieces))
            readings[source.number], warnings = extract(
                document.path, version.title, read_blocks(blocks), pieces, proposed[document.pk]
            )
            if not set(warnings) <= set(version.warnings):
                Version.objects.filter(pk=version.pk).update(warnings=version.warnings + warnings, is_partial=True)
    chunks.publish(view, publications)
    store.record(view, readings)
    return {publication.source.number: len(publication.chunks) for publication in publications}


@transaction.atomic
def _put_in_force(scope: Scope, versions: Sequence[Version], sizes: dict[int, int]) -> None:
    published = Version.objects.filter(pk__in=[version.pk for version in versions])
    partial, ready = Value(Version.Status.PARTIAL), Value(Version.Status.READY)
    published.update(status=Case(When(is_partial=True, then=partial), default=ready))
    own = published.filter(document=OuterRef("pk")).values("pk")
    Document.objects.filter(pk__in=[version.document_id for version in versions]).update(current=Subquery(own))
    _embed_later(scope, sizes)
    if enrichment.is_on():
        jobs.enqueue(stages.ENRICH, scope.tenant, map(str, sizes))


def _embed_later(scope: Scope, sizes: dict[int, int]) -> None:
    if embedder.enabled():
        jobs.enqueue(stages.EMBED, scope.tenant, {str(number): size for number, size in sizes.items()})

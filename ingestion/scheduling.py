"""When a version takes effect, and what a later upload means for one that is waiting for its date."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from infra import jobs
from infra.errors import OverQuota
from ingestion import versions
from ingestion.blocks import read_blocks
from ingestion.chunking import chunk
from ingestion.effective_dates import stated_date
from ingestion.jobs import INDEX, REVERT
from ingestion.models import Document, Version
from ingestion.versions import Upload
from knowledge import changes
from knowledge.chunks import Chunk
from knowledge.diff import comparison
from knowledge.models import Change
from tenants import audit
from tenants.scope import Scope


def waiting_before(version: Version) -> QuerySet[Version]:
    earlier = Version.objects.filter(document=version.document_id, number__lt=version.number)
    return earlier.filter(is_scheduled=True).select_related("content", "uploaded_by").order_by("number")


def saying_the_same(version: Version, chunks: Iterable[Chunk]) -> list[tuple[Version, bool]]:
    """The waiting versions that this one only rewords or redates, each with whether it states the same date."""
    chunks, found = list(chunks), []
    for waiting in waiting_before(version):
        theirs = list(chunk(read_blocks(bytes(waiting.content.blocks or b"")), waiting.title))
        if not any(edit.material for edit in comparison.compare(theirs, chunks)[0]):
            found.append((waiting, stated_date(theirs) == stated_date(chunks)))
    return found


def inherited_date(version: Version, chunks: Iterable[Chunk]) -> datetime | None:
    """Mending a typo in a waiting version does not bring it forward."""
    dates = [waiting.effective_at for waiting, is_same_date in saying_the_same(version, chunks) if is_same_date]
    return dates[-1] if dates else None


def overtake(scope: Scope, document: Document, waiting: Iterable[Version]) -> None:
    numbers = [version.number for version in waiting]
    document.versions.filter(number__in=numbers).update(is_scheduled=False)
    changes.overtake(scope, document.resource.number, numbers)


def settle_waiting(scope: Scope, version: Version, *, is_typo_fix: bool) -> None:
    """This version has come into force, ahead of any that were waiting.

    Versions apply in the order of their numbers, so after a typo fix those are stored again, with their dates.
    Anything else cancels them, and says so.
    """
    if not (waiting := list(waiting_before(version))):
        return
    overtake(scope, version.document, waiting)
    document = Document.objects.select_related("resource", "latest").get(pk=version.document_id)
    if is_typo_fix and document.latest == version:
        with suppress(OverQuota):
            while waiting:
                versions.store_again(scope, document, waiting[0], waiting[0].starts_at)
                del waiting[0]
    cancelled = [
        f"This cancelled version {one.number}, which was to take effect on {one.starts_at:%Y-%m-%d}. "
        "If that should still happen, upload it again with its date."
        for one in waiting
    ]
    row = Version.objects.filter(pk=version.pk)
    row.update(warnings=row.get().warnings + cancelled)


def correct_date(scope: Scope, document: Document, upload: Upload) -> bool:
    """The version in force was sent again with another date. True if that was all there was to do.

    Call with the organisation locked.
    """
    version, moment = document.current, upload.effective_at
    if not (version and moment and version == document.latest and upload.redates(version)):
        return False
    versions.require_editor(scope, document)
    own_change = changes.changes(scope).filter(document_id=document.uid, version=version.number)
    replaced = own_change.filter(kind=Change.Kind.VERSION).values_list("previous", flat=True).first()
    is_early = moment > timezone.now()
    if is_early and replaced:  # the one that it replaced holds until then, and this upload waits behind that
        versions.store_again(scope, document, document.versions.get(number=replaced), timezone.now())
        return False
    version.effective_at, version.status = moment, Version.Status.QUEUED if is_early else version.status
    version.save(update_fields=["effective_at", "status"])
    document.latest = version
    own_change.update(effective_at=moment)
    if is_early:  # nothing holds until then, so it leaves the graph and is scheduled afresh
        document.current = None
        document.save(update_fields=["current"])
        for stage in (REVERT, INDEX):
            jobs.enqueue(stage, scope.tenant, [str(document.resource.number)])
    audit.record(scope, "document.redated", document.uid)
    return True

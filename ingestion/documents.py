"""Listing, reading and deleting documents."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import Q, QuerySet

from infra import jobs
from infra.errors import Conflict, NotFound
from ingestion import storage
from ingestion.blocks import Block, read_blocks, text_of
from ingestion.jobs import DISCARD, INDEX, weight
from ingestion.models import Content, Document, Version
from knowledge.erasure import erase_sources
from tenants import audit, grants
from tenants.scope import Scope


def documents(scope: Scope) -> QuerySet[Document]:
    readable = Document.objects.filter(organization=scope.organization, resource__in=scope.resources())
    return readable.select_related("resource__owner", "latest", "current", "archive")


def get_document(scope: Scope, id: str) -> Document:
    document = documents(scope).filter(uid=id).first()
    if document is None:
        raise NotFound("There is no such document, or you may not read it.")
    return document


def require_unsynced(scope: Scope, document: Document) -> None:
    if document.is_synced and scope.member:
        said = f"{document.path} comes from a source, which decides its text, its path and its readers."
        raise Conflict(f"{said} Change it there, or change the source under Sources.", code="synced")


def get_version(scope: Scope, id: str, number: int | None = None) -> Version:
    """Without a number, the version in force, or else the only one there is."""
    document = get_document(scope, id)
    version = document.versions.filter(number=number).first() if number else document.current or document.latest
    if version is None:
        raise NotFound(f"This document has no version {number}.")
    return version


def blocks_of(version: Version) -> Iterator[Block]:
    if version.status == Version.Status.FAILED:
        raise Conflict(f"This version could not be read. {version.error_message}", code=version.error_code)
    stored = Content.objects.filter(version=version).values_list("blocks", flat=True).first()
    if stored is None:
        raise Conflict("This version has not been read yet. Try again when its status is ready.", code="not_ready")
    return read_blocks(bytes(stored))


def read_text(version: Version) -> str:
    return text_of(blocks_of(version))


def contents(scope: Scope, archive: Document) -> QuerySet[Document]:
    """An archive has no text of its own, since the name of a member is as private as the member."""
    return documents(scope).filter(archive=archive).order_by("id")


def shown_text(scope: Scope, version: Version) -> str:
    text, archive = read_text(version), version.document
    paths = contents(scope, archive).values_list("path", flat=True) if version.format == "zip" else ()
    return text or "\n".join(path.removeprefix(f"{archive.path}/") for path in paths)


def read_file(scope: Scope, version: Version) -> bytes:
    """An archive holds its members' bytes, so it is as private as each of them."""
    if version.document.members.exclude(resource__in=scope.resources()).exists():
        raise Conflict("This archive holds a file that you may not read. Download the others.", code="not_whole")
    data = storage.original(version.content)
    if version.size and not data:
        raise Conflict("This archive was erased when a file in it was deleted. Download the others.", code="not_whole")
    return data


@transaction.atomic
def delete_document(scope: Scope, id: str) -> None:
    grants.lock(scope)
    document = get_document(scope, id)
    grants.require_owner(scope, document.resource, "delete it")
    require_unsynced(scope, document)
    if document.archive and document.archive.versions.filter(status__in=Version.UNFINISHED).exists():
        raise Conflict("The archive that this file came in is still being read. Try again soon.", code="not_ready")
    delete_all(scope, Document.objects.filter(pk=document.pk))


def delete_all(scope: Scope, doomed: QuerySet[Document]) -> None:
    """An archive takes its members with it. One that loses a member loses its bytes; the others have their own."""
    _drop_bytes(scope, Version.objects.filter(document__in=doomed.values("archive")))
    erase(scope, Document.objects.filter(Q(pk__in=doomed) | Q(archive__in=doomed)))


def drop_members(scope: Scope, version: Version, members: QuerySet[Document]) -> None:
    """This version of their archive lacks them. The earlier ones would go on giving out their bytes."""
    if members.exists():
        _drop_bytes(scope, version.document.versions.filter(number__lt=version.number))
        erase(scope, members)


def _drop_bytes(scope: Scope, versions: QuerySet[Version]) -> None:
    contents = Content.objects.filter(version__in=versions)
    _discard_files(scope, contents)
    contents.update(inline=b"", file="")
    versions.update(sha256="")  # so that the same archive, sent again, is unpacked again


def _discard_files(scope: Scope, contents: QuerySet[Content]) -> None:
    files = contents.exclude(file="").values_list("file", flat=True)
    jobs.enqueue(DISCARD, scope.tenant, dict.fromkeys(files, weight(0)))


def erase(scope: Scope, doomed: QuerySet[Document]) -> None:
    """Unreadable from this commit on. `knowledge.erasure` tells how the rest goes."""
    found = list(doomed.select_related("resource"))
    if not found:
        return
    _discard_files(scope, Content.objects.filter(version__document__in=doomed))
    erase_sources(scope, documents={document.resource: document.uid for document in found})
    jobs.enqueue(INDEX, scope.tenant, {str(document.resource.number): weight(0) for document in found})
    audit.record_each(scope, "document.deleted", (document.uid for document in found))

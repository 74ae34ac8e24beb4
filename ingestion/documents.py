"""Listing, reading, sharing and deleting documents."""

from collections.abc import Iterator, Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from infra import jobs
from infra.errors import Conflict, NotFound
from ingestion import stages, storage
from ingestion.blocks import Block, read_blocks, text_of
from ingestion.models import Content, Document, Version
from knowledge.impact import changes
from tenants import audit, grants
from tenants.grants import Audience
from tenants.models import Member
from tenants.scope import Scope


def documents(scope: Scope) -> QuerySet[Document]:
    readable = Document.objects.filter(organization=scope.organization, resource__in=scope.resources())
    return readable.select_related("resource__owner", "latest", "current", "archive")


def get_document(scope: Scope, id: str) -> Document:
    document = documents(scope).filter(uid=id).first()
    if document is None:
        raise NotFound("There is no such document, or you may not read it.")
    return document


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


def read_file(version: Version) -> bytes:
    return storage.original(version.content)


@transaction.atomic
def share_document(scope: Scope, id: str, audience: Audience, editors: Sequence[Member] | None = None) -> Document:
    """An archive's members are shared with it."""
    grants.lock(scope)
    document = get_document(scope, id)
    for one in [document, *document.members.select_related("resource")]:
        grants.share(scope, one.resource, audience, editors)
    groups = [group.name for group in audience.groups]
    audit.record(scope, "document.shared", document.uid, visibility=audience.visibility, groups=groups)
    return document


@transaction.atomic
def delete_document(scope: Scope, id: str) -> None:
    grants.lock(scope)
    document = get_document(scope, id)
    grants.require_owner(scope, document.resource, "delete it")
    erase(scope, Document.objects.filter(Q(pk=document.pk) | Q(archive=document)))


def erase(scope: Scope, doomed: QuerySet[Document]) -> None:
    """Unreadable from this commit on. Jobs then remove the stored files and all that was derived."""
    found = dict(doomed.values_list("uid", "resource__number"))
    if not found:
        return
    files = list(Content.objects.filter(version__document__in=doomed).exclude(file="").values_list("file", flat=True))
    resources = scope.organization.resources.filter(number__in=found.values())
    ids = {number: id for id, number in found.items()}
    changes.withdraw(scope, [(resource, ids[resource.number]) for resource in resources])
    grants.delete_resources(scope, resources)
    weights = dict.fromkeys(map(str, found.values()), stages.weight(0))
    jobs.enqueue(stages.INDEX, scope.tenant, weights)
    jobs.enqueue(stages.FORGET, scope.tenant, weights)
    jobs.enqueue(stages.DISCARD, scope.tenant, dict.fromkeys(files, stages.weight(0)))
    audit.record_each(scope, "document.deleted", found)

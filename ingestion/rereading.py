"""Reading stored files again, with the parsers of this release.

A file that now reads differently gets a new version with the same bytes, so that citations of the old one keep working.
"""

import hashlib
from contextlib import suppress
from itertools import zip_longest

from django.db import transaction
from django.db.models import QuerySet

from infra import jobs
from infra.errors import Forbidden, OverQuota
from ingestion import folders, sandbox, storage, versions
from ingestion.blocks import read_blocks
from ingestion.documents import documents, get_document
from ingestion.jobs import PARSE, REPARSE, weight
from ingestion.models import Document, Version
from ingestion.parsers.reading import Unreadable
from ingestion.paths import member_path
from ingestion.sandbox import Parsed
from ingestion.versions import Upload
from tenants import audit, grants
from tenants.models import Role
from tenants.scope import Scope, system_scope


@transaction.atomic
def request_one(scope: Scope, id: str) -> Document:
    scope.require_write(Role.MEMBER, "have documents read again")
    document = get_document(scope, id)
    if not grants.may_edit(scope, document.resource):
        raise Forbidden("Only its uploader, an editor they named or an admin can have a document read again.")
    _request(scope, documents(scope).filter(pk=document.pk), document.uid)
    return document


@transaction.atomic
def request_all(scope: Scope, prefix: str = "") -> int:
    """Every document, or those that the admin may read under a path. Returns how many of them the admin may read."""
    scope.require_write(Role.ADMIN, "have all documents read again")
    readable = folders.starting_with(documents(scope), prefix) if prefix else documents(scope)
    _request(scope, readable if prefix else scope.organization.documents.all(), "")
    return readable.count()


def _request(scope: Scope, wanted: QuerySet[Document], target: str) -> None:
    sizes = wanted.exclude(latest=None).values_list("uid", "latest__size")
    jobs.enqueue(REPARSE, scope.tenant, {uid: weight(10 * size) for uid, size in sizes})
    audit.record(scope, "document.read_again", target)


@jobs.handles(REPARSE)
def parse_again(tenant: str, ids: list[str]) -> None:
    scope = system_scope(tenant)
    for document in documents(scope).filter(uid__in=ids):
        if document.latest and document.latest.status == Version.Status.FAILED:
            _try_again(scope, document.latest)
        elif (version := document.current) and version.sha256 and not _is_busy(document):
            data = storage.original(version.content)
            # What was read stays, if these parsers refuse the file or there is no room for another version.
            with suppress(Unreadable, OverQuota), sandbox.parsed(document.path, data) as parsed:
                _take(scope, document, version, data, parsed)


@transaction.atomic
def _try_again(scope: Scope, version: Version) -> None:
    grants.lock(scope)
    failed = Version.objects.filter(pk=version.pk, document__latest=version, is_parsed=False, size__gt=0)
    if failed.update(status=Version.Status.QUEUED, error_code="", error_message=""):
        jobs.enqueue(PARSE, scope.tenant, {str(version.pk): jobs.BATCH})


def _is_busy(document: Document) -> bool:
    """A version that is on its way is read by these parsers anyway."""
    return document.versions.filter(status__in=Version.UNFINISHED).exists()


@transaction.atomic
def _take(scope: Scope, document: Document, version: Version, data: bytes, parsed: Parsed) -> None:
    grants.lock(scope)
    if not Document.objects.filter(pk=document.pk, current=version, latest=document.latest).exists():
        return
    if _differs(document, version, parsed):
        again = Upload(
            document.path,
            data,
            version.given_title,
            version.starts_at,
            version.reference,
            copy_of=version.number,
            is_rereading=True,
        )
        versions.store(scope, [again], {document.path: document}, owner=version.uploaded_by)
    elif parsed.format != "zip" and (new := [one for one in parsed.warnings if one not in version.warnings]):
        is_partial = version.is_partial or parsed.is_partial
        status = Version.Status.PARTIAL if is_partial else version.status
        Version.objects.filter(pk=version.pk).update(
            warnings=version.warnings + new, is_partial=is_partial, status=status
        )


def _differs(document: Document, version: Version, parsed: Parsed) -> bool:
    if parsed.format != "zip":
        pairs = zip_longest(read_blocks(parsed.blocks), read_blocks(bytes(version.content.blocks or b"")))
        return any(new != old for new, old in pairs)
    unpacked = {
        (member_path(document.path, one.path), hashlib.sha256(one.read()).hexdigest()) for one in parsed.members
    }
    return unpacked != set(document.members.values_list("path", "latest__sha256"))

"""Accepting files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from django.db import transaction

from infra import disk
from infra.errors import Conflict, Invalid, TooLarge
from ingestion import lookalikes, scheduling, targets, versions
from ingestion.documents import documents, get_document
from ingestion.models import Document
from ingestion.parsers import limits
from ingestion.paths import clean_path
from ingestion.versions import Receipt, Upload
from tenants import grants
from tenants.grants import Audience
from tenants.models import Role
from tenants.scope import Scope


def require_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise TooLarge(f"An upload may be up to {limits.FILE_BYTES // limits.MB} MB. Split the file or compress it.")


def upload(scope: Scope, uploads: Sequence[Upload], audience: Audience | None = None) -> list[Receipt]:
    """A known path gets a new version and keeps its sharing. A new one gets `audience`, or else its folder's."""
    scope.require_write(Role.MEMBER, "upload documents")
    uploads = [
        replace(one, path=get_document(scope, one.document).path if one.document else clean_path(one.path))
        for one in uploads
    ]
    seen: set[str] = set()
    for one in uploads:
        require_size(len(one.data))
        if one.path in seen:
            raise Invalid(f"The path {one.path} occurs twice. Send each document once.")
        seen.add(one.path)
    disk.require_room(sum(len(one.data) for one in uploads))
    lookalikes.require_none(scope, uploads, audience)  # before the lock, since it may have to read the files
    with transaction.atomic():
        grants.lock(scope)
        return _store(scope, uploads, targets.find(scope, uploads, audience))


@transaction.atomic
def replace_version(scope: Scope, document: Document, one: Upload) -> Receipt:
    """For an edit of the latest version, which must not undo one that arrived meanwhile."""
    scope.require_write(Role.MEMBER, "upload documents")
    grants.lock(scope)
    if not documents(scope).filter(pk=document.pk, latest=document.latest).exists():
        raise Conflict("This document has changed just now. Look at it again.")
    return _store(scope, [one], {one.path: document})[0]


def _store(scope: Scope, uploads: Sequence[Upload], meant: Mapping[str, versions.Target]) -> list[Receipt]:
    redated = {
        one.path
        for one in uploads
        if isinstance(document := meant[one.path], Document) and scheduling.correct_date(scope, document, one)
    }
    receipts = versions.store(scope, uploads, meant, owner=scope.member)
    return [replace(receipt, changed=True) if receipt.document.path in redated else receipt for receipt in receipts]

"""Accepting files. An upload is stored, with the job that will read it, in one transaction."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath

from django.db import transaction
from django.db.models import F, Max, OuterRef, QuerySet, Subquery

from infra import disk, jobs
from infra.errors import Conflict, Forbidden, Invalid, OverQuota, TooLarge
from ingestion import quotas, stages, storage
from ingestion.documents import documents
from ingestion.models import Content, Document, Version
from ingestion.parsers import limits
from ingestion.paths import clean_path
from tenants import audit, grants
from tenants.grants import Audience
from tenants.models import Member, Role, Visibility
from tenants.scope import Scope

CRASHED = "internal"
_RETRIED = (CRASHED, OverQuota.code)  # failures that are not the file's, so sending the same bytes again retries it


@dataclass(frozen=True)
class Upload:
    path: str
    data: bytes
    title: str = ""
    effective_at: datetime | None = None
    reference: str = ""

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def repeats(self, version: Version | None) -> bool:
        return version is not None and (version.sha256, version.given_title) == (self.sha256, self.title)


@dataclass(frozen=True)
class Receipt:
    document: Document
    changed: bool


def require_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise TooLarge(f"An upload may be up to {limits.FILE_BYTES // limits.MB} MB. Split the file or compress it.")


def upload(scope: Scope, uploads: Sequence[Upload], audience: Audience | None = None) -> list[Receipt]:
    """A known path gets a new version and keeps its sharing. A new one is shared with `audience`, or everyone."""
    scope.require_write(Role.MEMBER, "upload documents")
    uploads = [replace(one, path=clean_path(one.path)) for one in uploads]
    seen: set[str] = set()
    for one in uploads:
        require_size(len(one.data))
        if one.path in seen:
            raise Invalid(f"The path {one.path} occurs twice. Send each document once.")
        seen.add(one.path)
    disk.require_room(sum(len(one.data) for one in uploads))
    with transaction.atomic():
        grants.lock(scope)
        candidates = defaultdict(list)
        for document in documents(scope).filter(path__in=seen).order_by("id"):
            candidates[document.path].append(document)
        known = {path: found for path, those in candidates.items() if (found := _target(scope, those, audience))}
        return store(scope, uploads, known, audience or Audience(), owner=scope.member)


@transaction.atomic
def replace_version(scope: Scope, document: Document, one: Upload) -> Document:
    """For an edit of the latest version, which must not undo one that arrived meanwhile."""
    scope.require_write(Role.MEMBER, "upload documents")
    grants.lock(scope)
    if not documents(scope).filter(pk=document.pk, latest=document.latest).exists():
        raise Conflict("This document has changed just now. Look at it again.")
    return store(scope, [one], {one.path: document}, Audience(), owner=scope.member)[0].document


def revive(versions: QuerySet[Version]) -> None:
    """Queue those again that failed through a fault of ours, unless a later upload has taken their place."""
    crashed = versions.filter(error_code=CRASHED, document__latest=F("pk"))
    crashed.update(status=Version.Status.QUEUED, error_code="", error_message="")


def _target(scope: Scope, candidates: Sequence[Document], audience: Audience | None) -> Document | None:
    """Which document a path means. Never one that more people can read than the uploader intends."""
    private = [one for one in candidates if one.resource.visibility == Visibility.PRIVATE]
    shared = [one for one in candidates if one not in private]
    if audience is None:
        choices = private + shared
    elif audience.visibility == Visibility.PRIVATE:
        choices = private
    elif audience.visibility == Visibility.ORG:
        choices = shared + private
    else:
        choices = [one for one in shared if _is_within(one, audience)] + private
        if shared and not choices:
            raise Conflict(f"{shared[0].path} is already shared more widely. Change its sharing, or use another path.")
    return choices[0] if choices else None


def _is_within(document: Document, audience: Audience) -> bool:
    current = Audience.of(document.resource)
    return current.visibility != Visibility.ORG and set(current.groups) <= set(audience.groups)


def store(
    scope: Scope,
    uploads: Sequence[Upload],
    known: dict[str, Document],
    audience: Audience,
    *,
    owner: Member | None,
    archive: Document | None = None,
) -> list[Receipt]:
    """Call with the organisation locked. `known` holds the documents that get a new version, by path."""
    changed = [one for one in uploads if one.path not in known or _needs_version(scope, known[one.path], one)]
    fresh = [one for one in changed if one.path not in known]
    quotas.admit(scope, quotas.Amount(len(fresh), sum(len(one.data) for one in changed)))
    resources = grants.create_resources(scope, len(fresh), audience, owner=owner)
    created = Document.objects.bulk_create(
        Document(organization=scope.organization, resource=resource, path=one.path, archive=archive)
        for one, resource in zip(fresh, resources, strict=True)
    )
    by_path = known | {document.path: document for document in created}

    earlier = Version.objects.filter(document__in=known.values())
    numbers = dict(earlier.values_list("document").annotate(Max("number")))
    versions = Version.objects.bulk_create(
        Version(
            document=by_path[one.path],
            number=numbers.get(by_path[one.path].pk, 0) + 1,
            sha256=one.sha256,
            size=len(one.data),
            given_title=one.title,
            title=one.title or PurePosixPath(one.path).stem,
            uploaded_by=owner,
            effective_at=one.effective_at,
            reference=one.reference,
        )
        for one in changed
    )
    contents = [storage.keep(scope.tenant, one.data) for one in changed]
    for version, content in zip(versions, contents, strict=True):
        content.version = version.document.latest = version
    Content.objects.bulk_create(contents)
    newest = Version.objects.filter(document=OuterRef("pk")).order_by("-number").values("pk")[:1]
    Document.objects.filter(pk__in=[version.document_id for version in versions]).update(latest=Subquery(newest))

    weights = {str(version.pk): _parse_weight(one) for version, one in zip(versions, changed, strict=True)}
    jobs.enqueue(stages.PARSE, scope.tenant, weights)
    audit.record_each(scope, "document.uploaded", (version.document.uid for version in versions))
    paths = {one.path for one in changed}
    return [Receipt(by_path[one.path], one.path in paths) for one in uploads]


def _needs_version(scope: Scope, document: Document, one: Upload) -> bool:
    latest = document.latest
    assert latest
    if one.repeats(latest) and latest.error_code not in _RETRIED:
        return False
    if not grants.may_edit(scope, document.resource):
        raise Forbidden(
            f"Only its uploader, an editor they named or an admin can replace {one.path}. "
            "Ask them, or use another path."
        )
    if latest.status == Version.Status.FAILED and one.repeats(document.current):
        if document.versions.filter(status__in=Version.UNFINISHED).exists():
            return True
        # The version in force was sent again, which withdraws the failed one.
        document.latest = document.current
        document.save(update_fields=["latest"])
        return False
    return True


def _parse_weight(one: Upload) -> int:
    """Only text is quick to read for its size. Anything else goes alone, so that a scan delays nothing."""
    is_text = b"\x00" not in one.data[:1024] and not one.data.startswith(b"%PDF")
    return stages.weight(len(one.data)) if is_text else jobs.BATCH

"""Storing versions. Each is stored, with the job that will read it, in one transaction."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath
from posixpath import splitext

from django.db.models import F, Max, OuterRef, QuerySet, Subquery

from infra import jobs
from infra.errors import Forbidden, OverQuota
from infra.ids import new_id
from ingestion import quotas, storage
from ingestion.documents import require_unsynced
from ingestion.jobs import PARSE, weight
from ingestion.models import Content, Document, Version
from ingestion.paths import plain_name
from tenants import audit, grants
from tenants.grants import Audience
from tenants.models import Member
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
    document: str = ""  # the id of the document that the uploader says it is a version of
    is_unrelated: bool = False  # the uploader says that it is no version of a restricted document that it looks like
    copy_of: int | None = None
    is_rereading: bool = False
    is_backfill: bool = False

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def repeats(self, version: Version | None) -> bool:
        return version is not None and (version.sha256, version.given_title) == (self.sha256, self.title)

    def redates(self, version: Version) -> bool:
        return self.repeats(version) and self.effective_at not in (None, version.starts_at)


@dataclass(frozen=True)
class NewDocument:
    audience: Audience
    inherits_sharing: bool
    is_synced: bool = False
    url: str = ""
    vendor: str = ""


Target = Document | NewDocument


@dataclass(frozen=True)
class Receipt:
    document: Document
    changed: bool


def store(
    scope: Scope,
    uploads: Sequence[Upload],
    targets: Mapping[str, Target],
    *,
    owner: Member | None,
    archive: Document | None = None,
) -> list[Receipt]:
    """Call with the organisation locked. `targets` says what each path means."""
    known = {path: target for path, target in targets.items() if isinstance(target, Document)}
    fresh = {path: target for path, target in targets.items() if isinstance(target, NewDocument)}
    changed = [one for one in uploads if one.path in fresh or _needs_version(scope, known[one.path], one)]
    quotas.admit(scope, quotas.Amount(len(fresh), sum(len(one.data) for one in changed)))
    by_path = known | _create(scope, fresh, owner, archive)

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
            copy_of=one.copy_of,
            is_rereading=one.is_rereading,
            is_backfill=one.is_backfill,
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
    jobs.enqueue(PARSE, scope.tenant, weights)
    audit.record_each(scope, "document.uploaded", (version.document.uid for version in versions))
    paths = {one.path for one in changed}
    return [Receipt(by_path[one.path], one.path in paths) for one in uploads]


def store_again(scope: Scope, document: Document, version: Version, effective_at: datetime) -> None:
    """An earlier version, as the newest."""
    data = storage.original(version.content)
    copy = Upload(document.path, data, version.given_title, effective_at, version.reference, copy_of=version.number)
    store(scope, [copy], {document.path: document}, owner=version.uploaded_by)


def revive(versions: QuerySet[Version]) -> None:
    """Queue those again that failed through a fault of ours, unless a later upload has taken their place."""
    crashed = versions.filter(error_code=CRASHED, document__latest=F("pk"))
    crashed.update(status=Version.Status.QUEUED, error_code="", error_message="")


def require_editor(scope: Scope, document: Document) -> None:
    require_unsynced(scope, document)
    if not grants.may_edit(scope, document.resource):
        raise Forbidden(
            f"Only its uploader, an editor they named or an admin can replace {document.path}. "
            "Ask them, or use another path."
        )


def _create(
    scope: Scope, fresh: Mapping[str, NewDocument], owner: Member | None, archive: Document | None
) -> dict[str, Document]:
    if not fresh:
        return {}
    by_audience = defaultdict(list)
    for path, target in fresh.items():
        by_audience[target.audience].append(path)
    moved_away = scope.organization.documents.filter(first_path__in=fresh).exclude(path=F("first_path"))
    taken = set(moved_away.values_list("first_path", flat=True))
    created = Document.objects.bulk_create(
        Document(
            organization=scope.organization,
            resource=resource,
            path=path,
            first_path=_distinct(path) if path in taken else path,
            plain_name=plain_name(path),
            inherits_sharing=fresh[path].inherits_sharing,
            is_synced=fresh[path].is_synced or bool(archive and archive.is_synced),
            url=archive.url if archive else fresh[path].url,
            vendor=fresh[path].vendor,
            archive=archive,
        )
        for audience, paths in by_audience.items()
        for path, resource in zip(paths, grants.create_resources(scope, len(paths), audience, owner=owner), strict=True)
    )
    return {document.path: document for document in created}


def _distinct(path: str) -> str:
    stem, extension = splitext(path)
    return f"{stem}~{new_id()[:8]}{extension}"


def _needs_version(scope: Scope, document: Document, one: Upload) -> bool:
    latest = document.latest
    assert latest
    if one.copy_of:
        return True
    if one.repeats(latest) and not one.redates(latest) and latest.error_code not in _RETRIED:
        return False
    if latest.copy_of and one.repeats(document.current) and not one.effective_at:
        return False  # it is the last that anyone sent
    require_editor(scope, document)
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
    return weight(len(one.data)) if is_text else jobs.BATCH

"""The first stage: a version's bytes become saved blocks, or a failure with its cause."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from django.core.files.storage import default_storage
from django.db import transaction

from infra import jobs
from infra.errors import OverQuota
from ingestion import documents, sandbox, stages, storage, uploads
from ingestion.models import Content, Document, Version
from ingestion.parsers import limits
from ingestion.parsers.reading import Member, Unreadable
from ingestion.paths import MAX_PATH
from tenants import grants
from tenants.grants import Audience
from tenants.scope import Scope, system_scope

_OUTCOME = ["status", "is_parsed", "is_partial", "format", "warnings", "error_code", "error_message"]
_MEMBERS_AT_ONCE = 100
_LISTED_MEMBERS = 50


def _give_up(tenant: str, subject: str) -> None:
    versions = list(Version.objects.filter(pk=subject, is_parsed=False).select_related("document__resource"))
    for version in versions:
        _fail(version, Unreadable(uploads.CRASHED, "Reading this file kept failing on the server. Upload it again."))
    _save(system_scope(tenant), versions, [])


def _try_again(tenant: str, subject: str) -> None:
    uploads.revive(Version.objects.filter(pk=subject))


@jobs.handles(stages.PARSE, on_parked=_give_up, on_retried=_try_again)
def parse(tenant: str, subjects: list[str]) -> None:
    scope = system_scope(tenant)
    waiting = Version.objects.filter(pk__in=subjects, is_parsed=False, status__in=Version.UNFINISHED)
    waiting.update(status=Version.Status.PROCESSING)
    versions = list(waiting.select_related("content", "document__resource").order_by("id"))
    contents = []
    for version in versions:
        try:
            with sandbox.parsed(version.document.path, storage.original(version.content)) as parsed:
                if parsed.format == "zip" or (version.number > 1 and version.document.members.exists()):
                    _replace_members(scope, version, parsed.members)
        except (Unreadable, OverQuota) as refusal:
            _fail(version, refusal)
            continue
        version.title = (version.given_title or parsed.title or version.title)[:500]
        version.format, version.warnings, version.is_partial = parsed.format, parsed.warnings, parsed.is_partial
        version.is_parsed = parsed.format != "zip"  # an archive waits for its members
        contents.append(Content(version=version, blocks=parsed.blocks))
    _save(scope, versions, contents)


@jobs.handles(stages.DISCARD)
def discard(tenant: str, names: list[str]) -> None:
    for name in names:
        default_storage.delete(name)


def _fail(version: Version, refusal: Unreadable | OverQuota) -> None:
    version.status, version.error_code, version.error_message = Version.Status.FAILED, refusal.code, refusal.message


def _outcome(version: Version) -> dict[str, object]:
    names = _OUTCOME if version.given_title else [*_OUTCOME, "title"]
    return {name: getattr(version, name) for name in names}


@transaction.atomic
def _save(scope: Scope, versions: Sequence[Version], contents: Sequence[Content]) -> None:
    grants.lock(scope)
    alive = set(Version.objects.filter(pk__in=[version.pk for version in versions]).values_list("pk", flat=True))
    versions = [version for version in versions if version.pk in alive]
    # Most versions of a batch end alike, and one UPDATE for them all is far quicker than `bulk_update`.
    for _, alike in groupby(versions, key=_outcome):
        first, *others = alike
        Version.objects.filter(pk__in=[first.pk, *(other.pk for other in others)]).update(**_outcome(first))
    contents = [content for content in contents if content.pk in alive]
    Content.objects.bulk_create(contents, update_conflicts=True, unique_fields=["version"], update_fields=["blocks"])
    # Failed ones too: a later version may be waiting for its turn behind them.
    weights = {str(version.document.resource.number): stages.weight(version.size) for version in versions}
    archives = {v.document_id if v.format == "zip" else v.document.archive_id for v in versions}
    for archive in Document.objects.filter(pk__in=[pk for pk in archives if pk]).select_related("resource"):
        if _settle(archive):
            weights[str(archive.resource.number)] = stages.weight(0)
    jobs.enqueue(stages.INDEX, scope.tenant, weights)


def _replace_members(scope: Scope, version: Version, members: Iterable[Member]) -> None:
    """Make an archive's member documents those of this version, unless it was deleted or replaced meanwhile."""
    overtaken = Version.objects.filter(document=version.document, number__gt=version.number)
    overtaken = overtaken.exclude(status=Version.Status.FAILED)
    kept: list[int] = []
    for batch in _batches(members):
        with transaction.atomic():
            grants.lock(scope)
            archive = Document.objects.filter(pk=version.document_id).select_related("resource__owner").first()
            if archive is None or overtaken.exists():
                return
            kept += _store_members(scope, archive, batch)
            if not batch:
                documents.drop_members(scope, version, archive.members.exclude(pk__in=kept))


def _batches(members: Iterable[Member]) -> Iterator[list[Member]]:
    """Small enough for one short transaction each. The last is empty."""
    batch: list[Member] = []
    for member in members:
        batch.append(member)
        if len(batch) >= _MEMBERS_AT_ONCE or sum(len(one.data) for one in batch) > 20 * limits.MB:
            yield batch
            batch = []
    if batch:
        yield batch
    yield []


def _store_members(scope: Scope, archive: Document, members: Sequence[Member]) -> list[int]:
    by_path = {_member_path(archive, member): member for member in members}
    files = [uploads.Upload(path, member.data) for path, member in by_path.items()]
    known = {one.path: one for one in documents.documents(scope).filter(archive=archive, path__in=by_path)}
    audience, owner = Audience.of(archive.resource), archive.resource.owner
    receipts = uploads.store(scope, files, known, audience, owner=owner, archive=archive)
    for receipt, member in zip(receipts, by_path.values(), strict=True):
        if member.refusal and receipt.changed and (latest := receipt.document.latest):
            _fail(latest, member.refusal)
            latest.save(update_fields=_OUTCOME)
    return [receipt.document.pk for receipt in receipts]


def _member_path(archive: Document, member: Member) -> str:
    path = f"{archive.path}/{member.path}"
    return path if len(path) <= MAX_PATH else f"{path[: MAX_PATH // 2]}…{path[1 - MAX_PATH // 2 :]}"


def _settle(archive: Document) -> bool:
    """Once every member has been read, the archive has too, and says which of them fell short."""
    members = Version.objects.filter(document__archive=archive, pk__in=archive.members.values("latest"))
    if members.filter(is_parsed=False).exclude(status=Version.Status.FAILED).exists():
        return False
    failed = members.filter(status=Version.Status.FAILED).values_list("document__path", "error_message")
    partial = members.filter(is_partial=True).values_list("document__path", flat=True)
    warnings = [f"Not read: {path}. {why}" for path, why in failed] + [f"Partly read: {path}." for path in partial]
    if len(warnings) > _LISTED_MEMBERS:
        warnings[_LISTED_MEMBERS:] = [f"And {len(warnings) - _LISTED_MEMBERS} more; each member has its own result."]
    waiting = archive.versions.filter(format="zip", is_parsed=False)
    return bool(waiting.update(is_parsed=True, is_partial=bool(warnings), warnings=warnings))

"""Keeping an archive's members, each a document of its own, in step with its newest version."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from ingestion import documents, folders, lookalikes, moves, openings, versions
from ingestion.models import Document, Folder, Version
from ingestion.parsers import limits
from ingestion.paths import member_path
from ingestion.renames import File, find_moves
from ingestion.sandbox import Packed
from ingestion.versions import NewDocument, Target, Upload
from tenants import grants
from tenants.grants import Audience
from tenants.scope import Scope, colleague_scope

_MEMBERS_AT_ONCE = 100


def replace_members(scope: Scope, version: Version, members: Sequence[Packed]) -> None:
    """Does nothing more once the archive is deleted, or has a later version."""
    overtaken = Version.objects.filter(document=version.document, number__gt=version.number)
    overtaken = overtaken.exclude(status=Version.Status.FAILED)
    moved = _moved_members(version.document, members)
    kept: list[int] = []
    for batch in _batches(members):
        limits_by_name = _lookalike_limits(scope, version, batch)  # before the lock, since it may read files
        with transaction.atomic():
            grants.lock(scope)
            archive = Document.objects.filter(pk=version.document_id).select_related("resource__owner").first()
            if archive is None or overtaken.exists():
                return
            if found := archive.members.in_bulk(moved):
                moves.relocate(scope, {found[pk]: member_path(archive.path, moved.pop(pk)) for pk in found})
            kept += _store(scope, archive, batch, limits_by_name, version)
            if not batch:
                documents.drop_members(scope, version, archive.members.exclude(pk__in=kept))


def _moved_members(archive: Document, members: Sequence[Packed]) -> dict[int, str]:
    """For each member that this version has under another name, that name."""
    known = {one.path: one for one in archive.members.select_related("latest")}
    sent = {member_path(archive.path, member.path): member for member in members}
    gone = [
        File(path, one.latest.sha256, partial(openings.of_document, one))
        for path, one in known.items()
        if one.latest and path not in sent
    ]
    if not gone:
        return {}
    new = [_as_file(path, member) for path, member in sent.items() if path not in known]
    found = find_moves(gone, new, known.keys() & sent.keys())
    return {known[move.old.path].pk: sent[move.new.path].path for move in found}


def _as_file(path: str, member: Packed) -> File:
    return File(path, hashlib.sha256(member.read()).hexdigest(), lambda: openings.of_file(path, member.read()))


def _batches(members: Sequence[Packed]) -> Iterator[list[Packed]]:
    """Small enough for one short transaction each. The last is empty."""
    batch: list[Packed] = []
    for member in members:
        batch.append(member)
        if len(batch) >= _MEMBERS_AT_ONCE or sum(one.size for one in batch) > 20 * limits.MB:
            yield batch
            batch = []
    if batch:
        yield batch
    yield []


def _lookalike_limits(scope: Scope, version: Version, members: Sequence[Packed]) -> dict[str, Audience]:
    """Nobody can be asked about a member that looks like a more restricted document, so it gets no more readers."""
    if not (members and (uploader := colleague_scope(scope, version.uploaded_by_id))):
        return {}
    by_path = {member_path(version.document.path, member.path): member for member in members}
    files = [Upload(path, member.read()) for path, member in by_path.items()]
    found = lookalikes.find(uploader, files, lambda: _targets(scope, version.document, by_path))
    return {by_path[file.path].path: Audience.of(alike[0].resource) for file, alike in found}


def _targets(scope: Scope, archive: Document, paths: Collection[str]) -> dict[str, Target]:
    known = {member.path: member for member in documents.documents(scope).filter(archive=archive, path__in=paths)}
    governing, audience = folders.governing(scope, paths), Audience.of(archive.resource)
    return {path: known.get(path) or _new(archive, audience, governing.get(path)) for path in paths}


def _narrowed(scope: Scope, target: Target, limit: Audience) -> Target:
    if isinstance(target, NewDocument):
        return NewDocument(target.audience.narrowed_to(limit), inherits_sharing=False)
    grants.share(scope, [target.resource], Audience.of(target.resource).narrowed_to(limit))
    Document.objects.filter(pk=target.pk).update(inherits_sharing=False)
    return target


def _store(
    scope: Scope,
    archive: Document,
    members: Sequence[Packed],
    limits_by_name: Mapping[str, Audience],
    version: Version,
) -> list[int]:
    by_path = {member_path(archive.path, member.path): member for member in members}
    targets = _targets(scope, archive, by_path)
    for path, member in by_path.items():
        if limit := limits_by_name.get(member.path):
            targets[path] = _narrowed(scope, targets[path], limit)
    files = [
        Upload(path, member.read(), is_rereading=version.is_rereading, is_backfill=version.is_backfill)
        for path, member in by_path.items()
    ]
    receipts = versions.store(scope, files, targets, owner=archive.resource.owner, archive=archive)
    for receipt, member in zip(receipts, by_path.values(), strict=True):
        if (refusal := member.refusal) and receipt.changed:
            failed = Version.objects.filter(pk=receipt.document.latest_id or 0)
            failed.update(status=Version.Status.FAILED, error_code=refusal.code, error_message=refusal.message)
    return [receipt.document.pk for receipt in receipts]


def _new(archive: Document, audience: Audience, folder: Folder | None) -> NewDocument:
    if folder and folder.path.startswith(archive.path):  # a folder inside the archive
        return NewDocument(audience.narrowed_to(folders.audience_of(folder)), inherits_sharing=False)
    return NewDocument(audience, inherits_sharing=True)


def settle(archive: Document) -> bool:
    """Once every member has been read, the archive has too, and says how many of them fell short."""
    members: QuerySet[Version] = Version.objects.filter(pk__in=archive.members.values("latest"))
    if members.filter(is_parsed=False).exclude(status=Version.Status.FAILED).exists():
        return False
    counts = {
        "Not read": members.filter(status=Version.Status.FAILED).count(),
        "Partly read": members.filter(is_partial=True).count(),
    }
    warnings = [f"{what}: {count:,} of its files. Each file says why." for what, count in counts.items() if count]
    waiting = archive.versions.filter(format="zip", is_parsed=False)
    return bool(waiting.update(is_parsed=True, is_partial=bool(warnings), warnings=warnings))

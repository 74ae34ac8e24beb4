"""Moving and renaming. A document keeps its id, sharing, versions and all that relies on it, and nobody is alerted."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from django.db import transaction

from infra import jobs
from infra.errors import Conflict, Forbidden, Invalid, NotFound
from ingestion import folders
from ingestion.documents import documents, get_document, require_unsynced
from ingestion.jobs import MOVE, weight
from ingestion.models import Document, Folder
from ingestion.paths import clean_path, folders_of, member_path, plain_name
from tenants import audit, grants
from tenants.grants import Audience
from tenants.models import Role
from tenants.scope import Scope


@transaction.atomic
def move_document(scope: Scope, id: str, path: str) -> Document:
    grants.lock(scope)
    document = get_document(scope, id)
    is_a_folder = path.rstrip().endswith(("/", "\\"))
    _move(scope, {document: clean_path(f"{path}/{PurePosixPath(document.path).name}" if is_a_folder else path)})
    return document


@transaction.atomic
def move_folder(scope: Scope, path: str, to: str) -> int:
    """With every document in it that the actor may read. Returns how many those are."""
    grants.lock(scope)
    path, to = clean_path(path), clean_path(to)
    contents = list(folders.starting_with(documents(scope), f"{path}/").filter(archive=None))
    if not contents:
        raise NotFound(f"No document that you may read lies in {path}.")
    if f"{to}/".startswith(f"{path}/"):
        raise Invalid("A folder cannot be moved into itself. Give another path.")
    _move(scope, {document: clean_path(to + document.path.removeprefix(path)) for document in contents})
    return len(contents)


def _move(scope: Scope, paths: Mapping[Document, str]) -> None:
    scope.require_write(Role.MEMBER, "move documents")
    for document, path in paths.items():
        if not grants.may_edit(scope, document.resource):
            raise Forbidden(f"Only its uploader, an editor they named or an admin can move {document.path}.")
        require_unsynced(scope, document)
        if document.archive_id:
            raise Conflict(f"{document.path} lies in an archive. Move the archive, or upload it with the file moved.")
        if documents(scope).filter(path=path).exclude(pk=document.pk).exists():
            raise Conflict(f"There is already a document at {path}. Delete or move that one first.", code="path_taken")
    relocate(scope, {document: path for document, path in paths.items() if path != document.path})


def relocate(scope: Scope, paths: Mapping[Document, str]) -> None:
    """Call with the organisation locked."""
    _carry_folder_sharing(scope, paths)
    members = {
        member: member_path(paths[member.archive], member.path.removeprefix(f"{member.archive.path}/"))
        for member in Document.objects.filter(archive__in=list(paths)).select_related("archive", "resource")
        if member.archive
    }
    destinations = folders.governing(scope, paths.values())
    for document, path in paths.items():
        # If its new folder has other readers, a later change of that folder must not give it those.
        is_at_home = Audience.of(document.resource) == folders.audience_of(destinations.get(path))
        document.inherits_sharing &= is_at_home or bool(document.archive_id)
    moved = {**paths, **members}
    for document, path in moved.items():
        _rename(scope, document, path)
    jobs.enqueue(MOVE, scope.tenant, {str(document.resource.number): weight(0) for document in moved})
    audit.record_each(scope, "document.moved", (document.uid for document in paths))


def _rename(scope: Scope, document: Document, path: str) -> None:
    untitled = document.versions.filter(given_title="", title=PurePosixPath(document.path).stem)
    untitled.update(title=PurePosixPath(path).stem)
    scope.organization.changes.filter(source=document.resource.number).update(path=path)
    document.path, document.plain_name = path, plain_name(path)
    document.save(update_fields=["path", "plain_name", "inherits_sharing"])
    document.refresh_from_db(fields=["latest", "current"])


def _carry_folder_sharing(scope: Scope, paths: Mapping[Document, str]) -> None:
    """A file that leaves a restricted folder for one that did not exist may be the first of a renamed folder.

    The new folder gets the same restriction, so that files which arrive there next are not published.
    """
    candidates: dict[str, Folder] = {}
    shared = scope.organization.folders.select_related("resource__owner")
    for document, path in paths.items():
        before, after = folders_of(document.path), folders_of(path)
        for folder in shared.filter(path__in=before).order_by("path") if after else ():
            candidates[after[min(before.index(folder.path), len(after) - 1)]] = folder
    for path, folder in sorted(candidates.items()):
        is_new = not (shared.filter(path=path).exists() or folders.starting_with(documents(scope), f"{path}/").exists())
        above = folders.audience_above(scope, path)
        if is_new and (audience := folders.audience_of(folder).narrowed_to(above)) != above:
            folders.create(scope, path, audience, owner=folder.resource.owner)

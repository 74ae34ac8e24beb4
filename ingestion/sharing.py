"""Choosing who may read a document, an archive or a folder.

What lies in an archive or a folder follows its sharing. What was given an audience of its own is narrowed with it,
and never widened.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from infra.errors import Forbidden, NotFound
from ingestion import enrichment, folders
from ingestion.documents import documents, get_document, require_unsynced
from ingestion.models import Document
from ingestion.paths import clean_path
from tenants import audit, grants
from tenants.grants import Audience
from tenants.models import Member, Resource, Role, Visibility
from tenants.scope import Scope


@transaction.atomic
def share_document(scope: Scope, id: str, audience: Audience, editors: Sequence[Member] | None = None) -> Document:
    grants.lock(scope)
    document = get_document(scope, id)
    grants.require_owner(scope, document.resource, "change who can see it")
    require_unsynced(scope, document)
    if editors is not None:
        for edited in (document, *document.members.filter(inherits_sharing=True).select_related("resource")):
            edited.resource.editors.set(editors)
    if audience != Audience.of(document.resource):
        document.inherits_sharing = False
        document.save(update_fields=["inherits_sharing"])
        _apply(scope, {audience: [document]})
    _record(scope, "document.shared", document.uid, audience)
    return document


@transaction.atomic
def share_folder(scope: Scope, path: str, audience: Audience) -> int:
    """Returns how many documents now have other readers."""
    scope.require_write(Role.MEMBER, "share folders")
    grants.lock(scope)
    path = clean_path(path)
    inside = f"{path}/"
    nearest = folders.governing(scope, [inside]).get(inside)
    contents = _within_reach(scope, inside)
    affected = [document.resource for document in contents] + ([nearest.resource] if nearest else [])
    if not all(grants.may_share(scope, resource) for resource in affected):
        raise Forbidden("Only an admin can share a folder that holds other people's documents, or that another shared.")

    folder = nearest if nearest and nearest.path == path else folders.create(scope, path, audience, owner=scope.member)
    grants.share(scope, [folder.resource], audience)
    for inner in folders.starting_with(folders.folders(scope), inside):
        if grants.may_share(scope, inner.resource):
            grants.share(scope, [inner.resource], folders.audience_of(inner).narrowed_to(audience))
    governing = folders.governing(scope, [document.path for document in contents])
    changed = _pass_down(scope, contents, audience, lambda one: not one.archive_id and governing[one.path] == folder)
    # The folder lies inside their archive, whose sharing must not open them again.
    unpacked = [one.pk for one in contents if one.archive and not one.archive.path.startswith(inside)]
    Document.objects.filter(pk__in=unpacked).update(inherits_sharing=False)
    _record(scope, "folder.shared", str(folder.resource.number), audience)
    if audience == folders.audience_above(scope, path) == Audience():
        grants.delete_resources(scope, Resource.objects.filter(folder=folder))
    return changed


def folder_audience(scope: Scope, path: str) -> Audience:
    """To an outsider, a restricted folder looks like one that does not exist."""
    inside = f"{clean_path(path)}/"
    nearest = folders.governing(scope, [inside]).get(inside)
    is_known = scope.allows(Role.ADMIN) or (nearest and folders.folders(scope).filter(pk=nearest.pk).exists())
    if not (is_known or folders.starting_with(documents(scope), inside).exists()):
        raise NotFound("No document that you may read lies in this folder.")
    return folders.audience_of(nearest)


def _within_reach(scope: Scope, prefix: str) -> list[Document]:
    """An admin can join any group, so may reopen a folder that they restricted to one that they are not in."""
    reach = Q(resource__in=scope.resources())
    if scope.allows(Role.ADMIN):
        reach |= Q(inherits_sharing=True, resource__visibility=Visibility.GROUPS)
    return list(
        _with_sharing(folders.starting_with(scope.organization.documents.filter(reach, is_synced=False), prefix))
    )


def _with_sharing(found: QuerySet[Document]) -> QuerySet[Document]:
    return found.select_related("resource", "archive").prefetch_related("resource__groups")


def _pass_down(
    scope: Scope, contents: Iterable[Document], audience: Audience, is_child: Callable[[Document], bool]
) -> int:
    changes = defaultdict(list)
    for document in contents:
        before = Audience.of(document.resource)
        after = audience if document.inherits_sharing and is_child(document) else before.narrowed_to(audience)
        if after != before:
            changes[after].append(document)
    _apply(scope, changes)
    return sum(map(len, changes.values()))


def _apply(scope: Scope, changes: dict[Audience, list[Document]]) -> None:
    for audience, alike in changes.items():
        grants.share(scope, [document.resource for document in alike], audience)
        enrichment.request(scope, [document.resource.number for document in alike])
    for audience, alike in changes.items():
        if members := list(_with_sharing(Document.objects.filter(archive__in=alike))):
            _pass_down(scope, members, audience, lambda member: True)


def _record(scope: Scope, action: str, target: str, audience: Audience) -> None:
    audit.record(
        scope, action, target, visibility=audience.visibility, groups=[str(group) for group in audience.groups]
    )

"""Setting an organisation's rows back to a backup, without giving back any access that was taken away since.

The rows that grant access are never deleted or overwritten, so an interruption cannot lose a revocation.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from django.utils import timezone

from agents.models import Approval, SlackCard
from impact.models import CalendarLink
from infra.batches import batched
from ingestion.models import Document, Folder
from knowledge.models import Correction, PersonRole
from operations import tables
from operations.tables import Loader, Row, Table
from operations.upgrading import Rows
from sources.models import Item, Source
from tenants import grants, leavers
from tenants.grants import Audience
from tenants.models import (
    AccessList,
    ApiKey,
    AuditEvent,
    Connection,
    Directory,
    DirectoryEntry,
    Group,
    Identity,
    Invitation,
    Member,
    Mirror,
    Organization,
    Principal,
    PrincipalAddress,
    Provider,
    Resource,
    SlackApp,
    Spending,
    User,
    Visibility,
)
from tenants.scope import Scope

# Who may do what, and the record of what was done and spent. All other tables are content, and are set back.
KEPT: set[Table] = {
    *(Organization, Member, Group, Group.members.through, Invitation, ApiKey, PersonRole),
    *(Resource, Resource.groups.through, Resource.editors.through, Folder),
    *(Source, Mirror, Principal, PrincipalAddress, AccessList, AccessList.principals.through),
    *(Provider, Identity, Directory, DirectoryEntry, Connection, SlackApp),
    *(Approval, SlackCard, AuditEvent, Spending, CalendarLink),
}
_BATCH = 10_000


def set_back(scope: Scope, rows: Rows, loader: Loader) -> int:
    """Call in a transaction, with the accounts in `loader`. Returns how many deleted documents came back."""
    organization = grants.lock(scope)
    unchanged, deleted = _resources_since(scope, rows)
    inheriting = set(organization.documents.filter(inherits_sharing=True).values_list("uid", "path"))
    _delete_content(scope, keeping=unchanged)

    _keep_organization(organization, next(rows(Organization)), loader)
    _keep_members(organization, rows(Member), loader)
    _keep_records(scope, ApiKey, rows, loader, revoked_at=timezone.now())
    _keep_records(scope, Approval, rows, loader)
    _keep_records(scope, AuditEvent, rows, loader)
    wanted = unchanged | deleted
    _keep_resources(scope, [row for row in rows(Resource) if row["number"] in wanted], loader)

    here = dict(organization.sources.values_list("uid", "pk"))
    removed = {row["id"] for row in _unmatched(Source, rows(Source), "uid", here, loader)}
    # A source that was removed since stays removed, and its documents come back as ordinary ones.
    items = (row | {"access_list_id": None} for row in rows(Item) if row["source_id"] not in removed)
    special = {Document: _documents(rows, inheriting), Item: items}
    for model in _content():
        loader.load(model, special.get(model) or rows(model))
    organization.documents.filter(item=None, archive__item=None).update(is_synced=False)
    return _settle_deleted(scope, deleted)


def _content() -> list[Table]:
    return [model for model in tables.own_tables() if model not in KEPT]


def _resources_since(scope: Scope, rows: Rows) -> tuple[set[int], set[int]]:
    """The numbers of the backup's resources that are still here, and of those that are not. Folders are neither.

    Ids are compared too, since a copy of the organisation on another server gives out the same numbers.
    """
    numbers = {row["id"]: row["number"] for row in rows(Resource)}
    then: dict[int, str | None] = dict.fromkeys(numbers.values())
    resources = scope.organization.resources.filter(folder=None)
    now: dict[int, str | None] = dict.fromkeys(resources.values_list("number", flat=True))
    for model in (Document, Correction):
        then |= {numbers[row["resource_id"]]: row["uid"] for row in rows(model)}
        now |= dict(tables.rows_of(model, scope.tenant).values_list("resource__number", "uid"))
    for row in rows(Folder):
        del then[numbers[row["resource_id"]]]
    unchanged = {number for number, _ in then.items() & now.items()}
    return unchanged, then.keys() - unchanged


def _delete_content(scope: Scope, *, keeping: set[int]) -> None:
    for model in reversed(_content()):
        tables.rows_of(model, scope.tenant).delete()
    resources = scope.organization.resources.filter(folder=None)
    for batch in batched(set(resources.values_list("number", flat=True)) - keeping, _BATCH):
        resources.filter(number__in=batch).delete()


def _keep_organization(organization: Organization, row: Row, loader: Loader) -> None:
    """Update the organisation from the backup. Its settings and quotas stay, and its counters never go down."""
    organization.name, organization.awaits_records = row["name"], row["awaits_records"]
    organization.has_graph = True  # so that it is rebuilt
    for counter in ("last_resource_number", "tallied_documents", "tallied_bytes"):
        setattr(organization, counter, max(getattr(organization, counter), row[counter]))
    organization.save()
    loader.keys[Organization][row["id"]] = organization.pk


def _keep_members(organization: Organization, saved: Iterable[Row], loader: Loader) -> None:
    """Match saved members to present ones. A missing one comes back as removed, because documents point at them."""
    by_account = dict(organization.members.values_list("user", "pk"))
    here = {old: by_account[new] for old, new in loader.keys[User].items() if new in by_account}
    loader.load(Member, (row | {"is_active": False} for row in _unmatched(Member, saved, "user_id", here, loader)))


def _keep_records(scope: Scope, model: Table, rows: Rows, loader: Loader, **changes: object) -> None:
    """Add the rows that only the backup has, with these changes."""
    here = dict(tables.rows_of(model, scope.tenant).values_list("uid", "pk"))
    loader.load(model, (row | changes for row in _unmatched(model, rows(model), "uid", here, loader)))


def _keep_resources(scope: Scope, saved: list[Row], loader: Loader) -> None:
    """Bring back deleted resources for their uploaders alone, since nothing records who could last read them."""
    resources, wanted = scope.organization.resources, {row["number"] for row in saved}
    for clashing in (resource for resource in resources.exclude(folder=None) if resource.number in wanted):
        [spare] = grants.create_resources(scope, 1, Audience(), owner=None)
        spare.delete()
        resources.filter(pk=clashing.pk).update(number=spare.number)  # no record names a folder by its number
    missing = _unmatched(Resource, saved, "number", dict(resources.values_list("number", "pk")), loader)
    loader.load(Resource, (row | {"visibility": Visibility.PRIVATE, "access_list_id": None} for row in missing))


def _unmatched(model: Table, saved: Iterable[Row], column: str, here: dict[Any, int], loader: Loader) -> Iterator[Row]:
    """The saved rows that are not here. The loader learns the keys of those that are."""
    for row in saved:
        if row[column] in here:
            loader.keys[model][row["id"]] = here[row[column]]
        else:
            yield row


def _documents(rows: Rows, inheriting: set[tuple[str, str]]) -> Iterator[Row]:
    """Yield the saved documents. One restricted, moved or deleted since no longer inherits its folder's sharing."""
    for row in rows(Document):
        yield row | {"inherits_sharing": (row["uid"], row["path"]) in inheriting}


def _settle_deleted(scope: Scope, numbers: set[int]) -> int:
    """Count the deleted documents that came back, and queue those of uploaders who have left for erasure."""
    documents = scope.organization.documents.values_list("resource__number", "resource__owner")
    owners = [owner for number, owner in documents if number in numbers]
    leavers.erase_later(scope, Member.objects.filter(pk__in=set(owners) - {None}, is_active=False))
    return len(owners)

"""Groups of members, to share documents with."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from infra.errors import Conflict, NotFound
from tenants import audit, grants, leavers, organizations
from tenants.models import Group, Member, Role
from tenants.scope import Scope


def groups(scope: Scope) -> QuerySet[Group]:
    return scope.organization.groups.prefetch_related("members")


def get_groups(scope: Scope, references: Sequence[str]) -> list[Group]:
    """Groups by id or by name."""
    found = list(groups(scope).filter(Q(uid__in=references) | Q(name__in=references)))
    if missing := set(references) - {reference for group in found for reference in (group.uid, group.name)}:
        raise NotFound(f"There is no group {min(missing)!r} in this organisation.")
    return found


@transaction.atomic
def create_group(scope: Scope, *, name: str, members: Sequence[str] = ()) -> Group:
    return _save(scope, Group(organization=scope.organization), name, members, "group.created")


@transaction.atomic
def update_group(scope: Scope, id: str, *, name: str | None = None, members: Sequence[str] | None = None) -> Group:
    grants.lock(scope)  # or saving would bring back a group that was deleted just now
    group = get_groups(scope, [id])[0]
    return _save(scope, group, name or group.name, members, "group.changed")


@transaction.atomic
def delete_group(scope: Scope, id: str) -> None:
    grants.lock(scope)
    group = get_groups(scope, [id])[0]
    scope.require_write(Role.ADMIN, "manage groups")
    audit.record(scope, "group.deleted", group.name)
    # A removed member's document that only this group could read is now abandoned too.
    leavers.erase_later(scope, Member.objects.filter(pk__in=group.resources.values("owner"), is_active=False))
    group.delete()
    grants.access_changed(scope)


def _save(scope: Scope, group: Group, name: str, members: Sequence[str] | None, action: str) -> Group:
    scope.require_write(Role.ADMIN, "manage groups")
    grants.lock(scope)
    if groups(scope).filter(name=name).exclude(pk=group.pk).exists():
        raise Conflict(f"There is already a group named {name!r}. Choose another name.")
    group.name = name
    group.save()
    if members is not None:
        group.members.set(organizations.get_members(scope, members))
    grants.access_changed(scope)
    audit.record(scope, action, name, members=[str(member) for member in group.members.select_related("user")])
    return group

"""Who may read and edit a resource."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from infra.errors import Forbidden, Invalid
from infra.ids import new_id
from tenants.models import Group, Member, Organization, Resource, Role, Visibility
from tenants.scope import Scope, no_such_organization


@dataclass(frozen=True)
class Audience:
    visibility: Visibility = Visibility.ORG
    groups: Sequence[Group] = ()

    def __post_init__(self) -> None:
        if (self.visibility == Visibility.GROUPS) != bool(self.groups):
            raise Invalid("Name at least one group when visibility is 'groups', and none otherwise.")

    @classmethod
    def of(cls, resource: Resource) -> "Audience":
        groups = list(resource.groups.all()) if resource.visibility == Visibility.GROUPS else []
        # With its last group deleted, only the owner can still read it.
        orphaned = resource.visibility == Visibility.GROUPS and not groups
        return cls(Visibility.PRIVATE if orphaned else Visibility(resource.visibility), groups)


def lock(scope: Scope) -> Organization:
    """Serialise changes to an organisation's people and resources, until the transaction ends."""
    if organization := Organization.objects.select_for_update(no_key=True).filter(pk=scope.organization.pk).first():
        return organization
    raise no_such_organization(scope.tenant)


def access_changed(scope: Scope) -> None:
    Organization.objects.filter(pk=scope.organization.pk).update(access_stamp=new_id())
    scope.__dict__.pop("readable", None)


@transaction.atomic
def create_resources(scope: Scope, count: int, audience: Audience, *, owner: Member | None) -> list[Resource]:
    if not count:
        return []
    first = lock(scope).last_resource_number + 1
    Organization.objects.filter(pk=scope.organization.pk).update(last_resource_number=first + count - 1)
    resources = Resource.objects.bulk_create(
        Resource(organization=scope.organization, number=number, visibility=audience.visibility, owner=owner)
        for number in range(first, first + count)
    )
    for group in audience.groups:
        group.resources.add(*resources)
    access_changed(scope)
    return resources


@transaction.atomic
def share(scope: Scope, resource: Resource, audience: Audience, editors: Sequence[Member] | None = None) -> None:
    require_owner(scope, resource, "change who can see it")
    resource.visibility = audience.visibility
    resource.save(update_fields=["visibility"])
    resource.groups.set(audience.groups)
    if editors is not None:
        resource.editors.set(editors)
    access_changed(scope)


@transaction.atomic
def delete_resources(scope: Scope, resources: QuerySet[Resource]) -> None:
    resources.filter(organization=scope.organization).delete()
    access_changed(scope)


def require_owner(scope: Scope, resource: Resource, action: str) -> None:
    scope.require_write(Role.MEMBER, action)
    if not may_share(scope, resource):
        raise Forbidden(f"Only the document's uploader or an admin can {action}.")


def may_share(scope: Scope, resource: Resource) -> bool:
    return scope.allows(Role.ADMIN) or (scope.allows(Role.MEMBER) and resource.owner_id == scope.person.pk)


def may_edit(scope: Scope, resource: Resource) -> bool:
    if may_share(scope, resource):
        return True
    return scope.allows(Role.MEMBER) and resource.editors.filter(pk=scope.person.pk).exists()

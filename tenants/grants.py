"""Who may read and edit a resource."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from infra.batches import batched
from infra.errors import Forbidden, Invalid
from infra.ids import new_id
from tenants.models import Group, Member, Organization, Resource, Role, Visibility
from tenants.scope import Scope, no_such_organization


@dataclass(frozen=True)
class Audience:
    visibility: Visibility = Visibility.ORG
    groups: Sequence[Group] = ()
    access_list: int | None = None  # its primary key, where the readers are those at a source

    def __post_init__(self) -> None:
        if (self.visibility == Visibility.GROUPS) != bool(self.groups):
            raise Invalid("Name at least one group when visibility is 'groups', and none otherwise.")
        if (self.visibility == Visibility.SOURCE) != bool(self.access_list):
            raise Invalid("Only a document from a source has the visibility 'source'. Choose another.")
        object.__setattr__(self, "groups", tuple(sorted(set(self.groups), key=str)))

    @classmethod
    def of(cls, resource: Resource) -> "Audience":
        if resource.visibility == Visibility.SOURCE:
            return cls.of_list(resource.access_list_id)
        if resource.visibility != Visibility.GROUPS:
            return cls(Visibility(resource.visibility))
        return cls.of_groups(resource.groups.all())

    @classmethod
    def of_groups(cls, groups: Iterable[Group]) -> "Audience":
        """With no group left, only the owner can still read it."""
        groups = list(groups)
        return cls(Visibility.GROUPS if groups else Visibility.PRIVATE, groups)

    @classmethod
    def of_list(cls, access_list: int | None) -> "Audience":
        return cls(Visibility.SOURCE if access_list else Visibility.PRIVATE, access_list=access_list)

    def __str__(self) -> str:
        if self.visibility == Visibility.SOURCE:
            return "those who may read it at its source"
        if self.visibility == Visibility.GROUPS:
            return f"the uploader and the group{'s' * (len(self.groups) > 1)} {', '.join(map(str, self.groups))}"
        return "everyone in the organisation" if self.visibility == Visibility.ORG else "only the uploader"

    def narrowed_to(self, limit: "Audience") -> "Audience":
        """Return the audience of those who are in both."""
        if self == limit or Visibility.ORG in (self.visibility, limit.visibility):
            return limit if self.visibility == Visibility.ORG else self
        return Audience.of_groups(set(self.groups) & set(limit.groups))

    def is_within(self, limit: "Audience") -> bool:
        return self.narrowed_to(limit) == self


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
        Resource(
            organization=scope.organization,
            number=number,
            visibility=audience.visibility,
            access_list_id=audience.access_list,
            owner=owner,
        )
        for number in range(first, first + count)
    )
    for group in audience.groups:
        group.resources.add(*resources)
    access_changed(scope)
    return resources


@transaction.atomic
def share(scope: Scope, resources: Sequence[Resource], audience: Audience) -> None:
    """Give the resources this audience. The caller has checked that the actor may."""
    for batch in batched(resources, 10_000):
        Resource.objects.filter(pk__in=[resource.pk for resource in batch]).update(
            visibility=audience.visibility, access_list=audience.access_list
        )
        Resource.groups.through.objects.filter(resource__in=batch).delete()
        for group in audience.groups:
            group.resources.add(*batch)
    for resource in resources:
        resource.visibility, resource.access_list_id = audience.visibility, audience.access_list
        vars(resource).pop("_prefetched_objects_cache", None)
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

"""What becomes of the documents that only a removed member could read."""

from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from infra import jobs
from infra.errors import Forbidden, Invalid
from tenants import audit, grants
from tenants.jobs import ERASE_ABANDONED
from tenants.models import Member, Organization, Resource, Role, Visibility
from tenants.scope import Scope

GRACE = timedelta(days=30)  # in which a member who was removed by mistake can be added again


def abandoned(organization: Organization) -> QuerySet[Resource]:
    """Return the removed members' resources that no member can read or be given access to."""
    is_unshared = Q(visibility=Visibility.PRIVATE) | Q(visibility=Visibility.GROUPS, groups=None)
    return organization.resources.filter(is_unshared, owner__is_active=False)


def hand_over(scope: Scope, leaver: Member, heir: Member) -> None:
    """The heir becomes the uploader of all their documents, and so reads the private ones."""
    if leaver != scope.member:
        raise Forbidden("Only the member who leaves can hand their documents over, since some may be private.")
    if heir == leaver or not Role(heir.role).includes(Role.MEMBER):
        raise Invalid("Hand your documents to another member, who is not a viewer.")
    scope.organization.resources.filter(owner=leaver, correction=None).update(owner=heir)
    grants.access_changed(scope)
    audit.record(scope, "member.handed_over", str(leaver), to=str(heir))


def erase_later(scope: Scope, leavers: QuerySet[Member], *, at_once: bool = False) -> None:
    moment = timezone.now() + (timedelta() if at_once else GRACE)
    if leavers.update(erase_after=moment):
        jobs.enqueue(ERASE_ABANDONED, scope.tenant, at=None if at_once else moment)

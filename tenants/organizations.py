"""Organisations and their members."""

from collections.abc import Sequence
from typing import TypedDict, Unpack

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import CharField, Q, QuerySet, Value
from django.db.models.functions import Coalesce, NullIf
from django.utils import timezone

from infra.errors import Conflict, Forbidden, Invalid, NotFound
from tenants import audit, grants, leavers, purging
from tenants.models import Invitation, Member, Organization, Resource, Role, User
from tenants.scope import Scope, member_scope

MAX_EMAIL = 254  # the column holds fewer than Django's validator allows


class NeedsOwner(Conflict):
    pass


class Preferences(TypedDict, total=False):
    name: str
    needs_second_approver: bool
    monthly_budget: int | None


def clean_email(email: str) -> str:
    email = email.strip().lower()
    if len(email) > MAX_EMAIL:
        raise Invalid(f"An e-mail address takes up to {MAX_EMAIL} characters.")
    try:
        validate_email(email)
    except ValidationError:
        raise Invalid(f"{email!r} is not an e-mail address.") from None
    return email


def vouched_user(email: str) -> User:
    """The account for an address that an operator vouches for. It has no password yet."""
    email = clean_email(email)
    user = User.objects.filter(email=email).first() or User.objects.create_user(email, email_verified=True)
    if not user.email_verified:
        raise Conflict(
            f"An account uses {email}, but nobody has proved that the address is theirs. "
            "Invite the address, or take the account over with `companymind password`."
        )
    return user


def may_create(user: User) -> bool:
    """Whether they may start an organisation of their own."""
    return settings.SIGN_UP or user.is_superuser


@transaction.atomic
def create_organization(name: str, *, owner: User) -> Member:
    organization = Organization.objects.create(name=_clean_name(name))
    member = Member.objects.create(organization=organization, user=owner, role=Role.OWNER)
    audit.record(member_scope(member), "organization.created", organization.uid)
    return member


@transaction.atomic
def update_organization(scope: Scope, **changes: Unpack[Preferences]) -> None:
    scope.require_write(Role.ADMIN, "change the organisation")
    if "name" in changes:
        changes["name"] = _clean_name(changes["name"])
    vars(scope.organization).update(changes)
    scope.organization.save(update_fields=changes)
    audit.record(scope, "organization.changed", scope.tenant, **changes)


def delete_organization(scope: Scope, *, confirm: str) -> None:
    """For good. Its rows go in this transaction, and its graph and files with the job that follows."""
    scope.require_write(Role.OWNER, "delete the organisation")
    if confirm != scope.tenant:
        raise Invalid("Deleting an organisation cannot be undone. To go ahead, give its id as `confirm`.")
    with transaction.atomic():
        organization = grants.lock(scope)
        purging.purge_later(scope.tenant, members=organization.members.values_list("uid", flat=True))
        purging.delete_rows(organization)


def _clean_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= 200:
        raise Invalid("An organisation's name takes 1 to 200 characters.")
    return name


def memberships(user: User) -> QuerySet[Member]:
    return user.memberships.filter(is_active=True).select_related("organization", "user").order_by("id")


def reachable(scope: Scope) -> QuerySet[Member]:
    """The memberships that the same credentials can act in."""
    found = memberships(scope.person.user)
    return found.filter(pk=scope.person.pk) if scope.key or scope.is_confined else found


def members(scope: Scope) -> QuerySet[Member]:
    return scope.organization.members.filter(is_active=True).select_related("user", "organization")


def admins(scope: Scope) -> QuerySet[Member]:
    """The owners too."""
    return members(scope).filter(role__in=[Role.ADMIN, Role.OWNER])


def with_email(found: QuerySet[Member], email: str) -> QuerySet[Member]:
    email = email.strip().lower()
    return found.filter(Q(address=email) | Q(address="", user__email=email)) if email else found.none()


def by_email(scope: Scope) -> QuerySet[Member]:
    return members(scope).order_by(
        Coalesce(NullIf("address", Value("")), "user__email", output_field=CharField()), "id"
    )


def get_members(scope: Scope, ids: Sequence[str]) -> list[Member]:
    found = list(members(scope).filter(uid__in=ids))
    if missing := set(ids) - {member.uid for member in found}:
        raise NotFound(f"There is no member with the id {min(missing)} in this organisation.")
    return found


@transaction.atomic
def add_member(scope: Scope, user: User, role: Role) -> Member:
    require_may_grant(scope, role)
    grants.lock(scope)
    if members(scope).filter(user=user).exists() or with_email(members(scope), user.email or "").exists():
        raise Conflict(f"{user} is already a member. Change their role instead.")
    anew = {"role": role, "is_active": True, "erase_after": None}
    member, _ = Member.objects.update_or_create(organization=scope.organization, user=user, defaults=anew)
    member.groups.clear()  # a provider's, which outlast a deactivation
    member.identities.all().delete()  # whoever has the address at the provider now
    audit.record(scope, "member.added", str(member), role=role)
    return member


@transaction.atomic
def change_role(scope: Scope, member_id: str, role: Role) -> Member:
    grants.lock(scope)
    [member] = get_members(scope, [member_id])
    require_may_grant(scope, role)
    require_may_grant(scope, Role(member.role))
    if role != Role.OWNER:
        _require_another_owner(scope, member)
    if not role.includes(member.role):
        Invitation.objects.filter(invited_by=member).delete()
    audit.record(scope, "member.role_changed", str(member), before=member.role, after=role)
    member.role = role
    member.save(update_fields=["role"])
    return member


@transaction.atomic
def remove_member(
    scope: Scope, member_id: str, *, hand_over_to: str = "", erase_now: bool = False, by_provider: bool = False
) -> None:
    """Anyone may leave. Their keys, groups, connected accounts and open invitations end with the membership.

    Documents that only they could read are erased after a grace period, unless they are handed to a colleague.
    """
    grants.lock(scope)
    [member] = get_members(scope, [member_id])
    if member == scope.member:
        scope.require_write(Role.VIEWER, "leave the organisation")
    else:
        require_may_grant(scope, Role(member.role))
    _require_another_owner(scope, member, with_password=not by_provider)  # a leaver's access must end regardless
    if hand_over_to:
        leavers.hand_over(scope, member, *get_members(scope, [hand_over_to]))
    member.is_active, member.removed_at = False, timezone.now()
    member.save(update_fields=["is_active", "removed_at"])
    member.keys.filter(revoked_at=None).update(revoked_at=timezone.now())
    member.groups.clear()
    Resource.editors.through.objects.filter(member=member).delete()
    scope.organization.invitations.filter(Q(invited_by=member) | Q(email=member.email)).delete()
    grants.access_changed(scope)
    leavers.erase_later(scope, Member.objects.filter(pk=member.pk), at_once=erase_now)
    purging.disconnect_later([member.uid])
    audit.record(scope, "member.removed", str(member))


def require_may_grant(scope: Scope, role: Role) -> None:
    scope.require_write(Role.ADMIN, "manage people")
    if not scope.allows(role):
        raise Forbidden("Only an owner can make, change or remove an owner.")


def _require_another_owner(scope: Scope, member: Member, *, with_password: bool = True) -> None:
    others = members(scope).filter(role=Role.OWNER).exclude(pk=member.pk)
    if not others.exists():
        raise NeedsOwner("An organisation needs an owner. Make someone else an owner first.")
    if (
        with_password
        and member.user.has_own_credentials
        and not any(owner.user.has_own_credentials for owner in others)
    ):
        raise NeedsOwner("An organisation needs an owner with a password, as a way in when its provider fails.")

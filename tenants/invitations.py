"""Invitations: a single-use link that makes whoever holds it, under the invited address, a member."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from infra.errors import Conflict, Forbidden, NotFound
from tenants import audit, organizations, tokens
from tenants.models import Invitation, Member, Role, User
from tenants.scope import Scope, member_scope, system_scope

VALID_FOR = timedelta(days=7)


def invitations(scope: Scope) -> QuerySet[Invitation]:
    scope.require(Role.ADMIN, "see invitations")
    return scope.organization.invitations.filter(expires_at__gt=timezone.now())


@transaction.atomic
def invite(scope: Scope, *, email: str, role: Role) -> tuple[Invitation, str]:
    """Returns the token once. Inviting an address again ends its earlier invitation."""
    organizations.require_may_grant(scope, role)
    email = organizations.clean_email(email)
    if organizations.with_email(organizations.members(scope), email).exists():
        raise Conflict(f"{email} is already a member. Change their role instead.")
    scope.organization.invitations.filter(email=email).delete()
    token = tokens.new_token()
    invitation = scope.organization.invitations.create(
        email=email,
        role=role,
        token_hash=tokens.digest(token),
        invited_by=scope.member,
        expires_at=timezone.now() + VALID_FOR,
    )
    audit.record(scope, "invitation.sent", email, role=role)
    return invitation, token


@transaction.atomic
def withdraw(scope: Scope, invitation_id: str) -> None:
    scope.require_write(Role.ADMIN, "withdraw invitations")
    invitation = invitations(scope).filter(uid=invitation_id).first()
    if invitation is None:
        raise NotFound("There is no such invitation.")
    audit.record(scope, "invitation.withdrawn", invitation.email)
    invitation.delete()


def look_up(token: str) -> Invitation:
    invitation = Invitation.objects.filter(token_hash=tokens.digest(token), expires_at__gt=timezone.now()).first()
    if invitation is None:
        raise NotFound("This invitation was used, withdrawn or has expired. Ask for a new one.")
    return invitation


def has_account(invitation: Invitation) -> bool:
    return User.objects.filter(email=invitation.email).exists()


@transaction.atomic
def accept(token: str, user: User) -> Member:
    invitation = look_up(token)
    if user.email != invitation.email:
        raise Forbidden(f"This invitation is for {invitation.email}. Sign in with that address, verified.")
    member = organizations.add_member(system_scope(invitation.organization.uid), user, Role(invitation.role))
    invitation.delete()
    audit.record(member_scope(member), "invitation.accepted", invitation.email)
    return member


@transaction.atomic
def accept_as_new_user(token: str, *, name: str, password: str) -> Member:
    """The address stays unverified: the admin who made the link could have followed it."""
    invitation = look_up(token)
    if has_account(invitation):
        raise Conflict(f"{invitation.email} already has an account. Sign in, then open the invitation again.")
    return accept(token, User.objects.create_user(invitation.email, password, name=name))

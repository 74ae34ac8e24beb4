"""From a credential to a `Scope`. The organisation comes from the verified identity and nowhere else."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from infra.errors import Forbidden, NotFound, Unauthenticated
from tenants import firebase, keys, organizations
from tenants.models import ApiKey, Member, Organization, Role, User
from tenants.scope import Scope, member_scope


def scope_for_token(token: str, organization: str | None = None) -> Scope:
    """`token` is an API key or a Firebase ID token."""
    if not token.startswith(keys.PREFIX):
        return scope_for_user(firebase_user(token), organization)
    key = keys.verify_key(token)
    if organization and organization != key.member.organization.uid:
        raise _not_a_member()
    return member_scope(key.member, key=key)


@dataclass(frozen=True)
class Proof:
    """How someone has shown who they are, and when. Times are seconds since 1970."""

    by_own_credentials: float | None = math.inf  # a password, or Firebase. A token is as new as its request.
    by_provider: Mapping[str, float] = field(default_factory=dict)  # for each organisation whose provider vouched

    def opens(self, member: Member) -> bool:
        """Requiring a provider does not bind owners, so that a broken one locks nobody out for good."""
        if _still_counts(self.by_provider.get(member.organization.uid), member):
            return True
        provider = getattr(member.organization, "provider", None)
        is_barred = member.needs_provider or (provider and provider.is_required and member.role != Role.OWNER)
        return _still_counts(self.by_own_credentials, member) and not is_barred


def _still_counts(signed_in_at: float | None, member: Member) -> bool:
    """A sign-in from before a deactivation stays ended when the member is brought back."""
    return signed_in_at is not None and not (member.removed_at and member.removed_at.timestamp() >= signed_in_at)


class NeedsProvider(Forbidden):
    code = "sso_required"

    def __init__(self, organization: Organization) -> None:
        self.provider = getattr(organization, "provider", None)
        remedy = "Use single sign-on, or an API key." if self.provider else "Reset your password by e-mail first."
        super().__init__(f"This sign-in does not open {organization}. {remedy}")


class Confined(Forbidden):
    def __init__(self) -> None:
        super().__init__("You signed in through your organisation, which cannot do this. Sign in with a password.")


class NoOrganization(Forbidden):
    code = "no_organization"


def scope_for_user(user: User, organization: str | None = None, proof: Proof | None = None) -> Scope:
    """Without a choice, the organisation joined first. A first sign-in creates a personal one, where sign-up is on."""
    if not user.is_active:
        raise Unauthenticated("This account is disabled. Ask the operator of this server.")
    proof, memberships = proof or Proof(), organizations.memberships(user).select_related("organization__provider")
    found = list(memberships.filter(organization__uid=organization) if organization else memberships)
    if member := next(filter(proof.opens, found), None):
        return replace(member_scope(member), is_confined=proof.by_own_credentials is None)
    if barred := [member for member in found if _still_counts(proof.by_own_credentials, member)]:
        raise NeedsProvider(barred[0].organization)
    if organization:
        raise _not_a_member()
    if found or proof.by_own_credentials is None:
        raise Unauthenticated("Your sign-in has ended. Sign in again.")
    # Someone who was removed is not new, and an empty workspace would only hide what has happened.
    if user.memberships.exists() or not organizations.may_create(user):
        raise NoOrganization(
            "This account belongs to no organisation. Ask an admin for an invitation, and open its link."
        )
    with transaction.atomic():
        User.objects.select_for_update().get(pk=user.pk)
        name = f"{(user.name or str(user))[:180]}'s workspace" if user.name or user.email else "My workspace"
        return member_scope(memberships.first() or organizations.create_organization(name, owner=user))


@transaction.atomic
def prove_address(user: User) -> None:
    """The address's owner has turned up. Whoever used it without proof loses their way in."""
    if not user.email_verified:
        user.email_verified = True
        user.set_unusable_password()
        user.save()
        user.memberships.update(needs_provider=False)
        live_keys(user).update(revoked_at=timezone.now())


def live_keys(user: User) -> QuerySet[ApiKey]:
    return ApiKey.objects.filter(member__user=user, revoked_at=None)


@transaction.atomic
def set_password(email: str, password: str) -> None:
    """For whoever vouches for the address."""
    user = User.objects.filter(email=organizations.clean_email(email)).first()
    if user is None:
        raise NotFound(f"No account uses {email}. Add one with `companymind member add`.")
    prove_address(user)
    user.set_password(password)
    user.save()


def firebase_user(token: str) -> User:
    identity = firebase.verify(token)
    user = User.objects.filter(firebase_uid=identity.uid).first()
    if user and (user.email or not identity.verified_email):
        return user
    try:
        with transaction.atomic():
            return _link(identity, user)
    except IntegrityError:  # two first requests at once
        return User.objects.get(firebase_uid=identity.uid)


def _link(identity: firebase.FirebaseIdentity, user: User | None) -> User:
    """Only a verified address joins a Firebase identity to an existing account."""
    email = identity.verified_email
    holder = User.objects.filter(email=email).first() if email else None
    if holder and not holder.firebase_uid and not user:
        prove_address(holder)
        holder.firebase_uid = identity.uid
        holder.save(update_fields=["firebase_uid"])
        return holder
    user = user or User.objects.create_user(None, firebase_uid=identity.uid, name=identity.name)
    if email and not holder:
        user.email, user.email_verified = email, True
        user.save(update_fields=["email", "email_verified"])
    return user


def _not_a_member() -> NotFound:
    return NotFound("These credentials belong to no organisation with that id. Check the X-Organization header.")

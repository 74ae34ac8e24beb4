"""Single sign-on with an organisation's own provider.

Its owner can make that provider say anything. So what it says counts only for a membership of that organisation: it
never opens an account's other organisations, and never gives an account an address.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from infra import oidc, outbound, sealing
from infra.errors import Conflict, Forbidden, Invalid, NotFound
from tenants import audit, grants, organizations
from tenants.models import DirectoryEntry, Identity, Invitation, Member, Provider, Role, User
from tenants.scope import Scope, member_scope, system_scope

_LONGEST_ID = 300
_GOOGLE = "https://accounts.google.com"
_DOMAIN = re.compile(r"[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63}){1,8}")


def provider_of(scope: Scope) -> Provider | None:
    scope.require(Role.OWNER, "see how single sign-on is set up")
    return Provider.objects.filter(organization=scope.organization).first()


def save(
    scope: Scope,
    *,
    issuer: str,
    client_id: str,
    client_secret: str,
    domains: Sequence[str],
    newcomers: str,
    is_required: bool,
) -> Provider:
    """An empty secret keeps the one that is saved, unless the issuer changes."""
    scope.require_write(Role.OWNER, "set up single sign-on")
    provider = provider_of(scope) or Provider(organization=scope.organization)
    if not (0 < len(client_id) <= _LONGEST_ID and len(issuer) < _LONGEST_ID):
        raise Invalid(f"Give the issuer and the client id, each in under {_LONGEST_ID} characters.")
    outbound.require_public(issuer)
    if not (issuer.startswith("https://") or urlsplit(issuer).hostname in ("127.0.0.1", "localhost")):
        raise Invalid("The issuer's address must begin with https://.")
    issuer, domains = oidc.discover(issuer)["issuer"], [domain.lower().lstrip("@") for domain in domains]
    if not (domains and all(map(_DOMAIN.fullmatch, domains))):
        raise Invalid("Give the domains of your people's addresses, such as example.com.")
    if newcomers not in ("", Role.VIEWER, Role.MEMBER):
        raise Invalid("Newcomers can join as viewers or as members.")
    if client_secret:
        provider.sealed_credentials = sealing.seal({"client_secret": client_secret})
    elif provider.issuer != issuer:
        raise Invalid("Give the client secret.")
    provider.issuer, provider.client_id, provider.domains = issuer, client_id, domains
    provider.newcomers, provider.is_required = newcomers, is_required
    provider.save()
    audit.record(scope, "provider.saved", issuer, required=is_required, newcomers=newcomers, domains=domains)
    return provider


@transaction.atomic
def remove(scope: Scope) -> None:
    scope.require_write(Role.OWNER, "remove single sign-on")
    if scope.is_confined:
        raise Conflict("You signed in by this provider, and would be locked out. Sign in with your password first.")
    Provider.objects.filter(organization=scope.organization).delete()
    audit.record(scope, "provider.removed", scope.tenant)


def find(organization: str) -> Provider:
    if found := Provider.objects.filter(organization__uid=organization).select_related("organization").first():
        return found
    raise NotFound("No organisation signs in at this address. Ask an admin for the link.")


def for_address(email: str) -> list[Provider]:
    """Those of the organisations in which this address is a member. Claiming a domain is not enough, as anyone can."""
    members = known_as(Member.objects.filter(is_active=True), email)
    found = Provider.objects.filter(organization__in=members.values("organization")).select_related("organization")
    return [provider for provider in found if _covers(provider, email)]


def _covers(provider: Provider, email: str) -> bool:
    return email.strip().lower().rpartition("@")[2] in provider.domains


def must_take(invitation: Invitation) -> bool:
    """Whether it is accepted by single sign-on: where that is required, or would bring a former member back whole."""
    provider = getattr(invitation.organization, "provider", None)
    former = known_as(
        invitation.organization.members.filter(is_active=False, identities__isnull=False), invitation.email
    )
    is_required = provider and provider.is_required and invitation.role != Role.OWNER
    return bool(provider and _covers(provider, invitation.email) and (is_required or former))


def client_of(provider: Provider, redirect_uri: str) -> oidc.Client:
    secret = sealing.unseal(provider.sealed_credentials)["client_secret"]
    return oidc.Client(provider.issuer, provider.client_id, secret, redirect_uri)


@transaction.atomic
def member_for(provider: Provider, claims: Mapping[str, Any]) -> tuple[Member, bool]:
    """By issuer and subject. Only at a first sign-in does the address decide who that is.

    Also returns whether this has ended their keys and their password's hold on the organisation.
    """
    grants.lock(scope := system_scope(provider.organization.uid))
    is_entra = "tid" in claims and "oid" in claims  # whose `sub` is for one application only
    identity = {"issuer": provider.issuer, "subject": str(claims["oid" if is_entra else "sub"])[:_LONGEST_ID]}
    known = scope.organization.members.filter(identities__in=Identity.objects.filter(**identity))
    has_ended_others = False
    if (member := known.filter(is_active=True).first()) is None:
        address = _vouched_address(provider, claims)
        member = _holder_of(scope, address) or _admit(
            scope, provider, address, str(claims.get("name", "")), known.last()
        )
        if member.identities.filter(issuer=provider.issuer).exists():
            raise Forbidden("Another account at the provider already signs in with this address. Ask an admin.")
        Identity.objects.create(member=member, **identity)
        has_ended_others = _vouch(member, address)
    if member.user.is_superuser:
        raise Forbidden("An operator of this server signs in with a password.")
    audit.record(member_scope(member), "member.signed_in", str(member), by="provider")
    return member, has_ended_others


def known_as(members: QuerySet[Member], address: str) -> QuerySet[Member]:
    """By their own address, or by another that SCIM has given for them: a user name need not be an e-mail address."""
    listed = DirectoryEntry.objects.filter(addresses__contains=f" {address.strip().lower()} ").values("target")
    return organizations.with_email(members, address) | members.filter(uid__in=listed) if address else members.none()


def _holder_of(scope: Scope, address: str) -> Member | None:
    active = organizations.members(scope)
    found = organizations.with_email(active, address) or known_as(active, address)
    if len(found) > 1:
        raise Forbidden(f"Several members have the address {address}. Ask an admin.")
    return found[0] if found else None


def _admit(scope: Scope, provider: Provider, address: str, name: str, former: Member | None) -> Member:
    """Someone who was removed comes back only by invitation. `former` is the member that they were."""
    invitations = scope.organization.invitations.filter(email=address, expires_at__gt=timezone.now())
    role = invitations.values_list("role", flat=True).first()
    if not role and (former or known_as(scope.organization.members.all(), address).exists()):
        raise Forbidden(f"You are no longer a member of {scope.organization}. Ask one of its admins.")
    if not (role := role or provider.newcomers):
        raise Forbidden(f"{address} is not a member of {scope.organization}. Ask one of its admins.")
    invitations.delete()
    return (
        organizations.add_member(scope, former.user, Role(role))
        if former
        else provide(scope, address, name, Role(role))
    )


def _vouched_address(provider: Provider, claims: Mapping[str, Any]) -> str:
    if "tid" in claims:  # Entra lets anyone write `email`, but a user name lies in a domain that its tenant has proved
        address, is_verified = claims.get("email") if claims.get("xms_edov") else claims.get("preferred_username"), True
    else:
        address, is_verified = claims.get("email"), claims.get("email_verified") in (True, "true")
    address = str(address or "").lower()
    is_a_company_account = provider.issuer != _GOOGLE or claims.get("hd") in provider.domains
    if not (is_verified and is_a_company_account and _covers(provider, address)):
        raise Forbidden(f"Sign in with a verified address at {' or '.join(provider.domains)}.")
    return organizations.clean_email(address)


def provide(scope: Scope, address: str, name: str, role: Role) -> Member:
    """A member with an account of their own, which has neither an address nor a password and so opens nothing else."""
    user = User.objects.create_user(None, name=name[:200])
    member = Member.objects.create(organization=scope.organization, user=user, role=role, address=address)
    audit.record(scope, "member.added", str(member), role=role)
    return member


def _vouch(member: Member, address: str) -> bool:
    """Whoever set the account's password without proving its address loses this membership, as at a reset."""
    if is_unproved := bool(member.user.email and not member.verified_address and member.role != Role.OWNER):
        member.needs_provider = True
        member.keys.filter(revoked_at=None).update(revoked_at=timezone.now())
    member.address = member.verified_address or address
    member.save(update_fields=["address", "needs_provider"])
    return is_unproved

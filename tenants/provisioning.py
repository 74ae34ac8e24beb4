"""The members and groups that an organisation's provider keeps in step, through SCIM."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from infra.errors import Conflict, NotFound, Unauthenticated
from tenants import audit, grants, groups, keys, organizations, providers, signin, tokens
from tenants.models import Directory, DirectoryEntry, Group, Member, Role
from tenants.scope import Scope, system_scope

Attributes = dict[str, Any]


@transaction.atomic
def new_token(scope: Scope) -> str:
    """The earlier one stops working. It is for owners, since it decides which address is whose."""
    scope.require_write(Role.OWNER, "set up provisioning")
    token = tokens.new_token(f"{keys.PREFIX}scim_")
    Directory.objects.update_or_create(organization=scope.organization, defaults={"token_hash": tokens.digest(token)})
    audit.record(scope, "directory.token_made", scope.tenant)
    return token


def has_token(scope: Scope) -> bool:
    return Directory.objects.filter(organization=scope.organization).exists()


@transaction.atomic
def revoke_token(scope: Scope) -> None:
    scope.require_write(Role.OWNER, "end provisioning")
    Directory.objects.filter(organization=scope.organization).delete()
    audit.record(scope, "directory.token_revoked", scope.tenant)


def scope_for_token(token: str) -> Scope:
    """The provisioning token, or an owner's API key."""
    if found := Directory.objects.filter(token_hash=tokens.digest(token)).select_related("organization").first():
        return replace(system_scope(found.organization.uid), operator="SCIM")
    if not token.startswith(keys.PREFIX):
        raise Unauthenticated("Send the provisioning token as 'Authorization: Bearer <token>'.")
    (scope := signin.scope_for_token(token)).require(Role.OWNER, "use SCIM")
    return scope


def attributes_of(scope: Scope, ids: Sequence[str] | None = None) -> dict[str, Attributes]:
    entries = scope.organization.directory_entries.all()
    return dict((entries if ids is None else entries.filter(target__in=ids)).values_list("target", "attributes"))


def people(scope: Scope) -> QuerySet[Member]:
    """Those whom the provider has spoken of, and the other present members, so that it can adopt them."""
    entries = scope.organization.directory_entries
    shown = scope.organization.members.filter(Q(is_active=True) | Q(uid__in=entries.values("target")))
    shown = shown.exclude(uid__in=entries.filter(is_deleted=True).values("target"), is_active=False)
    return shown.select_related("user").prefetch_related("groups").order_by("pk")


def get_person(scope: Scope, id: str) -> Member:
    if found := people(scope).filter(uid=id).first():
        return found
    raise NotFound("There is no such user.")


def save_person(
    scope: Scope, member: Member | None, *, addresses: Sequence[str], name: str, is_active: bool, attributes: Attributes
) -> Member:
    """Call with the organisation locked. `addresses` are all that the provider gave, the main one first.

    A new user never inherits a removed member, whose address may have been given to someone else.
    """
    scope.require_write(Role.OWNER, "provision people")
    others = people(scope).exclude(pk=member.pk if member else 0)
    entries = scope.organization.directory_entries.filter(target__in=others.values("uid"), is_deleted=False)
    unclaimed = others.exclude(uid__in=entries.values("target"))
    user_name = attributes["userName"]
    is_renamed = member is None or attributes_of(scope, [member.uid]).get(member.uid, {}).get("userName") != user_name
    if is_renamed and (
        entries.filter(attributes__userName__iexact=user_name) or organizations.with_email(unclaimed, user_name)
    ):
        raise Conflict("Another user has this user name.")
    if member is None or (member.is_active and not is_active):
        scope.organization.invitations.filter(email__in=addresses).delete()  # or one would outlast a deactivation
    member = member or next(
        (one for address in addresses for one in organizations.with_email(unclaimed, address)), None
    )
    present = organizations.members(scope).exclude(pk=member.pk if member else 0)
    address = next((one for one in addresses if not organizations.with_email(present, one)), "")
    _describe(member := member or providers.provide(scope, address, name, Role.MEMBER), address, name)
    _set_active(scope, member, is_active)
    _keep(scope, member.uid, attributes, addresses=f" {' '.join(addresses)} ")
    return get_person(scope, member.uid)


def _describe(member: Member, address: str, name: str) -> None:
    """An account with an address is its holder's to name. If that is unproved, it gets ours only by signing in."""
    if not member.user.email:
        member.user.name = name[:200]
        member.user.save(update_fields=["name"])
    if not member.user.email or (address and member.verified_address):
        member.address = address
        member.save(update_fields=["address"])


def _set_active(scope: Scope, member: Member, is_active: bool) -> None:
    if member.is_active and not is_active:
        # Their groups stay, since the provider does not send them again when it brings someone back.
        held = list(member.groups.filter(uid__in=scope.organization.directory_entries.values("target")))
        organizations.remove_member(scope, member.uid, by_provider=True)
        member.groups.set(held)
    elif is_active and not member.is_active:
        role = Role.VIEWER if member.role == Role.VIEWER else Role.MEMBER  # only a person makes an admin
        Member.objects.filter(pk=member.pk).update(is_active=True, erase_after=None, role=role)
        audit.record(scope, "member.added", str(member), role=role)


def delete_person(scope: Scope, id: str) -> None:
    scope.require_write(Role.OWNER, "provision people")
    _set_active(scope, member := get_person(scope, id), False)
    member.groups.clear()
    member.identities.all().delete()
    # Their addresses stay, so that they cannot come back as a newcomer.
    gone = {"attributes": {}, "is_deleted": True}
    DirectoryEntry.objects.update_or_create(organization=scope.organization, target=id, defaults=gone)


def get_group(scope: Scope, id: str) -> Group:
    if found := groups.groups(scope).filter(uid=id).first():
        return found
    raise NotFound("There is no such group.")


def save_group(
    scope: Scope, group: Group | None, *, name: str, members: Sequence[str], attributes: Attributes
) -> Group:
    """Ids that are no user's are passed over, as those of inner groups are."""
    group = (
        groups.update_group(scope, group.uid, name=name[:100]) if group else groups.create_group(scope, name=name[:100])
    )
    group.members.set(people(scope).filter(uid__in=members))
    grants.access_changed(scope)
    _keep(scope, group.uid, attributes)
    return get_group(scope, group.uid)


def delete_group(scope: Scope, id: str) -> None:
    groups.delete_group(scope, get_group(scope, id).uid)
    scope.organization.directory_entries.filter(target=id).delete()


def _keep(scope: Scope, id: str, attributes: Attributes, *, addresses: str = "") -> None:
    kept = {"attributes": attributes, "addresses": addresses, "is_deleted": False}
    DirectoryEntry.objects.update_or_create(organization=scope.organization, target=id, defaults=kept)

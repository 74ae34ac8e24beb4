"""Keeping a copy of who may read what in an outside system. People are matched by their verified addresses."""

import json
from collections.abc import Collection, Iterable
from datetime import datetime

from django.db.models import QuerySet

from infra.batches import batched
from infra.ids import derived_id
from tenants import grants
from tenants.models import AccessList, Mirror, Principal, PrincipalAddress
from tenants.organizations import MAX_EMAIL
from tenants.scope import ANYONE, Scope

# A reader must be among the names of each set. A name is an address, `@` and a domain, ANYONE, or a group's id.
Readers = tuple[frozenset[str], ...]
NOBODY: Readers = (frozenset(),)


def is_address(name: str) -> bool:
    return name == ANYONE or ("@" in name and ":" not in name)


def access_list(mirror: Mirror, readers: Readers) -> int | None:
    """Its primary key, or None if nobody may read. A new group has no members until `set_members` gives them."""
    conditions = sorted({tuple(sorted(names)) for names in readers})
    if not (conditions and all(conditions)):
        return None
    found, is_new = mirror.access_lists.get_or_create(key=_key(conditions))
    if is_new:
        named = [_principal(mirror, name) for name in {name for names in conditions for name in names}]
        found.principals.set(named if len(conditions) == 1 else [_principal(mirror, conditions)])
        if len(conditions) > 1:
            _intersect(found.principals.get())
    return found.pk


def _key(definition: object) -> str:
    return derived_id(json.dumps(definition))


def _principal(mirror: Mirror, definition: object) -> Principal:
    principal, is_new = mirror.principals.get_or_create(key=_key(definition), defaults={"definition": definition})
    if is_new and isinstance(definition, str) and is_address(definition):
        _set_addresses(principal, [definition])
    return principal


def unread_groups(mirror: Mirror, sync: str) -> list[Principal]:
    """Those whose members this sync has yet to read."""
    unread = mirror.principals.exclude(read_in=sync)
    return [one for one in unread if isinstance(one.definition, str) and not is_address(one.definition)]


def set_members(scope: Scope, group: Principal, addresses: Iterable[str], sync: str) -> None:
    """Call with the organisation locked, as for all that follows."""
    Principal.objects.filter(pk=group.pk).update(read_in=sync)
    if _set_addresses(group, addresses):
        grants.access_changed(scope)


def renew(scope: Scope, mirror: Mirror, until: datetime, *, used: QuerySet[AccessList]) -> None:
    """Every group has been read. Work out who meets several conditions, and forget lists and people that are unused."""
    mirror.access_lists.filter(resources=None).exclude(pk__in=used).delete()
    in_use = list(mirror.principals.exclude(access_lists=None).distinct())
    combined = [one for one in in_use if not isinstance(one.definition, str)]
    for principal in combined:
        _intersect(principal)
    parts = {_key(name) for one in combined for names in one.definition for name in names}
    unused = mirror.principals.filter(access_lists=None).values_list("key", flat=True)
    for keys in batched([key for key in unused if key not in parts], 5000):
        mirror.principals.filter(key__in=keys).delete()
    Mirror.objects.filter(pk=mirror.pk).update(valid_until=until)
    grants.access_changed(scope)


def _intersect(principal: Principal) -> None:
    known = PrincipalAddress.objects.filter(principal__mirror=principal.mirror_id).values_list("address", flat=True)
    sets = [set(known.filter(principal__key__in=list(map(_key, names)))) for names in principal.definition]
    _set_addresses(principal, [one for one in set().union(*sets) if all(_includes(names, one) for names in sets)])


def _includes(addresses: Collection[str], address: str) -> bool:
    return address in addresses or ANYONE in addresses or f"@{address.rpartition('@')[2]}" in addresses


def _set_addresses(principal: Principal, addresses: Iterable[str]) -> bool:
    """Return whether that changed anything."""
    wanted = {one.strip().lower() for one in addresses if one and is_address(one) and len(one) <= MAX_EMAIL}
    held = set(principal.addresses.values_list("address", flat=True))
    for gone in batched(held - wanted, 5000):
        principal.addresses.filter(address__in=gone).delete()
    PrincipalAddress.objects.bulk_create(PrincipalAddress(principal=principal, address=one) for one in wanted - held)
    return wanted != held

"""API keys. A key belongs to one member of one organisation, and is shown once."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from infra.errors import NotFound, Unauthenticated
from tenants import audit, tokens
from tenants.models import ApiKey, Member, Role
from tenants.scope import Scope, member_scope

PREFIX = "cm_"
_LAST_USED_PRECISION = timedelta(minutes=10)


def keys(scope: Scope) -> QuerySet[ApiKey]:
    """A member's own keys; for an admin, everyone's."""
    found = ApiKey.objects.filter(member__organization=scope.organization).select_related("member__user")
    return found if scope.allows(Role.ADMIN) else found.filter(member=scope.person)


@transaction.atomic
def create_key(scope: Scope, *, name: str, read_only: bool = False) -> tuple[ApiKey, str]:
    """Keys are made only for oneself: a key for someone else would open their private documents."""
    scope.require_write(Role.VIEWER, "create keys")
    secret = tokens.new_token(PREFIX)
    key = ApiKey.objects.create(
        member=scope.person, name=name, prefix=secret[:9], secret_hash=tokens.digest(secret), read_only=read_only
    )
    audit.record(scope, "key.created", key.uid, name=name, read_only=read_only)
    return key, secret


def issue_first_key(member: Member) -> str:
    """Create a member's key for an operator's command, which hands it to the member."""
    return create_key(member_scope(member), name="Command line")[1]


@transaction.atomic
def revoke_key(scope: Scope, key_id: str) -> None:
    key = keys(scope).filter(uid=key_id).first()
    if key is None:
        raise NotFound("There is no such key.")
    scope.require_write(Role.VIEWER, "revoke keys")
    if key.member.role == Role.OWNER:
        scope.require(Role.OWNER, "revoke an owner's key")
    if key.revoked_at is None:
        key.revoked_at = timezone.now()
        key.save(update_fields=["revoked_at"])
        audit.record(scope, "key.revoked", key.uid, name=key.name)


def verify_key(secret: str) -> ApiKey:
    live = ApiKey.objects.filter(revoked_at=None, member__is_active=True, member__user__is_active=True)
    key = live.select_related("member__user", "member__organization").filter(secret_hash=tokens.digest(secret)).first()
    if key is None:
        raise Unauthenticated("This API key is unknown or was revoked. Create a new one.", code="invalid_key")
    now = timezone.now()
    if key.last_used_at is None or now - key.last_used_at > _LAST_USED_PRECISION:
        ApiKey.objects.filter(pk=key.pk).update(last_used_at=now)
    return key

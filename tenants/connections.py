"""OAuth for MCP clients: who a client is, and the codes and tokens that it gets once a member has agreed.

Clients are public and must use PKCE. Their tokens work only at `/mcp`.
"""

import hmac
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import httpx
from django.core import signing
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from infra import oidc, outbound
from infra.errors import Invalid, Unauthenticated
from infra.text import storable
from tenants import keys, tokens
from tenants.models import ApiKey, Connection
from tenants.scope import Scope, member_scope

ACCESS_PREFIX = f"{keys.PREFIX}mcp."
READ, WRITE = "read", "write"
_CODE_LIFE, _ACCESS_LIFE, _IDLE_LIFE = timedelta(minutes=5), timedelta(hours=1), timedelta(days=90)
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_SALT = "tenants.connections"
_LONGEST_DESCRIPTION = 20_000


@dataclass(frozen=True)
class Client:
    id: str
    name: str
    redirect_uris: list[str]

    def allows(self, uri: str) -> bool:
        """Exactly, except that a program on the person's own machine listens on whichever port is free."""
        return _is_safe(uri) and any(_without_local_port(uri) == _without_local_port(own) for own in self.redirect_uris)


def _without_local_port(uri: str) -> str:
    parts = urlsplit(uri)
    return parts._replace(netloc=parts.hostname or "").geturl() if parts.hostname in _LOOPBACK else uri


def _is_safe(uri: object) -> bool:
    with suppress(ValueError):
        if (
            isinstance(uri, str)
            and len(uri) < 500
            and uri.isascii()
            and uri.isprintable()
            and not set(uri) & set("\\ ;,#")
        ):
            parts = urlsplit(uri)
            is_private = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)
            return is_private and bool(parts.hostname) and "@" not in parts.netloc and parts.port != 0
    return False


def _described(id: str, description: Mapping[str, Any]) -> Client:
    uris = description.get("redirect_uris")
    usable = list(filter(_is_safe, uris[:10])) if isinstance(uris, list) else []
    if not usable:
        raise Invalid("Give a redirect_uri that uses https, or http on localhost.", code="invalid_redirect_uri")
    return Client(id, " ".join(storable(str(description.get("client_name") or "An MCP client")).split())[:60], usable)


def register(description: Mapping[str, Any]) -> Client:
    """Nothing is stored: the id is the description, signed."""
    client = _described("", description)
    kept = {"client_name": client.name, "redirect_uris": client.redirect_uris}
    return _described(signing.dumps(kept, salt=_SALT, compress=True), kept)


def find_client(id: str) -> Client:
    """One that has registered, or one whose id is the address of its description."""
    with suppress(signing.BadSignature, httpx.HTTPError, httpx.InvalidURL, ValueError, TypeError, StopIteration):
        if not id.startswith("https://"):
            return _described(id, signing.loads(id, salt=_SALT))
        with outbound.client() as http, http.stream("GET", id, timeout=5) as response:
            description = dict(json.loads(next(response.raise_for_status().iter_bytes(_LONGEST_DESCRIPTION))))
        if description.get("client_id") == id:
            return _described(id, description)
    raise Invalid("This client is not known. Remove the server from it, and add it again.", code="invalid_client")


@transaction.atomic
def agree(scope: Scope, client: Client, *, redirect_uri: str, challenge: str, read_only: bool) -> str:
    """Returns the code."""
    key, _ = keys.create_key(scope, name=f"{client.name} (MCP)", read_only=read_only)
    code = tokens.new_token()
    hashes = {"client": tokens.digest(client.id), "code": tokens.digest(code)}
    Connection.objects.create(
        key=key, **hashes, expires_at=timezone.now() + _CODE_LIFE, challenge=challenge, redirect_uri=redirect_uri
    )
    return code


def redeem(client_id: str, code: str, *, verifier: str, redirect_uri: str) -> dict[str, Any]:
    with transaction.atomic():
        found = _locked(client_id).filter(code=tokens.digest(code)).first()
        if found and not found.access_token and found.expires_at > timezone.now() and verifier.isascii():
            is_theirs = hmac.compare_digest(oidc.challenge_for(verifier), found.challenge)
            if is_theirs and redirect_uri in ("", found.redirect_uri):
                return _issue(found)
    raise _refusal(found)


def refresh(client_id: str, token: str) -> dict[str, Any]:
    """Each refresh token works once. It begins with a hash that only its connection's holder has seen."""
    with transaction.atomic():
        found = _locked(client_id).filter(code=token.removeprefix(keys.PREFIX).partition(".")[0]).first()
        if found and found.refresh_token == tokens.digest(token) and found.expires_at + _IDLE_LIFE > timezone.now():
            return _issue(found)
    raise _refusal(found)


def _live() -> QuerySet[Connection]:
    return Connection.objects.filter(
        key__revoked_at=None, key__member__is_active=True, key__member__user__is_active=True
    )


def _locked(client_id: str) -> QuerySet[Connection]:
    return _live().filter(client=tokens.digest(client_id)).select_for_update(of=["self"])


def _refusal(connection: Connection | None) -> Invalid:
    """A code or a token that comes a second time has been stolen, or its holder has: either way the connection ends."""
    if connection:
        ApiKey.objects.filter(pk=connection.key_id).update(revoked_at=timezone.now())
    return Invalid("This code or token is not valid. Connect again.", code="invalid_grant")


def _issue(connection: Connection) -> dict[str, Any]:
    access, renewal = tokens.new_token(ACCESS_PREFIX), tokens.new_token(f"{keys.PREFIX}{connection.code}.")
    connection.access_token, connection.refresh_token = tokens.digest(access), tokens.digest(renewal)
    connection.expires_at = timezone.now() + _ACCESS_LIFE
    connection.save()
    ApiKey.objects.filter(pk=connection.key_id).update(last_used_at=timezone.now())
    terms = {
        "expires_in": int(_ACCESS_LIFE.total_seconds()),
        "scope": READ if connection.key.read_only else f"{READ} {WRITE}",
    }
    return {"access_token": access, "token_type": "Bearer", "refresh_token": renewal, **terms}


def scope_for_token(token: str) -> Scope:
    valid = _live().filter(access_token=tokens.digest(token), expires_at__gt=timezone.now())
    if found := valid.select_related("key__member__user", "key__member__organization").first():
        return member_scope(found.key.member, key=found.key)
    raise Unauthenticated("This token has expired or was revoked. Connect again.", code="invalid_token")

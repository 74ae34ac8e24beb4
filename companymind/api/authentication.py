"""Each way in ends in a `Scope`, which DRF keeps as `request.auth`."""

from collections.abc import Mapping

from rest_framework import authentication
from rest_framework.request import Request

from companymind.web.sessions import scope_in, session_scope
from infra import logs
from infra.errors import Unauthenticated
from infra.text import require_storable
from tenants import connections, limits, signin
from tenants.models import User
from tenants.scope import Scope


def scope_for_headers(headers: Mapping[str, str], *, takes_oauth: bool = False) -> Scope:
    scheme, _, token = headers.get("Authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated("Send the header as 'Authorization: Bearer <API key or Firebase ID token>'.")
    if takes_oauth and token.strip().startswith(connections.ACCESS_PREFIX):
        return _admitted(connections.scope_for_token(token.strip()))
    return _admitted(signin.scope_for_token(token.strip(), _chosen_organization(headers)))


def _admitted(scope: Scope) -> Scope:
    logs.annotate(tenant=scope.tenant, member=scope.reader)
    return limits.admit(scope)


def _chosen_organization(headers: Mapping[str, str]) -> str | None:
    chosen = headers.get("X-Organization", "").strip()
    require_storable(chosen, "X-Organization")
    return chosen or None


class BearerAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Scope] | None:
        if "Authorization" not in request.headers:
            return None
        scope = scope_for_headers(request.headers)
        return scope.person.user, scope

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class SessionAuthentication(authentication.SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Scope] | None:
        if not (signed_in := super().authenticate(request)):
            return None
        user, chosen = signed_in[0], _chosen_organization(request.headers)
        return user, _admitted(scope_in(request._request, chosen) if chosen else session_scope(request._request))

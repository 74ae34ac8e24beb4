"""Each way in ends in a `Scope`, which DRF keeps as `request.auth`."""

from rest_framework import authentication
from rest_framework.request import Request

from companymind.web.sessions import session_scope
from infra.errors import Unauthenticated
from infra.text import require_storable
from tenants import signin
from tenants.models import User
from tenants.scope import Scope


def _chosen_organization(request: Request) -> str | None:
    chosen = request.headers.get("X-Organization", "").strip()
    require_storable(chosen, "X-Organization")
    return chosen or None


class BearerAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Scope] | None:
        header = request.headers.get("Authorization")
        if header is None:
            return None
        scheme, _, token = header.strip().partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise Unauthenticated("Send the header as 'Authorization: Bearer <API key or Firebase ID token>'.")
        scope = signin.scope_for_token(token.strip(), _chosen_organization(request))
        return scope.person.user, scope

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class SessionAuthentication(authentication.SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Scope] | None:
        if not (signed_in := super().authenticate(request)):
            return None
        user, chosen = signed_in[0], _chosen_organization(request)
        return user, signin.scope_for_user(user, chosen) if chosen else session_scope(request._request)

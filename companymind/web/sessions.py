"""The organisation that a signed-in browser is working in."""

from contextlib import suppress

from django.http import HttpRequest

from infra.errors import NotFound, Unauthenticated
from tenants import signin
from tenants.models import User
from tenants.scope import Scope

_CHOICE = "organization"


def signed_in_user(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise Unauthenticated("Sign in first.")
    return request.user


def session_scope(request: HttpRequest) -> Scope:
    """The choice in the session is only a preference: membership is checked on every request."""
    with suppress(NotFound):
        return signin.scope_for_user(signed_in_user(request), request.session.get(_CHOICE))
    return signin.scope_for_user(signed_in_user(request))


def choose_organization(request: HttpRequest, uid: str) -> None:
    request.session[_CHOICE] = signin.scope_for_user(signed_in_user(request), uid).tenant

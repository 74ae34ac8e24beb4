"""The organisation that a signed-in browser is working in, and how it has shown its right to."""

import time
from contextlib import suppress
from typing import Any

from django.contrib import auth
from django.dispatch import receiver
from django.http import HttpRequest

from infra.errors import NotFound, Unauthenticated
from tenants import signin
from tenants.models import Member, User
from tenants.scope import Scope
from tenants.signin import NeedsProvider, Proof

_CHOICE, _BY_PROVIDER, _CONFINED, _SINCE = "organization", "by_provider", "is_confined", "signed_in_at"
_PROVIDER_SECONDS = 24 * 3600  # then the provider is asked again, which is how a leaver without SCIM is locked out


def signed_in_user(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise Unauthenticated("Sign in first.")
    return request.user


def is_confined(request: HttpRequest) -> bool:
    """Whether only an organisation's provider has vouched for them."""
    return bool(request.session.get(_CONFINED))


def account_holder(request: HttpRequest) -> User:
    """For what concerns the whole account, and so cannot rest on one organisation's provider."""
    if is_confined(request):
        raise signin.Confined
    return signed_in_user(request)


def scope_in(request: HttpRequest, organization: str | None) -> Scope:
    proofs = request.session.get(_BY_PROVIDER, {})
    recent = {uid: when for uid, when in proofs.items() if when > time.time() - _PROVIDER_SECONDS}
    own = None if is_confined(request) else request.session.get(_SINCE, 0)
    return signin.scope_for_user(signed_in_user(request), organization, Proof(own, recent))


def session_scope(request: HttpRequest) -> Scope:
    """The choice in the session is only a preference: membership is checked on every request."""
    if chosen := request.session.get(_CHOICE) or signed_in_user(request).last_organization:
        with suppress(NotFound, NeedsProvider):
            return scope_in(request, chosen)
    try:
        return scope_in(request, None)
    except Unauthenticated:
        auth.logout(request)
        raise


def choose_organization(request: HttpRequest, uid: str) -> None:
    request.session[_CHOICE] = uid = scope_in(request, uid).tenant
    if not is_confined(request):
        User.objects.filter(pk=signed_in_user(request).pk).update(last_organization=uid)


def sign_in_by_provider(request: HttpRequest, member: Member) -> None:
    """Someone who has also given their password keeps their other organisations."""
    if request.user != member.user:
        auth.login(request, member.user)
        request.session[_CONFINED] = True
    request.session.cycle_key()
    request.session[_BY_PROVIDER] = request.session.get(_BY_PROVIDER, {}) | {member.organization.uid: time.time()}
    choose_organization(request, member.organization.uid)


@receiver(auth.user_logged_in)
def _note_sign_in(request: HttpRequest, **_: Any) -> None:
    request.session[_SINCE] = time.time()
    request.session.pop(_CONFINED, None)

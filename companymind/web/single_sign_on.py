"""Signing in through an organisation's own provider."""

import hmac
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.views.decorators.http import require_safe

from companymind.api.base import public_url
from companymind.web.base import next_page, posted, show
from companymind.web.sessions import sign_in_by_provider
from infra import oidc
from infra.errors import Forbidden, Invalid
from infra.text import require_storable
from tenants import providers
from tenants.models import Provider

_ATTEMPT, _ADDRESS = "sign_on_attempt", "sign_on_address"


def callback_url(request: HttpRequest, organization: str) -> str:
    """Each organisation has its own, so that one provider's code can never be taken to another."""
    return public_url(request, reverse("sso-callback", args=[organization]))


def _client(request: HttpRequest, provider: Provider) -> oidc.Client:
    return providers.client_of(provider, callback_url(request, provider.organization.uid))


def choose(request: HttpRequest) -> HttpResponse:
    require_storable([dict(request.GET), dict(request.POST)], "The request")
    email, then = posted(request, "email"), next_page(request)
    if providers.for_address(email):  # a redirect, so that the rate limit counts only misses
        request.session[_ADDRESS] = email
        return HttpResponseRedirect(f"{request.path}?{urlencode({'next': then})}")
    return show(
        request,
        "accounts/sso",
        email=email,
        providers=providers.for_address(request.session.pop(_ADDRESS, "")),
        next=then,
    )


@require_safe
def begin(request: HttpRequest, organization: str) -> HttpResponse:
    require_storable([organization, dict(request.GET)], "The request")
    url, kept = _client(request, providers.find(organization)).begin()
    request.session[_ATTEMPT] = kept | {"organization": organization, "next": next_page(request)}
    return HttpResponseRedirect(url)


@require_safe
def finish(request: HttpRequest, organization: str) -> HttpResponse:
    kept = request.session.pop(_ATTEMPT, {})
    is_ours = kept.get("organization") == organization
    if not (
        is_ours and hmac.compare_digest(kept["state"].encode(), request.GET.get("state", "").encode(errors="replace"))
    ):
        raise Invalid("This sign-in was not begun in this browser, or has been used. Begin again.")
    if "code" not in request.GET:
        raise Forbidden("The provider did not let you in. Ask whoever runs it to give you this application.")
    provider = providers.find(organization)
    claims = _client(request, provider).finish(request.GET["code"], kept)
    require_storable(claims, "The provider's answer")
    member, has_ended_others = providers.member_for(provider, claims)
    sign_in_by_provider(request, member)
    if has_ended_others:
        said = "Your address had not been proved before, so your password no longer opens this organisation."
        messages.info(request, f"{said} Any API keys that you had here are revoked: make new ones in Settings.")
    return HttpResponseRedirect(kept["next"])

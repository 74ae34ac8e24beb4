"""The owner's settings pages: single sign-on, provisioning and Slack."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from companymind.api.base import public_url
from companymind.slack import manifest
from companymind.web.base import action, back, page, posted, show
from companymind.web.single_sign_on import callback_url
from tenants import providers, provisioning, slack
from tenants.scope import Scope


@page
def single_sign_on(request: HttpRequest, scope: Scope) -> HttpResponse:
    return show(
        request,
        "settings/sso",
        provider=providers.provider_of(scope),
        callback=callback_url(request, scope.tenant),
        link=public_url(request, reverse("sso-begin", args=[scope.tenant])),
        scim_url=public_url(request, "/scim/v2"),
        has_token=provisioning.has_token(scope),
    )


@action
def save_provider(request: HttpRequest, scope: Scope) -> HttpResponse:
    providers.save(
        scope,
        issuer=posted(request, "issuer"),
        client_id=posted(request, "client_id"),
        client_secret=posted(request, "client_secret"),
        domains=posted(request, "domains").replace(",", " ").split(),
        newcomers=posted(request, "newcomers"),
        is_required="required" in request.POST,
    )
    return back(request, "Saved. Try the sign-in link in a private window.")


@action
def remove_provider(request: HttpRequest, scope: Scope) -> HttpResponse:
    providers.remove(scope)
    return back(request, "Single sign-on is removed.")


@action
def new_token(request: HttpRequest, scope: Scope) -> HttpResponse:
    token = provisioning.new_token(scope)
    return show(request, "settings/scim_token", token=token, scim_url=public_url(request, "/scim/v2"))


@action
def revoke_token(request: HttpRequest, scope: Scope) -> HttpResponse:
    provisioning.revoke_token(scope)
    return back(request, "The token no longer works. Members and groups stay as they are.")


@page
def slack_app(request: HttpRequest, scope: Scope) -> HttpResponse:
    app, site = slack.installed(scope), public_url(request, "/").rstrip("/")
    usual = app.uses_socket if app else not site.startswith("https://")
    uses_socket = {"socket": True, "http": False}.get(request.GET.get("by", ""), usual)
    described = manifest.as_json(site, scope.tenant, uses_socket=uses_socket)
    return show(request, "settings/slack", app=app, uses_socket=uses_socket, manifest=described)


@action
def connect_slack(request: HttpRequest, scope: Scope) -> HttpResponse:
    secrets = {name: posted(request, name) for name in ("bot_token", "signing_secret", "app_token")}
    app = slack.install(scope, site_url=public_url(request, "/"), **secrets)
    return back(request, f"Connected to {app.team_name}. Send the app a direct message to try it.")


@action
def disconnect_slack(request: HttpRequest, scope: Scope) -> HttpResponse:
    slack.uninstall(scope)
    return back(request, "Slack is disconnected.")


@page
def prove_address(request: HttpRequest, scope: Scope) -> HttpResponse:
    slack.prove_address(scope, request.GET.get("token", ""))
    messages.success(request, "Your address is proved. You can now ask in Slack.")
    return redirect("home")

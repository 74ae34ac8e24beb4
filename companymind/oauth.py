"""OAuth's routes, for MCP clients that cannot be given a key."""

import json
import re
from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlencode, urlsplit

from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect, JsonResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from companymind.api.base import public_url
from companymind.web.base import action, page, posted, show
from infra.errors import Invalid
from infra.text import require_storable
from tenants import connections
from tenants.connections import READ, WRITE, Client
from tenants.scope import Scope

_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")
_FOR_ANY_ORIGIN = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*", "Cache-Control": "no-store"}


def _for_programs(method: str, status: int = 200) -> Callable[[Callable[[HttpRequest], dict[str, Any]]], Any]:
    """JSON with OAuth's own shape of error. No cookie counts here, so a page of any origin may call it."""

    def decorate(view: Callable[[HttpRequest], dict[str, Any]]) -> Any:
        @csrf_exempt
        @wraps(view)
        def answer(request: HttpRequest) -> HttpResponse:
            if request.method != method:
                return HttpResponse(status=204 if request.method == "OPTIONS" else 405, headers=_FOR_ANY_ORIGIN)
            try:
                require_storable(dict(request.POST), "The request")
                return JsonResponse(view(request), status=status, headers=_FOR_ANY_ORIGIN)
            except Invalid as refusal:
                body = {
                    "error": "invalid_request" if refusal.code == Invalid.code else refusal.code,
                    "error_description": refusal.message,
                }
                return JsonResponse(body, status=400, headers=_FOR_ANY_ORIGIN)

        return answer

    return decorate


def _issuer(request: HttpRequest) -> str:
    return public_url(request, "/").rstrip("/")


@_for_programs("GET")
def resource_metadata(request: HttpRequest) -> dict[str, Any]:
    issuer = _issuer(request)
    return {"resource": f"{issuer}/mcp", "authorization_servers": [issuer], "scopes_supported": [READ, WRITE]}


@_for_programs("GET")
def server_metadata(request: HttpRequest) -> dict[str, Any]:
    issuer = _issuer(request)
    return {
        "issuer": issuer,
        "authorization_endpoint": f"{issuer}/oauth/authorize",
        "token_endpoint": f"{issuer}/oauth/token",
        "registration_endpoint": f"{issuer}/oauth/register",
        "scopes_supported": [READ, WRITE],
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "token_endpoint_auth_methods_supported": ["none"],
        "code_challenge_methods_supported": ["S256"],
        "client_id_metadata_document_supported": True,
        "authorization_response_iss_parameter_supported": True,
    }


@_for_programs("POST", status=201)
def register(request: HttpRequest) -> dict[str, Any]:
    try:
        client = connections.register(dict(json.loads(request.body)))
    except (ValueError, TypeError, RecursionError):
        raise Invalid("Send the client's description as a JSON object.", code="invalid_client_metadata") from None
    fixed = {"token_endpoint_auth_method": "none", "grant_types": ["authorization_code", "refresh_token"]}
    return {"client_id": client.id, "client_name": client.name, "redirect_uris": client.redirect_uris, **fixed}


@_for_programs("POST")
def token(request: HttpRequest) -> dict[str, Any]:
    _require_our_resource(request, posted(request, "resource"))
    client = posted(request, "client_id")
    match posted(request, "grant_type"):
        case "authorization_code":
            proof = {"verifier": posted(request, "code_verifier"), "redirect_uri": posted(request, "redirect_uri")}
            return connections.redeem(client, posted(request, "code"), **proof)
        case "refresh_token":
            return connections.refresh(client, posted(request, "refresh_token"))
    raise Invalid("Use an authorization code or a refresh token.", code="unsupported_grant_type")


def _require_our_resource(request: HttpRequest, resource: str) -> None:
    if resource.rstrip("/") not in ("", _issuer(request), f"{_issuer(request)}/mcp"):
        raise Invalid("This server gives tokens only for its own /mcp.", code="invalid_target")


def _asking(request: HttpRequest) -> tuple[Client, str]:
    """The client, and where its answer goes. A request that is at fault is never redirected anywhere."""
    asked = request.GET
    client = connections.find_client(asked.get("client_id", ""))
    if not client.allows(uri := asked.get("redirect_uri") or client.redirect_uris[0]):
        raise Invalid("The client asks for its answer at an address that it has not registered.")
    has_proof = asked.get("code_challenge_method") == "S256" and _CHALLENGE.fullmatch(asked.get("code_challenge", ""))
    if asked.get("response_type") != "code" or not has_proof:
        raise Invalid("The client must ask for a code, with PKCE's S256.")
    _require_our_resource(request, asked.get("resource", ""))
    return client, uri


def _asks_to_write(request: HttpRequest) -> bool:
    return WRITE in (request.GET.get("scope") or WRITE).split()


@page
def authorize(request: HttpRequest, scope: Scope) -> HttpResponse:
    client, uri = _asking(request)
    parts, may_write = urlsplit(uri), _asks_to_write(request)
    response = show(request, "accounts/consent", client=client, host=parts.hostname, may_write=may_write)
    # A browser holds a form's redirect to the policy of the page that the form was on.
    response._csp_update = {"form-action": [f"{parts.scheme}://{parts.netloc}"]}  # type: ignore[attr-defined]
    return response


@action
def decide(request: HttpRequest, scope: Scope) -> HttpResponseBase:
    client, uri = _asking(request)
    answer = {"error": "access_denied"}
    if (access := posted(request, "access")) in (READ, WRITE):
        challenge = request.GET["code_challenge"]
        answer = {
            "code": connections.agree(
                scope,
                client,
                redirect_uri=uri,
                challenge=challenge,
                read_only=access == READ or not _asks_to_write(request),
            )
        }
    answer |= {"iss": _issuer(request)} | ({"state": request.GET["state"]} if "state" in request.GET else {})
    return HttpResponseRedirect(f"{uri}{'&' if '?' in uri else '?'}{urlencode(answer)}")


urlpatterns = [
    path(".well-known/oauth-protected-resource", resource_metadata),
    path(".well-known/oauth-protected-resource/mcp", resource_metadata),
    path(".well-known/oauth-authorization-server", server_metadata),
    path("oauth/register", register),
    path("oauth/token", token),
    path("oauth/authorize", authorize),
    path("oauth/decide", decide, name="oauth-decide"),
]

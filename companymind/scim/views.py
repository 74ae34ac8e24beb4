"""SCIM's routes. It has its own shapes for lists and errors, so it stands outside the REST API."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

import scim2_models as scim
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from pydantic import ValidationError
from scim2_models import Context

from companymind.api import errors
from companymind.api.base import public_url
from companymind.scim.quirks import POLICY, mended
from companymind.scim.resources import Groups, Kind, Users
from infra.errors import CompanyMindError, Conflict, Invalid, NotFound
from infra.text import require_storable
from tenants import grants, provisioning
from tenants.organizations import NeedsOwner
from tenants.scope import Scope

MOST_RESULTS = 1000
_BY_NAME = re.compile(r'(?:userName|externalId|displayName) eq "([\w@.+ -]*)"', re.I | re.A)
_KINDS: dict[str, type[Users | Groups]] = {"Users": Users, "Groups": Groups}


def serve(request: HttpRequest, path: str) -> HttpResponse:
    try:
        scope = provisioning.scope_for_token(request.headers.get("Authorization", "").partition(" ")[2].strip())
        require_storable([path, dict(request.GET)], "The request")
        return _route(request, scope, *path.strip("/").split("/", 1))
    except ValidationError as invalid:
        return _error(scim.Error.from_validation_errors(invalid)[0])
    except scim.SCIMException as refusal:
        return _error(refusal.to_error())
    except CompanyMindError as refusal:
        kind = "uniqueness" if isinstance(refusal, Conflict) and not isinstance(refusal, NeedsOwner) else None
        return _error(
            scim.Error(status=refusal.status, scim_type=kind, detail=refusal.message), errors.headers(refusal)
        )


def _route(request: HttpRequest, scope: Scope, name: str, id: str = "") -> HttpResponse:
    base = public_url(request, "/scim/v2")
    kinds: list[Kind] = [kind(scope, base) for endpoint, kind in _KINDS.items() if name in (endpoint, ".search")]
    if not kinds:
        return _describe(name, id) if request.method == "GET" else _not_allowed()
    if request.method == "POST" and ".search" in (name, id):
        return _search(kinds, _body(request))
    if request.method == "GET":
        if not id:
            return _search(kinds, request.GET.dict())
        return _reply(
            kinds[0].get(id), Context.RESOURCE_QUERY_RESPONSE, scim.ResponseParameters.model_validate(_asked(request))
        )
    if not (write := _WRITES.get((request.method or "", bool(id)))):
        return _not_allowed()
    with transaction.atomic():
        grants.lock(scope)
        return write(request, kinds[0], id)


def _create(request: HttpRequest, kind: Kind, id: str) -> HttpResponse:
    sent = kind.model.model_validate(_body(request), scim_ctx=Context.RESOURCE_CREATION_REQUEST, scim_policy=POLICY)
    response = _reply(saved := kind.save(None, sent), Context.RESOURCE_CREATION_RESPONSE, status=201)
    response["Location"] = saved.meta.location
    return response


def _replace(request: HttpRequest, kind: Kind, id: str) -> HttpResponse:
    sent = kind.model.model_validate(_body(request), scim_ctx=Context.RESOURCE_REPLACEMENT_REQUEST, scim_policy=POLICY)
    return _reply(kind.save(id, sent), Context.RESOURCE_REPLACEMENT_RESPONSE)


def _patch(request: HttpRequest, kind: Kind, id: str) -> HttpResponse:
    resource, shape = kind.get(id), scim.PatchOp[kind.model]  # type: ignore[name-defined]
    shape.model_validate(_body(request), scim_ctx=Context.RESOURCE_PATCH_REQUEST, scim_policy=POLICY).patch(
        resource, POLICY
    )
    return _reply(kind.save(id, resource), Context.RESOURCE_PATCH_RESPONSE)


def _delete(request: HttpRequest, kind: Kind, id: str) -> HttpResponse:
    kind.delete(id)
    return HttpResponse(status=204)


_WRITES: dict[tuple[str, bool], Callable[[HttpRequest, Kind, str], HttpResponse]] = {
    ("POST", False): _create,
    ("PUT", True): _replace,
    ("PATCH", True): _patch,
    ("DELETE", True): _delete,
}


def _search(kinds: list[Kind], parameters: dict[str, Any]) -> HttpResponse:
    asked: Any = scim.SearchRequest.model_validate(parameters, scim_policy=POLICY)
    found = [(kind, one) for kind in kinds for one in _matching(kind, str(asked.filter or ""))]
    start = max(asked.start_index or 1, 1)
    count = MOST_RESULTS if asked.count is None else min(max(asked.count, 0), MOST_RESULTS)
    page = [kind.model.model_validate(one) for kind, one in found[start - 1 : start - 1 + count]]
    shown = [one.model_dump(scim_ctx=Context.RESOURCE_QUERY_RESPONSE, response_parameters=asked) for one in page]
    return _listed(shown, len(found), start)


def _matching(kind: Kind, filter: str) -> Iterable[dict[str, Any]]:
    """A provider looks each person up by name, so those who lack the name are passed over cheaply."""
    if not filter:
        return kind.every()
    wanted: Any = scim.ScimFilter[kind.model](filter)  # type: ignore[name-defined]
    name = found[1].lower() if (found := _BY_NAME.fullmatch(filter)) else ""
    return (one for one in kind.every() if name in str(one).lower() and wanted.match(kind.model.model_validate(one)))


def _describe(name: str, id: str) -> HttpResponse:
    if name == "ServiceProviderConfig":
        off = {feature: {"supported": False} for feature in ("changePassword", "sort", "etag")}
        scheme = {"type": "oauthbearertoken", "name": "Bearer token", "description": "Made in Settings."}
        config = {"patch": {"supported": True}, "filter": {"supported": True, "maxResults": MOST_RESULTS}, **off}
        config |= {"bulk": {"supported": False, "maxOperations": 0, "maxPayloadSize": 0}}
        return _reply(
            scim.ServiceProviderConfig.model_validate(config | {"authenticationSchemes": [scheme]}),
            Context.RESOURCE_QUERY_RESPONSE,
        )
    described: dict[str, list[Any]] = {
        "Schemas": [model.to_schema() for model in (scim.User, scim.EnterpriseUser, scim.Group)],
        "ResourceTypes": [scim.ResourceType.from_resource(kind.model) for kind in _KINDS.values()],
    }
    found = [one for one in described.get(name, ()) if id in ("", one.id)]
    if not found:
        raise NotFound("There is nothing at this address.")
    shown = [one.model_dump(scim_ctx=Context.RESOURCE_QUERY_RESPONSE) for one in found]
    return _json(shown[0]) if id else _listed(shown, len(shown), 1)


def _asked(request: HttpRequest) -> dict[str, str]:
    return {name: request.GET[name] for name in ("attributes", "excludedAttributes") if name in request.GET}


def _body(request: HttpRequest) -> dict[str, Any]:
    try:
        return mended(dict(json.loads(request.body)))
    except (ValueError, TypeError, RecursionError):
        raise Invalid("The body must be a JSON object.") from None


def _reply(resource: Any, context: Context, asked: Any = None, status: int = 200) -> HttpResponse:
    return _json(resource.model_dump(scim_ctx=context, response_parameters=asked), status)


def _listed(resources: list[dict[str, Any]], total: int, start: int) -> HttpResponse:
    paging = {"totalResults": total, "startIndex": start, "itemsPerPage": len(resources)}
    return _json({"schemas": ["urn:ietf:params:scim:api:messages:2.0:ListResponse"], **paging, "Resources": resources})


def _not_allowed() -> HttpResponse:
    return _error(scim.Error(status=405, detail="This method cannot be used here."))


def _error(error: scim.Error, headers: dict[str, str] | None = None) -> HttpResponse:
    return _json(error.model_dump(), error.status or 400, headers)


def _json(body: dict[str, Any], status: int = 200, headers: dict[str, str] | None = None) -> HttpResponse:
    return JsonResponse(body, status=status, content_type="application/scim+json", headers=headers)

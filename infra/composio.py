"""Composio's current API (v3.1), over plain HTTP.

`composio-core` calls versions of the API that were retired. Its successor takes seconds to import, reports
errors to its makers and, in its low-level client, repeats a failed POST, which would send a mail twice.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import httpx
from django.conf import settings

from infra.errors import CompanyMindError, Conflict
from infra.text import shorten, storable

_MAX_PAGES = 30


class NotConnected(Conflict):
    code = "not_connected"


class Refused(CompanyMindError):
    """Nothing was done."""

    status = 502
    code = "connector_refused"


class TryLater(Refused):
    """Composio could not be reached, or asked for a pause. Any other refusal would only be repeated."""


class Missing(Refused):
    """Composio has nothing of that id."""


class OutcomeUnknown(CompanyMindError):
    """The request may have been carried out."""

    status = 502
    code = "connector_failed"


@dataclass(frozen=True)
class Account:
    """Without its credentials, which Composio also sends."""

    id: str
    toolkit: str
    status: str


@dataclass(frozen=True)
class OutsideTool:
    slug: str
    toolkit: str
    description: str
    version: str
    tags: list[str]
    parameters: dict[str, Any]


def is_configured() -> bool:
    return bool(settings.COMPOSIO_KEY)


def accounts(user: str) -> list[Account]:
    return [
        Account(item["id"], item["toolkit"]["slug"].lower(), item["status"].lower())
        for item in _listed("connected_accounts", user_ids=user)
        if item.get("user_id", user) == user
    ]


def link(user: str, toolkit: str, *, callback_url: str) -> str:
    """The address at which the person grants access."""
    configs = (item for item in _listed("auth_configs", toolkit_slug=toolkit) if item.get("status") != "DISABLED")
    managed = {"toolkit": {"slug": toolkit}, "auth_config": {"type": "use_composio_managed_auth"}}
    config = next(configs, None) or _call("POST", "auth_configs", json=managed)["auth_config"]
    body = {"auth_config_id": config["id"], "user_id": user, "callback_url": callback_url}
    return _call("POST", "connected_accounts/link", json=body)["redirect_url"]


def unlink(account: Account) -> None:
    """Unless asked to revoke it, Composio forgets the account but leaves its grant in force at the service."""
    with suppress(Missing):
        _call("DELETE", f"connected_accounts/{quote(account.id, safe='')}", params={"revoke_on_delete": "true"})


def tools(toolkit: str) -> list[OutsideTool]:
    return [_tool(item) for item in _listed("tools", toolkit_slug=toolkit, limit="500")]


def tool(slug: str) -> OutsideTool:
    return _tool(_call("GET", f"tools/{quote(slug, safe='')}"))


def execute(slug: str, arguments: dict[str, Any], *, version: str, user: str, account: str) -> Any:
    """Sends one request, whatever happens: the service does not recognise a repeat."""
    body = {"arguments": arguments, "user_id": user, "connected_account_id": account, "version": version}
    reply = _call("POST", f"tools/execute/{quote(slug, safe='')}", json=body)
    if reply.get("successful") is False:
        raise Refused(f"{slug} failed: {_safe(reply.get('error') or 'no reason was given')}")
    if reply.get("successful") is not True:
        raise OutcomeUnknown(f"Composio did not say whether {slug} succeeded.")
    return reply.get("data")


def _tool(item: dict[str, Any]) -> OutsideTool:
    return OutsideTool(
        slug=item["slug"],
        toolkit=item["toolkit"]["slug"].lower(),
        description=item.get("description") or "",
        version=item.get("version") or "latest",
        tags=item.get("tags") or [],
        parameters=item.get("input_parameters") or {},
    )


def _listed(path: str, **params: str) -> Iterator[dict[str, Any]]:
    for _ in range(_MAX_PAGES):
        page = _call("GET", path, params=params)
        yield from page.get("items", ())
        if not page.get("next_cursor"):
            return
        params["cursor"] = page["next_cursor"]
    raise Refused(f"Composio's list of {path} does not end.")


def _call(method: str, path: str, **options: Any) -> dict[str, Any]:
    if not is_configured():
        raise NotConnected("Outside services are not connected: this server has no Composio key.")
    url = f"{settings.COMPOSIO_URL}/api/v3.1/{path}"
    try:
        headers = {"x-api-key": settings.COMPOSIO_KEY}
        response = httpx.request(method, url, headers=headers, timeout=settings.COMPOSIO_TIMEOUT, **options)
    except (httpx.ConnectError, httpx.ConnectTimeout):
        raise TryLater("Composio could not be reached, so nothing was sent. Try again later.") from None
    except httpx.HTTPError:
        raise OutcomeUnknown("Composio did not answer in full or in time.") from None
    if response.is_client_error and response.status_code != 408:
        refusal = {404: Missing, 429: TryLater}.get(response.status_code, Refused)
        raise refusal(f"Composio refused the request (HTTP {response.status_code}): {_safe(response.text)}")
    try:
        reply = response.json() if response.content else {}
    except ValueError:
        reply = None
    if not (response.is_success and isinstance(reply, dict)):
        raise OutcomeUnknown(f"Composio gave no usable answer (HTTP {response.status_code}).")
    return reply


def _safe(said: object) -> str:
    return shorten(storable(str(said)).replace(settings.COMPOSIO_KEY, "…"), 300)

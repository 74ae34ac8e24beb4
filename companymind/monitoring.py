"""A request id, a log line and a timing for every request, and the page that Prometheus scrapes."""

import logging
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPMethod
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import Resolver404, resolve
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from companymind.api import errors
from infra import logs, metrics, timings
from infra.errors import Unauthenticated
from infra.ids import new_id

logger = logging.getLogger(__name__)

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[dict[str, Any], Receive, Send], Awaitable[None]]

_HEADER = b"x-request-id"
_ID = re.compile(rb"[\w-]{8,40}")
_QUIET = ("/healthz", "/readyz", "/metrics", "/static")
_CLIENT_LEFT = 499


def observed(application: Application) -> Application:
    """Around the whole ASGI application, because Django's middleware sees neither MCP nor the end of a stream."""

    async def observe(scope: dict[str, Any], receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await application(scope, receive, send)
        given = dict(scope["headers"]).get(_HEADER, b"")
        id = given.decode() if _ID.fullmatch(given) else new_id()
        status, started = _CLIENT_LEFT, time.perf_counter()

        async def tagged(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message = {**message, "headers": [*message.get("headers", ()), (_HEADER, id.encode())]}
            await send(message)

        with logs.context(request_id=id):
            try:
                await application(scope, receive, tagged)
            except Exception:
                status = 500
                raise
            finally:
                _record(scope["method"], _route(scope["path"]), status, time.perf_counter() - started)

    return observe


def _route(path: str) -> str:
    """The pattern and never the path, which may hold a token or someone's words."""
    for prefix in ("/mcp", "/static"):
        if f"{path}/".startswith(f"{prefix}/"):
            return prefix
    try:
        return f"/{resolve(path).route}"
    except Resolver404:
        return "unknown"


def _record(method: str, route: str, status: int, seconds: float) -> None:
    method = method if method in HTTPMethod.__members__ else "other"
    timings.REQUESTS.labels(method, route, status).observe(seconds)
    fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
    level = logging.DEBUG if route in _QUIET and status < 400 else logging.INFO if status < 500 else logging.WARNING
    logger.log(level, "request", extra={"fields": fields})


@require_safe
def scrape(request: HttpRequest) -> HttpResponse:
    if _may_scrape(request):
        return HttpResponse(metrics.exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)
    error = Unauthenticated("Set COMPANYMIND_METRICS_TOKEN, and send it as 'Authorization: Bearer <token>'.")
    return JsonResponse(errors.body(error), status=error.status, headers=errors.headers(error))


def _may_scrape(request: HttpRequest) -> bool:
    if settings.METRICS_TOKEN:
        return constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}")
    # Behind a proxy every request may seem to come from this machine.
    return not settings.IS_PUBLIC and request.META.get("REMOTE_ADDR") in ("127.0.0.1", "::1")

"""Slack's Web API, signatures and Socket Mode, through slack-sdk.

The SDK is imported where it is used, which spares every command and every server without Slack its loading time.
"""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from http.client import HTTPException
from typing import Any

from django.conf import settings
from django.utils import timezone

from infra import jobs
from infra.errors import Invalid, Unavailable

Thing = dict[str, Any]

_PAUSE_SECONDS = 15
SIGNED_OUT = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
_PASSING = ("ratelimited", "internal_error", "fatal_error", "service_unavailable", "request_timeout")
_SILENT = logging.Logger(__name__, logging.CRITICAL)  # the SDK's messages quote addresses that hold secrets


class Refused(Invalid):
    code = "slack_refused"

    def __init__(self, reason: str) -> None:
        self.is_about_the_token = reason in (*SIGNED_OUT, "missing_scope")
        super().__init__(f"Slack refused {'the token' if self.is_about_the_token else 'a call'} ({reason}).")


class Busy(Unavailable):
    def __init__(self, seconds: int = _PAUSE_SECONDS) -> None:
        super().__init__("Slack is not answering. Try again shortly.")
        self.seconds = seconds


def _client(token: str | None = None) -> Any:
    """It repeats nothing by itself: a job that must wait is postponed."""
    from slack_sdk import WebClient

    return WebClient(token, f"{settings.SLACK_URL}/api/", timeout=15, logger=_SILENT, retry_handlers=[])


class Api:
    def __init__(self, token: str) -> None:
        self._client = _client(token)

    def read(self, method: str, **arguments: Any) -> Thing:
        return self._call(method, params=arguments)

    def write(self, method: str, **arguments: Any) -> Thing:
        return self._call(method, json={name: value for name, value in arguments.items() if value is not None})

    def every(self, method: str, name: str, **arguments: Any) -> Iterator[Any]:
        """The items under `name` on every page."""
        page = {"limit": 999}
        while True:
            found = self.read(method, **arguments, **page)
            yield from found[name]
            if not (cursor := found.get("response_metadata", {}).get("next_cursor")):
                return
            page["cursor"] = cursor

    def _call(self, method: str, **body: Any) -> Thing:
        from slack_sdk.errors import SlackApiError

        try:
            return dict(self._client.api_call(method, **body).data)
        except SlackApiError as error:
            response = error.response
            reason = str(response.get("error", "")) if getattr(response, "status_code", 500) < 500 else ""
            if reason and reason not in _PASSING:
                raise Refused(reason[:60]) from None
            wait = str(getattr(response, "headers", {}).get("Retry-After", ""))
            raise Busy(min(int(wait), 3600) if wait.isdecimal() else _PAUSE_SECONDS) from None
        except (OSError, HTTPException):
            raise Busy from None


@contextmanager
def patiently() -> Iterator[None]:
    """In a job: come back when Slack has asked to be called again."""
    try:
        yield
    except Busy as busy:
        raise jobs.Postponed("Waiting for Slack.", until=timezone.now() + timedelta(seconds=busy.seconds)) from None


def is_signed(secret: str, body: bytes, headers: Mapping[str, str]) -> bool:
    """With this secret, and within the last five minutes."""
    from slack_sdk.signature import SignatureVerifier

    return bool(secret) and SignatureVerifier(secret).is_valid_request(body, headers)


def listen(app_token: str, receive: Callable[[Thing], None]) -> Any:
    """Open a connection, which mends itself until it is closed. If `receive` raises, Slack sends the payload again."""
    from slack_sdk.socket_mode import SocketModeClient

    def acknowledged(client: Any, request: Any) -> None:
        receive(request.payload)
        client.send_socket_mode_response({"envelope_id": request.envelope_id})

    url = Api(app_token).read("apps.connections.open")["url"]
    client = SocketModeClient(app_token, _SILENT, _client(), concurrency=2)
    client.wss_uri = url
    client.socket_mode_request_listeners.append(acknowledged)
    client.connect()
    return client

"""The API as `sync` and `ask` use it."""

import os
import time
from collections.abc import Iterator
from typing import Any

import httpx

from infra.errors import CompanyMindError, Unauthenticated, Unavailable

DEFAULT_URL = "http://127.0.0.1:8000"
_ATTEMPTS = 5


class Client:
    def __init__(self) -> None:
        self.url = (os.environ.get("COMPANYMIND_URL") or DEFAULT_URL).rstrip("/")
        key = os.environ.get("COMPANYMIND_KEY", "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise Unauthenticated("Set COMPANYMIND_KEY to an API key. `companymind org create` prints one.")
        self._http = httpx.Client(headers={"Authorization": f"Bearer {key}"}, timeout=httpx.Timeout(300, connect=10))

    def call(self, method: str, path: str, **options: Any) -> Any:
        """Waits and tries again when the server says that it is busy."""
        url = f"{self.url}/api/v1/{path}"
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                response = self._http.request(method, url, **options)
            except (httpx.TransportError, httpx.InvalidURL) as error:
                raise Unavailable(
                    f"Cannot reach {self.url} ({error}). Start `companymind up`, or set COMPANYMIND_URL."
                ) from None
            if response.status_code not in (429, 503) or attempt == _ATTEMPTS:
                break
            wait = response.headers.get("Retry-After", "")
            time.sleep(min(int(wait), 60) if wait.isdecimal() else 1)
        return self._body(response)

    def listed(self, path: str, **params: str) -> Iterator[dict[str, Any]]:
        page = self.call("GET", path, params={"limit": 1000, **params})
        yield from page["results"]
        while page["next"]:
            # Only the query is followed: behind a proxy, the link may name another scheme or host.
            page = self.call("GET", path, params=httpx.URL(page["next"]).params)
            yield from page["results"]

    def wait_until_settled(self) -> None:
        while self.call("GET", "status")["pending"]:
            time.sleep(0.5)

    def _body(self, response: httpx.Response) -> Any:
        try:
            body = response.json() if response.content or not response.is_success else None
            if response.is_success:
                return body
            error = CompanyMindError(body["error"]["message"], code=body["error"]["code"])  # type: ignore[index]
        except (ValueError, KeyError, TypeError):
            error = CompanyMindError(
                f"{self.url} answered {response.status_code}, not as CompanyMind does. Check the URL."
            )
        error.status = response.status_code
        raise error

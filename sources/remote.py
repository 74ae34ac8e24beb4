"""HTTP for connectors: checked addresses, bounded replies, and pauses when the other end asks for one."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from datetime import timedelta
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
from django.utils import timezone

from infra import outbound
from ingestion.parsers.limits import FILE_BYTES, MB
from sources.problems import Refused, SourceFailed, Throttled

_ATTEMPTS = 3
_SHORT_WAIT, _USUAL_WAIT, _LONGEST_WAIT = 3, 60, 24 * 3600  # seconds; a short one is sat out
_LONGEST_DOWNLOAD = 600  # seconds
_REFUSALS = {
    403: "The source refused access (403). Give its account the right to read this.",
    404: "The source has nothing there, or hides it (404). Check the address, and what is shared with its account.",
}


class Remote:
    def __init__(self) -> None:
        self.client = outbound.client()

    def send(
        self, method: str, url: str, *, follow: bool = True, most: int = FILE_BYTES, **options: Any
    ) -> httpx.Response:
        """The reply, whatever its status. On a redirect to another host, `Authorization` is dropped."""
        attempt = 1
        while True:
            response = self._once(self.client.build_request(method, url, **options), follow, most)
            if (seconds := _pause(response)) is None:
                return response
            if seconds > _SHORT_WAIT or attempt == _ATTEMPTS:
                raise Throttled(timezone.now() + timedelta(seconds=max(seconds, 1)))
            time.sleep(seconds)
            attempt += 1

    def get(self, url: str, **options: Any) -> httpx.Response:
        return checked(self.send("GET", url, **options))

    def _once(self, request: httpx.Request, follow: bool, most: int) -> httpx.Response:
        try:
            for _ in range(10):
                response = _read(self.client.send(request, stream=True), most)
                if not (follow and response.next_request):
                    return response
                request = response.next_request
            raise Refused("The source redirects in a circle. Check its address.")
        except httpx.HTTPError as error:
            said = f"{request.url.host} cannot be reached ({type(error).__name__}). It will be tried again."
            raise SourceFailed(said, code="unreachable") from None


def _read(response: httpx.Response, most: int) -> httpx.Response:
    body, deadline = bytearray(), time.monotonic() + _LONGEST_DOWNLOAD
    with closing(response):
        for piece in response.iter_bytes():
            body += piece
            if len(body) > most or time.monotonic() > deadline:
                raise Refused(f"It is over {most // MB:,} MB, or takes too long to download. Split it.")
    response._content = bytes(body)
    return response


def _pause(response: httpx.Response) -> float | None:
    """The seconds that the reply asks us to wait."""
    said, status = response.headers.get("Retry-After", ""), response.status_code
    is_limited = status == 403 and b"atelimitexceeded" in response.content[:2000].lower()  # as Google says it
    if not (status in (429, 529) or is_limited or (status == 503 and (said or b"SlowDown" in response.content[:500]))):
        return None
    with suppress(ValueError, TypeError):
        seconds = int(said) if said.isdecimal() else (parsedate_to_datetime(said) - timezone.now()).total_seconds()
        return min(max(seconds, 0), _LONGEST_WAIT)
    return _USUAL_WAIT


def checked(response: httpx.Response) -> httpx.Response:
    status = response.status_code
    if status == 401:
        raise bad_credentials()
    if status >= 500:
        raise Refused(f"The source has a fault of its own ({status}). It will be tried again.", http_status=status)
    if not response.is_success:
        said = _REFUSALS.get(status, f"The source refused the request ({status}). Check its settings.")
        raise Refused(said, http_status=status, reason=response.text[:2000])
    return response


def bad_credentials() -> SourceFailed:
    return SourceFailed(
        "The source refused the credentials. They may have expired: enter new ones.", code="credentials"
    )


class Api:
    """A JSON API at one address. Its credentials go there alone, whatever link it hands out."""

    def __init__(self, remote: Remote, base: str, sign_in: Callable[[], Mapping[str, str]]) -> None:
        self._remote, self._base, self._sign_in = remote, httpx.URL(base), sign_in
        self._headers: Mapping[str, str] | None = None

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        url = self._base.join(path)
        if (url.scheme, url.netloc) != (self._base.scheme, self._base.netloc):
            raise Refused("The source gave a link to another host, which was not followed.")
        is_fresh = self._headers is None
        self._headers = self._headers or self._sign_in()
        response = self._remote.send(method, str(url), headers=self._headers, **options)
        if response.status_code == 401 and not is_fresh:  # the token may have run out meanwhile
            self._headers = None
            return self.send(method, path, **options)
        return checked(response)

    def get(self, path: str, **params: Any) -> Any:
        given = {name: value for name, value in params.items() if value is not None}
        return self.send("GET", path, params=given or None).json()


def bearer(response: httpx.Response) -> dict[str, str]:
    """From the reply of an OAuth token endpoint."""
    if response.is_client_error:
        raise bad_credentials()
    if not response.is_success:
        raise SourceFailed("The source's sign-in is down. It will be tried again.", code="unreachable")
    return {"Authorization": f"Bearer {response.json()['access_token']}"}

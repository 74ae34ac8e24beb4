"""The FalkorDB driver."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import redis
from django.conf import settings
from falkordb import FalkorDB

from infra.cypher import Bitmap, GraphMissing, GraphRefused, Query, checked, record
from infra.errors import Unavailable

# Longer than the server's own query timeout: a write whose socket times out still commits.
_SOCKET_TIMEOUT = 150
_PING_TIMEOUT = 3  # health checks and the home page must not wait on a server that hangs
_BUSY = ("Max pending queries", "LOADING", "MISCONF", "OOM command", "Query timed out")


@cache
def _client(url: str, timeout: float = _SOCKET_TIMEOUT) -> FalkorDB:
    return FalkorDB.from_url(url, socket_timeout=timeout, socket_connect_timeout=2, max_connections=500)


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except (redis.ConnectionError, redis.TimeoutError) as error:
        raise Unavailable(
            "FalkorDB is not answering, so search and answers are paused. Uploads are kept and will be "
            "processed when it is back. Try again shortly.",
            code="graph_unavailable",
        ) from error
    except redis.ResponseError as error:
        if "empty key" in str(error):
            raise GraphMissing from error
        if cause := next((cause for cause in _BUSY if cause in str(error)), None):
            raise Unavailable(
                f"FalkorDB cannot take this now ({cause}). Try again; if it lasts, check its memory and disk.",
                code="graph_unavailable",
            ) from error
        raise GraphRefused(str(error)) from error


class FalkorGraph:
    def __init__(self, name: str, readable: Bitmap, reader: str = "") -> None:
        self._name = name
        self._readable = readable
        self._reader = reader

    def read(self, query: Query, /, **params: object) -> list[list[Any]]:
        return self._run(query, params, read_only=True)

    def write(self, query: Query, /, **params: object) -> list[list[Any]]:
        return self._run(query, params, read_only=False)

    def delete(self) -> None:
        with suppress(GraphMissing), _translated_errors():
            _client(settings.FALKORDB_URL).select_graph(self._name).delete()

    def _run(self, query: Query, params: dict[str, object], *, read_only: bool) -> list[list[Any]]:
        if "$readable" in query.text:
            params["readable"] = self._readable
        if "$reader" in query.text:
            params["reader"] = self._reader
        record(query)
        with _translated_errors():
            # A new handle each time: an old one caches a schema that a rebuild makes wrong.
            graph = _client(settings.FALKORDB_URL).select_graph(self._name)
            run = graph.ro_query if read_only else graph.query
            return run(query.text, checked(params) or None).result_set or []


def ping() -> bool:
    try:
        with _translated_errors():
            return bool(_client(settings.FALKORDB_URL, _PING_TIMEOUT).connection.ping())
    except Unavailable:
        return False

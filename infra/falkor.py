"""The FalkorDB driver, for one server or a Redis Cluster. A cluster places each graph by its name."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import redis
from django.conf import settings
from falkordb import Graph
from redis.backoff import NoBackoff
from redis.exceptions import ClusterError, RedisClusterException, TryAgainError
from redis.retry import Retry

from infra import timings
from infra.cypher import Bitmap, GraphMissing, GraphRefused, Query, checked, record
from infra.errors import Unavailable

# Longer than the server's own query timeout: a write whose socket times out still commits.
_SOCKET_TIMEOUT = 150
_PING_TIMEOUT = 3  # health checks and the home page must not wait on a server that hangs
_BUSY = ("Max pending queries", "LOADING", "MISCONF", "OOM command", "Query timed out")
_DOWN = (redis.ConnectionError, redis.TimeoutError, RedisClusterException, ClusterError, TryAgainError)
_INTERRUPTED = ("closed by server", "while reading", "Query timed out")  # the query itself may be the cause


class _Cluster(redis.RedisCluster):
    """In place of the driver's own cluster client, which drops TLS and repeats writes."""

    def command(self, **options: Any) -> Any:
        """The constructor asks this of the first shard alone, and so would fail for all tenants while it is down."""
        return _first_to_answer(self.get_primaries(), lambda node: self.get_redis_connection(node).command())


def _first_to_answer(candidates: Sequence[Any], ask: Callable[[Any], Any]) -> Any:
    for candidate in candidates[:-1]:
        with suppress(*_DOWN):
            return ask(candidate)
    return ask(candidates[-1])


@cache
def _client(urls: str, timeout: float = _SOCKET_TIMEOUT) -> Any:
    return _first_to_answer(urls.split(), lambda url: _connect(url, timeout))


def _connect(url: str, timeout: float) -> Any:
    options: dict[str, Any] = {
        "decode_responses": True,
        "protocol": 2,
        "socket_timeout": timeout,
        "socket_connect_timeout": 2,
        "max_connections": 500,
        "retry": Retry(NoBackoff(), 0),
    }
    with redis.Redis.from_url(url, **options) as server:
        if not server.info("cluster")["cluster_enabled"]:
            return redis.Redis.from_url(url, **options)
    return _Cluster.from_url(url, require_full_coverage=False, **options)


def _outage(message: str, error: Exception) -> Unavailable:
    is_interrupted = any(sign in str(error) for sign in _INTERRUPTED)
    return Unavailable(message, code="graph_interrupted" if is_interrupted else "graph_unavailable")


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except _DOWN as error:
        raise _outage(
            "FalkorDB is not answering, so search and answers are paused. Uploads are kept and will be "
            "processed when it is back. Try again shortly.",
            error,
        ) from error
    except redis.ResponseError as error:
        if "empty key" in str(error):
            raise GraphMissing from error
        if cause := next((cause for cause in _BUSY if cause in str(error)), None):
            message = f"FalkorDB cannot take this now ({cause}). Try again; if it lasts, check its memory and disk."
            raise _outage(message, error) from error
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

    def create(self) -> None:
        with _translated_errors():
            self._handle().query("RETURN 1")

    def delete(self) -> None:
        with suppress(GraphMissing), _translated_errors():
            self._handle().delete()

    def answers(self) -> bool:
        try:
            with _translated_errors():
                _client(settings.FALKORDB_URL, _PING_TIMEOUT).exists(self._name)
        except Unavailable:
            return False
        return True

    def _handle(self) -> Graph:
        """A new one each time: an old one caches a schema that a rebuild makes wrong."""
        return Graph(_client(settings.FALKORDB_URL), self._name)

    def _run(self, query: Query, params: dict[str, object], *, read_only: bool) -> list[list[Any]]:
        if "$readable" in query.text:
            params["readable"] = self._readable
        if "$reader" in query.text:
            params["reader"] = self._reader
        record(query)
        with _translated_errors(), timings.QUERIES.labels("read" if read_only else "write").time():
            graph, safe = self._handle(), checked(params) or None
            # The server would make a deleted or lost graph anew, without its schema.
            if not (read_only or graph.client.exists(self._name)):
                raise GraphMissing
            return (graph.ro_query if read_only else graph.query)(query.text, safe).result_set or []


@contextmanager
def shards() -> Iterator[list[redis.Redis]]:
    """A client for each primary, for commands that name no graph."""
    with _translated_errors():
        yield list(_primaries(_SOCKET_TIMEOUT).values())


def memory_in_use() -> dict[str, int | None]:
    """Bytes for each shard, or None for one that is not answering. Empty if none is."""
    found: dict[str, int | None] = {}
    with suppress(*_DOWN, redis.ResponseError):
        for name, shard in _primaries(_PING_TIMEOUT).items():
            found[name] = None
            with suppress(*_DOWN, redis.ResponseError):
                found[name] = shard.info("memory")["used_memory"]
    return found


def ping() -> bool:
    """Whether every shard answers."""
    try:
        with _translated_errors():
            return all(shard.ping() for shard in _primaries(_PING_TIMEOUT).values())
    except Unavailable:
        return False


def _primaries(timeout: float) -> dict[str, Any]:
    client = _client(settings.FALKORDB_URL, timeout)
    if not isinstance(client, _Cluster):
        return {"single": client}
    client.nodes_manager.initialize()  # a replica may have taken over, or a shard been added
    return {node.name: client.get_redis_connection(node) for node in client.get_primaries()}

"""A FalkorDB process for one piece of work, since even a read-only query can crash or stall a server."""

import math
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import redis
from django.conf import settings
from falkordb import Edge, FalkorDB, Node
from falkordb import Path as GraphPath

from infra import servers
from infra.cypher import Query, checked, record
from infra.errors import Invalid, Unavailable
from infra.supervisor import dying_with_parent

MEMORY_BYTES = 768 * 2**20
REPLY_BYTES = 8 * 2**20
LOAD_SECONDS = 120
QUERY_SECONDS = 20
_GRAPH = "copy"
_AT_ONCE = threading.BoundedSemaphore(4)


class Disposable:
    def __init__(self, socket: Path) -> None:
        self._url = f"unix://{socket}"
        self._client = FalkorDB.from_url(self._url, socket_timeout=None)
        self._graph = self._client.select_graph(_GRAPH)
        self.deadline = time.monotonic() + LOAD_SECONDS

    def write(self, query: Query, /, **params: object) -> None:
        self._graph.query(query.text, checked(params) or None)

    def read(self, query: Query, /, **params: object) -> list[list[Any]]:
        record(query)
        self.deadline = time.monotonic() + QUERY_SECONDS
        return self._graph.ro_query(query.text, checked(params) or None).result_set or []

    def explore(self, query: Query, *, rows: int, seconds: float) -> list[dict[str, Any]]:
        """Someone else's query, as plain JSON. The reply is bounded too, or it could exhaust this process instead."""
        record(query)
        self._client.config_set("RESULTSET_SIZE", rows)
        self._client.connection.config_set("client-output-buffer-limit", f"normal {REPLY_BYTES} 0 0")
        self.deadline = time.monotonic() + seconds
        result = self._graph.ro_query(query.text)
        names = [name for _, name in result.header]
        return [dict(zip(names, map(_plain, row), strict=True)) for row in result.result_set or []]

    def await_indexes(self) -> None:
        while any(row != ["OPERATIONAL"] for row in self._graph.ro_query("CALL db.indexes() YIELD status").result_set):
            time.sleep(0.005)

    def dump(self) -> bytes:
        with redis.Redis.from_url(self._url, socket_timeout=None) as raw:
            return raw.dump(_GRAPH)

    def restore(self, dump: bytes) -> None:
        self._client.connection.restore(_GRAPH, 0, dump)

    def close(self) -> None:
        self._client.connection.connection_pool.disconnect()


def _plain(value: Any) -> Any:
    match value:
        case Node():
            return {"labels": value.labels, **_plain(value.properties)}
        case Edge():
            return {"type": value.relation, **_plain(value.properties)}
        case GraphPath():
            return {"nodes": _plain(value.nodes()), "edges": _plain(value.edges())}
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list():
            return [_plain(item) for item in value]
        case float():
            return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


@contextmanager
def disposable(dump: bytes | None = None) -> Iterator[Disposable]:
    """The server's own limits can be ignored by a query, so a watcher ends the process from outside."""
    if not _AT_ONCE.acquire(timeout=QUERY_SECONDS):
        raise Unavailable("Too many graph computations are running. Try again shortly.")
    try:
        with tempfile.TemporaryDirectory(prefix="companymind-", dir="/tmp") as folder, _server(Path(folder)) as started:
            process, graph = started
            exceeded: list[str] = []
            threading.Thread(target=_watch, args=(process, graph, exceeded), daemon=True).start()
            try:
                if dump:
                    graph.restore(dump)
                yield graph
            except redis.ConnectionError:
                cause = f"took too much {exceeded[0]}" if exceeded else "returned too much or crashed the engine,"
                raise Invalid(f"The query {cause} and was stopped. Make it simpler.", code="query_stopped") from None
            except redis.ResponseError as error:
                raise Invalid(f"The graph engine refused the query: {str(error)[:300]}", code="query_refused") from None
            finally:
                graph.close()
    finally:
        _AT_ONCE.release()


@contextmanager
def _server(folder: Path) -> Iterator[tuple[subprocess.Popen[bytes], Disposable]]:
    socket = folder / "s"
    service = servers.falkordb(folder, socket, module=settings.FALKORDB_MODULE, durable=False)
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        service.command, stdin=quiet, stdout=quiet, stderr=quiet, preexec_fn=dying_with_parent()
    ) as process:
        try:
            while not (socket.exists() and service.ready()):
                if process.poll() is not None:
                    raise Unavailable("A FalkorDB process for this computation could not be started.")
                time.sleep(0.005)
            yield process, Disposable(socket)
        finally:
            process.kill()


def _watch(process: subprocess.Popen[bytes], graph: Disposable, exceeded: list[str]) -> None:
    with suppress(psutil.Error):
        watched = psutil.Process(process.pid)
        watched.nice(10)
        while process.returncode is None:
            if time.monotonic() > graph.deadline or watched.memory_info().rss > MEMORY_BYTES:
                exceeded.append("time" if time.monotonic() > graph.deadline else "memory")
                process.kill()
                return
            time.sleep(0.02)

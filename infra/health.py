"""Whether each part that the product needs is answering, and what the stores say of themselves."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import redis
from django.db import DatabaseError, connection

from infra import broker, falkor
from infra.errors import Unavailable

logger = logging.getLogger(__name__)

NOT_REWRITTEN = "not_rewritten"


def check() -> dict[str, bool]:
    return {
        "database": _database_answers(),
        "graph": falkor.ping(),
        "broker": broker.ping(),
        "worker": broker.worker_is_running(),
    }


def _database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return False
    return True


def graph_names() -> set[str]:
    with falkor.shards() as shards:
        return {name for shard in shards for name in shard.execute_command("GRAPH.LIST")}


def graph_server_risks() -> Iterator[str]:
    """Settings and states of FalkorDB that lose or leak data."""
    with falkor.shards() as shards:
        for shard in shards:
            info = shard.info()
            if not info["aof_enabled"]:
                yield "FalkorDB keeps no append-only file, so a crash loses recent memories. Set `appendonly yes`."
            if "err" in (info["aof_last_write_status"], info["aof_last_bgrewrite_status"]):
                yield "FalkorDB could not write its append-only file. Check its disk."
            if info["maxmemory"] and info["maxmemory_policy"].startswith("allkeys"):
                yield "FalkorDB may evict whole graphs. Set `maxmemory-policy noeviction`."
            if info["maxmemory"] and info["used_memory"] > 0.9 * info["maxmemory"]:
                yield "FalkorDB has used over 90% of `maxmemory`, at which it refuses writes. Give it more."
            with suppress(redis.ResponseError):  # a hosted server may not tell
                if shard.execute_command("GRAPH.CONFIG", "GET", "CMD_INFO")[1]:
                    yield "FalkorDB copies queries, with documents' text, to a stream. Load it with `CMD_INFO no`."


def compact() -> None:
    """Have the stores write their logs afresh. Until then, deleted text can still be read from those files."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        _empty_write_ahead_log()
    with falkor.shards() as shards:
        for shard in shards:
            if _await_rewrite(shard)["aof_enabled"]:  # one that is under way began from an earlier state
                try:
                    shard.bgrewriteaof()
                except redis.ResponseError as error:  # a hosted server does this in its own time
                    logger.warning("FalkorDB would not rewrite its append-only file: %s", error)
                if _await_rewrite(shard)["aof_last_bgrewrite_status"] == "err":
                    raise Unavailable(
                        "FalkorDB could not rewrite its append-only file. Check its disk.", code=NOT_REWRITTEN
                    )


def _empty_write_ahead_log() -> None:
    """On a connection that does not wait: SQLite would hold up every writer while it waited for a backup to end."""
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=1)) as database:
        if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise Unavailable("The database was too busy for its log to be emptied.", code=NOT_REWRITTEN)


def _await_rewrite(shard: redis.Redis) -> dict[str, Any]:
    while (state := shard.info("persistence"))["aof_rewrite_in_progress"] or state["aof_rewrite_scheduled"]:
        time.sleep(0.05)
    return state

"""The embedded FalkorDB and broker: the makers' binaries, on private Unix sockets."""

import hashlib
import os
import tempfile
from functools import partial
from pathlib import Path

import redis

from infra import prerequisites
from infra.errors import Forbidden
from infra.supervisor import Service

_MAX_SOCKET_FOLDER = 80  # a socket's whole path may take about 100 bytes


def socket_folder(data_dir: Path) -> Path:
    """A folder that only this user can enter: the sockets have no password."""
    folder = data_dir / "run"
    if not (str(folder).isascii() and len(str(folder)) <= _MAX_SOCKET_FOLDER) or set(str(folder)) & set(" %?#"):
        digest = hashlib.sha256(os.fsencode(data_dir)).hexdigest()[:16]
        base = Path("/tmp") if Path("/tmp").is_dir() else Path(tempfile.gettempdir())
        folder = base / f"companymind-{digest}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise Forbidden(f"{folder} belongs to another user. Run as that user, or choose another data folder.")
    return folder


def falkordb(folder: Path, socket: Path, *, module: str = "", durable: bool = True) -> Service:
    if not module:
        prerequisites.require_for_falkordb()
    folder.mkdir(parents=True, exist_ok=True)
    options = {
        "CMD_INFO": "no",  # otherwise every query and its parameters are copied to a stream
        "NODE_CREATION_BUFFER": "128",
        "TIMEOUT_MAX": "120000",
        "TIMEOUT_DEFAULT": "120000",
        "THREAD_COUNT": str(max(4, os.cpu_count() or 1)),
        "OMP_THREAD_COUNT": "1",
    }
    # `always`: SQL records a version as published once the graph has acknowledged it.
    storage = ["--appendonly", "yes", "--appendfsync", "always"] if durable else ["--crash-log-enabled", "no"]
    load = ["--loadmodule", module or prerequisites.binaries().get_falkordb_module()]
    load += [word for option in options.items() for word in option]
    command = [*_redis(socket), "--dir", str(folder), *storage, *load]
    damaged = (
        f"Its files are damaged, or were written by a newer FalkorDB. Move {folder} away and start again: the graphs "
        "are then rebuilt, and nothing is lost."
    )
    remedies = dict.fromkeys(("append only file", "AOF manifest", "AOF base file", "RDB"), damaged)
    return Service("falkordb", command, partial(_answers, socket), remedies=remedies)


def broker(socket: Path) -> Service:
    return Service("broker", [*_redis(socket), "--dir", str(socket.parent)], partial(_answers, socket))


def _redis(socket: Path) -> list[str]:
    private = ["--port", "0", "--unixsocket", str(socket), "--unixsocketperm", "700"]
    return [prerequisites.binaries().get_redis_server(), *private, "--save", ""]


def _answers(socket: Path) -> bool:
    try:
        with redis.Redis.from_url(f"unix://{socket}", socket_timeout=1) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False

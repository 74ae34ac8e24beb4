"""What a running stack uses of the machine."""

from contextlib import suppress

import psutil
import redis

from infra.servers import socket_folder
from scripts.stack import Stack


def processor_seconds(stack: Stack) -> float:
    total = 0.0
    for process in stack.processes():
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def megabytes(stack: Stack) -> float:
    """Summed PSS, which counts shared pages once."""
    total = 0
    for process in stack.processes():
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 2**20


def graph_bytes(stack: Stack) -> int:
    """FalkorDB's `used_memory`."""
    with redis.Redis.from_url(f"unix://{socket_folder(stack.data) / 'falkordb.sock'}") as server:
        return server.info("memory")["used_memory"]

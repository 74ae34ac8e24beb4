"""What a running stack uses of the machine."""

from contextlib import suppress

import psutil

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
    with stack.falkordb() as server:
        return server.info("memory")["used_memory"]

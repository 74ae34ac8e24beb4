"""PostgreSQL connections in a web process, where every request has a thread and so would open one of its own."""

from django.conf import settings
from django.db import connection

_WAIT_SECONDS = 10


def pool() -> None:
    """Call before the first query. Workers and commands keep their threads, and need no pool."""
    if connection.vendor == "postgresql" and settings.DATABASE_CONNECTIONS:
        options = {"min_size": 1, "max_size": settings.DATABASE_CONNECTIONS, "timeout": _WAIT_SECONDS}
        connection.settings_dict["OPTIONS"]["pool"] = options
        connection.settings_dict["CONN_HEALTH_CHECKS"] = True


def give_back() -> None:
    """Call before waiting, so that those who wait do not hold the whole pool."""
    if connection.settings_dict["OPTIONS"].get("pool") and not connection.in_atomic_block:
        connection.close()

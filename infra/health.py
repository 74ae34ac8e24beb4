"""Whether each part that the product needs is answering."""

from django.db import DatabaseError, connection

from infra import broker, falkor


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

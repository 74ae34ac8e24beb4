"""Reading the rows of an older release's backup, by running Django's own migrations on them in a scratch database."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from operations import archive, tables
from operations.tables import Row, Table

Migrations = Sequence[tuple[str, str]]
Rows = Callable[[Table], Iterator[Row]]

_SCRATCH = "scratch"


def latest_migrations() -> list[tuple[str, str]]:
    apps = {model._meta.app_label for model in tables.owned()}
    return [leaf for leaf in MigrationLoader(None).graph.leaf_nodes() if leaf[0] in apps]


def require_known(migrations: Migrations) -> None:
    if not set(migrations) <= set(MigrationLoader(None).graph.nodes):
        raise archive.too_new()


@contextmanager
def upgraded(saved: Callable[[str], Iterator[Row]], migrations: Migrations) -> Iterator[Rows]:
    """The rows that `saved` gives for each model's label, in the shape of today's models."""
    if list(migrations) == latest_migrations():
        yield lambda model: saved(model._meta.label_lower)
        return
    with _scratch() as scratch:
        then = MigrationExecutor(scratch).migrate(list(migrations))
        with scratch.constraint_checks_disabled():
            for model in then.apps.get_models(include_auto_created=True):
                for row in saved(model._meta.label_lower):
                    tables.insert(tables.instance(model, row), _SCRATCH)
        now = MigrationExecutor(scratch).migrate(latest_migrations())
        models = {model._meta.label_lower: model for model in now.apps.get_models(include_auto_created=True)}
        yield lambda model: tables.read(models[model._meta.label_lower]._base_manager.using(_SCRATCH))


@contextmanager
def _scratch() -> Iterator[DatabaseWrapper]:
    with tempfile.TemporaryDirectory(prefix="restoring-", dir=settings.DATA_DIR) as folder:
        options = {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": Path(folder) / "rows.sqlite3",
            "OPTIONS": {"init_command": "PRAGMA synchronous=OFF; PRAGMA journal_mode=MEMORY"},
        }
        complete = connections.configure_settings({DEFAULT_DB_ALIAS: options})[DEFAULT_DB_ALIAS]
        scratch = connections[_SCRATCH] = DatabaseWrapper(complete, _SCRATCH)
        try:
            yield scratch
        finally:
            scratch.close()
            del connections[_SCRATCH]

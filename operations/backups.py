"""Writing a backup while the server runs."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from django.contrib.auth.hashers import make_password
from django.core.files.storage import default_storage
from django.utils import timezone

from infra.errors import Unavailable
from infra.jobs import TenantGone
from infra.jobs.pausing import paused
from operations import archive, format_1, originals, tables, upgrading
from operations.archive import Manifest, Writer
from tenants import audit
from tenants.models import Organization, User
from tenants.scope import Scope, system_scope


@dataclass
class Outcome:
    organizations: dict[str, str] = field(default_factory=dict)  # id: name
    left_out: dict[str, str] = field(default_factory=dict)  # id: why
    warnings: list[str] = field(default_factory=list)


def back_up(path: Path, tenants: Sequence[str] = ()) -> Outcome:
    """Back up these organisations or, with none named, the whole installation."""
    outcome = Outcome()
    with archive.writing(path) as writer:
        for tenant in dict.fromkeys(tenants or Organization.objects.order_by("id").values_list("uid", flat=True)):
            try:
                _add(writer, tenant, outcome, with_secrets=True)
            except TenantGone:  # deleted since the list was made
                if tenants:
                    raise
            except Unavailable as error:  # one organisation's trouble must not cost the others their backup
                if tenants:
                    raise
                outcome.left_out[tenant] = error.message
        if outcome.left_out and not outcome.organizations:
            raise Unavailable(next(iter(outcome.left_out.values())))
        if not tenants:
            writer.add_lines(archive.ACCOUNTS, tables.read(User.objects.all()))
        writer.add_manifest(_manifest(outcome, is_whole=not tenants))
    return outcome


def export(path: Path, scope: Scope) -> Outcome:
    """Write a backup to hand over: it has no password or key hashes, and has each document under its own path."""
    outcome = Outcome()
    with archive.writing(path) as writer:
        _add(writer, scope.tenant, outcome, with_secrets=False)
        originals.add(writer, scope)
        writer.add_manifest(_manifest(outcome, is_whole=False))
    audit.record(scope, "organization.exported", scope.tenant)
    return outcome


def _add(writer: Writer, tenant: str, outcome: Outcome, *, with_secrets: bool) -> None:
    """Add an organisation's rows and files, with its jobs paused so that none deletes a file meanwhile."""
    system_scope(tenant)  # before seats are made for it
    with paused(tenant):
        scope = system_scope(tenant)  # as it stands after the job that was waited for
        if scope.organization.is_restoring:
            raise Unavailable(f"The restore of {tenant} has not finished.")
        format_1.import_from_graph(scope)
        with tables.snapshot():
            for model in tables.owned():
                rows = tables.read(tables.rows_of(model, tenant))
                name = archive.rows_name(tenant, model._meta.label_lower)
                writer.add_lines(name, rows if with_secrets else _without_secrets(rows))
            files = tables.files_of(tenant)
        for name in sorted(files):
            try:
                with default_storage.open(name) as file:
                    writer.add_file(archive.file_name(name), file)
            except FileNotFoundError:
                outcome.warnings.append(f"{tenant}: the stored file {name} is missing, and so is not in the backup.")
    outcome.organizations[tenant] = scope.organization.name


def _without_secrets(rows: Iterator[tables.Row]) -> Iterator[tables.Row]:
    """Replace hashes with random values, so that the rows can still be restored."""
    for row in rows:
        row |= {name: secrets.token_hex(32) for name in row if name.endswith("_hash")}
        yield row | {"password": make_password(None)} if "password" in row else row


def _manifest(outcome: Outcome, *, is_whole: bool) -> Manifest:
    return Manifest(
        release=version("companymind"),
        made_at=timezone.now(),
        migrations=upgrading.latest_migrations(),
        organizations=outcome.organizations,
        is_whole=is_whole,
    )

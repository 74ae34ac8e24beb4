"""Loading a backup, beside whatever other organisations an installation holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from django.contrib.auth.hashers import make_password
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q

from agents.models import Approval
from infra import jobs
from infra.errors import Conflict, Invalid, NotFound
from infra.ids import new_id
from infra.jobs.pausing import paused
from knowledge.jobs import REBUILD
from operations import archive, format_1, replacing, tables, unfinished, upgrading
from operations.archive import Manifest, Reader
from operations.tables import Loader, Row
from operations.upgrading import Rows
from tenants import audit, purging
from tenants.models import AuditEvent, Invitation, Member, Organization, User
from tenants.scope import system_scope

_RESTORED = "organization.restored"


@dataclass
class Outcome:
    organizations: dict[str, str]  # id: name
    warnings: list[str] = field(default_factory=list)


def restore(path: Path, tenants: Sequence[str] = (), *, replace: bool = False) -> Outcome:
    """Restore these organisations or, with none named, all in the backup."""
    with archive.reading(path) as reader:
        manifest = reader.manifest
        upgrading.require_known(manifest.migrations)
        outcome = _choose(manifest, tenants, replace=replace)
        if manifest.is_whole and not tenants and not Organization.objects.exists():
            _restore_accounts(reader)
        for tenant in outcome.organizations:
            outcome.warnings += [f"{tenant}: {warning}" for warning in _restore(reader, tenant)]
    return outcome


def _choose(manifest: Manifest, tenants: Sequence[str], *, replace: bool) -> Outcome:
    if missing := set(tenants) - set(manifest.organizations):
        raise NotFound(f"This backup holds no organisation with the id {min(missing)}.")
    chosen = {tenant: manifest.organizations[tenant] for tenant in tenants or manifest.organizations}
    is_restoring = dict(Organization.objects.values_list("uid", "is_restoring"))
    here = chosen.keys() & is_restoring.keys()
    if replace:
        # Setting a server back must not bring back an organisation that its owner deleted.
        absent = chosen.keys() - here if here and not tenants else set()
        warnings = [
            f"{tenant} is not here, and was left out. To bring it back, name it with --org." for tenant in absent
        ]
        return Outcome({tenant: name for tenant, name in chosen.items() if tenant not in absent}, warnings)
    in_use = {tenant for tenant in here if not is_restoring[tenant]}
    # A run that was interrupted goes on after the organisations that it had finished.
    finished = AuditEvent.objects.filter(action=_RESTORED, detail__made_at=manifest.made_at.isoformat())
    left = {tenant: name for tenant, name in chosen.items() if tenant not in in_use}
    if clashes := in_use - set(finished.values_list("organization__uid", flat=True) if left else ()):
        raise Conflict(
            f"The organisation {min(clashes)} exists here. To set it back to the backup, and lose all that "
            "was written in it since, add --replace."
        )
    return Outcome(left)


def _restore_accounts(reader: Reader) -> None:
    """Restore every account, including operators and people who belong to no organisation."""
    lines = reader.lines(archive.ACCOUNTS)
    migrations = reader.manifest.migrations
    saved = upgrading.upgraded(lambda label: lines if label == User._meta.label_lower else iter(()), migrations)
    with saved as rows, transaction.atomic():
        # One with no name to sign in by belongs to a single organisation, and comes back with that.
        named = (row for row in rows(User) if row["email"] or row["firebase_uid"])
        Loader().load(User, (row for row in named if not _namesakes(row)))


def _restore(reader: Reader, tenant: str) -> list[str]:
    """Restore one organisation. It is marked as being restored until the last step, so this can be run again."""
    saved = upgrading.upgraded(lambda label: reader.lines(archive.rows_name(tenant, label)), reader.manifest.migrations)
    with saved as rows, paused(tenant) as stay_paused:
        old_files, loader = purging.stored_files(tenant), Loader()
        with transaction.atomic():
            warnings = _load_rows(tenant, rows, loader)
            stay_paused()
        scope = system_scope(tenant)
        _replace_files(reader, tenant, old_files)
        scope.graph.delete()
        with transaction.atomic():
            format_1.import_records(scope, reader.lines(archive.graph_name(tenant)))
            unfinished.resume(scope, rows, loader)
            if scope.organization.has_graph:
                jobs.enqueue(REBUILD, tenant)
            audit.record(scope, _RESTORED, tenant, made_at=reader.manifest.made_at.isoformat())
            Organization.objects.filter(uid=tenant).update(is_restoring=False, access_stamp=new_id())
    return warnings


def _load_rows(tenant: str, rows: Rows, loader: Loader) -> list[str]:
    is_here = bool(Organization.objects.filter(uid=tenant).update(is_restoring=True, access_stamp=new_id()))
    known = set(tables.rows_of(Approval, tenant).values_list("uid", flat=True))
    unfinished.drop_jobs(tenant)
    _load_accounts(tenant, rows, loader, is_here=is_here)
    warnings = _set_back(tenant, rows, loader) if is_here else _add(tenant, rows, loader)
    loader.finish()
    if any(name.rpartition("/")[0] != tenant for name in tables.files_of(tenant)):
        raise Invalid(f"This backup of {tenant} names files that are not its own. Nothing was changed.")
    unfinished.close(system_scope(tenant), rows, known=known)
    return warnings


def _set_back(tenant: str, rows: Rows, loader: Loader) -> list[str]:
    if count := replacing.set_back(system_scope(tenant), rows, loader):
        return [f"Documents that were deleted since the backup are back, for their uploaders alone: {count}."]
    return []


def _add(tenant: str, rows: Rows, loader: Loader) -> list[str]:
    for model in tables.own_tables():
        if model is not Invitation:  # it may have been used or withdrawn since
            loader.load(model, rows(model))
    Organization.objects.filter(uid=tenant).update(is_restoring=True)
    return ["Members, keys and sharing are as in the backup. Revoke again whatever was revoked after it was made."]


def _load_accounts(tenant: str, rows: Rows, loader: Loader, *, is_here: bool) -> None:
    """An account that exists is left as it is, even if its address has changed."""
    accounts = dict(tables.rows_of(Member, tenant).values_list("uid", "user"))
    same = {row["user_id"]: accounts[row["uid"]] for row in rows(Member) if row["uid"] in accounts}
    for row in rows(User):
        if account := same.get(row["id"]) or _account(row):
            loader.keys[User][row["id"]] = account
            continue
        if is_here:  # then the account was deleted
            row |= {"password": make_password(None), "firebase_uid": None}
        loader.load(User, [row | {"is_superuser": False}])  # an operator of one installation is not one of another


def _namesakes(row: Row) -> list[User]:
    same = Q(pk=None)
    for name in ("email", "firebase_uid"):
        if row[name]:
            same |= Q(**{name: row[name]})
    return list(User.objects.filter(same))


def _account(row: Row) -> int | None:
    """The key of the same person's account here. An address that nobody has proved is no match."""
    found = _namesakes(row)
    for user in found:
        if row["firebase_uid"] and user.firebase_uid == row["firebase_uid"]:
            return user.pk
    for user in found:
        if user.password == row["password"] or (user.email_verified and row["email_verified"]):
            return user.pk
        raise Conflict(
            f"An account here uses {user.email}, but nothing proves that it is the backup's member of that address. "
            "Change or remove that account, or take it over with `companymind password`."
        )
    return None


def _replace_files(reader: Reader, tenant: str, old: set[str]) -> None:
    wanted = tables.files_of(tenant)
    for name in old - wanted:
        default_storage.delete(name)
    for name in wanted:
        if archive.file_name(name) in reader:
            default_storage.delete(name)  # or the storage would choose another name
            default_storage.save(name, ContentFile(reader.file(archive.file_name(name))))

"""Loading a backup, beside whatever other organisations an installation holds."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q

from agents.models import Approval
from agents.outside.approvals import FOLLOW_UP
from companymind.operations import archive, graphs, rebuilding, tables, upgrading
from companymind.operations.archive import Reader
from companymind.operations.tables import Loader, Row
from companymind.operations.upgrading import Rows
from infra import jobs
from infra.errors import Conflict, Invalid, NotFound
from infra.ids import new_id
from infra.jobs.pausing import paused
from infra.models import Job
from ingestion import stages
from ingestion.models import Version
from knowledge import schema
from tenants import audit, purging
from tenants.models import Organization, User
from tenants.scope import Scope, system_scope

_MAYBE_SENT = "It was waiting to be sent when the backup was made, and may have been since. It will not be retried."


def restore(path: Path, tenants: Sequence[str] = (), *, replace: bool = False) -> dict[str, str]:
    """These organisations, or all in the backup. Returns their names by id."""
    with archive.reading(path) as reader:
        manifest = reader.manifest
        upgrading.require_known(manifest.migrations)
        if manifest.graph_version > schema.latest_version():
            raise archive.too_new()
        if missing := set(tenants) - set(manifest.organizations):
            raise NotFound(f"This backup holds no organisation with the id {min(missing)}.")
        chosen = {tenant: manifest.organizations[tenant] for tenant in tenants or manifest.organizations}
        present = Organization.objects.filter(is_restoring=False).values_list("uid", flat=True)
        if not replace and (clashes := set(chosen) & set(present)):
            raise Conflict(
                f"The organisation {min(clashes)} exists here. To set it back to the backup, and lose all that "
                "happened in it since, add --replace."
            )
        if manifest.is_whole and not tenants:
            _restore_accounts(reader)
        for tenant in chosen:
            _restore(reader, tenant)
    return chosen


def _restore_accounts(reader: Reader) -> None:
    """A whole installation has its operators too, and people who belong to no organisation."""
    label = User._meta.label_lower
    lines = reader.lines(archive.ACCOUNTS)
    saved = upgrading.upgraded(lambda model: lines if model == label else iter(()), reader.manifest.migrations)
    with saved as rows, transaction.atomic():
        Loader().load(User, (row for row in rows(label) if not _namesakes(row)))


def _restore(reader: Reader, tenant: str) -> None:
    """Until its last step the organisation is marked as being restored, and this can be run again."""
    saved = upgrading.upgraded(lambda model: reader.lines(archive.rows_name(tenant, model)), reader.manifest.migrations)
    with saved as rows, paused(tenant) as stay_paused:
        old_files = purging.stored_files(tenant)
        with transaction.atomic():
            loader = _replace_rows(tenant, rows)
            stay_paused()
        scope = system_scope(tenant)
        _replace_files(reader, tenant, old_files)
        scope.graph.delete()
        if archive.graph_name(tenant) in reader:
            graphs.load(scope.graph, reader.lines(archive.graph_name(tenant)), clock=scope.organization.graph_clock)
        with transaction.atomic():
            loader.load(Job, _resumed(rows(Job._meta.label_lower), loader))
            if scope.organization.has_graph:
                rebuilding.check_vectors(tenant)
            audit.record(scope, "organization.restored", tenant, made_at=reader.manifest.made_at.isoformat())
            Organization.objects.filter(uid=tenant).update(is_restoring=False, access_stamp=new_id())


def _replace_rows(tenant: str, rows: Rows) -> Loader:
    loader = Loader()
    members = set(tables.rows_of(User, tenant).values_list("pk", flat=True))
    Job.objects.filter(tenant=tenant).delete()
    Organization.objects.filter(uid=tenant).delete()
    for row in rows(User._meta.label_lower):
        if account := _account(row, members):
            loader.keys[User][row["id"]] = account.pk
        else:  # an operator of one installation is not thereby one of another
            loader.load(User, [row | {"is_superuser": False}])
    for model in tables.owned():
        if model not in (User, Job):
            loader.load(model, rows(model._meta.label_lower))
    loader.finish()
    if any(name.rpartition("/")[0] != tenant for name in tables.files_of(tenant)):
        raise Invalid(f"This backup of {tenant} names files that are not its own. Nothing was changed.")
    Organization.objects.filter(uid=tenant).update(is_restoring=True)
    _hold_unsent(system_scope(tenant))
    return loader


def _namesakes(row: Row) -> list[User]:
    same = Q(pk=None)
    for name in ("email", "firebase_uid"):
        if row[name]:
            same |= Q(**{name: row[name]})
    return list(User.objects.filter(same))


def _account(row: Row, members: set[int]) -> User | None:
    """The same person's account here, which is left as it is. An address that nobody has proved is no match."""
    found = _namesakes(row)
    for user in found:
        if row["firebase_uid"] and user.firebase_uid == row["firebase_uid"]:
            return user
    for user in found:
        if user.pk in members or user.password == row["password"] or (user.email_verified and row["email_verified"]):
            return user
        raise Conflict(
            f"An account here uses {user.email}, but nothing proves that it is the backup's member of that address. "
            "Change or remove that account, or take it over with `companymind password`."
        )
    return None


def _hold_unsent(scope: Scope) -> None:
    unsent = scope.organization.approvals.filter(state=Approval.State.APPROVED)
    jobs.enqueue(FOLLOW_UP, scope.tenant, list(unsent.values_list("uid", flat=True)))
    unsent.update(state=Approval.State.OUTCOME_UNKNOWN, outcome=_MAYBE_SENT)


def _replace_files(reader: Reader, tenant: str, old: set[str]) -> None:
    wanted = tables.files_of(tenant)
    for name in old - wanted:
        default_storage.delete(name)
    for name in wanted:
        if archive.file_name(name) in reader:
            default_storage.delete(name)  # or the storage would choose another name
            default_storage.save(name, ContentFile(reader.file(archive.file_name(name))))


def _resumed(rows: Iterable[Row], loader: Loader) -> Iterator[Row]:
    for row in rows:
        if row["state"] == Job.State.RUNNING:
            row |= {"state": Job.State.PENDING, "lease": ""}
        if row["kind"] == stages.PARSE.name:  # the one job whose subjects are primary keys
            versions = loader.keys[Version]
            row["subjects"] = [str(versions[int(old)]) for old in row["subjects"] if int(old) in versions]
        if row["subjects"]:
            yield row

"""Removing what a deleted organisation or a leaver leaves behind, and deleted text from the stores' own logs."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from infra import composio, health, jobs
from infra.errors import Unavailable
from infra.models import Job
from tenants.jobs import COMPACT, DISCONNECT, PURGE
from tenants.models import Member, Organization, User
from tenants.scope import delete_graph

# Longer than a request or a model's run lasts, and long enough for many deletions to share one compaction.
GRACE = timedelta(minutes=10)


def delete_rows(organization: Organization) -> None:
    """Accounts go too, except those of operators and of people who belong elsewhere."""
    accounts = list(organization.members.values_list("user", flat=True))
    Job.objects.filter(tenant=organization.uid).delete()
    organization.delete()
    User.objects.filter(pk__in=accounts, memberships=None, is_superuser=False).delete()


def purge_later(tenant: str, *, members: Iterable[str]) -> None:
    jobs.enqueue(PURGE, jobs.INSTALLATION, [tenant])
    disconnect_later(members)


def disconnect_later(members: Iterable[str]) -> None:
    """Revoke the outside accounts of the members with these ids, once the caller's transaction commits."""
    if composio.is_configured():
        jobs.enqueue(DISCONNECT, jobs.INSTALLATION, members)


@jobs.handles(PURGE)
def _purge(_: str, tenants: list[str]) -> None:
    for tenant in tenants:
        purge(tenant)


def purge(tenant: str) -> None:
    """Does nothing to an organisation that exists, as one that was restored meanwhile does."""
    if Organization.objects.filter(uid=tenant).exists():
        return
    jobs.drop(tenant)
    for name in [*stored_files(tenant), tenant]:  # the last is their folder, where the storage has folders
        default_storage.delete(name)
    delete_graph(tenant)
    jobs.enqueue(COMPACT, jobs.INSTALLATION)


def stored_files(tenant: str) -> set[str]:
    with suppress(FileNotFoundError):
        return {f"{tenant}/{name}" for name in default_storage.listdir(tenant)[1]}
    return set()


@jobs.handles(DISCONNECT)
def _disconnect(_: str, members: list[str]) -> None:
    """An outage is waited for. A refusal fails the job, so that it is parked where an operator sees it."""
    returned = set(Member.objects.filter(uid__in=members, is_active=True).values_list("uid", flat=True))
    try:
        for member in set(members) - returned:
            _unlink_all(member)
    except (composio.TryLater, composio.OutcomeUnknown) as error:
        raise jobs.Postponed(error.message, until=timezone.now() + GRACE) from None


def _unlink_all(member: str) -> None:
    """One account that cannot be revoked must not keep the others connected."""
    refusals = []
    for account in composio.accounts(member):
        try:
            composio.unlink(account)
        except composio.Refused as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[0]


def compact_soon() -> None:
    if not Job.objects.filter(tenant=jobs.INSTALLATION, kind=COMPACT.name, state=Job.State.WAITING).exists():
        jobs.enqueue(COMPACT, jobs.INSTALLATION, at=timezone.now() + GRACE)


@jobs.handles(COMPACT)
def _compact(_: str, subjects: list[str]) -> None:
    try:
        health.compact()
    except Unavailable as error:
        if error.code != health.NOT_REWRITTEN:
            raise
        # A try forks FalkorDB, or holds up SQLite's writers: too costly to repeat every few seconds.
        raise jobs.Postponed(error.message, until=timezone.now() + GRACE) from None

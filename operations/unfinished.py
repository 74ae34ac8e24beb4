"""Work that a backup caught under way. What reaches outside may have been done since, so it is never done again."""

from collections.abc import Iterator

from django.db.models import Q

from agents.jobs import EXPIRE, FOLLOW_UP, RUN, SEND, SLACK_JOBS
from agents.models import UNSENT, Answer, Approval, ApprovalState
from agents.outside.approvals import as_dependent
from impact.jobs import DELIVER, DIGEST
from impact.models import Dependent, Kind
from impact.reliance import dependents
from infra import jobs
from infra.models import Job
from ingestion.jobs import PARSE
from ingestion.models import Version
from knowledge.jobs import ERASE, REBUILD, UPGRADE
from operations import tables
from operations.tables import Loader, Row
from operations.upgrading import Rows
from sources import scheduling
from sources.jobs import FETCH, LIST
from tenants.jobs import ERASE_ABANDONED
from tenants.scope import Scope

_OPEN = (*UNSENT, ApprovalState.EXECUTING)
_NEVER_RESUMED = {
    kind.name for kind in (SEND, EXPIRE, DELIVER, DIGEST, RUN, *SLACK_JOBS, REBUILD, UPGRADE, LIST, FETCH)
}
_MAYBE_SENT = "It was open when the backup was made, and may have been sent since. It will not be retried."
_RUN_STOPPED = "This run was under way when the backup was made. Ask again."


def drop_jobs(tenant: str) -> None:
    """Delete the tenant's jobs, except those for approvals and removed members, which a restore leaves alone."""
    Job.objects.filter(tenant=tenant).exclude(Q(lane=SEND.lane) | Q(kind=ERASE_ABANDONED.name)).delete()


def close(scope: Scope, rows: Rows, *, known: set[str]) -> None:
    """End the runs and approvals that may have gone on since the backup. `known` approvals were here before."""
    still_open = scope.organization.approvals.filter(state__in=_OPEN)
    decided_elsewhere = {row["uid"] for row in rows(Approval) if row["state"] not in UNSENT}
    doubtful = [id for id in still_open.values_list("uid", flat=True) if id not in known or id in decided_elsewhere]
    still_open.filter(uid__in=doubtful).update(state=ApprovalState.OUTCOME_UNKNOWN, outcome=_MAYBE_SENT)
    # Started again, a run would ask once more for an action that it may have been granted since.
    running = tables.rows_of(Answer, scope.tenant).filter(status=Answer.Status.RUNNING)
    running.update(status=Answer.Status.CANCELLED, text=_RUN_STOPPED)


def resume(scope: Scope, rows: Rows, loader: Loader) -> None:
    """Queue the backup's other jobs, and those that follow from approvals made or decided since."""
    loader.load(Job, _resumed(rows, loader))
    scheduling.restart_all(scope)
    approvals = scope.organization.approvals
    saved = {(row["uid"], row["state"]) for row in rows(Approval)}
    jobs.enqueue(FOLLOW_UP, scope.tenant, [id for id, _ in set(approvals.values_list("uid", "state")) - saved])
    known = set(Dependent.objects.of(scope).filter(kind=Kind.ACTION).values_list("uid", flat=True))
    for approval in approvals.filter(state__in=_OPEN).exclude(uid__in=known):
        dependents.create(scope, as_dependent(approval))
    # A request that was made since may quote a document that the backup does not hold.
    sources = approvals.exclude(arguments={}).values_list("sources", flat=True)
    quoted = {number for numbers in sources for number in numbers}
    jobs.enqueue(ERASE, scope.tenant, [str(number) for number in quoted if number not in scope.readable])


def _resumed(rows: Rows, loader: Loader) -> Iterator[Row]:
    for row in rows(Job):
        if row["state"] == Job.State.RUNNING:
            row |= {"state": Job.State.PENDING, "lease": ""}
        if row["kind"] == PARSE.name:  # the one job whose subjects are primary keys
            versions = loader.keys[Version]
            row["subjects"] = [str(versions[int(old)]) for old in row["subjects"] if int(old) in versions]
        if row["subjects"] and row["kind"] not in _NEVER_RESUMED:
            yield row

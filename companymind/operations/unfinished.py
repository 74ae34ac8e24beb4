"""Work that a backup caught under way. What reaches outside may have been done since, so it is never done again."""

from collections.abc import Iterator

from django.db.models import Q

from agents.asking import RUN
from agents.changes.mailing import MAIL
from agents.models import Answer, Approval
from agents.outside.approvals import EXPIRE, FOLLOW_UP, SEND
from companymind.operations import tables
from companymind.operations.tables import Loader, Row
from companymind.operations.upgrading import Rows
from infra import jobs
from infra.models import Job
from ingestion import stages
from ingestion.models import Version
from knowledge.impact import changes
from tenants import leavers
from tenants.scope import Scope

State = Approval.State

_OPEN = (State.PENDING, State.APPROVED, State.EXECUTING)
_NEVER_RESUMED = {kind.name for kind in (SEND, EXPIRE, MAIL, RUN)}
_MAYBE_SENT = "It was open when the backup was made, and may have been sent since. It will not be retried."
_RUN_STOPPED = "This run was under way when the backup was made. Ask again."


def drop_jobs(tenant: str) -> None:
    """All but those of approvals and of removed members, which a restore leaves as they are."""
    Job.objects.filter(tenant=tenant).exclude(Q(lane=SEND.lane) | Q(kind=leavers.ERASE.name)).delete()


def close(scope: Scope, rows: Rows, *, known: set[str]) -> None:
    """`known` are the approvals that were here before. This server knows whether it has sent those."""
    still_open = scope.organization.approvals.filter(state__in=_OPEN)
    decided_elsewhere = {row["uid"] for row in rows(Approval) if row["state"] not in (State.PENDING, State.APPROVED)}
    doubtful = [id for id in still_open.values_list("uid", flat=True) if id not in known or id in decided_elsewhere]
    still_open.filter(uid__in=doubtful).update(state=State.OUTCOME_UNKNOWN, outcome=_MAYBE_SENT)
    # Started again, a run would ask once more for an action that it may have been granted since.
    running = tables.rows_of(Answer, scope.tenant).filter(status=Answer.Status.RUNNING)
    running.update(status=Answer.Status.CANCELLED, text=_RUN_STOPPED)


def resume(scope: Scope, rows: Rows, loader: Loader) -> None:
    """Queue the backup's other jobs, and those that bring its graph into line with the approvals."""
    loader.load(Job, _resumed(rows, loader))
    approvals = scope.organization.approvals
    saved = {(row["uid"], row["state"]) for row in rows(Approval)}
    jobs.enqueue(FOLLOW_UP, scope.tenant, [id for id, _ in set(approvals.values_list("uid", "state")) - saved])
    # A request that was made since may quote a document that the backup does not hold.
    quoted = {
        number for numbers in approvals.exclude(arguments={}).values_list("sources", flat=True) for number in numbers
    }
    changes.forget(scope, quoted - set(scope.resources().values_list("number", flat=True)))


def _resumed(rows: Rows, loader: Loader) -> Iterator[Row]:
    for row in rows(Job):
        if row["state"] == Job.State.RUNNING:
            row |= {"state": Job.State.PENDING, "lease": ""}
        if row["kind"] == stages.PARSE.name:  # the one job whose subjects are primary keys
            versions = loader.keys[Version]
            row["subjects"] = [str(versions[int(old)]) for old in row["subjects"] if int(old) in versions]
        if row["subjects"] and row["kind"] not in _NEVER_RESUMED:
            yield row

"""What follows from an approval's state: sending it at most once, expiring it, and learning from a rejection."""

from django.db import transaction
from django.db.models import QuerySet

from agents import memory
from agents.jobs import EXPIRE, FOLLOW_UP, SEND
from agents.models import UNDECIDED, UNSENT, Approval, ApprovalState, MemoryKind
from agents.outside import telling
from agents.outside.approvals import BLOCKED, as_dependent
from impact.reliance import dependents, freshness, guard
from infra import composio, jobs
from knowledge import changes, projection
from knowledge.schema import open_graph
from tenants import audit
from tenants.models import Role
from tenants.scope import Scope, member_scope, system_scope

_UNKNOWN = "It may have been carried out. Look in the service before you ask again; it will not be retried."


@jobs.handles(EXPIRE)
def expire(tenant: str, ids: list[str]) -> None:
    scope = system_scope(tenant)
    for approval in scope.organization.approvals.filter(uid__in=ids):
        waiting = Approval.objects.filter(pk=approval.pk, state__in=UNDECIDED)
        outcome = "Nobody decided in time." if approval.was_submitted else "The draft was never submitted."
        _end(scope, approval, waiting, ApprovalState.EXPIRED, outcome)


@jobs.handles(FOLLOW_UP)
def follow_up(tenant: str, ids: list[str]) -> None:
    scope = system_scope(tenant)
    for approval in scope.organization.approvals.filter(uid__in=ids):
        # If a source was deleted, nothing may draw on it again.
        if approval.state == ApprovalState.REJECTED and approval.outcome and scope.reads_all(approval.sources):
            reason = approval.reason or "no reason"
            text = f"A request to run {approval.tool} ({reason}) was rejected: {approval.outcome}"
            view = open_graph(scope)
            memory.remember(view, text, MemoryKind.PROCEDURAL, owner=approval.requester_id, sources=approval.sources)
        if approval.state not in UNSENT:
            telling.no_longer_waits(scope, approval)
            dependents.retire(scope, approval.uid)
        projection.refresh(scope, [approval])


def _give_up(tenant: str, id: str) -> None:
    """End an approval whose job was parked. Left approved, it would be sent whenever an operator retried the job."""
    scope = system_scope(tenant)
    row = scope.organization.approvals.filter(uid=id)
    for approval in row:
        unsent = "Nothing was sent: the server could not check in time that it still holds. Ask again."
        _end(scope, approval, row.filter(state=ApprovalState.APPROVED), ApprovalState.FAILED, unsent)
        _end(scope, approval, row.filter(state=ApprovalState.EXECUTING), ApprovalState.OUTCOME_UNKNOWN, _UNKNOWN)


@jobs.handles(SEND, on_parked=_give_up)
def send(tenant: str, ids: list[str]) -> None:
    """Send approved actions. Each has only one job, so one found executing was left by a worker that died."""
    scope = system_scope(tenant)
    for approval in scope.organization.approvals.filter(uid__in=ids).select_related("requester__user"):
        row = Approval.objects.filter(pk=approval.pk)
        if approval.state == ApprovalState.EXECUTING:
            _end(scope, approval, row, ApprovalState.OUTCOME_UNKNOWN, f"The worker stopped while sending. {_UNKNOWN}")
        elif approval.state == ApprovalState.APPROVED and (objection := _objection(scope, approval)):
            _end(scope, approval, row.filter(state=ApprovalState.APPROVED), *objection)
        # Committed before anything is sent, so that no second attempt can start.
        elif row.filter(state=ApprovalState.APPROVED).update(state=ApprovalState.EXECUTING):
            _end(scope, approval, row, *_execute(approval))


def _objection(scope: Scope, approval: Approval) -> tuple[ApprovalState, str] | None:
    requester = approval.requester
    if not (requester.is_active and requester.user.is_active and Role(requester.role).includes(Role.MEMBER)):
        return ApprovalState.FAILED, "Nothing was sent: its requester may no longer act for this organisation."
    view, dependent = open_graph(member_scope(requester)), as_dependent(approval)
    for traced in dependents.own(view.scope, [approval.uid]):  # it may since have been found to repeat a statement
        dependent.basis |= traced.basis
    reasons = guard.reasons(view, dependent)
    if guard.BEING_READ in reasons or changes.being_traced(scope).exists():
        raise jobs.Postponed("A change is still being worked through.")
    return (ApprovalState.STALE, BLOCKED[freshness.state_of(reasons)]) if reasons else None


def _execute(approval: Approval) -> tuple[ApprovalState, str]:
    try:
        composio.execute(
            approval.tool,
            approval.arguments,
            version=approval.tool_version,
            user=approval.requester.uid,
            account=approval.account,
        )
    except composio.OutcomeUnknown as error:
        return ApprovalState.OUTCOME_UNKNOWN, f"{error.message} {_UNKNOWN}"
    except (composio.Refused, composio.NotConnected) as error:
        return ApprovalState.FAILED, error.message
    return ApprovalState.DONE, "Sent."


@transaction.atomic
def _end(scope: Scope, approval: Approval, row: QuerySet[Approval], state: ApprovalState, outcome: str) -> None:
    if row.update(state=state, outcome=outcome):
        audit.record(scope, f"approval.{state}", approval.uid, tool=approval.tool)
        jobs.enqueue(FOLLOW_UP, scope.tenant, [approval.uid])
        approval.refresh_from_db()
        telling.ended(scope, approval)

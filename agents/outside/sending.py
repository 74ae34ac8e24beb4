"""What follows from an approval's state: sending it at most once, expiring it, and learning from a rejection."""

from django.db import transaction
from django.db.models import QuerySet

from agents import activity, memory
from agents.changes import guard
from agents.models import Approval
from agents.outside.approvals import BLOCKED, EXPIRE, FOLLOW_UP, SEND, State
from infra import composio, jobs
from knowledge.impact import changes, dependents, freshness
from knowledge.schema import View, open_graph
from tenants import audit
from tenants.models import Role
from tenants.scope import Scope, member_scope, system_scope

_UNKNOWN = "It may have been carried out. Look in the service before you ask again; it will not be retried."


@jobs.handles(EXPIRE)
def expire(tenant: str, ids: list[str]) -> None:
    waiting = system_scope(tenant).organization.approvals.filter(uid__in=ids, state=State.PENDING)
    with transaction.atomic():
        if waiting.update(state=State.EXPIRED, outcome="Nobody decided in time."):
            jobs.enqueue(FOLLOW_UP, tenant, ids)


@jobs.handles(FOLLOW_UP)
def follow_up(tenant: str, ids: list[str]) -> None:
    scope = system_scope(tenant)
    view = open_graph(scope)
    for approval in scope.organization.approvals.filter(uid__in=ids).select_related("requester"):
        if scope.reads_all(approval.sources):  # or else one was deleted, and nothing may draw on it again
            _record(view, approval)
        if approval.state not in (State.PENDING, State.APPROVED):
            dependents.retire(view, approval.uid)


def _record(view: View, approval: Approval) -> None:
    if approval.state == State.REJECTED and approval.outcome:
        text = f"A request to run {approval.tool} ({approval.reason or 'no reason'}) was rejected: {approval.outcome}"
        memory.remember(view, text, memory.Kind.PROCEDURAL, owner=approval.requester.uid, sources=approval.sources)
    activity.link_approval(view, approval)
    if not dependents.own(view, [approval.uid]):
        dependents.save(view, guard.of_approval(approval))


def _give_up(tenant: str, id: str) -> None:
    """Or it would stay approved for ever, and be sent whenever an operator retried its job."""
    scope = system_scope(tenant)
    row = scope.organization.approvals.filter(uid=id)
    for approval in row:
        unsent = "Nothing was sent: the server could not check in time that it still holds. Ask again."
        _end(scope, approval, row.filter(state=State.APPROVED), State.FAILED, unsent)
        _end(scope, approval, row.filter(state=State.EXECUTING), State.OUTCOME_UNKNOWN, _UNKNOWN)


@jobs.handles(SEND, on_parked=_give_up)
def send(tenant: str, ids: list[str]) -> None:
    """There is one such job for an approval, so one that is found executing was left by a worker that died."""
    scope = system_scope(tenant)
    for approval in scope.organization.approvals.filter(uid__in=ids).select_related("requester__user"):
        row = Approval.objects.filter(pk=approval.pk)
        if approval.state == State.EXECUTING:
            _end(scope, approval, row, State.OUTCOME_UNKNOWN, f"The worker stopped while sending. {_UNKNOWN}")
        elif approval.state == State.APPROVED and (objection := _objection(scope, approval)):
            _end(scope, approval, row.filter(state=State.APPROVED), *objection)
        # Committed before anything is sent, so that no second attempt can start.
        elif row.filter(state=State.APPROVED).update(state=State.EXECUTING):
            _end(scope, approval, row, *_execute(approval))


def _objection(scope: Scope, approval: Approval) -> tuple[State, str] | None:
    requester = approval.requester
    if not (requester.is_active and requester.user.is_active and Role(requester.role).includes(Role.MEMBER)):
        return State.FAILED, "Nothing was sent: its requester may no longer act for this organisation."
    view, dependent = open_graph(member_scope(requester)), guard.of_approval(approval)
    for traced in dependents.own(view, [approval.uid]):  # it may since have been found to repeat a statement
        dependent.basis |= traced.basis
    reasons = guard.reasons(view, dependent)
    if guard.BEING_READ in reasons or changes.being_traced(scope).exists():
        raise jobs.Postponed("A change is still being worked through.")
    return (State.STALE, BLOCKED[freshness.state_of(reasons)]) if reasons else None


def _execute(approval: Approval) -> tuple[State, str]:
    try:
        composio.execute(
            approval.tool,
            approval.arguments,
            version=approval.tool_version,
            user=approval.requester.uid,
            account=approval.account,
        )
    except composio.OutcomeUnknown as error:
        return State.OUTCOME_UNKNOWN, f"{error.message} {_UNKNOWN}"
    except (composio.Refused, composio.NotConnected) as error:
        return State.FAILED, error.message
    return State.DONE, "Sent."


@transaction.atomic
def _end(scope: Scope, approval: Approval, row: QuerySet[Approval], state: State, outcome: str) -> None:
    if row.update(state=state, outcome=outcome):
        audit.record(scope, f"approval.{state}", approval.uid, tool=approval.tool)
        jobs.enqueue(FOLLOW_UP, scope.tenant, [approval.uid])

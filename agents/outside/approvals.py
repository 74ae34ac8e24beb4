"""Asking for an outside write, and deciding on it. A change of state is a conditional update, so one caller wins."""

from collections.abc import Collection, Iterable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.jobs import EXPIRE, FOLLOW_UP, SEND
from agents.models import UNDECIDED, UNSENT, Approval, ApprovalState
from agents.outside import describing, telling
from agents.outside.masking import masked, unmasked
from impact.extensions import Described
from impact.models import Dependent, Kind
from impact.reliance import dependents, guard
from impact.reliance.basis import Basis
from impact.reliance.freshness import Freshness, Reason
from infra import jobs
from infra.errors import Conflict, Forbidden, Invalid, NotFound
from infra.ids import derived_id, new_id
from knowledge import projection
from knowledge.evidence import Citation
from knowledge.schema import TenantGraph
from tenants import audit, grants, organizations
from tenants.models import Role
from tenants.scope import Scope

VALID_FOR = timedelta(days=7)
MAX_ARGUMENTS = 100_000  # characters

# Every admin reads an outcome, so it quotes nothing. check_fresh gives each reader the details that they may see.
BLOCKED = {
    "stale": "Nothing was sent: something that it relied on has changed. Ask again for what holds now.",
    "conflict": "Nothing was sent: the sources or decisions that it relies on are in conflict.",
    "unknown": "Nothing was sent: no one with authority has approved a decision that it relies on.",
}


def approvals(scope: Scope) -> QuerySet[Approval]:
    """A member's own requests; for an admin, everyone's that have been submitted."""
    found = scope.organization.approvals.select_related("requester__user", "decided_by__user", "replaces")
    if scope.member is None:
        return found
    own = Q(requester=scope.person)
    return found.filter(own | Q(was_submitted=True) if scope.allows(Role.ADMIN) else own)


def get_approval(scope: Scope, id: str) -> Approval:
    approval = approvals(scope).filter(uid=id).first()
    if approval is None:
        raise NotFound("There is no such approval.")
    return approval


def as_dependent(approval: Approval) -> Dependent:
    """Build a Dependent from the approval's own row, because only that row can authorise sending."""
    return Dependent(
        uid=approval.uid,
        kind=Kind.ACTION,
        owner_id=approval.requester_id,
        keeper_id=approval.requester_id,
        basis=Basis.model_validate(approval.basis or {}),
        is_withdrawn=approval.basis is None,
        via=approval.via,
        due=approval.expires_at,
    )


def check(view: TenantGraph, id: str) -> list[Reason]:
    """As `guard.check`, but an admin may also check another member's request."""
    if (approval := approvals(view.scope).filter(uid=id).first() if view.scope.member else None) is None:
        return guard.check(view, id)
    reasons = guard.check(view, id, otherwise=as_dependent(approval))
    is_blocked = approval.state == ApprovalState.STALE and reasons in ([], [guard.NOT_KNOWN])
    return [Reason(Freshness.STALE, approval.outcome)] if is_blocked else reasons  # tracing knew of more


def as_seen(scope: Scope, approval: Approval) -> dict[str, Any]:
    """Asking shares the arguments with the approvers, but not grounds that they may not read."""
    sees_all = scope.reads_all(approval.sources)
    return {
        "arguments": masked(approval.arguments) if sees_all or scope.allows(Role.ADMIN) else {},
        "reason": approval.reason if sees_all else "The reason draws on a document that you may not read.",
        "grounds": [citation for number, citation in approval.grounds if number in scope.readable],
    }


def described(scope: Scope, ids: Collection[str]) -> dict[str, Described]:
    return {
        approval.uid: Described(
            describing.summary(approval.tool, as_seen(scope, approval)["arguments"]), approval.sources
        )
        for approval in approvals(scope).filter(uid__in=ids)
    }


@transaction.atomic
def request(
    scope: Scope,
    *,
    tool: str,
    tool_version: str,
    account: str,
    arguments: dict[str, Any],
    reason: str,
    run: str,
    sources: Collection[int],
    grounds: Iterable[Citation],
    basis: Basis,
    via: list[str],
    as_draft: bool = False,
) -> Approval:
    scope.require_write(Role.MEMBER, "request outside actions")
    grants.lock(scope)
    # A run that starts again after a crash asks for the same thing again.
    uid = derived_id(run, tool, sorted(arguments.items())) if run else new_id()
    if earlier := scope.organization.approvals.filter(uid=uid).first():
        return earlier
    approval = Approval(
        uid=uid,
        requester=scope.person,
        tool=tool,
        tool_version=tool_version,
        account=account,
        arguments=arguments,
        reason=reason,
        run=run,
        sources=sorted(sources),
        grounds=[(citation.source, citation.model_dump()) for citation in grounds],
        basis=basis.model_dump(mode="json"),
        via=via,
        state=ApprovalState.DRAFT if as_draft else ApprovalState.PENDING,
        was_submitted=not as_draft,
    )
    return _create(scope, approval)


@transaction.atomic
def submit(scope: Scope, id: str, changes: dict[str, Any]) -> Approval:
    """Freeze one's own draft, with these of its arguments changed, and ask the admins."""
    approval = get_approval(scope, id)
    scope.require_write(Role.MEMBER, "request outside actions")
    arguments = approval.arguments | unmasked(changes, approval.arguments)
    _require_small(arguments)
    _require_filled_in(approval.arguments, changes)
    draft = Approval.objects.filter(pk=approval.pk, requester=scope.person, state=ApprovalState.DRAFT)
    if not draft.filter(expires_at__gt=timezone.now()).update(
        state=ApprovalState.PENDING, was_submitted=True, arguments=arguments
    ):
        raise Conflict("This is no longer a draft, so it cannot be changed.", code="already_decided")
    approval.refresh_from_db()
    projection.refresh(scope, [approval])
    _ask_admins(scope, approval)
    return approval


@transaction.atomic
def edit(scope: Scope, id: str, arguments: dict[str, Any]) -> Approval:
    """Replace a request with an edited one. Only its requester may, since it is sent from their account."""
    old = get_approval(scope, id)
    scope.require_write(Role.MEMBER, "edit requests")
    if old.requester != scope.person:
        raise Forbidden("Only its requester can edit a request. Reject it, and say what to change.")
    _decide(scope, old, ApprovalState.EXPIRED, "Replaced by an edited request.")
    arguments = unmasked(arguments, old.arguments)
    kept = ("requester", "tool", "tool_version", "account", "reason", "run", "sources", "grounds", "basis", "via")
    return _create(scope, Approval(**{name: getattr(old, name) for name in kept}, arguments=arguments, replaces=old))


def may_approve(scope: Scope, approval: Approval) -> bool:
    needs_another = scope.organization.needs_second_approver and approval.requester_id == scope.member_id
    return scope.allows(Role.ADMIN) and not needs_another


@transaction.atomic
def approve(scope: Scope, id: str) -> Approval:
    approval = get_approval(scope, id)
    scope.require_write(Role.ADMIN, "approve outside actions")
    if not may_approve(scope, approval):
        raise Forbidden("This organisation requires an approver other than the requester. Ask another admin.")
    if approval.state == ApprovalState.DRAFT:
        raise Conflict("This is still a draft. Submit it first.")
    _decide(scope, approval, ApprovalState.APPROVED)
    jobs.enqueue(SEND, scope.tenant, [approval.uid])
    return approval


@transaction.atomic
def reject(scope: Scope, id: str, reason: str = "") -> Approval:
    """Reject a request. Its requester may also do this, to withdraw it."""
    approval = get_approval(scope, id)
    scope.require_write(Role.MEMBER, "reject outside actions")
    telling.ended(scope, _decide(scope, approval, ApprovalState.REJECTED, reason.strip()))
    return approval


@transaction.atomic
def block(scope: Scope, approval: Approval, outcome: str) -> None:
    unsent = Approval.objects.filter(pk=approval.pk, state__in=UNSENT)
    if unsent.update(state=ApprovalState.STALE, outcome=outcome):
        jobs.enqueue(FOLLOW_UP, scope.tenant, [approval.uid])
        audit.record(scope, f"approval.{ApprovalState.STALE}", approval.uid, tool=approval.tool)


def _require_small(arguments: dict[str, Any]) -> None:
    if len(str(arguments)) > MAX_ARGUMENTS:
        raise Invalid(f"An action's arguments may take up to {MAX_ARGUMENTS:,} characters.")


def _require_filled_in(drafted: dict[str, Any], changes: dict[str, Any]) -> None:
    for name, value in changes.items():
        if drafted.get(name) and not str(value).strip():
            raise Invalid(f"The {name.replace('_', ' ')} is empty. Fill it in, or discard the draft.")
    if "recipient_email" in changes:
        organizations.clean_email(str(changes["recipient_email"]))


def _create(scope: Scope, approval: Approval) -> Approval:
    _require_small(approval.arguments)
    approval.organization, approval.expires_at = scope.organization, timezone.now() + VALID_FOR
    approval.save()
    dependents.create(scope, as_dependent(approval))
    projection.refresh(scope, [approval])
    jobs.enqueue(EXPIRE, scope.tenant, [approval.uid], at=approval.expires_at)
    if approval.was_submitted:
        _ask_admins(scope, approval)
    return approval


def _ask_admins(scope: Scope, approval: Approval) -> None:
    audit.record(scope, "approval.requested", approval.uid, tool=approval.tool)
    telling.waits(scope, approval)


def _decide(scope: Scope, approval: Approval, state: ApprovalState, outcome: str = "") -> Approval:
    now = timezone.now()
    waiting = Approval.objects.filter(pk=approval.pk, state__in=UNDECIDED, expires_at__gt=now)
    is_won = waiting.update(state=state, outcome=outcome, decided_by=scope.person, decided_at=now)
    approval.refresh_from_db()
    if not is_won:
        was = ApprovalState.EXPIRED if approval.state in UNDECIDED else approval.state
        raise Conflict(f"This request no longer waits for a decision: its state is {was}.", code="already_decided")
    jobs.enqueue(FOLLOW_UP, scope.tenant, [approval.uid])
    telling.no_longer_waits(scope, approval)
    audit.record(scope, f"approval.{state}", approval.uid, tool=approval.tool)
    return approval

"""Telling the admins that a request waits, and its requester what came of it."""

from agents.jobs import SLACK_REFRESH
from agents.models import Approval, ApprovalState
from agents.outside import describing
from impact.models import Notice, Severity
from impact.notices import delivery, inbox
from impact.notices.items import Item
from infra import jobs
from infra.ids import derived_id
from tenants import organizations
from tenants.scope import Scope

_HEADLINES = {
    ApprovalState.DONE: "Your request was approved and sent",
    ApprovalState.REJECTED: "Your request was rejected",
    ApprovalState.FAILED: "Your request failed",
    ApprovalState.OUTCOME_UNKNOWN: "Your request may or may not have been sent",
    ApprovalState.EXPIRED: "Your request has expired",
    ApprovalState.STALE: "Your request was blocked",
}


def waits(scope: Scope, approval: Approval) -> None:
    asked = f"{approval.requester} asks for approval of"
    item = Item(
        opening=f"{asked} {describing.summary(approval.tool, approval.arguments)}.",
        fallback=f"{asked} {describing.action_name(approval.tool)}.",
        sources=approval.sources,
    )
    changed(scope, approval)
    for admin in organizations.admins(scope).exclude(pk=approval.requester_id):
        delivery.tell(scope, admin, approval.uid, Notice.Kind.APPROVAL, item, target=approval.uid)


def no_longer_waits(scope: Scope, approval: Approval) -> None:
    inbox.settle(scope, approval.uid, Notice.Kind.APPROVAL)
    changed(scope, approval)


def changed(scope: Scope, approval: Approval) -> None:
    if approval.slack_cards.exists():
        jobs.enqueue(SLACK_REFRESH, scope.tenant, [approval.uid])


def ended(scope: Scope, approval: Approval) -> None:
    """Call with its state and outcome as they now are. Nobody is told what they did themselves."""
    is_done = approval.state == ApprovalState.DONE
    if approval.state not in _HEADLINES or approval.requester == (approval.decided_by if is_done else scope.member):
        return
    by = f"{approval.decided_by} rejected it." if approval.state == ApprovalState.REJECTED else ""
    said = [f"{describing.summary(approval.tool, approval.arguments)}.", by, approval.outcome]
    item = Item(
        opening=" ".join(filter(None, said)),
        fallback=f"{describing.action_name(approval.tool)}. It drew on a document that you can no longer read.",
        sources=approval.sources,
    )
    severity = Severity.LOW if is_done else Severity.HIGH
    lead = {"headline": _HEADLINES[ApprovalState(approval.state)], "severity": severity, "target": approval.uid}
    delivery.tell(scope, approval.requester, derived_id(approval.uid, "ended"), Notice.Kind.OUTCOME, item, **lead)

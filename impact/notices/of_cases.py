"""Telling people that a case is theirs, or that its remediation waits for them."""

from collections.abc import Iterable

from impact import cases, people
from impact.models import Case, CaseState, Notice
from impact.notices import delivery, inbox
from impact.notices.items import Item
from impact.rules.unread import UNREAD_EDIT
from impact.verdicts import notice_due
from infra.ids import new_id
from knowledge.schema import TenantGraph
from tenants.models import Member
from tenants.scope import Scope, colleague_scope


def headline(severity: str, count: int = 1) -> str:
    return f"A {severity} case is yours" if count == 1 else f"{count:,} {severity} cases are yours"


def item_of(case: Case, by: Member | None = None) -> Item:
    lead = "A contract's edit waits for review." if case.rule == UNREAD_EDIT else f"{headline(case.severity)}."
    said = f"{lead} {case.proof.explanation}{notice_due(case.proof.notice_by)}"
    fallback = "A case was assigned to you that draws on a document which you may not read. Ask an admin."
    return Item(
        opening=said, progress=f"{by} assigned it to you." if by else "", fallback=fallback, sources=case.sources
    )


def assigned(view: TenantGraph, case: Case) -> None:
    scope, member = view.scope, cases.member_for(view, case, people.members(view))
    inbox.settle(scope, case.uid, Notice.Kind.CASE)
    if member and member != scope.member:
        lead = {"target": case.uid, "severity": case.severity, "headline": headline(case.severity)}
        delivery.tell(scope, member, new_id(), Notice.Kind.CASE, item_of(case, scope.member), **lead)


def proposed(scope: Scope, case: Case, deciders: Iterable[Member]) -> None:
    inbox.settle(scope, case.uid, Notice.Kind.REMEDIATION)
    said = f"{scope.actor} proposes: “{case.remediation}” The case: {case.proof.explanation}"
    item = Item(
        opening=said, fallback="A remediation was proposed for a case that you can no longer see.", sources=case.sources
    )
    for member in deciders:
        reader = colleague_scope(scope, member.pk)
        if reader and member != scope.member and reader.reads_all(case.sources):
            delivery.tell(
                scope, member, new_id(), Notice.Kind.REMEDIATION, item, target=case.uid, severity=case.severity
            )


def decided(view: TenantGraph, case: Case) -> None:
    """While the case is not resolved, its assignee has yet to do what was approved."""
    scope, member = view.scope, cases.member_for(view, case, people.members(view))
    inbox.settle(scope, case.uid, Notice.Kind.REMEDIATION)
    if member and member != scope.member and case.state != CaseState.RESOLVED:
        said = f"{scope.actor} approved: “{case.remediation}” The case: {case.proof.explanation}"
        item = Item(opening=said, fallback="You can no longer see its case.", sources=case.sources)
        lead = {"target": case.uid, "severity": case.severity, "headline": "The remediation of your case is approved"}
        delivery.tell(scope, member, new_id(), Notice.Kind.REMEDIATION, item, **lead)

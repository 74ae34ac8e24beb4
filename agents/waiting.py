"""The work that waits for one person: their cases, and whatever they must decide."""

from collections.abc import Iterable
from contextlib import suppress

from django.db.models import Q
from django.utils import timezone

from agents.models import ApprovalState
from agents.outside import approvals
from impact import case_actions, cases, people
from impact.models import Case, CaseState
from infra.errors import Unavailable
from knowledge.graph.directory import directory
from knowledge.schema import TenantGraph, open_graph
from tenants.models import Role
from tenants.scope import Scope


def own_cases(view: TenantGraph, found: Iterable[Case]) -> list[Case]:
    me, known = view.scope.person, directory(view)
    persons = {person for person, member in people.members(view).items() if member == me}
    return [case for case in found if case.assigned_member_id == me.pk or known.get(case.assignee_id) in persons]


def remediations(view: TenantGraph, found: Iterable[Case]) -> list[Case]:
    """The cases whose proposed remediation the person can approve."""
    proposed = (case for case in found if case.state == CaseState.IN_REVIEW and case.remediation and not case.decision)
    return [case for case in proposed if case_actions.may_decide(view, case)]


def count(scope: Scope) -> int:
    """For the navigation. A page that needs no graph is still shown while that is down."""
    to_decide = Q(state=ApprovalState.PENDING) if scope.allows(Role.ADMIN) else Q(pk=None)
    if scope.organization.needs_second_approver:
        to_decide &= ~Q(requester=scope.person)
    unexpired = approvals.approvals(scope).filter(expires_at__gt=timezone.now())
    total = unexpired.filter(to_decide | Q(state=ApprovalState.DRAFT)).count()
    with suppress(Unavailable):
        if found := list(cases.unresolved(scope).select_related(None).defer(None).defer("proof", "ownership")):
            view = open_graph(scope)
            total += len({*own_cases(view, found), *remediations(view, found)})
    return total

"""What waits for one person: notices, cases, plans, tasks and approvals."""

from django.http import HttpRequest, HttpResponse

from agents import tools, waiting
from agents.models import UNDECIDED
from agents.outside import approvals
from agents.tools.cases import shown_cases
from companymind.web.approvals import card
from companymind.web.base import PAGE_SIZE, action, back, page, paged, posted, show
from impact import case_actions, cases, people, plans
from impact.models import Case, CaseState, Holding, HoldingState, Severity
from impact.notices import inbox
from impact.notices.transport import link_of
from knowledge import changes
from knowledge.graph import exploring
from knowledge.graph.directory import directory
from knowledge.schema import open_graph
from tenants import organizations
from tenants.scope import Scope

_DECIDED = 5  # approvals that no longer wait


@page
def notices(request: HttpRequest, scope: Scope) -> HttpResponse:
    found = paged(request, inbox.notices(scope).order_by("-pk"))
    ids = [notice.change for notice in found]
    readable = set(changes.changes(scope).filter(uid__in=ids).values_list("uid", flat=True))
    shown = [(notice, inbox.items_of(scope, notice), notice.change in readable, link_of(notice)) for notice in found]
    return show(request, "work/inbox", page=found, notices=shown)


@action
def mark_read(request: HttpRequest, scope: Scope) -> HttpResponse:
    for id in request.POST.getlist("id"):
        inbox.mark_read(scope, id)
    return back(request)


@page
def my_work(request: HttpRequest, scope: Scope) -> HttpResponse:
    view, mine = open_graph(scope), tools.invoke(scope, "my_work", {}).result.data
    resolved = cases.cases(scope).filter(state=CaseState.RESOLVED)
    listed = resolved if "resolved" in request.GET else cases.unresolved(scope)
    own = {case.uid for case in waiting.own_cases(view, listed)}
    to_decide = {case.uid for case in waiting.remediations(view, listed)}
    first = own | to_decide
    found = paged(request, sorted(listed, key=lambda case: (case.uid not in first, -Severity(case.severity).weight)))
    held = Holding.objects.visible_to(scope).filter(keeper=scope.member, state=HoldingState.OPEN).order_by("-pk")
    requests = approvals.approvals(scope).order_by("-pk")
    return show(
        request,
        "work/work",
        mine=mine,
        page=found,
        own=own,
        to_decide=to_decide,
        decisions=exploring.search(view, "", ["decision"], limit=200)[0],
        cases=shown_cases(view, list(found)),
        tasks=held.exclude(dependent_uid__in=[plan.id for plan in mine.plans])[:PAGE_SIZE],
        waiting=[card(scope, approval) for approval in requests.filter(state__in=UNDECIDED)[:PAGE_SIZE]],
        decided=[card(scope, approval) for approval in requests.exclude(state__in=UNDECIDED)[:_DECIDED]],
    )


@page
def case(request: HttpRequest, scope: Scope) -> HttpResponse:
    view = open_graph(scope)
    found = cases.get_case(scope, request.GET.get("id", ""))
    staff = people.staff(view, filter(None, map(directory(view).get, found.owner_ids)))
    has_change = changes.changes(scope).filter(pk=found.change_id or 0).exists()
    person = None if found.assigned_member_id else directory(view).get(found.assignee_id)
    return show(
        request,
        "work/case",
        case=shown_cases(view, [found])[0],
        has_change=has_change,
        staff=sorted({*staff, person} if person else staff, key=lambda one: one.name),
        members=organizations.members(scope),
        assigned_person=person,
        assigned_member=found.assigned_member_id,
        may_decide=case_actions.may_decide(view, found),
    )


@action
def assign(request: HttpRequest, scope: Scope) -> HttpResponse:
    case = tools.invoke(scope, "assign_case", {"id": posted(request), "person": posted(request, "person")}).result.data
    return back(request, f"Assigned to {case.assignee}.")


@action
def remediate(request: HttpRequest, scope: Scope) -> HttpResponse:
    text = posted(request, "remediation")
    if "approve" not in request.POST:
        tools.invoke(scope, "propose_remediation", {"id": posted(request), "remediation": text})
        return back(request, "Proposed. It now waits for approval.")
    view = open_graph(scope)
    case = cases.get_case(scope, posted(request))
    case_actions.approve(view, case, text[:1000], is_harmless=request.POST["approve"] == "harmless")
    return back(request, "Approved, and recorded as a decision.")


@action
def close(request: HttpRequest, scope: Scope) -> HttpResponse:
    closure = Case.Closure.CONSENT if "consent" in request.POST else Case.Closure.DISMISSED
    case = cases.get_case(scope, posted(request))
    return back(
        request, case_actions.close(open_graph(scope), case, closure, posted(request, "reason")[:1000]).resolution
    )


@action
def save_plan(request: HttpRequest, scope: Scope) -> HttpResponse:
    said = {name: posted(request, name) for name in ("title", "work", "notes")}
    tools.invoke(scope, "save_plan", said | {"decisions": request.POST.getlist("decision")})
    return back(request, "Saved. You will be told if a decision that it uses is replaced.")


@action
def review_plan(request: HttpRequest, scope: Scope) -> HttpResponse:
    if "accept" not in request.POST:
        tools.invoke(scope, "acknowledge_plan", {"id": posted(request)})
        return back(request, "Acknowledged. The plan stays as it was, until you accept the new guidance.")
    plan = tools.invoke(scope, "accept_plan", {"id": posted(request), "notes": posted(request, "notes")}).result.data
    return back(request, f"Saved as revision {plan.revision}.")


@action
def delete_plan(request: HttpRequest, scope: Scope) -> HttpResponse:
    plans.delete(scope, posted(request))
    return back(request, "The plan is deleted.")


@action
def mend(request: HttpRequest, scope: Scope) -> HttpResponse:
    if "patch" in request.POST:
        tools.invoke(scope, "apply_patch", {"id": posted(request), "text": posted(request, "text")})
        return back(request, "The patch is uploaded as a new version. It counts once that has been read.")
    tools.invoke(scope, "complete_task", {"id": posted(request), "dismiss": posted(request, "reason")})
    return back(request, "Done.")

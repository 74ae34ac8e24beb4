"""The approval queue."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse

from agents.models import Approval
from agents.outside import approvals, describing
from companymind.admin.base import ScopedAdmin, site
from companymind.web.approvals import card, decide_as_posted
from companymind.web.sessions import session_scope


@admin.register(Approval, site=site)
class ApprovalAdmin(ScopedAdmin):
    """There is no bulk action: a request is approved only on the page that shows what it sends."""

    tenant_field = "organization__uid"
    list_display = ("tool", "recipient", "subject", "requester", "state", "created_at", "decided_by")
    list_select_related = ("requester__user", "decided_by__user")
    list_filter = ("state",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        """For operators too: a request holds an organisation's own text."""
        return self.restrict(session_scope(request), super().get_queryset(request).filter(was_submitted=True))

    def recipient(self, approval: Approval) -> str:
        return describing.recipient(approval.arguments)

    def subject(self, approval: Approval) -> str:
        return describing.subject(approval.arguments)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        approval = self.get_object(request, object_id)
        if approval is None:
            return super().change_view(request, object_id, *args, **kwargs)
        scope = session_scope(request)
        approval = approvals.get_approval(scope, approval.uid)
        if request.method == "POST":
            decide_as_posted(request, scope, approval.uid)
            return HttpResponseRedirect(request.path)
        context = self.admin_site.each_context(request) | {"title": approval.tool} | card(scope, approval)
        return TemplateResponse(request, "admin/approval.html", context)

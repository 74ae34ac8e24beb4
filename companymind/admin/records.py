"""Read-only pages for the records that draw on documents. They hold an organisation's own text, so even an operator
sees only those that their own membership shows."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from agents.models import AgentRun, Memory, ToolCall
from companymind.admin.base import ScopedAdmin, site
from companymind.web.sessions import session_scope
from impact.models import Case, Dependent, Holding, Plan, Task, Verdict


class DerivedAdmin(ScopedAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return self.model.objects.visible_to(session_scope(request)).order_by("-pk")


@admin.register(ToolCall, site=site)
class ToolCallAdmin(ScopedAdmin):
    fields = list_display = ("tool", "agent", "milliseconds")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return ToolCall.objects.filter(run__in=AgentRun.objects.visible_to(session_scope(request))).order_by("-pk")


_COLUMNS = {
    Memory: ("text", "kind", "author", "state"),
    AgentRun: ("goal", "actor", "planner", "state", "tokens"),
    Task: ("brief", "agent", "state", "result"),
    Dependent: ("kind", "name", "agent", "keeper", "due", "is_retired"),
    Holding: ("kind", "keeper", "severity", "state"),  # not what it holds, which may be another person's question
    Verdict: ("subject", "rule", "outcome", "is_new"),
    Case: ("subject", "rule", "severity", "state", "assignee"),
    Plan: ("title", "revision", "is_latest"),
}
for _model, _columns in _COLUMNS.items():
    _shown = (*_columns, "created_at")
    _joined = ["keeper__user"] if "keeper" in _columns else False
    site.register(_model, DerivedAdmin, list_display=_shown, fields=("uid", *_shown), list_select_related=_joined)

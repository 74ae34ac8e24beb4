from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.response import TemplateResponse

from companymind.admin.base import ScopedAdmin, site
from infra import jobs
from infra.models import Job
from ingestion import documents
from ingestion.models import Document
from tenants.scope import Scope


@admin.register(Document, site=site)
class DocumentAdmin(ScopedAdmin):
    tenant_field = "organization__uid"
    list_display = ("path", "organization", "latest", "status", "visibility", "created_at")
    fields = ("uid", *list_display, "current", "remarks")
    list_select_related = ("organization", "latest", "resource")
    list_filter = ("latest__status", "resource__visibility")
    search_fields = ("path", "uid")
    actions = ("erase",)

    def restrict(self, scope: Scope, rows: QuerySet[Any]) -> QuerySet[Any]:
        """Being an admin does not open other people's private documents."""
        return rows.filter(resource__in=scope.resources())

    def status(self, document: Document) -> str:
        return document.latest.status if document.latest else ""

    def visibility(self, document: Document) -> str:
        return document.resource.get_visibility_display()

    def remarks(self, document: Document) -> str:
        return " ".join([document.latest.error_message, *document.latest.warnings]) if document.latest else ""

    @admin.action(description="Delete, with every version")
    def erase(self, request: HttpRequest, chosen: QuerySet[Document]) -> TemplateResponse | None:
        if "confirmed" not in request.POST:
            context = self.admin_site.each_context(request) | {"title": "Delete these documents?", "rows": chosen}
            return TemplateResponse(request, "admin/confirm_erase.html", context)
        # Members first: deleting an archive takes them with it.
        ordered = sorted(chosen, key=lambda document: document.archive_id is None)
        self.apply(request, ordered, lambda scope, document: documents.delete_document(scope, document.uid), "deleted")
        return None


@admin.register(Job, site=site)
class JobAdmin(ScopedAdmin):
    tenant_field = "tenant"
    list_display = ("kind", "state", "attempts", "run_after", "error")
    fields = (*list_display, "subjects", "tenant", "created_at")
    list_filter = ("state", "kind")
    actions = ("retry",)

    @admin.action(description="Retry now")
    def retry(self, request: HttpRequest, chosen: QuerySet[Job]) -> None:
        self.message_user(request, f"{jobs.retry(chosen)} started again.")

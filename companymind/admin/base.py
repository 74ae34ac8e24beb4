"""The admin site, and the one base for its pages."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import reduce
from typing import Any

from django.apps import apps as registry
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.auth.views import redirect_to_login
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from companymind.web.sessions import is_confined, session_scope
from infra.errors import CompanyMindError, Forbidden, Invalid
from infra.text import require_storable
from tenants import organizations
from tenants.models import Role
from tenants.scope import Scope, operator_scope
from tenants.signin import NeedsProvider

_SECTIONS = {"impact": "Changes", "infra": "Background work", "ingestion": "Knowledge", "tenants": "People and access"}


def is_operator(request: HttpRequest) -> bool:
    return bool(getattr(request.user, "is_superuser", False)) and not is_confined(request)


class Site(admin.AdminSite):
    site_header = site_title = "CompanyMind"
    index_title = "Administration"

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        """With the scope, for the workspace's masthead. An operator may have no membership, and is not given one."""
        scope = None
        if request.user.is_authenticated and organizations.memberships(request.user).exists():
            with suppress(NeedsProvider):
                scope = session_scope(request)
        return super().each_context(request) | {"scope": scope}

    def has_permission(self, request: HttpRequest) -> bool:
        require_storable([request.path, dict(request.GET), dict(request.POST)], "The request")
        return request.user.is_active and (is_operator(request) or session_scope(request).allows(Role.ADMIN))

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """There is one sign-in page."""
        if request.user.is_authenticated and not self.has_permission(request):
            raise Forbidden("These pages are for your organisation's admins. Ask one of them.")
        return redirect_to_login(request.GET.get("next", reverse("admin:index")))

    def get_log_entries(self, request: HttpRequest) -> QuerySet[Any]:
        """Django's own log is not kept: it knows no tenants, and the audit log does its job."""
        return super().get_log_entries(request).none()


site = Site()
site.disable_action("delete_selected")
for _label, _section in _SECTIONS.items():
    registry.get_app_config(_label).verbose_name = _section


class ScopedAdmin(admin.ModelAdmin):
    """Shows only the signed-in admin's organisation, and changes rows only by calling services."""

    tenant_field: str  # the lookup from the model to its organisation's id
    editable: tuple[str, ...] = ()
    ordering = ("-pk",)
    show_facets = admin.ShowFacets.NEVER

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = super().get_queryset(request)
        return rows if is_operator(request) else self.restrict(session_scope(request), rows)

    def restrict(self, scope: Scope, rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows.filter(**{self.tenant_field: scope.tenant})

    def scope_for(self, request: HttpRequest, row: Model) -> Scope:
        if not is_operator(request):
            return session_scope(request)
        return operator_scope(str(reduce(getattr, self.tenant_field.split("__"), row)), str(request.user))

    def apply(
        self, request: HttpRequest, rows: Iterable[Any], service: Callable[[Scope, Any], object], done: str
    ) -> None:
        """Call a service for each row, and report each refusal."""
        count = 0
        for row in rows:
            try:
                service(self.scope_for(request, row), row)
                count += 1
            except CompanyMindError as error:
                self.message_user(request, f"{row}: {error.message}", messages.ERROR)
        if count:
            self.message_user(request, f"{count} {done}.")

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse | None:
        if not all(pk.isdecimal() and len(pk) < 19 for pk in request.POST.getlist(ACTION_CHECKBOX_NAME)):
            raise Invalid("The selection is malformed. Load the list again and choose the rows.")
        return super().response_action(request, *args, **kwargs)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django would filter by any column, and so let a reader spell out one that the page withholds."""
        return lookup.removesuffix("__exact") in self.list_filter

    def log_change(self, *args: Any, **kwargs: Any) -> Any:
        """See `Site.get_log_entries`."""

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [str(name) for name in self.fields or () if name not in self.editable]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.admin_site.has_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(self.editable)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from companymind.admin.base import ScopedAdmin, site
from tenants import keys, organizations
from tenants.models import ApiKey, AuditEvent, Member, Organization, Role


@admin.register(Organization, site=site)
class OrganizationAdmin(ScopedAdmin):
    tenant_field = "uid"
    list_display = ("name", "uid", "created_at")
    fields = (*list_display, "needs_second_approver", "monthly_budget")
    editable = ("name", "needs_second_approver", "monthly_budget")
    search_fields = ("name", "uid")

    def save_model(self, request: HttpRequest, obj: Organization, form: Any, change: bool) -> None:
        organizations.update_organization(self.scope_for(request, obj), **form.cleaned_data)


@admin.register(Member, site=site)
class MemberAdmin(ScopedAdmin):
    tenant_field = "organization__uid"
    fields = list_display = ("user", "organization", "role", "is_active", "created_at")
    editable = ("role",)
    list_filter = ("role", "is_active")
    search_fields = ("user__email", "address", "user__name")
    actions = ("remove",)

    def save_model(self, request: HttpRequest, obj: Member, form: Any, change: bool) -> None:
        organizations.change_role(self.scope_for(request, obj), obj.uid, Role(obj.role))

    @admin.action(description="Remove from the organisation")
    def remove(self, request: HttpRequest, members: QuerySet[Member]) -> None:
        self.apply(request, members, lambda scope, member: organizations.remove_member(scope, member.uid), "removed")


@admin.register(ApiKey, site=site)
class ApiKeyAdmin(ScopedAdmin):
    tenant_field = "member__organization__uid"
    fields = list_display = ("name", "prefix", "member", "read_only", "created_at", "last_used_at", "revoked_at")
    list_select_related = ("member__user",)
    search_fields = ("name", "prefix", "member__user__email", "member__address")
    actions = ("revoke",)

    @admin.action(description="Revoke")
    def revoke(self, request: HttpRequest, chosen: QuerySet[ApiKey]) -> None:
        self.apply(request, chosen, lambda scope, key: keys.revoke_key(scope, key.uid), "revoked")


@admin.register(AuditEvent, site=site)
class AuditEventAdmin(ScopedAdmin):
    tenant_field = "organization__uid"
    list_display = ("created_at", "organization", "actor", "action", "target")
    fields = (*list_display, "detail")
    list_filter = ("action",)
    search_fields = ("actor", "target")

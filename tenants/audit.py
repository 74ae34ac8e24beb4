"""The audit log. Entries are written in the transaction of what they record, and never changed."""

from collections.abc import Iterable

from django.db.models import QuerySet

from tenants.models import AuditEvent, Role
from tenants.scope import Scope


def record(scope: Scope, action: str, target: str = "", **detail: object) -> None:
    record_each(scope, action, [target], **detail)


def record_each(scope: Scope, action: str, targets: Iterable[str], **detail: object) -> None:
    AuditEvent.objects.bulk_create(
        AuditEvent(organization=scope.organization, actor=scope.actor, action=action, target=target, detail=detail)
        for target in targets
    )


def events(scope: Scope) -> QuerySet[AuditEvent]:
    scope.require(Role.ADMIN, "read the audit log")
    return scope.organization.audit_events.all()

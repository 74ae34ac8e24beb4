"""Erasing the documents that only a removed member could read."""

from django.db import transaction
from django.utils import timezone

from infra import jobs
from ingestion import documents
from tenants import grants, leavers
from tenants.jobs import ERASE_ABANDONED
from tenants.scope import system_scope


@jobs.handles(ERASE_ABANDONED)
@transaction.atomic
def erase_abandoned(tenant: str, subjects: list[str]) -> None:
    scope = system_scope(tenant)
    grants.lock(scope)
    due = leavers.abandoned(scope.organization).filter(owner__erase_after__lte=timezone.now())
    documents.delete_all(scope, scope.organization.documents.filter(resource__in=due))

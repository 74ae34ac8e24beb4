"""How far an upload has come on its way to a traced Change, for someone who is waiting to see it."""

from infra import jobs
from ingestion.models import Version
from knowledge import changes
from knowledge.jobs import REVIEW, TRACE
from knowledge.models import Change
from tenants.scope import Scope


def change_of(scope: Scope, version: Version) -> Change | None:
    found = changes.changes(scope).filter(document_id=version.document.uid, version=version.number)
    return found.order_by("pk").first()


def is_undecided(scope: Scope, version: Version) -> bool:
    """Whether the version may still produce a Change."""
    number = str(version.document.resource.number)
    if Version.objects.filter(pk=version.pk, status__in=Version.UNFINISHED).exists():
        return True
    return _is_due(scope, REVIEW, number)


def is_being_traced(scope: Scope, change: Change) -> bool:
    return _is_due(scope, TRACE, change.uid)


def _is_due(scope: Scope, kind: jobs.JobKind, subject: str) -> bool:
    return subject in jobs.subjects_of(jobs.unfinished(scope.tenant).filter(kind=kind.name))

"""When a source is synced next. Call these with the organisation locked."""

from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from infra import jobs
from infra.ids import new_id
from sources.jobs import ALERT, FETCH, LIST
from sources.models import Source
from sources.problems import SourceFailed
from tenants.models import Visibility
from tenants.scope import Scope

FAILURES_BEFORE_ALERT = 3
_FIRST_RETRY = timedelta(minutes=1)


def interval(source: Source) -> timedelta:
    """Permissions are read by the same listing as everything else, so they set its pace."""
    is_mirrored = source.visibility == Visibility.SOURCE
    return timedelta(minutes=min(source.minutes, settings.PERMISSION_MINUTES) if is_mirrored else source.minutes)


def subject(source: Source) -> str:
    return f"{source.uid}:{source.sync}"


def plan(scope: Scope, source: Source, at: datetime | None = None) -> None:
    """Save the source with a new listing ahead of it. The jobs of any other then find that they are not wanted."""
    waiting = jobs.of_kind(LIST, scope.tenant).filter(state="waiting")
    waiting.filter(pk__in=[job.pk for job in waiting if job.subjects == [subject(source)]]).delete()
    source.sync, source.next_at = new_id(), at or timezone.now()
    source.started_at = source.checkpoint = None
    source.is_listed = source.has_gaps = source.is_asked_again = False
    source.save()
    jobs.enqueue(LIST, scope.tenant, [subject(source)], at=at)


def sync_now(scope: Scope, source: Source) -> None:
    """A listing that is under way may have passed what has just changed, so another follows it."""
    if source.started_at and subject(source) in jobs.subjects_of(jobs.unfinished(scope.tenant).filter(kind=LIST.name)):
        source.is_asked_again = True
        source.save(update_fields=["is_asked_again"])
    else:
        plan(scope, source)


def fetch_later(scope: Scope, source: Source) -> None:
    if source.uid not in jobs.subjects_of(jobs.of_kind(FETCH, scope.tenant).filter(state="pending")):
        jobs.enqueue(FETCH, scope.tenant, [source.uid])


def fail(scope: Scope, source: Source, failure: SourceFailed) -> None:
    """Nothing is deleted or replaced. It is tried again soon, and then less and less often."""
    source.failures += 1
    source.error_code, source.error_message = failure.code, failure.message
    if source.failures == FAILURES_BEFORE_ALERT:
        jobs.enqueue(ALERT, scope.tenant, [subject(source)])
    plan(scope, source, timezone.now() + min(_FIRST_RETRY * 3 ** min(source.failures - 1, 8), interval(source)))


def restart_all(scope: Scope) -> None:
    """After a restore, which may have set the items back."""
    for source in scope.organization.sources.all():
        source.snapshot = ""
        plan(scope, source, timezone.now())

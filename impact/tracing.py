"""The job that follows a change. Each step finds what is already done, so it can be repeated."""

from django.db import transaction
from django.db.models import F, Q

from impact import cases, casework, erasure, extensions, new_sources
from impact.models import Dependent, Kind
from impact.notices.writing import Post, send_cancellation
from impact.reliance import dependents, fixers, holdings, stale_items
from impact.reliance.basis import source_anchor
from infra import jobs
from ingestion.models import Version
from knowledge import changes
from knowledge.jobs import TRACE
from knowledge.models import Change
from knowledge.schema import TenantGraph, open_graph
from tenants.scope import Scope, system_scope


@jobs.handles(TRACE)
def trace(tenant: str, ids: list[str]) -> None:
    scope = system_scope(tenant)
    found = list(changes.changes(scope).filter(uid__in=ids).order_by("pk"))
    view = open_graph(scope)
    # The graph already lacks every document of a bulk deletion, so the rules need one look, not a thousand.
    earlier = [change for change in found if change.kind == Change.Kind.DELETION][:-1]
    unfelt = {change.source for change in earlier if not dependents.anchored(scope, [source_anchor(change.source)])}
    if unfelt:
        erasure.erase_uses(view, unfelt)
    for change in (change for change in found if change.source not in unfelt):
        view = open_graph(system_scope(tenant))
        if change.state == Change.State.IN_FORCE:
            _follow(view, change)
        elif change.state == Change.State.SCHEDULED:
            casework.anticipate(view, change)
            Post(view, change).send_all()
        else:
            _take_back(view, change)


def _follow(view: TenantGraph, change: Change) -> None:
    """Run the stages that follow a change which has come into force."""
    is_deletion = change.resource_id is None
    new_sources.await_dates(view, [change.source] if change.nodes else [])
    if is_deletion:  # its cases are hidden until they no longer draw on it
        cases.erase_sources(view, {change.source})
    _record_holders(view.scope, stale_items.trace(view, change))  # who and what relied on the old version
    casework.judge(view, change)  # who is in breach, and who must act
    fixers.mend(view, change)
    Post(view, change).send_all()
    for follow in extensions.FOLLOWERS:
        follow(view.scope, change)
    if is_deletion:
        erasure.erase_uses(view, {change.source})


@transaction.atomic
def _record_holders(scope: Scope, found: stale_items.Trace) -> None:
    mended = Dependent.objects.of(scope).filter(uid__in=[dependent.uid for dependent in found.mended])
    holdings.resolve(scope, mended.values_list("uid", flat=True), "It no longer differs from its source.")
    mended.filter(kind=Kind.DOCUMENT).update(is_retired=True)
    mended.update(reported={})
    fixers.queue(scope, found.holdings)
    dependents.store_traced(scope, found.reached)


def _take_back(view: TenantGraph, change: Change) -> None:
    cases.close_for(view.scope, change, "Its change was overtaken by a later version.")
    later = Version.objects.filter(document__resource=change.resource_id, number__gt=change.version or 0)
    is_put_off = later.filter(Q(effective_at__gt=F("created_at")) | Q(copy_of=change.version)).exists()
    if not is_put_off:
        send_cancellation(view.scope, change)

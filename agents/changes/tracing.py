"""The job that follows a change. Each step finds what is already done, so it can be repeated."""

from django.db.models import Q

from agents.changes import casework, erasing, fixers, holders, previews, reviewing
from agents.changes.notices import Post, send_cancellation
from infra import jobs
from ingestion.models import Version
from knowledge import records, schema
from knowledge.impact import cases, changes, dependents, holdings
from knowledge.impact.basis import source_anchor
from knowledge.impact.dependents import Kind
from knowledge.models import Change
from knowledge.schema import View, open_graph
from tenants.scope import system_scope


@jobs.handles(changes.TRACE)
def trace(tenant: str, ids: list[str]) -> None:
    scope = system_scope(tenant)
    found = list(changes.changes(scope).filter(uid__in=ids).order_by("pk"))
    view = open_graph(scope)
    # The graph already lacks every document of a bulk deletion, so the rules need one look, not a thousand.
    earlier = [change for change in found if change.kind == Change.Kind.DELETION][:-1]
    unfelt = {one.source for one in earlier if not dependents.anchored(view, [source_anchor(one.source)])}
    if unfelt:
        erasing.erase(view, *unfelt)
    for change in (one for one in found if one.source not in unfelt):
        view = open_graph(system_scope(tenant))
        if change.state == Change.State.OVERTAKEN:
            _take_back(view, change)
        elif change.state == Change.State.SCHEDULED:
            casework.anticipate(view, change, previews.assessment(view, change))
            Post(view, change).send_all()
        else:
            _follow(view, change)
    schema.checkpoint(view)


def _take_back(view: View, change: Change) -> None:
    cases.close_for(view, change.uid, "Its change was overtaken by a later version.")
    later = Version.objects.filter(document__resource=change.resource_id, number__gt=change.version or 0)
    if not later.filter(Q(is_scheduled=True) | Q(copy_of=change.version)).exists():  # or else it is only put off
        send_cancellation(view.scope, change)


def _follow(view: View, change: Change) -> None:
    reviewing.await_dates(view, [change.source] if change.nodes else [])
    if change.resource_id is None:
        cases.blank(view, [change.source])
    found = holders.trace(view, change)
    for dependent in found.mended:
        holdings.resolve(view, dependent.id, "It no longer differs from its source.")
        if dependent.kind == Kind.DOCUMENT:
            dependents.retire(view, dependent.id)
        else:
            records.update(view, dependent, reported={})
    fixers.queue(view, found.holdings)
    dependents.store_traced(view, found.reached)
    casework.handle(view, change, previews.assessment(view, change))
    fixers.work(view, change)
    Post(view, change).send_all()
    if change.resource_id is None:
        erasing.erase(view, change.source)

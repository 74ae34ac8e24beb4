"""The job that follows a change. Each step finds what is already done, so it can be repeated."""

from agents.changes import casework, erasing, fixers, holders, notices, previews, reviewing
from infra import jobs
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
    deletions = [change for change in found if change.kind == Change.Kind.DELETION]
    for change in found:
        view = open_graph(system_scope(tenant))
        # The graph already lacks every document of a bulk deletion, so the rules need one look, not a thousand.
        is_passed_over = change in deletions[:-1] and not dependents.anchored(view, [source_anchor(change.source)])
        if change.state == Change.State.OVERTAKEN:
            cases.close_for(view, change.uid, "Its change was overtaken by a later version.")
        elif change.state == Change.State.SCHEDULED:
            casework.anticipate(view, change, previews.assessment(view, change))
            notices.send_all(view, change)
        elif is_passed_over:
            erasing.erase(view, change.source)
        else:
            _follow(view, change)
    schema.checkpoint(open_graph(scope))


def _follow(view: View, change: Change) -> None:
    reviewing.await_dates(view, [change.source] if change.nodes else [])
    if change.resource_id is None:
        cases.blank(view, change.source)
    found = holders.trace(view, change)
    for dependent in found.mended:
        holdings.resolve(view, dependent.id, "It no longer differs from its source.")
        if dependent.kind == Kind.DOCUMENT:
            dependents.retire(view, dependent.id)
        else:
            records.update(view, dependent, reported={})
    fixers.queue(view, found.holdings)
    dependents.rewrite(view, found.reached)
    casework.handle(view, change, previews.assessment(view, change))
    fixers.work(view, change)
    notices.send_all(view, change)
    if change.resource_id is None:
        erasing.erase(view, change.source)

"""Events that are no new version: a first upload, a person's edit, and the arrival of a decision's date."""

from collections.abc import Sequence
from datetime import date

from django.db import transaction
from django.utils import timezone

from agents.changes import casework, holders
from infra import jobs
from knowledge import records
from knowledge.claims import Reading
from knowledge.dates import first_date, start_of
from knowledge.graph import corrections, store
from knowledge.impact import cases, changes, dependents, summary, verdicts
from knowledge.impact.cases import Case
from knowledge.impact.changes import Difference
from knowledge.impact.rules import Outcome
from knowledge.impact.rules.world import has_limits
from knowledge.models import Change
from knowledge.schema import View, open_graph
from tenants import grants
from tenants.models import Resource
from tenants.scope import system_scope

_CAUSES = ("PROCESSES_IN", "DEPRECATES", "SUPERSEDES")


@jobs.handles(changes.REVIEW)
def review(tenant: str, subjects: list[str]) -> None:
    """A new source, a person's edit or a date gives a Change only if a dependent or a verdict feels it."""
    view = open_graph(system_scope(tenant))
    if changes.being_traced(view.scope).filter(attempts=0).exists():
        # What a new version explains must not be laid at the door of one of these.
        changes.review(view.scope, map(int, subjects))
        return
    resources = (
        view.scope.resources().filter(number__in=subjects).select_related("document__current", "correction", "owner")
    )
    readings = store.saved(view, map(int, subjects))
    await_dates(view, list(readings), readings)
    checks_rules = has_limits(view)
    if not (checks_rules or dependents.any_exist(view)):
        return
    drafts = [draft for one in resources.order_by("number") if (draft := _draft(view, one, readings.get(one.number)))]
    nodes = sorted({node for draft in drafts for node in draft.nodes})
    checkers = holders.Checkers(view)
    felt = [
        (reason.sources, reason.nodes)
        for dependent in holders.candidates(view, [], nodes, anywhere=True)
        for reason in checkers.unreported(dependent)
        if not reason.change
    ]
    if checks_rules:
        felt += _unrecorded_breaches(view)
    blamed = {draft.uid: draft for sources, ids in felt if (draft := _blame(drafts, sources, ids))}
    with transaction.atomic():
        grants.lock(view.scope)
        alive = set(view.scope.resources().filter(number__in=subjects).values_list("number", flat=True))
        changes.announce(view.scope, [draft for draft in blamed.values() if draft.source in alive])
    if checks_rules and not blamed:
        casework.revisit(view)


def _draft(view: View, resource: Resource, reading: Reading | None) -> Change | None:
    difference = Difference.between(Reading(), store.resolved(view, resource.number, reading or Reading()))
    fields, now = changes.described([], difference) | {"material": True}, timezone.now()
    if correction := getattr(resource, "correction", None):
        done = {"reject": "rejected a fact", "confirm": "confirmed a fact", "merge": "merged two names"}
        said = f"{resource.owner} {done.get(correction.action, 'parted two names')}."
        fields |= {} if reading else {"summary": said, "nodes": corrections.nodes_of(correction)}
        return changes.draft(view.scope, resource, Change.Kind.EDIT, at=now, author=resource.owner, **fields)
    document = getattr(resource, "document", None)
    if document is None or document.current is None:
        return None
    version = document.current
    is_today = reading and timezone.localdate() in _dates(reading) and version.created_at.date() < now.date()
    fields |= {
        "document_id": document.uid,
        "path": document.path,
        "version": version.number,
        "reference": version.reference,
    }
    opening = summary.summarise([], difference.facts, limit=3) if difference.facts else ""
    fields["summary"] = (
        f"{version.title} takes effect today." if is_today else f"{version.title} was added. {opening}".strip()
    )
    kind = Change.Kind.DATE if is_today else Change.Kind.UPLOAD
    return changes.draft(view.scope, resource, kind, at=now, author=version.uploaded_by, **fields)


def _unrecorded_breaches(view: View) -> list[tuple[frozenset[int], frozenset[str]]]:
    """Those that have begun and have no case, and those that have ended and still have one."""
    found = cases.standing_findings(view)
    unresolved = {cases.breach_of(view, case): case for case in records.find(view, Case, states=cases.UNRESOLVED)}
    begun = [
        one
        for key, one in found.items()
        if one.outcome == Outcome.IMPACTED and one.needs_case and key not in unresolved
    ]
    ended = [case for case in unresolved.values() if cases.has_ended(view, case, found)]
    return [(frozenset(verdicts.sources_of(one)), frozenset(one.key)) for one in begun] + [
        (frozenset(), frozenset([*case.about, *(id for s in case.proof.dependency for id in s.id.split("."))]))
        for case in ended
    ]


def _blame(drafts: Sequence[Change], sources: frozenset[int], nodes: frozenset[str]) -> Change | None:
    """Of these sources, the last that has a part in it; and one that states a cause, if any does."""
    involved = [draft for draft in reversed(drafts) if draft.source in sources]
    causing = [draft for draft in involved if any(fact["predicate"] in _CAUSES for fact in draft.facts)]
    touching = [draft for draft in reversed(drafts) if not nodes.isdisjoint(draft.nodes)]
    return next(iter(causing or involved or touching), None)


def _dates(reading: Reading) -> set[date]:
    decisions = (one for one in reading.namings.values() if one.name.kind == "decision")
    return {day for one in decisions for d in one.details if d.name == "effective" and (day := first_date(d.value))}


def await_dates(view: View, numbers: Sequence[int], readings: dict[int, Reading] | None = None) -> None:
    for number, reading in (readings or (store.saved(view, numbers) if numbers else {})).items():
        for day in _dates(reading):
            if day > timezone.localdate():
                changes.review(view.scope, [number], at=start_of(day))

"""The check before acting: does what this rests on still hold?"""

from django.db.models import Q

from impact.models import Dependent, Kind
from impact.reliance import dependents
from impact.reliance.basis import Basis
from impact.reliance.freshness import Checker, Freshness, Reason
from ingestion.models import Version
from knowledge import changes
from knowledge.graph import facts
from knowledge.graph.directory import directory
from knowledge.models import Change
from knowledge.schema import TenantGraph
from knowledge.vocabulary import stored_as

NOT_KNOWN = Reason(
    Freshness.UNKNOWN, "Nothing that you may read has this id, or it rests on nothing that can be checked."
)
BEING_READ = Reason(Freshness.UNKNOWN, "A new version of one of its sources is being read. Ask again in a moment.")
NOT_IN_FORCE = Reason(Freshness.UNKNOWN, "One of its sources does not take effect until a later date.")
_RECENT_CHANGES = 1000


def check(view: TenantGraph, id: str, otherwise: Dependent | None = None) -> list[Reason]:
    """Return why an id is not fresh, as this reader may see it. `otherwise` stands in if they have no such id."""
    if id.count(".") == 2:
        return _of_fact(view, id)
    scope, checker = view.scope, Checker(view)
    dependent = dependents.get(scope, id) or otherwise
    if dependent is None:
        return [NOT_KNOWN]
    is_hidden = not scope.reads_all(dependent.sources)
    is_withdrawn = dependent.is_withdrawn or (is_hidden and checker.deleted(dependent.sources))
    if is_withdrawn:
        return [Reason(Freshness.STALE, changes.WITHDRAWN, change=next(reversed(dependent.reported.values()), None))]
    if is_hidden or not (dependent.basis or dependent.needs_authority):
        return [NOT_KNOWN]
    return [reason.seen_by(scope) for reason in reasons(view, dependent)]


def reasons(view: TenantGraph, dependent: Dependent) -> list[Reason]:
    # Asked first: a version that is finished in between is then found by the check.
    pending = _pending(view, dependent.basis.sources)
    return Checker(view).reasons(dependent) or pending


def _pending(view: TenantGraph, sources: set[int]) -> list[Reason]:
    if not sources:
        return []
    own = Q(document__organization=view.scope.organization, document__resource__number__in=sources)
    found = Version.objects.filter(own, Version.is_due() | Q(is_scheduled=True, document__current=None))
    in_force = found.values_list("document__current", flat=True)[:1]
    return [BEING_READ if current else NOT_IN_FORCE for current in in_force]


def _of_fact(view: TenantGraph, id: str) -> list[Reason]:
    if held := facts.get(view, id):
        basis = Basis.of_fact(held)
        return Checker(view, whole=view).reasons(Dependent(kind=Kind.RULE, basis=basis))
    if facts.get(view, id, with_rejected=True):
        return [Reason(Freshness.STALE, "A person rejected this fact.")]
    subject_id, predicate, object_id = id.split(".")
    subject, object = directory(view).get(subject_id), directory(view).get(object_id)
    ends = [entity.nodes if entity else {id} for entity, id in ((subject, subject_id), (object, object_id))]
    applied = changes.changes(view.scope).filter(state=Change.State.IN_FORCE, material=True)
    marks = {changes.mark(subject, predicate, object) for subject in ends[0] for object in ends[1]}
    for change in applied.defer("edits").order_by("-pk")[:_RECENT_CHANGES]:
        if not marks.isdisjoint(change.withdrawn):
            return [Reason(Freshness.STALE, changes.WITHDRAWN, change=change.uid)]
        for fact in changes.facts_of(change):
            has_same_ends = fact.subject_id in ends[0] and fact.object_id in ends[1]
            if has_same_ends and stored_as(fact.predicate) == predicate and not fact.added:
                return [Reason(Freshness.STALE, f"It was withdrawn. {change.summary}", change=change.uid)]
    return [NOT_KNOWN]

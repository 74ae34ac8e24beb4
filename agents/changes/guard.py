"""The check before acting: does what this rests on still hold?"""

from django.db.models import Q

from agents.models import Approval
from agents.outside import approvals
from ingestion.models import Version
from knowledge.graph import facts
from knowledge.graph.directory import directory
from knowledge.impact import changes, dependents
from knowledge.impact.basis import Basis, HeldFact
from knowledge.impact.dependents import Dependent, Kind
from knowledge.impact.freshness import Checker, Reason, State
from knowledge.models import Change
from knowledge.schema import View
from knowledge.vocabulary import stored_as

NOT_KNOWN = Reason(State.UNKNOWN, "Nothing that you may read has this id, or it rests on nothing that can be checked.")
BEING_READ = Reason(State.UNKNOWN, "A new version of one of its sources is being read. Ask again in a moment.")
NOT_IN_FORCE = Reason(State.UNKNOWN, "One of its sources does not take effect until a later date.")
_RECENT_CHANGES = 1000


def check(view: View, id: str) -> list[Reason]:
    """As this reader may see them. No reasons means fresh."""
    if id.count(".") == 2:
        return _of_fact(view, id)
    scope, checker = view.scope, Checker(view)
    dependent = next(iter(dependents.own(view, [id])), None)
    if dependent is None and scope.member and (approval := approvals.approvals(scope).filter(uid=id).first()):
        dependent = of_approval(approval).model_copy(update={"sources": []})
        if approval.state == Approval.State.STALE and not checker.reasons(dependent):  # tracing knew of more
            return [Reason(State.STALE, approval.outcome)]
    if dependent is None:
        return [NOT_KNOWN]
    is_hidden = not scope.reads_all(dependent.sources)
    is_withdrawn = dependent.is_withdrawn or (is_hidden and checker.deleted(dependent.sources))
    if is_withdrawn:
        return [Reason(State.STALE, changes.WITHDRAWN, change=next(reversed(dependent.reported.values()), None))]
    if is_hidden or not (dependent.basis or dependent.needs_authority):
        return [NOT_KNOWN]
    return [one.seen_by(scope) for one in reasons(view, dependent)]


def reasons(view: View, dependent: Dependent) -> list[Reason]:
    # Asked first: a version that is finished in between is then found by the check.
    pending = _pending(view, dependent.basis.sources)
    return Checker(view).reasons(dependent) or pending


def of_approval(approval: Approval) -> Dependent:
    """From SQL, which alone can authorise."""
    requester = approval.requester.uid
    return Dependent(
        id=approval.uid,
        kind=Kind.ACTION,
        owner=requester,
        keeper=requester,
        basis=Basis.model_validate(approval.basis or {}),
        is_withdrawn=approval.basis is None,
        via=approval.via,
        due=approval.expires_at,
    )


def _pending(view: View, sources: set[int]) -> list[Reason]:
    if not sources:
        return []
    own = Q(document__organization=view.scope.organization, document__resource__number__in=sources)
    found = Version.objects.filter(own, Version.is_due() | Q(is_scheduled=True, document__current=None))
    return [
        BEING_READ if current else NOT_IN_FORCE for current in found.values_list("document__current", flat=True)[:1]
    ]


def _of_fact(view: View, id: str) -> list[Reason]:
    if held := facts.get(view, id):
        basis = Basis(facts=(HeldFact.of(held.id, held.subject.name, held.object.name, held.supports[0].citation),))
        return Checker(view, whole=view).reasons(Dependent(kind=Kind.RULE, basis=basis))
    if facts.get(view, id, with_rejected=True):
        return [Reason(State.STALE, "A person rejected this fact.")]
    subject_id, predicate, object_id = id.split(".")
    subject, object = directory(view).get(subject_id), directory(view).get(object_id)
    ends = [one.nodes if one else {id} for one, id in ((subject, subject_id), (object, object_id))]
    applied = changes.changes(view.scope).filter(state=Change.State.IN_FORCE, material=True)
    marks = {changes.mark(subject, predicate, object) for subject in ends[0] for object in ends[1]}
    for change in applied.defer("edits").order_by("-pk")[:_RECENT_CHANGES]:
        if not marks.isdisjoint(change.withdrawn):
            return [Reason(State.STALE, changes.WITHDRAWN, change=change.uid)]
        for fact in changes.facts_of(change):
            is_same = (
                fact.subject_id in ends[0] and fact.object_id in ends[1] and stored_as(fact.predicate) == predicate
            )
            if is_same and not fact.added:
                return [Reason(State.STALE, f"It was withdrawn. {change.summary}", change=change.uid)]
    return [NOT_KNOWN]

"""Who is told of a change, besides those who relied on the old version."""

from collections import defaultdict
from itertools import islice

from impact import cases, people
from impact.models import Case, Outcome, Verdict
from impact.rules.unread import UNREAD_EDIT
from knowledge import changes
from knowledge.derived import Derived
from knowledge.graph import facts, linking, walks
from knowledge.graph.directory import Entity, directory
from knowledge.models import Change
from knowledge.schema import TenantGraph
from knowledge.vocabulary import Family
from tenants import organizations
from tenants.models import Member
from tenants.scope import Scope, colleague_scope

_MAX_EDITS = 100
_MAX_WALKS = 20


def teams(view: TenantGraph, change: Change) -> set[Entity]:
    """Return the teams that own the document, what it records, what its edits name, or what depends on those."""
    if not (change.material and change.resource_id and facts.any_of(view, ["OWNS"])):
        return set()
    edits = [edit for edit in changes.edits_of(change) if edit.material]
    if edits and not change.facts and all(edit.is_paraphrase for edit in edits):
        return set()
    known = directory(view)
    stated = [known.get(id) for fact in changes.facts_of(change) for id in (fact.subject_id, fact.object_id)]
    sides = (side for edit in edits for side in (edit.old, edit.new) if side)
    # A row's other cells are no part of what changed in it.
    prose = (side.text for side in islice(sides, _MAX_EDITS) if not (change.facts and side.cell_marks))
    named = [mention.entities[0] for text in prose for mention in linking.mentions(known, text)]
    records = known.records.get(change.source, [])
    bound = [fact.other(record) for record in records for fact in facts.around(view, [record], ["BOUND_BY", "GOVERNS"])]
    touched = dict.fromkeys(filter(None, [*stated, *named, *bound, *known.named(change.path)]))
    things = [entity for entity in touched if entity.family in (Family.THING, Family.API)]
    concerned = {*touched, *(user for thing in things[:_MAX_WALKS] for user in walks.dependents(view, thing).hops)}
    owners = {ownership.owner for some in people.ownership(view, concerned).values() for ownership in some}
    return owners | {entity for entity in touched if entity.kind == "team"}


def of_change(view: TenantGraph, change: Change) -> set[int]:
    """Return the members to tell: those in a concerned team or in a group of its name, except the author."""
    if not (concerned := teams(view, change)):
        return set()
    linked = people.members(view)
    found = {linked[person].pk for person in people.staff(view, concerned) if person in linked}
    for group in view.scope.organization.groups.prefetch_related("members"):
        if not concerned.isdisjoint(directory(view).named(group.name)):
            found |= {member.pk for member in group.members.all()}
    return found - {change.author_id}


def of_cases(view: TenantGraph, change: Change) -> dict[int, list[Case]]:
    """The cases of a change that each member is to be told of."""
    found: dict[int, list[Case]] = defaultdict(list)
    of_this_change = cases.unresolved(view.scope).filter(change=change)
    opened = [case for case in of_this_change if case.assignee or case.rule == UNREAD_EDIT]
    linked = people.members(view) if opened else {}
    for case in sorted(opened, key=lambda case: case.subject):
        owner = cases.member_for(view, case, linked)
        told = [owner] if owner else []
        if case.rule == UNREAD_EDIT and not any(_may_read(view.scope, member, case) for member in told):
            told += _reviewers(view.scope, change, case)
        for member in dict.fromkeys(told):
            found[member.pk].append(case)
    return found


def of_questions(view: TenantGraph, change: Change) -> dict[int, list[Verdict]]:
    """Who is asked about each suspected breach: who leads the system nearest the vendor, or else the admins."""
    found: dict[int, list[Verdict]] = defaultdict(list)
    suspected = list(Verdict.objects.of(view.scope).filter(change=change, outcome=Outcome.SUSPECTED, is_new=True))
    linked = people.members(view) if suspected else {}
    for verdict in suspected:
        systems = list(
            filter(None, (directory(view).get(step.id.split(".")[0]) for step in reversed(verdict.proof.dependency)))
        )
        owned = people.ownership(view, systems)
        heads = (head for system in systems for owner in owned.get(system, ()) for head in owner.heads)
        able = [linked[head] for head in heads if head in linked and _may_read(view.scope, linked[head], verdict)]
        for member in able[:1] or _reviewers(view.scope, change, verdict):
            found[member.pk].append(verdict)
    return found


def _reviewers(scope: Scope, change: Change, case: Derived) -> list[Member]:
    """Return who must look at what has no owner: the admins who may see it, or else its author."""
    admins = organizations.admins(scope)
    return [member for member in admins if _may_read(scope, member, case)] or list(filter(None, [change.author]))


def _may_read(scope: Scope, member: Member, case: Derived) -> bool:
    reader = colleague_scope(scope, member.pk)
    return reader is not None and reader.reads_all(case.sources)

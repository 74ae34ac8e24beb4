"""Which teams a change concerns."""

from itertools import islice

from knowledge.graph import facts, linking, walks
from knowledge.graph.directory import Entity, directory
from knowledge.impact import changes, people
from knowledge.models import Change
from knowledge.schema import View
from knowledge.vocabulary import Family

_MAX_EDITS = 100
_MAX_WALKS = 20


def teams(view: View, change: Change) -> set[Entity]:
    """Those that own the document, what it is a record of, what its edits name, or anything that rests on those."""
    if not (change.material and change.resource_id and facts.any_of(view, ["OWNS"])):
        return set()
    known = directory(view)
    stated = [known.get(id) for fact in changes.facts_of(change) for id in (fact.subject_id, fact.object_id)]
    texts = (text for edit in changes.edits_of(change) if edit.material for text in (edit.before, edit.after) if text)
    # A row's other cells are no part of what changed in it.
    prose = (text for text in islice(texts, _MAX_EDITS) if not (change.facts and " | " in text))
    named = [mention.entities[0] for text in prose for mention in linking.mentions(known, text)]
    records = known.records.get(change.source, [])
    bound = [fact.other(one) for one in records for fact in facts.around(view, [one], ["BOUND_BY", "GOVERNS"])]
    touched = dict.fromkeys(filter(None, [*stated, *named, *bound, *known.named(change.path)]))
    things = [one for one in touched if one.family in (Family.THING, Family.API)]
    concerned = {*touched, *(one for thing in things[:_MAX_WALKS] for one in walks.dependents(view, thing).hops)}
    owners = {one.owner for some in people.ownership(view, concerned).values() for one in some}
    return owners | {one for one in touched if one.kind == "team"}


def recipients(view: View, change: Change) -> set[str]:
    """Members who are linked to those teams' people, or are in a group of the same name. Its author knows already."""
    if not (concerned := teams(view, change)):
        return set()
    linked = people.members(view)
    found = {linked[person].uid for person in people.staff(view, concerned) if person in linked}
    for group in view.scope.organization.groups.prefetch_related("members"):
        if not concerned.isdisjoint(directory(view).named(group.name)):
            found |= {member.uid for member in group.members.all()}
    return found - {change.author.uid if change.author else ""}

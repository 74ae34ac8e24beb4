"""Verdicts: what the rules find, with proof. They are reached on the whole graph, and shown as far as allowed."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from django.utils import timezone
from pydantic import BaseModel

from infra.ids import derived_id
from knowledge.evidence import Cited
from knowledge.graph.directory import Entity, directory
from knowledge.graph.facts import Fact
from knowledge.graph.overlay import Overlay
from knowledge.impact import changes, unread
from knowledge.impact.dependents import Severity
from knowledge.impact.rules import RULES, Finding, Focus, Outcome, Rule, World, world
from knowledge.impact.rules.registry import UnreadEdits
from knowledge.impact.rules.unread import UNREAD_EDIT
from knowledge.impact.rules.world import PREDICATES, has_limits
from knowledge.models import Change
from knowledge.records import Record
from knowledge.schema import View
from knowledge.vocabulary import stored_as

HIDDEN = "The proof draws on a document that you may not read."


class Step(BaseModel):
    id: str
    subject: str
    predicate: str
    object: str
    subject_kind: str
    object_kind: str
    quote: Cited

    @classmethod
    def of(cls, fact: Fact) -> "Step":
        return cls(
            id=fact.id,
            subject=fact.subject.name,
            predicate=fact.predicate,
            object=fact.object.name,
            subject_kind=fact.subject.kind,
            object_kind=fact.object.kind,
            quote=Cited.keep(fact.supports[0].citation),
        )


class Proof(BaseModel):
    explanation: str
    cause: str = ""
    routes: list[list[str]] = []
    dependency: list[Step] = []  # the steps of every route
    obligation: list[Step] = []
    conflict: list[Step] = []
    quotes: list[Cited] = []
    next_steps: list[str] = []
    notice_by: date | None = None

    @classmethod
    def of(cls, finding: Finding) -> "Proof":
        return cls(
            explanation=finding.explanation,
            cause=finding.cause.name if finding.cause else "",
            routes=[[one.name for one in stops(finding.subject, route)] for route in finding.routes],
            dependency=_steps(fact for route in finding.routes for fact in route),
            obligation=_steps(finding.terms),
            conflict=_steps(finding.conflict),
            quotes=[Cited.keep(citation) for citation in finding.quotes],
            next_steps=list(finding.next_steps),
            notice_by=finding.notice_by,
        )

    @property
    def evidence(self) -> list[Cited]:
        steps = (*self.dependency, *self.obligation, *self.conflict)
        return list(dict.fromkeys([*(step.quote for step in steps), *self.quotes]))


def notice_due(day: date | None) -> str:
    return f" Notice {'was' if day < timezone.localdate() else 'is'} due by {day}." if day else ""


class Verdict(Record):
    """Its key is its change, and its state is its outcome."""

    label = "Verdict"

    rule: str
    subject: str
    subject_id: str
    subject_kind: str
    cause_id: str
    is_new: bool
    needs_case: bool
    severity: Severity
    proof: Proof

    @property
    def is_unread_edit(self) -> bool:
        return self.rule == UNREAD_EDIT and self.state == Outcome.UNKNOWN

    @classmethod
    def reached(cls, rule: Rule, finding: Finding, *, change: Change | None = None, is_new: bool = False) -> "Verdict":
        return cls(
            id=derived_id(change and change.uid, rule.name, *finding.key),
            key=change.uid if change else None,
            state=finding.outcome,
            sources=sorted(sources_of(finding)),
            rule=rule.name,
            subject=finding.subject.name,
            subject_id=finding.subject.id,
            subject_kind=finding.subject.kind,
            cause_id=finding.key[1],
            is_new=is_new,
            needs_case=finding.outcome == Outcome.IMPACTED and finding.needs_case,
            severity=finding.severity,
            proof=Proof.of(finding),
        )


def stops(origin: Entity, route: Sequence[Fact]) -> list[Entity]:
    found = [origin]
    for fact in route:
        found.append(fact.other(found[-1]))
    return found


def _steps(found: Iterable[Fact]) -> list[Step]:
    return [Step.of(fact) for fact in dict.fromkeys(found)]


def sources_of(finding: Finding) -> set[int]:
    found = [*(fact for route in finding.routes for fact in route), *finding.terms, *finding.conflict]
    named = {finding.subject, *finding.named, *(end for fact in found for end in (fact.subject, fact.object))}
    cited = {fact.supports[0].source.number for fact in found} | {citation.source for citation in finding.quotes}
    return cited | {one.named_by for one in (*named, finding.cause) if one}


def seen_by(view: View, verdicts: Iterable[Verdict]) -> list[Verdict]:
    """Breaches first. A hidden link hides the proof and leaves the verdict; a hidden subject hides both."""
    found = []
    for verdict in verdicts:
        if view.scope.reads_all(verdict.sources):
            found.append(verdict)
        elif subject := directory(view).get(verdict.subject_id):
            hidden = {"subject": subject.name, "cause_id": "", "sources": [subject.named_by]}
            found.append(verdict.model_copy(update=hidden | {"proof": Proof(explanation=HIDDEN)}))
    return sorted(found, key=lambda one: (list(Outcome).index(Outcome(one.state)), one.rule, one.subject))


def doubted(verdicts: Iterable[Verdict], subjects: Collection[str]) -> list[Verdict]:
    """No all-clear stands for these subjects, which may rest on an edit that nobody has judged."""

    def unknown(verdict: Verdict) -> Verdict:
        said = f"{verdict.proof.explanation} But an edit to a contract was not understood, and may change that."
        proof = verdict.proof.model_copy(update={"explanation": said})
        return verdict.model_copy(update={"state": Outcome.UNKNOWN, "proof": proof})

    cleared = (Outcome.ALLOWED, Outcome.NO_DEPENDENCY)
    return [unknown(one) if one.state in cleared and one.subject_id in subjects else one for one in verdicts]


def may_matter(change: Change) -> bool:
    """Without loading anything. A deletion lists no facts, and a status may change alone."""
    touched = {stored_as(fact["predicate"]) for fact in change.facts}
    listed = {id for fact in change.facts for id in (fact["subject_id"], fact["object_id"])}
    is_plain = change.kind in (Change.Kind.VERSION, Change.Kind.UPLOAD) and set(change.nodes) <= listed
    return not is_plain or bool(change.vendors) or not touched.isdisjoint([*PREDICATES, "SUPERSEDES", "APPROVED"])


@dataclass(frozen=True)
class Assessment:
    """A change, with the graph on either side of it."""

    change: Change
    after: View
    before: View | None  # None where that was erased

    def focus(self, rule: Rule) -> Focus:
        change, known = self.change, directory(self.after)
        focus = Focus(
            timezone.localdate(),
            added=frozenset(self._added()),
            announced=change.created_at.date() if change.created_at else None,
            effective=change.effective_at.date(),
            is_listed=self._is_listed,
        )
        if rule.name == UNREAD_EDIT:
            return replace(focus, unread=self._unread)
        # A change that only moves some vendors, or retires some services, is judged for those alone.
        stated = [fact for fact in changes.facts_of(change) if stored_as(fact.predicate) in PREDICATES]
        ends = {"PROCESSES_IN": "subject_id", "DEPRECATES": "object_id"}
        if (
            stated
            and all(fact.predicate in rule.about & ends.keys() for fact in stated)
            and not self._binds_a_customer()
        ):
            causes = (known.get(getattr(fact, ends[fact.predicate])) for fact in stated)
            return replace(focus, causes=frozenset(filter(None, causes)))
        return focus

    @cached_property
    def _unread(self) -> UnreadEdits | None:
        return unread.find(self.after, self.change, set(self._added()))

    @cached_property
    def _is_listed(self) -> bool:
        return any(re.search(r"(?i)sub.?processor", str(one)) for one in (self.change.path, *self.change.edits))

    @cached_property
    def rules(self) -> list[Rule]:
        """Those that can have something to say about it."""
        is_stored = not isinstance(self.after, Overlay)  # only the stored graph can be asked whether it has limits
        is_checked = may_matter(self.change) and bool(self.change.vendors or not is_stored or has_limits(self.after))
        return [rule for rule in RULES.values() if (self._unread if rule.name == UNREAD_EDIT else is_checked)]

    def _binds_a_customer(self) -> bool:
        papers, facts = directory(self.after).records.get(self.change.source, ()), world(self.after)
        return any(fact.object in papers for one in facts.customers for fact in facts.of(one, "BOUND_BY"))

    def _added(self) -> Iterator[Entity]:
        """Vendors that a new version puts on a list of sub-processors, or that it is the first to bring into use."""
        if self.change.kind != Change.Kind.VERSION or self.before is None:
            return
        known, earlier = directory(self.after), directory(self.before)
        if self._is_listed:
            yield from filter(None, map(known.get, self.change.vendors))
        links = (f for f in changes.facts_of(self.change) if f.added and stored_as(f.predicate) == "DEPENDS_ON")
        if vendors := [one for fact in links if (one := known.get(fact.object_id)) and one.kind == "vendor"]:
            then = world(self.before)
            in_use = {one for customer in then.customers for one in then.reached(customer)}
            yield from (one for one in vendors if earlier.get(one.id) not in in_use)

    def verdicts(self, known_breaches: Collection[tuple[str, str, str]] = ()) -> list[Verdict]:
        """Of the rules that it bears on. With no graph from before, `known_breaches` tell which are not new."""
        found = []
        touched = {fact["predicate"] for fact in self.change.facts}
        for rule in self.rules:
            focus = self.focus(rule)
            findings = list(rule.evaluate(world(self.after), focus))
            earlier = self._earlier(rule, focus, known_breaches)
            breaches = {one.key: one for one in findings if one.outcome == Outcome.IMPACTED}
            fresh = {
                key
                for key, one in breaches.items()
                if key not in earlier or not one.extent <= (earlier[key] or one.extent)
            }
            if self.before is None:
                fresh = {key for key in fresh if breaches[key].needs_case}
            if rule.is_about_an_event or touched & rule.about or fresh or earlier.keys() - breaches.keys():
                found += [Verdict.reached(rule, one, change=self.change, is_new=one.key in fresh) for one in findings]
        return doubted(found, {one.subject_id for one in found if one.is_unread_edit})

    def _earlier(
        self, rule: Rule, focus: Focus, known_breaches: Collection[tuple[str, str, str]]
    ) -> dict[tuple[str, str], frozenset[str]]:
        """The breaches before the change, by the ids that their entities have after it."""
        if rule.is_about_an_event:
            return {}
        if self.before is None:
            return {(subject, cause): frozenset() for name, subject, cause in known_breaches if name == rule.name}
        earlier, known = directory(self.before), directory(self.after)
        causes = frozenset(filter(None, (earlier.get(one.id) for one in focus.causes)))
        findings = (
            rule.evaluate(world(self.before), replace(focus, causes=causes, added=frozenset()))
            if causes or not focus.causes
            else ()
        )

        def now(id: str) -> str:
            return entity.id if (entity := known.get(id)) else id

        return {(now(one.key[0]), now(one.key[1])): one.extent for one in findings if one.outcome == Outcome.IMPACTED}


def evaluate(rule: Rule, facts: World, focus: Focus) -> list[Verdict]:
    return [Verdict.reached(rule, finding) for finding in rule.evaluate(facts, focus)]

"""Whether a dependent still holds. It is worked out on every read, so it never waits for a job."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from django.db.models import Q

from infra.caches import Recent
from infra.choices import Inline
from infra.ids import derived_id
from knowledge.evidence import Cited
from knowledge.graph import facts, overlay
from knowledge.graph.directory import Entity, directory
from knowledge.graph.facts import Fact
from knowledge.impact import changes, lineage
from knowledge.impact.authority import Authority, Standing, Status
from knowledge.impact.basis import Basis, HeldFact, Slot
from knowledge.impact.dependents import RETIRED, Dependent
from knowledge.impact.diff import Edit
from knowledge.models import Change
from knowledge.schema import View, open_whole
from knowledge.vocabulary import PREDICATES
from tenants.models import Resource
from tenants.scope import Scope

HIDDEN = "It relies on something that has changed in a document which you may not read."
_MAX_NAMES = 8
_ASIDE = re.compile(r"status|context|background|options|alternatives|references|links|history", re.I)
_FIELD = re.compile(
    r"(?:status|date|approv|decider|author|reviewer|super[sc]ede|replace|effective|scope)[\w -]{0,12}:", re.I
)

_edits: Recent[list[Edit]] = Recent(64)
_of_the_graph: Recent[list["Reason"]] = Recent(2048)


class State(Inline, StrEnum):
    FRESH = "fresh"
    STALE = "stale"
    CONFLICT = "conflict"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Reason:
    state: State
    text: str
    was: str = ""  # what was told
    now: str = ""  # what holds
    stale: Cited | None = None
    current: Cited | None = None
    change: str | None = None
    sources: frozenset[int] = frozenset()  # that its words draw on
    nodes: frozenset[str] = frozenset()
    key: str = field(default="")

    def __post_init__(self) -> None:
        cited = {one.source for one in (self.stale, self.current) if one}
        object.__setattr__(self, "sources", self.sources | cited)
        object.__setattr__(self, "key", self.key or derived_id(self.text, self.change))

    def seen_by(self, scope: Scope) -> "Reason":
        if scope.reads_all(self.sources):
            return self
        return Reason(self.state, HIDDEN, key=self.key)


def state_of(reasons: Collection[Reason]) -> State:
    states = {reason.state for reason in reasons}
    return next((state for state in (State.STALE, State.CONFLICT, State.UNKNOWN) if state in states), State.FRESH)


class Checker:
    """Facts and decisions are checked on the whole graph, so that a hidden change still blocks an action.

    What a list has gained is checked as its reader sees it: a hidden addition is none of their business.
    """

    def __init__(self, view: View, *, whole: View | None = None, supposed: Change | None = None) -> None:
        self._view, self._given, self._supposed = view, whole, supposed
        self._later: dict[tuple[int, int], list[tuple[Change, Sequence[Edit]]]] = {}

    @cached_property
    def _whole(self) -> View:
        return self._given or open_whole(self._view)

    @cached_property
    def _authority(self) -> Authority:
        return Authority(self._whole)

    def reasons(self, dependent: Dependent) -> list[Reason]:
        """Not yet fit to show: see `Reason.seen_by`."""
        basis = dependent.basis
        if dependent.is_withdrawn or self.deleted(basis.sources):
            found = [Reason(State.STALE, changes.WITHDRAWN)]
        else:
            found = [*self._statements(basis.statements), *self._rewritten(basis.records), *self._graph(basis)]
            for id in basis.decisions:
                found += self._decision(id, needs_authority=dependent.needs_authority)
        if dependent.state == RETIRED and not found:
            found = [Reason(State.STALE, "It was retired or replaced by its keeper.")]
        return [replace(one, change=one.change or dependent.reported.get(one.key)) for one in found]

    def brought_forward(self, dependent: Dependent) -> Basis:
        """For what succeeds it: its statements and lists as they read now, and the facts and decisions that hold."""
        basis, readable = dependent.basis, self._view.scope.readable
        fates = {one: self.fate(one) for one in basis.statements if one.source in readable}
        stated = (one for one in basis.facts if one.quote.source in readable)
        needs_authority = dependent.needs_authority
        return Basis(
            statements=tuple(filter(None, (fate.current if fate else one for one, fate in fates.items()))),
            facts=tuple(one for one in stated if not any(self._facts([one]))),
            slots=tuple(slot.filled(self._view) for slot in basis.slots),
            decisions=tuple(id for id in basis.decisions if not self._decision(id, needs_authority=needs_authority)),
        )

    def deleted(self, numbers: Collection[int]) -> bool:
        scope = self._view.scope
        missing = {number for number in numbers if number not in scope.readable}
        left = Resource.objects.filter(organization=scope.organization, number__in=missing)
        return bool(missing) and left.count() < len(missing)

    def fate(self, statement: Cited, *, is_listed: bool = False) -> lineage.Fate | None:
        self._load([statement])
        return lineage.follow(statement, self._later[statement.source, statement.version], is_listed=is_listed)

    def _load(self, statements: Sequence[Cited]) -> None:
        if not (wanted := {(one.source, one.version) for one in statements} - self._later.keys()):
            return
        since = Q(source__in={source for source, _ in wanted}, version__gt=min(version for _, version in wanted))
        stored = Change.objects.filter(
            since, organization=self._view.scope.organization, kind=Change.Kind.VERSION, state=Change.State.IN_FORCE
        )
        found = list(stored.defer("edits", "facts", "nodes", "vendors").order_by("version"))
        for source, version in wanted:
            later = [one for one in found if one.source == source and (one.version or 0) > version]
            self._later[source, version] = [(one, self._edits(one)) for one in later]
            if (supposed := self._supposed) and supposed.source == source:
                self._later[source, version].append((supposed, changes.edits_of(supposed)))

    @staticmethod
    def _edits(change: Change) -> list[Edit]:
        return _edits.get(change.uid, lambda: changes.edits_of(change))

    def _statements(self, statements: Sequence[Cited]) -> Iterator[Reason]:
        self._load(statements)
        neighbours = Counter((one.source, one.part) for one in statements)
        for held in statements:
            if fate := self.fate(held, is_listed=neighbours[held.source, held.part] > 1):
                now = f"“{fate.current.quote}{fate.sequel}”" if fate.current else "It was removed."
                if fate.note:
                    now = fate.note
                elif fate.is_extended:
                    now = f"It must be read with: {now}"
                elif fate.current and fate.current.quote == held.quote:
                    now = f"It was moved to {fate.current.where or 'another section'}, where it means something else."
                elif fate.change.is_truncated:
                    now = "Too much of the document changed to say what became of it."
                text = f"{held.path} said “{held.quote}” Now: {now}"
                yield Reason(State.STALE, text, f"“{held.quote}”", now, held, fate.current, fate.change.uid)

    def _rewritten(self, records: Sequence[Cited]) -> Iterator[Reason]:
        """A record's own fields are left to `Authority`, and its background decides nothing."""
        self._load(records)
        for record in records:
            for change, edits in self._later[record.source, record.version][::-1]:
                texts = ((e, e.before or e.after or "") for e in edits if e.material and not _ASIDE.search(e.section))
                if edit := next((e for e, text in texts if not (_FIELD.match(text) or _ASIDE.fullmatch(text))), None):
                    old, new = changes.source_of(change, before=True), changes.source_of(change)
                    was, now = (f"“{text}”" if text else "" for text in (edit.before, edit.after))
                    text = f"The decision in {record.path} was rewritten. {change.summary}"
                    stale, current = (
                        edit.old.cite(old) if edit.old else record,
                        edit.new.cite(new) if edit.new else None,
                    )
                    yield Reason(State.STALE, text, was or f"“{record.quote}”", now or text, stale, current, change.uid)
                    break

    def _graph(self, basis: Basis) -> list[Reason]:
        if not (basis.facts or basis.slots):
            return []

        def check() -> list[Reason]:
            lost = list(self._facts(basis.facts))
            explained = {node for reason in lost for node in reason.nodes}
            return lost + [reason for slot in basis.slots for reason in self._slot(slot, explained)]

        stamp = self._view.scope.organization.access_stamp
        return _of_the_graph.get((self._view.cache_key, stamp, basis.facts, basis.slots), check)

    def _facts(self, held: Sequence[HeldFact]) -> Iterator[Reason]:
        known = directory(self._whole)
        ends = {end for one in held for id in (one.subject, one.object) if (end := known.get(id))}
        around: dict[tuple[Entity | None, str, bool], list[Fact]] = defaultdict(list)
        for fact in facts.around(self._whole, ends, {one.predicate for one in held}) if held else ():
            around[fact.subject, fact.id.split(".")[1], True].append(fact)
            around[fact.object, fact.id.split(".")[1], False].append(fact)
        for one in held:
            subject, object = known.get(one.subject), known.get(one.object)
            has_one = PREDICATES[one.predicate].has_one_subject
            beside: list[Fact] = around[(object, one.predicate, False) if has_one else (subject, one.predicate, True)]
            same = next((fact for fact in beside if fact.subject == subject and fact.object == object), None)
            nodes = frozenset([one.subject, one.object])
            if same and has_one and facts.disagree(beside) and not same.is_confirmed:
                text = f"The documents disagree: {'; '.join(fact.sentence for fact in beside)}."
                yield Reason(State.CONFLICT, text, f"{same.sentence}.", text, sources=_sources(beside), nodes=nodes)
            elif not same:
                reads = PREDICATES[one.predicate].reads
                was = f"{subject.name} {reads} {object.name}." if subject and object else one.said
                shown = [fact for fact in beside if fact.supports[0].source.number == one.quote.source] or beside
                now = " ".join(f"{fact.sentence}." for fact in shown[:_MAX_NAMES]) or "No source says so any longer."
                yield Reason(
                    State.STALE,
                    f"No longer true: {was} Now: {now}",
                    was,
                    now,
                    one.quote,
                    Cited.keep(shown[0].supports[0].citation) if shown else None,
                    sources=_sources(shown) | _naming(subject, object),
                    nodes=nodes | {fact.other(object if has_one else subject).id for fact in shown},  # type: ignore[arg-type]
                )

    def _slot(self, slot: Slot, explained: set[str]) -> Iterator[Reason]:
        known = directory(self._view)
        present = slot.read(self._view)
        listed = {id: known.get(id) for id in slot.members}
        gained = [one for one in present if one not in set(listed.values()) and one.id not in explained]
        lost = [id for id, one in listed.items() if one not in present and id not in explained]
        if lost and self._whole is not self._view:
            hidden, everything = slot.read(self._whole), directory(self._whole)
            lost = [id for id in lost if everything.get(id) not in hidden]
        if not (gained or lost):
            return
        entity, gone = known.get(slot.entity), [one for id in lost if (one := listed[id])]
        proof = [fact for one in gained[:_MAX_NAMES] for fact in present[one][:1]]
        said = [f"{'In addition, ' * bool(listed)}{fact.sentence}." for fact in proof] or (
            [f"It also has {_names(gained)}."] if gained else []
        )
        if lost:
            said.append(f"It no longer has {_names(gone) if len(gone) == len(lost) else 'all that it had'}.")
        was = f"{_title(slot, entity)}: {_names([one for one in listed.values() if one]) or 'none'}."
        yield Reason(
            State.STALE,
            f"A list has changed. {was} Now: {' '.join(said)}",
            was,
            " ".join(said),
            current=Cited.keep(proof[0].supports[0].citation) if proof else None,
            sources=_sources(proof) | _naming(entity, *gained[:_MAX_NAMES], *listed.values()),
            nodes=frozenset([slot.entity, *lost, *(node for one in gained for node in one.nodes)]),
        )

    def _decision(self, id: str, *, needs_authority: bool) -> list[Reason]:
        decision = directory(self._whole).get(id)
        if (
            decision is None
            or decision.kind != "decision"
            or (isinstance(self._whole, overlay.Overlay) and id in self._whole.removed)
        ):
            return [Reason(State.STALE, "No source holds the decision that it relied on any longer.")]
        standing = self._authority.of(decision)
        if needs_authority:
            state = _FOR_ACTIONS.get(standing.status)
        else:  # as in answers, a record counts on its own word
            is_over = standing.record.in_force is False
            state = _FOR_ACTIONS[standing.status] if is_over and standing.status != Status.CURRENT else None
        return [_of_standing(state, standing)] if state else []


_FOR_ACTIONS = {
    Status.REPLACED: State.STALE,
    Status.PROPOSED: State.STALE,
    Status.CONFLICT: State.CONFLICT,
    Status.SCHEDULED: State.UNKNOWN,
    Status.UNAUTHORISED: State.UNKNOWN,
}


def _of_standing(state: State, standing: Standing) -> Reason:
    current = Cited.keep(standing.successor.wording) if standing.successor else None
    involved = [standing.decision, *(end for fact in standing.proof for end in (fact.subject, fact.object))]
    return Reason(
        state,
        standing.why,
        f"{standing.decision.name}: “{standing.wording.quote}”",
        f"{standing.why} “{current.quote}”" if current else standing.why,
        Cited.keep(standing.wording),
        current,
        sources=frozenset(standing.sources),
        nodes=frozenset(node for one in involved for node in one.nodes),
    )


def _title(slot: Slot, entity: Entity | None) -> str:
    name = entity.name if entity else "it"
    if slot.is_deep:
        return f"What {name} rests on" if slot.outward else f"What rests on {name}"
    if not slot.predicate:
        return f"Every {' and '.join(slot.kinds).replace('_', ' ')}"
    reads = PREDICATES[slot.predicate].reads
    return f"{name} {reads}" if slot.outward else f"Who or what {reads} {name if slot.entity else 'something'}"


def _names(entities: Sequence[Entity]) -> str:
    more = f" and {len(entities) - _MAX_NAMES:,} more" if len(entities) > _MAX_NAMES else ""
    return ", ".join(one.name for one in entities[:_MAX_NAMES]) + more


def _sources(found: Sequence[Fact]) -> frozenset[int]:
    ends = (end for fact in found for end in (fact.subject, fact.object))
    return frozenset(fact.supports[0].source.number for fact in found) | _naming(*ends)


def _naming(*entities: Entity | None) -> frozenset[int]:
    return frozenset(one.named_by for one in entities if one)

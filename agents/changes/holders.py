"""Finding who and what still holds the old answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from agents.changes import repeats
from infra.ids import derived_id
from infra.text import shorten
from knowledge.graph import overlay
from knowledge.graph.directory import directory
from knowledge.impact import dependents, holdings
from knowledge.impact.basis import ANYWHERE, source_anchor
from knowledge.impact.dependents import Dependent, Kind
from knowledge.impact.freshness import Checker, Reason, State
from knowledge.impact.holdings import Holding
from knowledge.models import Change
from knowledge.schema import View, open_graph
from tenants.scope import colleague_scope

_MAX_REASONS = 4


@dataclass
class Trace:
    """Nothing of it is stored yet."""

    holdings: list[Holding] = field(default_factory=list)
    reached: list[Dependent] = field(default_factory=list)  # with what this change adds to `reported`
    mended: list[Dependent] = field(default_factory=list)


class Checkers:
    """One for each keeper, since a list is checked as its reader sees it."""

    def __init__(self, whole: View, supposed: Change | None = None) -> None:
        @cache
        def checker(keeper: str) -> Checker:
            scope = colleague_scope(whole.scope, keeper)
            view = open_graph(scope) if scope else whole
            if scope and isinstance(whole, overlay.Overlay):
                view = overlay.suppose(view, whole.editions, removed=whole.removed)
            return Checker(view, whole=whole, supposed=supposed)

        self._checker = checker

    def of(self, dependent: Dependent) -> Checker:
        return self._checker(dependent.keeper if dependent.basis.slots else "")

    def unreported(self, dependent: Dependent) -> list[Reason]:
        return [one for one in self.of(dependent).reasons(dependent) if one.key not in dependent.reported]


def candidates(view: View, sources: Iterable[int], nodes: Sequence[str], *, anywhere: bool) -> list[Dependent]:
    anchors = {*map(source_anchor, sources), *nodes, *([ANYWHERE] if anywhere else [])}
    if nodes and dependents.any_exist(view):  # an anchor has the id that its entity had then, which is one of its nodes
        anchors |= {node for id in nodes if (entity := directory(view).get(id)) for node in (entity.id, *entity.nodes)}
    return dependents.anchored(view, anchors)


def trace(view: View, change: Change, *, before: View | None = None) -> Trace:
    """`view` is the whole graph after the change. With `before`, the change is only supposed."""
    is_wide = bool(change.nodes) or change.kind != Change.Kind.VERSION
    found = {one.id: one for one in candidates(view, [change.source], change.nodes, anywhere=is_wide)}
    for one in repeats.find(before or view, change):
        found[one.id] = one.model_copy(update={"reported": found[one.id].reported} if one.id in found else {})
    checkers, earlier = Checkers(view, change if before else None), before and Checkers(before)
    result, hit = Trace(), {}
    for dependent in found.values():
        checker = checkers.of(dependent)
        is_rewritten = dependent.repeats and (
            checker.deleted([dependent.repeats.source]) or checker.fate(dependent.repeats)
        )
        reasons = [] if is_rewritten else checker.reasons(dependent)
        known = {*dependent.reported, *(r.key for r in (earlier.unreported(dependent) if earlier else ()))}
        if is_rewritten or (dependent.reported and not reasons):
            result.mended.append(dependent)
            own = _holds_again(dependent) if dependent.kind == Kind.ANSWER else []
        else:
            own = [one for one in reasons if one.key not in known and _follows_from(one, change)]
        if own:
            hit[dependent.id] = dependent, own
            reported = dependent.reported | {one.key: change.uid for one in own} if reasons else {}
            result.reached.append(dependent.model_copy(update={"reported": reported}))
    result.holdings = _ranked(view, change, hit)
    return result


def _follows_from(reason: Reason, change: Change) -> bool:
    """Two changes may be in the graph before either is traced, so each takes only the reasons that it can explain."""
    if reason.change or change.kind not in (Change.Kind.VERSION, Change.Kind.UPLOAD):
        return reason.change in (None, change.uid)
    return change.source in reason.sources or not reason.nodes.isdisjoint(change.nodes)


def _holds_again(dependent: Dependent) -> list[Reason]:
    quotes = dependent.basis.quotes[:_MAX_REASONS]
    now = " ".join(["The first answer holds again.", *(f"“{one.quote}”" for one in quotes)])
    sources = frozenset(dependent.basis.sources)
    return [Reason(State.STALE, now, "", now, sources=sources)]


def _ranked(view: View, change: Change, hit: dict[str, tuple[Dependent, list[Reason]]]) -> list[Holding]:
    edges = {(id, parent) for id, (one, _) in hit.items() for parent in one.via if parent in hit}
    for id, (one, _) in hit.items():
        if one.repeats:
            edges |= {(fact.subject.id, id) for fact in repeats.links_to(view, one.repeats.path)}
    reach, deadlines = holdings.reach(edges), {id: one.due for id, (one, _) in hit.items()}
    paths = {id: _path(id, hit) for id in hit}
    for id, path in paths.items():
        for parent in path:
            deadlines[parent] = min(filter(None, (deadlines[parent], hit[id][0].due)), default=None)
    found = [
        _holding(change, one, reasons).model_copy(
            update={"via": paths[id], "deadline": deadlines[id], "reach": reach.get(id, 0.0)}
        )
        for id, (one, reasons) in hit.items()
    ]
    return sorted(found, key=lambda one: -one.harm.score)


def _path(id: str, hit: dict[str, tuple[Dependent, list[Reason]]]) -> list[str]:
    path = [id]
    while parent := next((one for one in hit[path[0]][0].via if one in hit and one not in path), None):
        path.insert(0, parent)
    return path[:-1]


def _holding(change: Change, dependent: Dependent, reasons: list[Reason]) -> Holding:
    # A sentence and the fact that it states are one thing to their reader.
    quoted = {(one.stale.source, one.stale.start) for one in reasons if one.stale and one.change}
    reasons = [
        one for one in reasons if one.change or not one.stale or (one.stale.source, one.stale.start) not in quoted
    ]
    shown = reasons[:_MAX_REASONS]
    sources = {number for one in shown for number in one.sources} | ({change.source} if change.resource_id else set())
    if dependent.repeats:
        sources.add(dependent.repeats.source)
    is_shown = not dependent.is_withdrawn and (change.resource_id or not change.pk)  # a deletion is private
    return Holding(
        id=derived_id(change.uid, dependent.id, [one.key for one in shown]),
        key=change.uid,
        sources=sorted(sources | (set(dependent.sources) if dependent.name and is_shown else set())),
        dependent=dependent.id,
        kind=dependent.kind,
        keeper=dependent.keeper,
        is_private=bool(dependent.owner) or not is_shown,
        name=dependent.name if dependent.kind != Kind.DOCUMENT or is_shown else "",
        agent=dependent.agent,
        was=shorten(" ".join(dict.fromkeys(one.was for one in shown if one.was)), 2000),
        now=shorten(" ".join(dict.fromkeys(one.now or one.text for one in shown)), 2000),
        stale=next((one.stale for one in shown if one.stale), None),
        current=next((one.current for one in shown if one.current), None),
        is_stale=any(one.state == State.STALE for one in reasons),
        severity=dependent.severity or holdings.USUAL_SEVERITY[dependent.kind],
        repeats=dependent.repeats,
    )

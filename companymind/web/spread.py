"""How a change spread, as hops for the page's story and as floors for its 3D view."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agents.tools.cases import CaseOut
from companymind.web.drawing import Drawing
from impact.models import HoldingState, Kind
from impact.reports import HolderOut, Impact, VerdictOut
from impact.rules import Outcome
from knowledge.graph.shapes import FactOut

# From the bottom up. A kind that no floor lists goes with the services.
FLOORS = {
    "The change": ("change", "region", "decision"),
    "Vendors": ("vendor",),
    "Services": (),
    "Products": ("product",),
    "Customers": ("customer", "contract"),
    "People and what they hold": ("person", "team", "holder"),
}
_FLOOR_OF = {kind: floor for floor, kinds in FLOORS.items() for kind in kinds}
_ORIGIN = "change"
_MAX_DRAWN = 25  # verdicts, and holders


@dataclass
class Spread:
    impact: Impact
    cases: Sequence[CaseOut]

    @cached_property
    def reached(self) -> list[VerdictOut]:
        return [verdict for verdict in self.impact.verdicts if verdict.verdict != Outcome.NO_DEPENDENCY]

    @property
    def breaches(self) -> list[VerdictOut]:
        return [verdict for verdict in self.impact.verdicts if verdict.verdict == Outcome.IMPACTED]

    @property
    def questions(self) -> list[str]:
        """Those that would settle the suspected breaches."""
        return list(dict.fromkeys(filter(None, (verdict.question for verdict in self.impact.verdicts))))

    @property
    def unknowns(self) -> list[VerdictOut]:
        return [verdict for verdict in self.impact.verdicts if verdict.verdict == Outcome.UNKNOWN]

    @property
    def hops(self) -> list[list[str]]:
        """The names at each distance from the cause."""
        distance: dict[str, int] = {}
        for route in (route for verdict in self.reached for route in verdict.routes):
            for hop, name in enumerate(reversed(route)):
                distance[name] = min(hop, distance.get(name, hop))
        names = defaultdict(list)
        for name, hop in sorted(distance.items()):
            names[hop].append(name)
        return [names[hop] for hop in sorted(names)]

    @property
    def waiting(self) -> list[HolderOut]:
        """Not what the agents mend alone: they correct an answer, and block an action that was asked of them."""
        mended = (Kind.ANSWER, Kind.ACTION) if self.impact.is_supposed else (Kind.ANSWER,)
        return [
            one
            for one in self.impact.holders
            if one.state == HoldingState.OPEN and (one.agent or one.kind not in mended)
        ]

    @cached_property
    def drawing(self) -> Drawing:
        drawing, change = Drawing(), self.impact.change
        drawing.node(_ORIGIN, change.path.rpartition("/")[2] if change.path else change.summary, "change")

        def draw(fact: FactOut, **marks: bool) -> None:
            drawing.node(fact.subject_id, fact.subject, fact.subject_kind)
            drawing.node(fact.object_id, fact.object, fact.object_kind)
            drawing.edge(fact.id, fact.subject_id, fact.predicate, fact.object_id, **marks)

        for verdict in self.impact.verdicts[:_MAX_DRAWN]:
            lit = {"lit": True} if verdict.verdict != Outcome.NO_DEPENDENCY else {}
            bad = {"bad": True} if verdict.verdict == Outcome.IMPACTED else {}
            drawing.node(verdict.subject_id, verdict.subject, verdict.subject_kind, **bad)
            for fact in (*verdict.dependency, *verdict.conflict):
                draw(fact, **lit, **bad)
        causes = {verdict.cause for verdict in self.reached}
        for id in [id for id, node in drawing.nodes.items() if node["name"] in causes]:
            drawing.edge(f"{_ORIGIN}.{id}", _ORIGIN, "", id, lit=True)
        for fact in (fact for case in self.cases[:_MAX_DRAWN] for fact in case.ownership):
            draw(fact, lit=True)

        held = {holder.name: f"holder{at}" for at, holder in enumerate(self.impact.holders[:_MAX_DRAWN])}
        for at, holder in enumerate(self.impact.holders[:_MAX_DRAWN]):
            drawing.node(id := f"holder{at}", holder.name, "holder", bad=holder.state == HoldingState.OPEN)
            drawing.edge(f"{id}.from", held.get(holder.path[-2], _ORIGIN), "", id, lit=True)
        for node in drawing.nodes.values():
            node["floor"] = _FLOOR_OF.get(node["kind"], "The change" if node["name"] in causes else "Services")
        return drawing

    @property
    def floors(self) -> list[str]:
        used = {node["floor"] for node in self.drawing.nodes.values()}
        return [floor for floor in FLOORS if floor in used]

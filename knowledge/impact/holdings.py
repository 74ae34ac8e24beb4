"""Holdings: that a dependent held the old answer at a change, how soon that does harm, and whether it is mended."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from enum import StrEnum

from django.utils import timezone
from pydantic import BaseModel, Field

from infra.choices import Inline
from infra.cypher import Queries
from knowledge import records
from knowledge.evidence import Cited
from knowledge.graph import ranking
from knowledge.impact.dependents import Dependent, Kind, Severity
from knowledge.records import Record
from knowledge.schema import View

QUERIES = Queries(__file__)

USUAL_SEVERITY = {
    Kind.ACTION: Severity.CRITICAL,
    Kind.RULE: Severity.HIGH,
    Kind.PLAN: Severity.HIGH,
    Kind.ANSWER: Severity.MEDIUM,
    Kind.MEMORY: Severity.MEDIUM,
    Kind.DOCUMENT: Severity.MEDIUM,
}
_WEIGHTS = {Severity.LOW: 0.25, Severity.MEDIUM: 0.5, Severity.HIGH: 0.75, Severity.CRITICAL: 1.0}
_HALVING_DAYS = 7


class State(Inline, StrEnum):
    OPEN = "open"
    RESOLVED = "resolved"
    DISMISSED = "dismissed"  # a person found that it needs no mending


class Harm(BaseModel):
    severity: Severity
    deadline: datetime | None
    urgency: float = Field(description="1 when the deadline is now, ½ when it is a week off, and 0 with none.")
    reach: float = Field(description="Its PageRank in what relies on or links to the holders, from 0 to 1.")
    score: float = Field(description="The severity's weight × (1 + 2 × urgency) × (1 + reach).")


class Patch(BaseModel):
    document_id: str
    path: str
    before: str
    after: str


class Holding(Record):
    """Its key is its change. The task that mends it has its id."""

    label = "Holding"

    state: str = State.OPEN
    dependent: str
    kind: Kind
    keeper: str
    is_private: bool
    name: str = ""
    agent: str = ""
    was: str  # what it holds
    now: str
    stale: Cited | None = None
    current: Cited | None = None
    is_stale: bool = True  # or else it is only in doubt
    via: list[str] = []  # the dependents between it and the change, nearest the change first
    severity: Severity
    deadline: datetime | None = None  # its own, or the nearest of all that is derived from it
    reach: float = 0.0
    repeats: Cited | None = None
    patch: Patch | None = None
    progress: str = ""

    @property
    def harm(self) -> Harm:
        days = max((self.deadline - timezone.now()).total_seconds() / 86_400, 0) if self.deadline else None
        urgency = 0.0 if days is None else _HALVING_DAYS / (_HALVING_DAYS + days)
        score = _WEIGHTS[self.severity] * (1 + 2 * urgency) * (1 + self.reach)
        return Harm(
            severity=self.severity,
            deadline=self.deadline,
            urgency=round(urgency, 3),
            reach=round(self.reach, 3),
            score=round(score, 3),
        )


def reach(edges: Collection[tuple[str, str]]) -> Mapping[str, float]:
    """An edge runs from what relies to what it relies on. Whatever nothing relies on has 0."""
    ranks = ranking.pagerank(edges)
    least, most = min(ranks.values(), default=0), max(ranks.values(), default=0)
    return {id: (rank - least) / (most - least) if most > least else 0.0 for id, rank in ranks.items()}


def add(view: View, found: Sequence[Holding]) -> None:
    if found:
        records.add(view, found)
        view.graph.write(QUERIES["link"], rows=[[one.id, one.dependent] for one in found])


def resolve(view: View, dependent: str, progress: str, state: State = State.RESOLVED) -> None:
    for [row] in view.graph.read(QUERIES["open"], id=dependent):
        view.graph.write(QUERIES["finish_task"], id=row["id"])
        records.update(view, Holding.of(row), state=state, progress=progress)


def release(view: View, ids: Sequence[str], progress: str) -> None:
    """Delete these dependents. What is gone needs no mending."""
    for id in ids:
        resolve(view, id, progress)
    records.delete(view, Dependent, ids)

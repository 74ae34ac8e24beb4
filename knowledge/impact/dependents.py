"""Dependents: whatever would be wrong if something that it relies on changed.

One that is derived from others takes a copy of their bases, so refreshing a cached rule does not make fresh an action
that was prepared under the old one. The edge between them stays, to explain how a change reaches it.
"""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from enum import StrEnum

from infra.batches import batched
from infra.choices import Inline
from infra.cypher import Queries
from infra.ids import may_be_ids
from knowledge import records
from knowledge.evidence import Cited
from knowledge.impact.basis import Basis, source_anchor
from knowledge.records import Record
from knowledge.schema import View

QUERIES = Queries(__file__)

RETIRED = "retired"


class Kind(Inline, StrEnum):
    ANSWER = "answer"
    MEMORY = "memory"
    RULE = "rule"
    PLAN = "plan"
    ACTION = "action"
    DOCUMENT = "document"


class Severity(Inline, StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


class Dependent(Record):
    """It has the id of the answer, memory, plan or approval that it stands for. Its key is its conversation."""

    label = "Dependent"

    kind: Kind
    keeper: str = ""  # the member who answers for it
    name: str = ""  # for those that have no record of their own
    agent: str = ""  # the outside agent that registered it
    basis: Basis = Basis()
    via: list[str] = []
    due: datetime | None = None
    severity: Severity | None = None
    repeats: Cited | None = None  # a document's own sentence
    is_withdrawn: bool = False  # a source was deleted, and its basis with it
    reported: dict[str, str] = {}  # the key of each reason that has been traced, and its change

    @property
    def needs_authority(self) -> bool:
        return self.kind in (Kind.PLAN, Kind.ACTION)


def save(view: View, dependent: Dependent, parents: Sequence[Dependent] = ()) -> Dependent:
    basis = dependent.basis
    for parent in parents:
        basis |= parent.basis
    saved = dependent.model_copy(
        update={
            "basis": basis,
            "via": list(dict.fromkeys([*dependent.via, *(parent.id for parent in parents)])),
            "sources": sorted({*dependent.sources, *basis.sources}),
            "is_withdrawn": dependent.is_withdrawn or any(parent.is_withdrawn for parent in parents),
        }
    )
    rewrite(view, [saved])
    return saved


def rewrite(view: View, found: Iterable[Dependent]) -> None:
    for one in found:
        anchors = one.basis.anchors | ({source_anchor(one.repeats.source)} if one.repeats else set())
        view.graph.write(QUERIES["save"], row=one.row(), anchors=sorted(anchors), via=one.via)


def store_traced(view: View, found: Sequence[Dependent]) -> None:
    """Except those that were registered again, retired or deleted since they were read."""
    stored = {one.id: (one.at, one.state) for one in own(view, [one.id for one in found])}
    rewrite(view, [one for one in found if one.repeats or stored.get(one.id) == (one.at, one.state)])


def any_exist(view: View) -> bool:
    return bool(view.graph.read(QUERIES["any"]))


def extended(view: View, dependent: Dependent, more: Basis) -> list[Dependent]:
    """It turned out to rely on more than was recorded, and so does all that was derived from it. Nothing is stored."""
    found, frontier = {dependent.id: dependent}, [dependent.id]
    while frontier:
        derived = (Dependent.of(row) for [row] in view.graph.read(QUERIES["derived"], ids=frontier))
        met = {one.id: one for one in derived if one.id not in found}
        found, frontier = found | met, list(met)
    # Its visibility stays as it was: reasons that a reader may not see are withheld one by one.
    return [one.model_copy(update={"basis": one.basis | more}) for one in found.values()]


def own(view: View, ids: Iterable[str]) -> list[Dependent]:
    """The reader's own and the shared ones. The caller must check their sources before it shows anything of them."""
    wanted = may_be_ids(ids)
    return [Dependent.of(row) for [row] in view.graph.read(QUERIES["own"], ids=wanted)] if wanted else []


def anchored(view: View, anchors: Collection[str], *, retired: bool = False) -> list[Dependent]:
    """Everyone's, oldest first."""
    rows = (
        row
        for some in batched(anchors, 5000)
        for [row] in view.graph.read(QUERIES["anchored"], anchors=some, retired=retired)
    )
    return sorted({row["id"]: Dependent.of(row) for row in rows}.values(), key=lambda one: one.at)


def retire(view: View, id: str) -> None:
    for dependent in own(view, [id]):
        records.update(view, dependent, state=RETIRED)

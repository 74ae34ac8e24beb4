"""Taking a deleted source's words out of the records that outlast it."""

from agents.changes import inbox
from agents.outside import approvals
from knowledge.impact import cases, changes, dependents, holdings
from knowledge.impact.basis import Basis, source_anchor
from knowledge.impact.dependents import Kind
from knowledge.schema import View


def erase(view: View, *numbers: int) -> None:
    """What relied on a deleted source goes on saying that it is stale, and keeps none of its words."""
    cases.blank(view, numbers)
    inbox.blank(view.scope, set(numbers))
    approvals.drawing_on(view.scope, numbers).update(basis=None)
    for one in dependents.anchored(view, [*map(source_anchor, numbers)], retired=True):
        if one.kind == Kind.DOCUMENT:
            holdings.release(view, [one.id], changes.WITHDRAWN)
        else:
            blanked = {"basis": Basis(), "sources": [], "is_withdrawn": True, "owner": one.keeper or one.owner}
            dependents.rewrite(view, [one.model_copy(update=blanked)])

"""Ranking and closing holdings."""

from collections.abc import Collection, Iterable, Mapping

from django.db import transaction
from django.db.models import QuerySet

from impact.models import Dependent, Holding, HoldingState, Kind, Severity, Task, TaskState
from knowledge import projection
from knowledge.graph import ranking
from tenants.scope import Scope

USUAL_SEVERITY = {
    Kind.ACTION: Severity.CRITICAL,
    Kind.RULE: Severity.HIGH,
    Kind.PLAN: Severity.HIGH,
    Kind.ANSWER: Severity.MEDIUM,
    Kind.MEMORY: Severity.MEDIUM,
    Kind.DOCUMENT: Severity.MEDIUM,
}


def reach(edges: Collection[tuple[str, str]]) -> Mapping[str, float]:
    """Return each id's PageRank, scaled from 0 to 1. An edge runs from a dependent to what it relies on."""
    ranks = ranking.pagerank(edges)
    least, most = min(ranks.values(), default=0), max(ranks.values(), default=0)
    return {id: (rank - least) / (most - least) if most > least else 0.0 for id, rank in ranks.items()}


def by_harm(found: Iterable[Holding]) -> list[Holding]:
    """Sort holdings so that the most urgent comes first."""
    return sorted(found, key=lambda holding: -holding.harm.score)


@transaction.atomic
def close(scope: Scope, found: QuerySet[Holding], progress: str, state: HoldingState = HoldingState.RESOLVED) -> None:
    """Close those of the holdings that are open, and finish their tasks."""
    still_open = found.filter(state=HoldingState.OPEN)
    tasks = Task.objects.filter(holding__in=still_open)
    projection.refresh(scope, tasks.only("uid"))
    tasks.update(state=TaskState.DONE, lease="", leased_until=None, result=progress)
    still_open.update(state=state, progress=progress)


def resolve(scope: Scope, dependents: Iterable[str], progress: str) -> None:
    """Resolve every holding of these dependents, including those of changes that the caller may not see."""
    close(scope, Holding.objects.of(scope).filter(dependent_uid__in=dependents), progress)


@transaction.atomic
def release(scope: Scope, dependents: QuerySet[Dependent], progress: str) -> None:
    """Delete these dependents and resolve their holdings."""
    resolve(scope, dependents.values_list("uid", flat=True), progress)
    dependents.delete()

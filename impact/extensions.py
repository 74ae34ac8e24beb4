"""What `agents` adds to the handling of a change. It registers these when it is loaded."""

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass

from impact.models import Holding, Kind
from knowledge.models import Change
from knowledge.schema import TenantGraph
from tenants.scope import Scope


@dataclass(frozen=True)
class Fix:
    is_mended: bool
    done: str  # what was done, in words


@dataclass(frozen=True)
class Action:
    """A step of the work on a change, for the record of the run."""

    name: str
    about: Sequence[str]  # entities' ids
    sources: Sequence[int]


# Each returns None for a holding that is not its own, which is then left to a person.
FIXERS: dict[Kind, Callable[[TenantGraph, Holding], Fix | None]] = {}
# Each gives the ids and texts of dependents that may repeat a statement without having cited it.
TEXTS: list[Callable[[Scope], Iterable[tuple[str, str]]]] = []
# Each erases whatever draws on these deleted sources.
ERASERS: list[Callable[[Scope, Set[int]], None]] = []
RECORDERS: list[Callable[[Scope, Change, Sequence[Action]], None]] = []

"""What `agents` adds to the handling of a change. It registers these when it is loaded."""

from collections.abc import Callable, Collection, Iterable, Sequence, Set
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


@dataclass(frozen=True)
class Described:
    """An action that waits, or waited, for approval."""

    summary: str  # such as its recipient and its subject
    sources: Sequence[int]


# Each describes those of the actions with these ids that the reader may see.
DESCRIBERS: list[Callable[[Scope, Collection[str]], dict[str, Described]]] = []
# Each is called once everyone has been sent their notice of a change.
FOLLOWERS: list[Callable[[Scope, Change], None]] = []
# Each returns None for a holding that is not its own, which is then left to a person.
FIXERS: dict[Kind, Callable[[TenantGraph, Holding], Fix | None]] = {}
# Each gives the ids and texts of dependents that may repeat a statement without having cited it.
TEXTS: list[Callable[[Scope], Iterable[tuple[str, str]]]] = []
# Each erases whatever draws on these deleted sources.
ERASERS: list[Callable[[Scope, Set[int]], None]] = []
RECORDERS: list[Callable[[Scope, Change, Sequence[Action]], None]] = []


def described(scope: Scope, ids: Collection[str]) -> dict[str, Described]:
    return {id: action for describe in (DESCRIBERS if ids else ()) for id, action in describe(scope, ids).items()}

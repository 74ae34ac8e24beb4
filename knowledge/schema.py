"""The closed set of labels, edge types and keys in a tenant's graph, and the way to open one.

Every name is registered when the graph is made: FalkorDB 4.16 corrupts its schema on restart if a
query that wrote nothing was the first to use one, and concurrent MERGEs duplicate nodes on a new label.

Queries remove a node's label before they delete it. Otherwise 4.16 can keep the label's entry if the
graph has grown since that label was last scanned, and the next scan fails or crashes the server.
"""

import logging
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from django.db import transaction

from infra import jobs
from infra.caches import Recent
from infra.cypher import Graph, GraphMissing, GraphRefused, Queries, Query
from infra.errors import Unavailable
from infra.ids import derived_id, new_id
from infra.models import Job
from knowledge.jobs import REBUILD, UPGRADE
from knowledge.vocabulary import STORED
from tenants import audit, grants
from tenants.models import Organization
from tenants.scope import Scope, no_such_organization, system_scope

logger = logging.getLogger(__name__)

QUERIES = Queries(__file__)

# The format of a tenant's graph. `operations.format_1` brings an older one up to it. A new name needs no new version.
VERSION = 2

PROJECTED = ("Memory", "Task", "AgentRun", "Approval", "Case")  # copies of SQL rows
# Label: its indexed keys. Only generated ids and non-zero numbers are safe to index.
LABELS = {
    "Meta": ("id",),
    "Doc": ("id", "doc"),
    "Chunk": ("id", "doc"),
    "Embedding": ("id", "doc"),
    "Source": ("doc",),
    "Entity": ("id",),
    **dict.fromkeys(PROJECTED, ("id",)),
}
FULLTEXT_LABELS = ("Chunk",)
# PART_OF also joins a chunk to its document.
EDGES = ("NAMES", "ABOUT", *STORED)
KEYS = (
    *("id", "doc", "schema", "revision", "model", "complete", "clock", "withdrawn"),
    *("path", "title", "version", "chunks", "length"),
    *("heading", "text", "terms", "part", "start", "statements", "vector"),
    *("name", "key", "kind", "standing", "aliases", "details", "quote", "method", "qualifier"),
    *("doubts", "columns"),
    *("at", "owner", "sources", "state", "about", "holder", "words"),
    *("author", "goal", "actor", "planner", "tokens", "agent", "brief", "tool", "rule", "subject", "assignee"),
    "url",
)
# A graph made with other names gets the missing ones when it is next opened.
FINGERPRINT = derived_id(LABELS, FULLTEXT_LABELS, EDGES, KEYS)


T = TypeVar("T")
_derived_by_view: Recent[dict[Hashable, Any]] = Recent(32)


@dataclass(frozen=True)
class TenantGraph:
    """A tenant's graph, opened for one reader."""

    scope: Scope
    graph: Graph
    revision: str  # changes whenever a document is published or erased
    model: str | None  # the embedding model that its vectors come from

    @property
    def cache_key(self) -> tuple[str, str, str]:
        """The same for two views exactly when they see the same knowledge."""
        return self.scope.tenant, self.revision, self.scope.readable.text

    def derived(self, name: Hashable, compute: Callable[[], T]) -> T:
        """Something worked out from this knowledge, such as its entities, or the facts that join them.

        These refer to each other, so they share one cache entry: they leave the cache together, and a view keeps
        its own for as long as it lasts.
        """
        if name not in self._derived:
            self._derived.setdefault(name, compute())
        return self._derived[name]

    @cached_property
    def _derived(self) -> dict[Hashable, Any]:
        return _derived_by_view.get(self.cache_key, dict)


@dataclass(frozen=True)
class GraphState:
    """What a graph says of itself."""

    fingerprint: str
    version: int
    revision: str
    model: str | None
    complete: bool
    clock: int

    def is_in_step(self, organization: Organization) -> bool:
        """The graph's clock moves first, so it may be one ahead."""
        return self.clock - organization.graph_clock in (0, 1)


def state_of(graph: Graph) -> GraphState | None:
    try:
        rows = graph.read(QUERIES["state"])
    except GraphMissing:
        return None
    return GraphState(*rows[0]) if rows else None


def open_graph(scope: Scope, *, rebuilding: bool = False) -> TenantGraph:
    """Makes the graph on first use. One that is lost, out of step or old refuses readers until a job has mended it."""
    graph = scope.graph
    state = checked_state(scope, graph)
    if state.version < VERSION or scope.organization.awaits_records:
        raise _waiting_for(UPGRADE, scope, "is being upgraded", code="graph_migrating")
    if not (state.complete or rebuilding):
        raise _waiting_for(REBUILD, scope, "is being rebuilt from its documents", code="graph_rebuilding")
    return TenantGraph(scope, graph, state.revision, state.model)


def open_whole(view: TenantGraph) -> TenantGraph:
    """The same graph with nothing hidden. What is found there is not yet fit to show."""
    return view if view.scope.member is None else open_graph(system_scope(view.scope.tenant))


def checked_state(scope: Scope, graph: Graph) -> GraphState:
    """The state of a graph that exists, has every name, and is marked incomplete unless it agrees with SQL."""
    state, organization = state_of(graph), scope.organization
    if not (state and state.is_in_step(organization)) or organization.is_restoring:
        organization = _as_it_stands(scope)
    if state is None:
        state = _provision(scope, graph, organization)
    if state.version > VERSION:
        raise Unavailable(
            "This organisation's graph was upgraded by a newer release. Run that release, or restore a backup.",
            code="graph_too_new",
        )
    if state.fingerprint != FINGERPRINT:
        register_names(graph)
        graph.write(QUERIES["set"], values={"schema": FINGERPRINT})
    return state if state.is_in_step(organization) else _bring_into_step(scope, graph)


def checkpoint(view: TenantGraph) -> None:
    """Move the clock in both stores. If either is later set back behind the writes before this, that is noticed."""
    organization = Organization.objects.filter(pk=view.scope.organization.pk)
    clock = organization.values_list("graph_clock", flat=True).first()
    if clock is None:
        raise no_such_organization(view.scope.tenant)
    if not view.graph.write(QUERIES["tick"], clock=clock):
        raise GraphMissing
    organization.filter(graph_clock=clock).update(graph_clock=clock + 1)


def notices(scope: Scope) -> list[str]:
    """Why the graph cannot be read. Asking starts whatever repair it needs."""
    try:
        open_graph(scope)
    except Unavailable as error:
        return [error.message]
    return []


def request_rebuild(view: TenantGraph) -> None:
    """Readers are refused from now until it is done. A rebuild that is under way starts again."""
    view.graph.write(QUERIES["set"], values={"complete": False, "holder": ""})
    jobs.retry(Job.objects.filter(tenant=view.scope.tenant, kind=REBUILD.name))
    _job(REBUILD, view.scope)


@contextmanager
def being_rebuilt(view: TenantGraph) -> Iterator[None]:
    """The graph is complete after this block, unless it was lost or set back again meanwhile."""
    attempt = new_id()
    view.graph.write(QUERIES["set"], values={"complete": False, "holder": attempt})
    register_names(view.graph)
    yield
    checkpoint(view)
    if not view.graph.write(QUERIES["mark_complete"], attempt=attempt, revision=new_id()):
        raise GraphMissing


def register_names(graph: Graph) -> None:
    """In few writes, since each waits for the disk."""
    steps = [QUERIES["register_keys"]]
    steps += [QUERIES["register_label"].filled(label=label) for label in LABELS]
    steps += [QUERIES["register_edge"].filled(type=edge) for edge in EDGES]
    together = Query("schema.register", "\nWITH count(*) AS done\n".join(step.text for step in steps))
    graph.write(together, keys=dict.fromkeys(KEYS, 1))
    for label, key in missing_indexes(graph):
        kind = "fulltext_index" if key == "terms" else "range_index"
        create_index(graph, QUERIES[kind].filled(label=label, key=key))
    await_indexes(graph)


def indexes(graph: Graph) -> set[tuple[str, str]]:
    return {(label, key) for label, keys in graph.read(QUERIES["indexes"]) for key in keys}


def missing_indexes(graph: Graph) -> list[tuple[str, str]]:
    wanted = {(label, key) for label, keys in LABELS.items() for key in keys}
    return sorted((wanted | {(label, "terms") for label in FULLTEXT_LABELS}) - indexes(graph))


def create_index(graph: Graph, query: Query) -> None:
    try:
        graph.write(query)
    except GraphRefused as error:
        if "already indexed" not in str(error):
            raise


def await_indexes(graph: Graph) -> None:
    """Indexes are built in the background, and answer with no rows until they are done."""
    while any(status != "OPERATIONAL" for [status] in graph.read(QUERIES["index_states"])):
        time.sleep(0.02)


def _as_it_stands(scope: Scope) -> Organization:
    organization = Organization.objects.filter(pk=scope.organization.pk).first()
    if organization is None:
        raise no_such_organization(scope.tenant)
    if organization.is_restoring:
        raise Unavailable(
            "This organisation is being restored from a backup. If the restore was interrupted, run it again.",
            code="graph_restoring",
        )
    return organization


def _provision(scope: Scope, graph: Graph, organization: Organization) -> GraphState:
    graph.create()
    register_names(graph)
    is_lost, revision = organization.has_graph, new_id()
    values = {"schema": FINGERPRINT, "version": VERSION, "revision": revision, "complete": not is_lost}
    graph.write(QUERIES["stamp"], values=values | {"clock": organization.graph_clock})
    if not Organization.objects.filter(pk=organization.pk).update(has_graph=True):
        if not Organization.objects.filter(uid=scope.tenant).exists():  # deleted just now, and not restored
            graph.delete()
        raise no_such_organization(scope.tenant)
    state = _existing(graph)
    is_expected = Job.objects.filter(tenant=scope.tenant, kind=REBUILD.name).exists()  # as after a restore
    if is_lost and state.revision == revision and not is_expected:
        _report_loss(scope, "missing")
    return state


@transaction.atomic
def _bring_into_step(scope: Scope, graph: Graph) -> GraphState:
    """The two clocks were read at different moments. Under the lock SQL's stands still, so this look is exact."""
    organization = grants.lock(scope)
    state = _existing(graph)
    if state.is_in_step(organization):
        return state
    values = {"clock": organization.graph_clock, "revision": new_id(), "complete": False, "holder": ""}
    graph.write(QUERIES["set"], values=values)
    _report_loss(scope, "behind" if state.clock < organization.graph_clock else "ahead")
    return _existing(graph)


def _existing(graph: Graph) -> GraphState:
    if state := state_of(graph):
        return state
    raise GraphMissing


def _report_loss(scope: Scope, found: str) -> None:
    logger.warning("The graph of %s was found %s, and will be rebuilt", scope.tenant, found)
    audit.record(system_scope(scope.tenant), "graph.lost", scope.tenant, found=found)
    _job(REBUILD, scope)


def _job(kind: jobs.JobKind, scope: Scope) -> str:
    """The state of the organisation's job of this kind, which is added if there is none."""
    if state := Job.objects.filter(tenant=scope.tenant, kind=kind.name).values_list("state", flat=True).first():
        return state
    jobs.enqueue(kind, scope.tenant)
    return Job.State.PENDING


def _waiting_for(kind: jobs.JobKind, scope: Scope, what: str, *, code: str) -> Unavailable:
    is_parked = _job(kind, scope) == Job.State.PARKED
    remedy = "That keeps failing: ask the operator to run `companymind doctor`." if is_parked else "Try again shortly."
    return Unavailable(f"This organisation's graph {what}. {remedy}", code=code)

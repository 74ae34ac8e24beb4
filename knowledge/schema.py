"""The closed set of labels, edge types and keys in a tenant's graph, and the way to open one.

Every name is registered when the graph is made: FalkorDB 4.16 corrupts its schema on restart if a
query that wrote nothing was the first to use one, and concurrent MERGEs duplicate nodes on a new label.

Queries remove a node's label before they delete it. Otherwise 4.16 can keep the label's entry if the
graph has grown since that label was last scanned, and the next scan fails or crashes the server.
"""

import time
from dataclasses import dataclass

from django.db import transaction

from infra import jobs
from infra.cypher import Graph, GraphMissing, GraphRefused, Queries, Query
from infra.errors import Unavailable
from infra.ids import derived_id, new_id
from knowledge.vocabulary import STORED
from tenants.models import Organization
from tenants.scope import Scope

QUERIES = Queries(__file__)

# What people and agents have done. Only the graph holds these, apart from Approval, which is a copy.
RECORDS = ("Memory", "Task", "AgentRun", "ToolCall", "Approval", "Dependent", "Verdict", "Holding", "Case", "Plan")
# Label: its indexed keys. Only generated ids and non-zero numbers are safe to index.
LABELS = {
    "Meta": ("id",),
    "Doc": ("id", "doc"),
    "Chunk": ("id", "doc"),
    "Embedding": ("id", "doc"),
    "Source": ("doc",),
    "Entity": ("id",),
    "Anchor": ("id",),
    **dict.fromkeys(RECORDS, ("id", "key")),
    "Task": ("id", "key", "state"),
}
FULLTEXT_LABELS = ("Chunk",)
# PART_OF also joins a chunk to its document, and a call to its run.
EDGES = ("NAMES", "ABOUT", "RELIES_ON", *STORED)
KEYS = (
    *("id", "doc", "schema", "revision", "model", "complete"),
    *("path", "title", "version", "chunks", "length"),
    *("heading", "text", "terms", "part", "start", "statements", "vector"),
    *("name", "key", "kind", "standing", "aliases", "details", "quote", "method", "qualifier"),
    *("at", "owner", "sources", "state", "about", "body", "agent", "holder", "until", "words"),
)
# A graph made with other names gets the missing ones when it is next opened.
FINGERPRINT = derived_id(LABELS, FULLTEXT_LABELS, EDGES, KEYS)

REBUILD = jobs.JobKind("rebuild", lane="index")


@dataclass(frozen=True)
class View:
    """A tenant's graph, opened for one reader."""

    scope: Scope
    graph: Graph
    revision: str  # changes whenever a document is published or erased
    model: str | None  # the embedding model that its vectors come from

    @property
    def cache_key(self) -> tuple[str, str, str]:
        """The same for two views exactly when they see the same knowledge."""
        return self.scope.tenant, self.revision, self.scope.readable.text


def open_graph(scope: Scope, *, rebuilding: bool = False) -> View:
    """Makes the graph on first use. One that was lost is rebuilt, and refuses readers until it is whole."""
    graph = scope.graph
    try:
        rows = graph.read(QUERIES["state"])
    except GraphMissing:
        rows = []
    if not rows or rows[0][0] != FINGERPRINT:
        _provision(scope, graph, is_new=not rows)
        rows = graph.read(QUERIES["state"])
    _, revision, model, complete = rows[0]
    if not (complete or rebuilding):
        raise Unavailable(
            "This organisation's graph was lost and is being rebuilt from its documents. Try again shortly.",
            code="graph_rebuilding",
        )
    return View(scope, graph, revision, model)


def mark_complete(view: View) -> None:
    view.graph.write(QUERIES["mark_complete"])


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


def _provision(scope: Scope, graph: Graph, *, is_new: bool) -> None:
    organization = Organization.objects.filter(pk=scope.organization.pk)
    lost = is_new and organization.filter(has_graph=True).exists()
    if lost:
        with transaction.atomic():
            jobs.enqueue(REBUILD, scope.tenant)
    graph.create()
    graph.write(QUERIES["register_keys"], keys=dict.fromkeys(KEYS, 1))
    for edge in EDGES:
        graph.write(QUERIES["register_edge"].filled(type=edge))
    for label, keys in LABELS.items():
        graph.write(QUERIES["register_label"].filled(label=label))
        for key in keys:
            create_index(graph, QUERIES["range_index"].filled(label=label, key=key))
    for label in FULLTEXT_LABELS:
        create_index(graph, QUERIES["fulltext_index"].filled(label=label))
    await_indexes(graph)
    graph.write(QUERIES["stamp"], schema=FINGERPRINT, complete=not lost, revision=new_id())
    organization.update(has_graph=True)

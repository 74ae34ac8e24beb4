"""Making again all that a graph derives from SQL. Records, which only the graph holds, are kept."""

from agents import activity, forgetting
from agents.memory import Memory
from infra import embedder, jobs
from infra.cypher import Queries, Query, Vector
from ingestion import pipeline, stages
from knowledge import records, schema
from knowledge.impact import changes
from knowledge.schema import View
from tenants import audit
from tenants.models import Organization
from tenants.scope import Scope, system_scope

QUERIES = Queries(__file__)

CHECK_VECTORS = jobs.JobKind("check_vectors", lane="embed")

# Entities stay until the end, so that those which come back keep their edges from records.
_CLEARED = ("Doc", "Chunk", "Source")
_WRITE_SIZE = 500


def request(scope: Scope, *, keep_vectors: bool = False) -> None:
    graph = scope.graph
    state = schema.checked_state(scope, graph)
    if not keep_vectors:
        graph.write(QUERIES["forget_models"])
    schema.request_rebuild(View(scope, graph, state.revision, state.model))
    audit.record(scope, "graph.rebuild_requested", scope.tenant)


@jobs.handles(schema.REBUILD)
def rebuild(tenant: str, subjects: list[str]) -> None:
    view = schema.open_graph(system_scope(tenant), rebuilding=True)
    with schema.being_rebuilt(view):
        for label in _CLEARED:
            _drain(view, QUERIES["clear"].filled(label=label))
        _drain(view, QUERIES["clear_claims"])
        pipeline.republish(view)
        _drain(view, QUERIES["drop_unnamed_entities"])
        _drain(view, QUERIES["drop_unused_vectors"])
        _copy_approvals(view)
        if deleted := records.deleted_sources(view, schema.RECORDS):
            forgetting.erase_uses(view.scope, deleted)
            jobs.enqueue(forgetting.FORGET_AGAIN, tenant, dict.fromkeys(map(str, deleted), 1))
        _link_records(view)
        check_vectors(tenant)
        _review_after_loss(view)


def check_vectors(*tenants: str) -> None:
    """Embed passages and memories again if their vectors are another model's. With no tenant named, for all."""
    if embedder.enabled():
        for tenant in tenants or Organization.objects.filter(has_graph=True).values_list("uid", flat=True):
            jobs.enqueue(CHECK_VECTORS, tenant)


@jobs.handles(CHECK_VECTORS)
def _check_vectors(tenant: str, subjects: list[str]) -> None:
    if not embedder.enabled():
        return
    model = pipeline.embedding_model()
    view = schema.open_graph(system_scope(tenant), rebuilding=True)
    if view.model != model.name:
        jobs.enqueue(stages.EMBED, tenant)
    while rows := view.graph.read(QUERIES["unembedded_memories"], model=model.name, limit=_WRITE_SIZE):
        memories = [Memory.of(row) for [row] in rows]
        vectors = model.embed_in_background([memory.text for memory in memories])
        embedded = [[one.id, Vector(vector.tolist())] for one, vector in zip(memories, vectors, strict=True)]
        view.graph.write(QUERIES["embed_memories"], rows=embedded, model=model.name)


def _drain(view: View, query: Query) -> None:
    """In short writes, since a long one holds up every other tenant."""
    while view.graph.write(query, limit=_WRITE_SIZE)[0][0]:
        pass


def _copy_approvals(view: View) -> None:
    copied = {copy.id for copy in records.find(view, activity.ApprovalCopy)}
    approvals = list(view.scope.organization.approvals.select_related("requester"))
    records.delete(view, activity.ApprovalCopy, copied - {approval.uid for approval in approvals})
    for approval in approvals:
        activity.link_approval(view, approval)


def _review_after_loss(view: View) -> None:
    """Cases live only in the graph. A breach whose case was lost gets a new one, or it would pass for none."""
    state = schema.state_of(view.graph)
    if state and schema.recent_loss(state):
        with_facts = view.scope.resources().filter(extraction__isnull=False)
        changes.review(view.scope, with_facts.values_list("number", flat=True))


def _link_records(view: View) -> None:
    [[last]] = view.graph.read(QUERIES["last_node"])
    for label in schema.RECORDS:
        for start in range(0, last + 1, _WRITE_SIZE * 10):
            view.graph.write(QUERIES["link"].filled(label=label), start=start, end=start + _WRITE_SIZE * 10)

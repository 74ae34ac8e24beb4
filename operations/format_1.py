"""Format 1 kept memories, tasks, runs, cases and the like only in the graph. This moves them to SQL.

A data folder's come from its graph, and a backup's from its copy of the graph. `Organization.awaits_records` is cleared
in the transaction that saves them, so an interrupted upgrade either has them all or starts again.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from django.db import transaction

from agents.models import AgentRun, Answer, Conversation, Memory, ToolCall
from impact.models import Case, Dependent, Holding, Plan, Task, TaskState, Verdict
from impact.reliance import dependents
from infra import jobs
from infra.cypher import Queries
from knowledge import schema
from knowledge.derived import Derived
from knowledge.jobs import UPGRADE
from operations.rebuilding import clear
from tenants import audit, grants
from tenants.models import Organization
from tenants.scope import Scope, system_scope

QUERIES = Queries(__file__)

Record = dict[str, Any]

_LABELS = ("Memory", "AgentRun", "ToolCall", "Dependent", "Verdict", "Holding", "Task", "Case", "Plan")
_PAGE = 2000
RECORDS_LOST = "records.lost"  # in the audit log, if the graph was gone before the upgrade


@jobs.handles(UPGRADE)
def upgrade(tenant: str, subjects: list[str]) -> None:
    scope = system_scope(tenant)
    import_from_graph(scope)
    state = schema.checked_state(scope, graph := scope.graph)
    if state.version < schema.VERSION:
        view = schema.TenantGraph(scope, graph, state.revision, state.model)
        clear(view, [*_LABELS, "Approval", "Anchor"])
        schema.request_rebuild(view)
        graph.write(schema.QUERIES["set"], values={"version": schema.VERSION})


def import_from_graph(scope: Scope) -> None:
    if not scope.organization.awaits_records:
        return
    if not (has_graph := bool(schema.state_of(scope.graph))):
        audit.record(scope, RECORDS_LOST, scope.tenant)
    import_records(scope, list(_nodes(scope)) if has_graph else [])


def _nodes(scope: Scope) -> Iterator[Record]:
    """Yield the graph's nodes in the form that they have in a backup."""
    [[last]] = scope.graph.read(QUERIES["last_node"])
    for start in range(0, last + 1, _PAGE):
        for label, properties in scope.graph.read(QUERIES["nodes"], start=start, end=start + _PAGE):
            yield {"label": label, "properties": properties}


@transaction.atomic
def import_records(scope: Scope, nodes: Iterable[Record]) -> None:
    if not grants.lock(scope).awaits_records:
        scope.organization.awaits_records = False
        return
    Organization.objects.filter(pk=scope.organization.pk).update(awaits_records=False)
    scope.organization.awaits_records = False
    saved = defaultdict(list)
    for node in (node for node in nodes if node.get("label") in _LABELS):
        saved[node["label"]].append(json.loads(node["properties"]["body"]) | node["properties"])
    importer = _Importer(scope)
    for label in _LABELS:
        for record in sorted(saved[label], key=lambda record: record["at"]):
            importer.add(label, record)


class _Importer:
    """A record's `key` was the id of what it belongs to. One whose conversation or change is gone was being erased."""

    def __init__(self, scope: Scope) -> None:
        self._scope, organization = scope, scope.organization
        self._members = dict(organization.members.values_list("uid", "pk"))
        self._changes = dict(organization.changes.values_list("uid", "pk"))
        conversations = Conversation.objects.filter(member__organization=organization)
        self._conversations = dict(conversations.values_list("uid", "pk"))
        self._questions = dict(Answer.objects.filter(conversation__in=conversations).values_list("uid", "question"))
        self._runs: dict[str, AgentRun] = {}
        self._holdings: dict[str, Holding] = {}

    def add(self, label: str, record: Record) -> None:
        key, id = record.get("key") or "", record["id"]
        change, is_kept = self._changes.get(key), not key or key in self._conversations
        keeper = self._members.get(record.get("keeper", ""))
        match label:
            case "Memory" if is_kept:
                self._row(Memory, record, conversation_uid=key).save()
            case "AgentRun" if is_kept or change:
                self._runs[id] = self._row(AgentRun, record, conversation_id=self._conversations.get(key))
                self._runs[id].save()
            case "ToolCall" if run := self._runs.get(key):
                fields = {name: record[name] for name in ("agent", "tool", "milliseconds", "about")}
                ToolCall.objects.create(run=run, **fields)
                run.about = list(dict.fromkeys([*run.about, *record["about"]]))
                run.save(update_fields=["about"])
            case "Dependent" if is_kept:
                own = {"conversation_uid": key, "question": self._questions.get(id, ""), "keeper_id": keeper}
                dependent = self._row(Dependent, record, **own, is_retired=record["state"] == "retired")
                dependents.create(self._scope, dependent)
            case "Verdict" if change:
                self._row(Verdict, record, change_id=change, outcome=record["state"]).save()
            case "Holding" if change:
                own = {"change_id": change, "dependent_uid": record["dependent"], "keeper_id": keeper}
                self._holdings[id] = self._row(Holding, record, **own)
                self._holdings[id].save()
            case "Task" if id in self._holdings or key in self._questions:
                self._task(record, key).save()
            case "Case":
                self._row(Case, record, change_id=change).save()
            case "Plan":
                self._row(Plan, record, first_revision=key, is_latest=record["state"] == "current").save()

    def _task(self, record: Record, key: str) -> Task:
        holding = self._holdings.get(record["id"])
        task: Task = self._row(Task, record, holding=holding, run_uid="" if holding else key)
        if holding and task.state == TaskState.CLAIMED:
            task.lease, task.leased_until = record["holder"], _moment(record["until"])
        return task

    def _row(self, model: type[Derived], record: Record, **own: Any) -> Any:
        """Build an unsaved row whose columns take the record's values of the same name."""
        columns = (field for field in model._meta.concrete_fields if not (field.is_relation or field.primary_key))
        values = {
            field.name: field.to_python(record[field.name]) for field in columns if record.get(field.name) is not None
        }
        values.update(uid=record["id"], created_at=_moment(record["at"]), owner_id=self._members.get(record["owner"]))
        return model(organization=self._scope.organization, **values | own)


def _moment(microseconds: int) -> datetime:
    return datetime.fromtimestamp(microseconds / 1e6, UTC)

"""Comparing the stores with each other. Findings name ids and counts, never a document's path or text."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from functools import partial

from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from infra import disk, health, jobs
from infra.errors import Unavailable
from infra.jobs.pausing import paused
from infra.models import Job
from ingestion.jobs import DISCARD, INDEX, PARSE
from ingestion.models import Content, Version
from knowledge import schema
from operations import comparing, format_1, rebuilding, tables
from tenants import audit, purging
from tenants.models import Organization
from tenants.scope import GRAPH_PREFIX, Scope, system_scope

_UPLOAD_TIME = timedelta(hours=1)  # a younger file may belong to an upload that has yet to commit
_EXAMPLES = 3


class Level(StrEnum):
    PROBLEM = "problem"
    WARNING = "warning"


@dataclass(frozen=True)
class Finding:
    code: str
    message: str
    organization: str | None = None
    level: Level = Level.PROBLEM
    repair: Callable[[], object] | None = None


def examine(tenants: Sequence[str] = ()) -> list[Finding]:
    """Check these organisations, or all, and change nothing. A finding that can be mended carries its repair."""
    scopes = [system_scope(tenant) for tenant in tenants]
    parts = health.check()
    findings = list(_installation(parts))
    if not tenants:
        findings += _parked(jobs.INSTALLATION)
        findings += _stray_graphs() if parts["graph"] else []
    for tenant in [scope.tenant for scope in scopes] or Organization.objects.values_list("uid", flat=True):
        with suppress(jobs.TenantGone):
            findings += _organization(tenant, with_graph=parts["graph"])
    return findings


def _installation(parts: dict[str, bool]) -> Iterator[Finding]:
    if not parts["graph"]:
        yield Finding("graph_down", "FalkorDB is not answering, so no graph was checked. Start it.")
    else:
        yield from (Finding("graph_server", risk, level=Level.WARNING) for risk in health.graph_server_risks())
    if not parts["worker"]:
        yield Finding("no_worker", "No worker is running, so background work waits.", level=Level.WARNING)
    if disk.is_low():
        free = disk.free_bytes() // 2**20
        yield Finding("disk_full", f"The data folder's disk has {free} MB free, so uploads are refused. Make room.")
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            if cursor.execute("PRAGMA quick_check").fetchone() != ("ok",):
                yield Finding("database_damaged", "SQLite reports damage to its file. Restore a backup.")


def _stray_graphs() -> Iterator[Finding]:
    """Report graphs that have no organisation. They get no repair, since they may be another installation's."""
    held = {name.removeprefix(GRAPH_PREFIX) for name in health.graph_names() if name.startswith(GRAPH_PREFIX)}
    for tenant in sorted(held - set(Organization.objects.values_list("uid", flat=True))):
        remedy = f"Restore the organisation, or remove the graph with `companymind org delete {tenant}`."
        yield Finding("stray_graph", f"FalkorDB holds a graph whose organisation does not exist. {remedy}", tenant)


def _organization(tenant: str, *, with_graph: bool) -> list[Finding]:
    scope = system_scope(tenant)
    if scope.organization.is_restoring:
        return [Finding("restoring", "A restore has not finished. If it was interrupted, run it again.", tenant)]
    findings = [*_parked(tenant), *_files(scope)]
    if audit.events(scope).filter(action=format_1.RECORDS_LOST).exists():
        said = "Its graph was missing at the upgrade, so earlier memories, plans and cases are only in a backup."
        findings.append(Finding("records_lost", said, tenant, level=Level.WARNING))
    try:
        with paused(tenant):
            with tables.snapshot():
                findings += _stuck(scope)
            findings += _graph(system_scope(tenant)) if with_graph else []
    except Unavailable as error:
        findings.append(Finding("not_checked", error.message, tenant))
    return findings


def _parked(tenant: str) -> Iterator[Finding]:
    parked = Job.objects.filter(tenant=tenant, state=Job.State.PARKED)
    for kind, reason in parked.values_list("kind", "error").distinct():
        alike = parked.filter(kind=kind, error=reason)
        message = f"Parked {kind} jobs: {alike.count()}. The reason: {reason}"
        yield Finding("parked", message, tenant or None, repair=partial(jobs.retry, alike))


def _files(scope: Scope) -> Iterator[Finding]:
    contents = tables.rows_of(Content, scope.tenant).exclude(file="")
    expected = contents.values_list("file", "version__sha256", "version__document__uid")
    damaged = [(name, document) for name, sha256, document in expected if _digest(name) != sha256]
    if documents := {document for name, document in damaged if contents.filter(file=name).exists()}:
        remedy = "Restore a backup, or delete each document and upload it again."
        message = f"{_some('Documents whose stored file is missing or changed', documents)} {remedy}"
        yield Finding("file_damaged", message, scope.tenant)
    unowned = purging.stored_files(scope.tenant) - tables.files_of(scope.tenant) - _subjects(scope, DISCARD)
    if stray := [name for name in unowned if _is_old(name)]:
        repair = partial(jobs.enqueue, DISCARD, scope.tenant, stray)
        yield Finding("stray_file", _some("Stored files that no document owns", stray), scope.tenant, repair=repair)


def _digest(name: str) -> str | None:
    digest = hashlib.sha256()
    try:
        with default_storage.open(name) as file:
            for piece in file.chunks():
                digest.update(piece)
    except FileNotFoundError:
        return None
    return digest.hexdigest()


def _is_old(name: str) -> bool:
    with suppress(FileNotFoundError):
        return default_storage.get_modified_time(name) < timezone.now() - _UPLOAD_TIME
    return False


def _subjects(scope: Scope, kind: jobs.JobKind) -> set[str]:
    own = Job.objects.filter(tenant=scope.tenant, kind=kind.name)
    return jobs.subjects_of(own.exclude(state=Job.State.WAITING, run_after__gt=timezone.now()))


def _stuck(scope: Scope) -> Iterator[Finding]:
    """Report unfinished versions, unless some job is left that can move them on."""
    if _subjects(scope, PARSE) or _subjects(scope, INDEX):
        return
    unfinished = tables.rows_of(Version, scope.tenant).filter(Version.is_due())
    if rows := list(unfinished.values_list("pk", "document__resource__number", "document__uid")):
        versions, numbers, documents = ({str(value) for value in column} for column in zip(*rows, strict=True))

        def repair() -> None:
            jobs.enqueue(PARSE, scope.tenant, versions)
            jobs.enqueue(INDEX, scope.tenant, numbers)

        yield Finding("stuck", _some("Documents that wait for no job", documents), scope.tenant, repair=repair)


def _graph(scope: Scope) -> Iterator[Finding]:
    organization, tenant, graph = scope.organization, scope.tenant, scope.graph
    rebuild = partial(rebuilding.request, scope, keep_vectors=True)
    state = schema.state_of(graph)
    if state is None:
        if organization.has_graph:
            yield Finding("graph_missing", "Its graph is missing.", tenant, repair=rebuild)
    elif state.version > schema.VERSION:
        yield Finding("graph_too_new", "A newer release has upgraded its graph. Run that release.", tenant)
    elif not state.is_in_step(organization):
        side = "behind" if state.clock < organization.graph_clock else "ahead of"
        yield Finding("graph_out_of_step", f"Its graph is {side} the database.", tenant, repair=rebuild)
    elif state.version < schema.VERSION or not state.complete:
        message = "Its graph waits to be upgraded or rebuilt, and was not compared."
        yield Finding("graph_not_ready", message, tenant, repair=partial(schema.notices, scope))
    else:
        for code, what, ids in comparing.differences(schema.TenantGraph(scope, graph, state.revision, state.model)):
            repair = partial(rebuilding.request, scope) if code == "vectors" else rebuild
            yield Finding(code, _some(what, ids), tenant, repair=repair)


def _some(what: str, ids: Collection[object]) -> str:
    examples = sorted(map(str, ids))[:_EXAMPLES]
    return f"{what}: {len(ids)} ({', '.join(examples)}{', …' if len(ids) > _EXAMPLES else ''})."

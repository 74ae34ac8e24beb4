"""The tasks that agents leave for people and outside agents: claiming one, completing it, applying its patch."""

import re
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from impact.models import Holding, HoldingState, Task, TaskState
from impact.reliance import dependents, holdings
from impact.reliance.fixers import ANYONE
from impact.reliance.freshness import Checker
from infra.errors import Conflict, Forbidden, Invalid, NotFound
from infra.ids import new_id
from ingestion import documents, uploads
from ingestion.models import Document
from knowledge import projection
from knowledge.schema import TenantGraph, open_whole
from tenants import audit, grants
from tenants.models import Role
from tenants.scope import Scope

_TEXT_FORMATS = ("markdown", "text", "html", "csv", "yaml", "json")


def get_holding(scope: Scope, id: str) -> Holding:
    if holding := Holding.objects.visible_to(scope).filter(uid=id).first():
        return holding
    raise NotFound("There is no such task of a change.")


@transaction.atomic
def claim(scope: Scope, id: str | None, length: timedelta) -> Holding | None:
    """Claim this task, or with no id the most urgent free one. Return None if no task is free."""
    scope.require_write(Role.MEMBER, "claim tasks")
    grants.lock(scope)
    is_free = Q(state=TaskState.QUEUED) | Q(state=TaskState.CLAIMED, leased_until__lt=timezone.now())
    free = Holding.objects.filter(task__in=Task.objects.visible_to(scope).filter(is_free, agent=ANYONE))
    for holding in holdings.by_harm(free.filter(pk=get_holding(scope, id).pk) if id else free.order_by("pk")):
        task = holding.task
        task.state, task.lease, task.leased_until = TaskState.CLAIMED, new_id(), timezone.now() + length
        task.save()
        projection.refresh(scope, [task])
        return holding
    if id:
        raise Conflict("This task is done, is someone else's own, or is claimed by another.", code="not_free")
    return None


def complete(view: TenantGraph, id: str, *, lease: str = "", retire: bool = False, dismissal: str = "") -> Holding:
    """Complete a task, provided that its dependent is fresh again, is retired, or is dismissed with a reason."""
    scope, holding, whole = view.scope, get_holding(view.scope, id), open_whole(view)
    scope.require_write(Role.MEMBER, "complete tasks")
    if holding.state != HoldingState.OPEN:
        return holding
    if (until := holding.task.leased_until) and until > timezone.now() and holding.task.lease != lease:
        raise Conflict("Someone holds this task. Give its `lease`, or wait until that runs out.", code="not_free")
    if (retire or dismissal) and not (holding.keeper_id == scope.member_id or scope.allows(Role.ADMIN)):
        raise Forbidden("Only its keeper or an admin can retire or dismiss a holder.")
    dependent = dependents.get(whole.scope, holding.dependent_uid)
    if retire and not (dismissal or (dependent and dependent.agent)):
        raise Invalid("Only what an outside agent registered can be retired. Mend this one, or dismiss it.")
    if not (dismissal or retire) and dependent and Checker(whole).reasons(dependent):
        raise Conflict(f"It still holds the old answer. {holding.progress}", code="not_resolved")
    with transaction.atomic():
        if dismissal:
            dismissed = Holding.objects.filter(pk=holding.pk)
            holdings.close(scope, dismissed, f"Dismissed by {scope.actor}: {dismissal}", HoldingState.DISMISSED)
        else:
            verb = "Retired" if retire else "Completed"
            holdings.resolve(scope, [holding.dependent_uid], f"{verb} by {scope.actor}.")
            if retire:
                dependents.retire(whole.scope, holding.dependent_uid)
        audit.record(scope, "task.dismissed" if dismissal else "task.completed", id)
    return get_holding(scope, id)


def apply_patch(scope: Scope, id: str, text: str | None = None) -> Document:
    """Upload the patched document as a new version. The holding is resolved once that version has been read."""
    holding = get_holding(scope, id)
    if not (patch := holding.patch) or holding.state != HoldingState.OPEN:
        raise Conflict("This task has no patch that waits to be applied.")
    document = documents.get_document(scope, patch.document_id)
    version = document.latest
    assert version
    by_hand = f"Edit it yourself and upload it: “{patch.before}” should read “{patch.after}”."
    if document.is_synced:
        where = f"at {document.url}" if document.url else "at its source"
        raise Conflict(f"Edit it {where}: “{patch.before}” should read “{patch.after}”.", code="not_patchable")
    if version.format not in _TEXT_FORMATS or version != document.current:
        why = "Only a text file with no newer version waiting can be patched here."
        raise Conflict(f"{why} {by_hand}", code="not_patchable")
    # Bytes that are not UTF-8 pass through as they are.
    original = documents.read_file(scope, version).decode(errors="surrogateescape")
    pattern = re.compile(r"\s+".join(map(re.escape, patch.before.split())))
    wanted = patch.after if text is None else text
    if not pattern.search(original) or (not wanted.isascii() and re.search("[\udc80-\udcff]", original)):
        why = "The file has this sentence with markup, or in another encoding."
        raise Conflict(f"{why} {by_hand}", code="not_patchable")
    data = pattern.sub(lambda _: wanted, original).encode(errors="surrogateescape")
    reference = f"patch for change {holding.change.uid}"
    upload = uploads.Upload(document.path, data, version.given_title, reference=reference)
    return uploads.replace_version(scope, document, upload).document

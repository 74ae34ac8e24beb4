"""Mending what a change left. Each holding is a task: an agent does what it can, and the rest waits for a person."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from django.db import transaction
from django.db.models import QuerySet

from impact import extensions
from impact.extensions import Fix
from impact.models import Holding, HoldingState, Kind, Patch, Task
from impact.notices.writing import Post
from impact.reliance import holdings, repeats
from knowledge import changes, projection
from knowledge.models import Change
from knowledge.schema import TenantGraph
from tenants.scope import Scope

ANYONE = "anyone"  # in place of an agent's name, for what a person or an outside agent must finish

# For each kind of holder: the agent whose task it is, and its brief.
_TASKS = {
    Kind.ANSWER: ("notifier", "Correct a person who was told the old answer."),
    Kind.MEMORY: ("refresher", "Refresh a memory."),
    Kind.DOCUMENT: ("patcher", "Mend a document that repeats the old statement."),
    Kind.PLAN: ("flagger", "Have a plan reviewed."),
    Kind.RULE: ("flagger", "Have a cached rule refreshed."),
    Kind.ACTION: ("guard", "Stop an action that rests on the old answer."),
}


def queue(scope: Scope, found: Sequence[Holding]) -> None:
    """Save each holding with a task to mend it, skipping those that an earlier attempt saved."""
    ids = [holding.uid for holding in found]
    saved = set(Holding.objects.of(scope).filter(uid__in=ids).values_list("uid", flat=True))
    tasks = []
    for holding in Holding.objects.bulk_create(holding for holding in found if holding.uid not in saved):
        agent, brief = _TASKS[Kind(holding.kind)]
        task = Task(organization=scope.organization, uid=holding.uid, holding=holding, sources=holding.sources)
        task.agent, task.brief = agent, brief + (f" It is “{holding.name}”." if holding.name else "")
        task.owner_id = holding.keeper_id if holding.is_private else None
        tasks.append(task)
    projection.refresh(scope, Task.objects.bulk_create(tasks))


def mend(view: TenantGraph, change: Change) -> None:
    """Mend the change's open holdings, the most urgent first."""
    scope, post = view.scope, Post(view, change)
    still_open = Holding.objects.visible_to(scope).filter(change=change, state=HoldingState.OPEN)
    waiting = holdings.by_harm(still_open.exclude(task__agent=ANYONE).order_by("pk"))
    for _, alike in groupby(waiting, lambda holding: holding.kind == Kind.ANSWER or holding.uid):
        done = defaultdict(list)  # a run of answers is recorded together, since there may be thousands
        for holding in alike:
            done[_fix(view, post, holding)].append(holding.pk)
        for fix, keys in done.items():
            _record(scope, Holding.objects.filter(pk__in=keys), fix)


def _fix(view: TenantGraph, post: Post, holding: Holding) -> Fix:
    if holding.kind == Kind.ANSWER:
        is_sent = post.correct(holding.keeper_id)
        return Fix(True, "They were sent a correction." if is_sent else "They have left, or deleted the conversation.")
    if holding.kind == Kind.DOCUMENT:
        return _draft_patch(holding)
    if (fixer := extensions.FIXERS.get(Kind(holding.kind))) and (fix := fixer(view, holding)):
        return fix
    if holding.agent or holding.name:
        return Fix(False, "check_fresh now blocks it. It must be registered again, or retired.")
    return Fix(False, "It is marked for review, and waits for its owner.")


def _draft_patch(holding: Holding) -> Fix:
    own, stale = holding.repeats, holding.stale
    if not (own and stale):
        return Fix(True, changes.WITHDRAWN)
    after = repeats.patched(own.quote, stale.quote, holding.current.quote if holding.current else "")
    patch = Patch(document_id=own.document_id, path=own.path, before=own.quote, after=after)
    Holding.objects.filter(pk=holding.pk).update(patch=patch)
    return Fix(False, "A patch is drafted, and waits for a person to apply it.")


@transaction.atomic
def _record(scope: Scope, found: QuerySet[Holding], fix: Fix) -> None:
    if fix.is_mended:
        holdings.close(scope, found, fix.done)
        return
    tasks = Task.objects.filter(holding__in=found.filter(state=HoldingState.OPEN))
    tasks.update(agent=ANYONE, result=fix.done)
    found.filter(state=HoldingState.OPEN).update(progress=fix.done)
    projection.refresh(scope, tasks.only("uid"))

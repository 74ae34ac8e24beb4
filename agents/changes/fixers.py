"""Fixer agents. Each holding is a Task: an agent claims it and mends what it can, and the rest waits for a person."""

import re
from collections.abc import Callable, Sequence

from agents import memory, tasks
from agents.changes import repeats
from agents.changes.holders import Checkers
from agents.changes.notices import Post
from agents.memory import Memory
from agents.models import Approval
from agents.outside import approvals
from agents.tasks import Task
from infra.errors import Conflict, Forbidden, Invalid, NotFound, Unavailable
from ingestion import documents, uploads
from ingestion.models import Document
from knowledge import records
from knowledge.evidence import Cited
from knowledge.impact import changes, dependents, holdings, materiality
from knowledge.impact.basis import Basis
from knowledge.impact.dependents import Dependent, Kind
from knowledge.impact.freshness import Checker
from knowledge.impact.holdings import Holding, Patch, State
from knowledge.models import Change
from knowledge.schema import View, open_whole
from tenants import audit
from tenants.models import Role

ANYONE = "anyone"  # in place of an agent's name, for what a person or an outside agent must finish
OUTDATED = "outdated"  # a memory's state
_TEXT_FORMATS = ("markdown", "text", "html", "csv", "yaml", "json")

# Returns whether it is mended, and what was done.
Fixer = Callable[[View, Post, Holding], tuple[bool, str]]


def _notify(view: View, post: Post, holding: Holding) -> tuple[bool, str]:
    is_sent = post.correct(holding.keeper)
    return True, "They were sent a correction." if is_sent else "They have left, or deleted the conversation."


def _refresh(view: View, post: Post, holding: Holding) -> tuple[bool, str]:
    old = records.get(view, Memory, holding.dependent)
    if old and not holding.is_stale:
        return False, "Its sources disagree, so a person must say which holds."
    is_restated = old is not None and _restate(view, old, holding)
    if old:
        records.update(view, old, state=OUTDATED)
    dependents.retire(view, holding.dependent)
    return True, "It was brought up to date." if is_restated else "It is no longer recalled."


def _restate(view: View, old: Memory, holding: Holding) -> bool:
    """Remember it again as its sources read now. False if nothing of it is left to say."""
    held = next(iter(dependents.own(view, [holding.dependent])), Dependent(kind=Kind.MEMORY))
    checker = Checkers(view).of(held)
    successors = {one: fate.current for one in held.basis.statements if (fate := checker.fate(one))}
    if not (text := _revised(old.text, holding, successors)):
        return False
    current = list(dict.fromkeys(filter(None, [holding.current, *successors.values()])))
    forward = checker.brought_forward(held)
    if forward.slots != held.basis.slots and holding.now not in text:
        text = _with_news(text, holding)  # a list cannot be patched as a sentence can
    memory.remember(
        view,
        text,
        old.kind,
        owner=old.owner,
        keeper=holding.keeper,
        sources={*old.sources, *holding.sources},
        evidence=[one.shown for one in current],
        conversation=old.key or "",
        basis=Basis(statements=tuple(current)) | forward,
    )
    return True


def _revised(text: str, holding: Holding, successors: dict[Cited, Cited | None]) -> str:
    """Whatever else the memory says is kept. `successors` are what became of each statement that it drew on."""
    if not holding.stale or not holding.was or materiality.essence(text) == materiality.essence(holding.stale.quote):
        return holding.current.quote if holding.current else ""
    revised = text
    for stale, current in ({holding.stale: holding.current} | successors).items():
        after = current.quote if current else ""
        if (revised := repeats.patched(revised, stale.quote, after)) == after:
            return _with_news(text, holding)
    return revised


def _with_news(text: str, holding: Holding) -> str:
    return f"{text} (That has since changed. {holding.now})"


def _draft_patch(view: View, post: Post, holding: Holding) -> tuple[bool, str]:
    own, stale = holding.repeats, holding.stale
    if not (own and stale):
        return True, changes.WITHDRAWN
    after = repeats.patched(own.quote, stale.quote, holding.current.quote if holding.current else "")
    records.update(
        view, holding, patch=Patch(document_id=own.document_id, path=own.path, before=own.quote, after=after)
    )
    return False, "A patch is drafted, and waits for a person to apply it."


def _flag(view: View, post: Post, holding: Holding) -> tuple[bool, str]:
    if holding.agent or holding.name:
        return False, "check_fresh now blocks it. It must be registered again, or retired."
    return False, "It is marked for review, and waits for its owner."


def _stop(view: View, post: Post, holding: Holding) -> tuple[bool, str]:
    approval = view.scope.organization.approvals.filter(uid=holding.dependent).first()
    if approval is None:
        return _flag(view, post, holding)
    approvals.block(view.scope, approval, approvals.BLOCKED["stale" if holding.is_stale else "conflict"])
    approval.refresh_from_db()
    dependents.retire(view, holding.dependent)
    return True, "It was blocked." if approval.state == Approval.State.STALE else "It was no longer waiting to be sent."


_FIXERS: dict[Kind, tuple[str, str, Fixer]] = {
    Kind.ANSWER: ("notifier", "Correct a person who was told the old answer.", _notify),
    Kind.MEMORY: ("refresher", "Refresh a memory.", _refresh),
    Kind.DOCUMENT: ("patcher", "Mend a document that repeats the old statement.", _draft_patch),
    Kind.PLAN: ("flagger", "Have a plan reviewed.", _flag),
    Kind.RULE: ("flagger", "Have a cached rule refreshed.", _flag),
    Kind.ACTION: ("guard", "Stop an action that rests on the old answer.", _stop),
}


def queue(view: View, found: Sequence[Holding]) -> None:
    holdings.add(view, found)
    records.add(
        view,
        [
            Task(
                **one.model_dump(include={"id", "key", "sources"}),
                owner=one.keeper if one.is_private else "",
                agent=_FIXERS[one.kind][0],
                brief=_FIXERS[one.kind][1] + (f" It is “{one.name}”." if one.name else ""),
            )
            for one in found
        ],
    )


def work(view: View, change: Change) -> None:
    """What does harm soonest is mended first."""
    found = records.find(view, Holding, key=change.uid, states=[State.OPEN])
    waiting = {task.id for task in records.get_all(view, Task, [one.id for one in found]) if task.agent != ANYONE}
    post = Post(view, change)
    for holding in sorted((one for one in found if one.id in waiting), key=lambda one: -one.harm.score):
        if (task := tasks.claim(view, id=holding.id)) is None:
            raise Unavailable("Another worker still holds a task of this change.")
        is_mended, done = _FIXERS[holding.kind][2](view, post, holding)
        if current := records.get(view, Holding, holding.id):
            records.update(view, current, progress=done, state=State.RESOLVED if is_mended else current.state)
        if is_mended:
            tasks.finish(view, task, result=done)
        else:
            records.update(view, task, state=tasks.State.QUEUED, agent=ANYONE, holder="", until=0, result=done)


def claim(view: View, id: str | None, seconds: float) -> tuple[Task, Holding] | None:
    """This task, or the free one that does harm soonest. None if there is none to be had."""
    view.scope.require_write(Role.MEMBER, "claim tasks")
    found = [get_holding(view, id)] if id else records.find(view, Holding, states=[State.OPEN])
    free = {task.id for task in records.get_all(view, Task, [one.id for one in found]) if task.agent == ANYONE}
    for holding in sorted(found, key=lambda one: -one.harm.score):
        if holding.id in free and (task := tasks.claim(view, id=holding.id, seconds=seconds)):
            return task, holding
    if id:
        raise Conflict("This task is done, is someone else's own, or is claimed by another.", code="not_free")
    return None


def get_holding(view: View, id: str) -> Holding:
    if holding := records.get(view, Holding, id):
        return holding
    raise NotFound("There is no such task of a change.")


def complete(view: View, id: str, *, lease: str = "", retire: bool = False, dismissal: str = "") -> Holding:
    """Saying so does not make it done: it must be fresh again, be retired, or be dismissed with a reason."""
    scope, holding, whole = view.scope, get_holding(view, id), open_whole(view)
    scope.require_write(Role.MEMBER, "complete tasks")
    if holding.state != State.OPEN:
        return holding
    task = records.get(whole, Task, id)
    if task and task.until > records.now() and task.holder != lease:
        raise Conflict("Someone holds this task. Give its `lease`, or wait until that runs out.", code="not_free")
    if (retire or dismissal) and not (holding.keeper == scope.reader or scope.allows(Role.ADMIN)):
        raise Forbidden("Only its keeper or an admin can retire or dismiss a holder.")
    dependent = next(iter(dependents.own(whole, [holding.dependent])), None)
    if dismissal:
        records.update(view, holding, state=State.DISMISSED, progress=f"Dismissed by {scope.actor}: {dismissal}")
    elif retire and not (dependent and dependent.agent):
        raise Invalid("Only what an outside agent registered can be retired. Mend this one, or dismiss it.")
    elif retire or dependent is None or not Checker(whole).reasons(dependent):
        if retire:
            dependents.retire(whole, holding.dependent)
        holdings.resolve(view, holding.dependent, f"{'Retired' if retire else 'Completed'} by {scope.actor}.")
    else:
        raise Conflict(f"It still holds the old answer. {holding.progress}", code="not_resolved")
    if task:
        tasks.finish(whole, task)
    audit.record(scope, "task.dismissed" if dismissal else "task.completed", id)
    return get_holding(view, id)


def apply_patch(view: View, id: str, text: str | None = None) -> Document:
    """As a new version. The holding is resolved when that has been read, like any other mending of the document."""
    holding = get_holding(view, id)
    if not (patch := holding.patch) or holding.state != State.OPEN:
        raise Conflict("This task has no patch that waits to be applied.")
    document = documents.get_document(view.scope, patch.document_id)
    version = document.latest
    assert version
    by_hand = f"Edit it yourself and upload it: “{patch.before}” should read “{patch.after}”."
    if version.format not in _TEXT_FORMATS or version != document.current:
        raise Conflict(
            f"Only a text file with no newer version waiting can be patched here. {by_hand}", code="not_patchable"
        )
    # Bytes that are not UTF-8 pass through as they are.
    original = documents.read_file(view.scope, version).decode(errors="surrogateescape")
    pattern = re.compile(r"\s+".join(map(re.escape, patch.before.split())))
    wanted = patch.after if text is None else text
    if not pattern.search(original) or (not wanted.isascii() and re.search("[\udc80-\udcff]", original)):
        raise Conflict(
            f"The file has this sentence with markup, or in another encoding. {by_hand}", code="not_patchable"
        )
    data = pattern.sub(lambda _: wanted, original).encode(errors="surrogateescape")
    upload = uploads.Upload(document.path, data, version.given_title, reference=f"patch for change {holding.key}")
    return uploads.replace_version(view.scope, document, upload).document

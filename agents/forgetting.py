"""Removing a deleted document's or conversation's text from all that was said, remembered and requested about it."""

from collections.abc import Collection

from django.utils import timezone

from agents.activity import AgentRun, ToolCall
from agents.changes import erasing
from agents.memory import Memory
from agents.models import Answer, Approval
from agents.outside import approvals
from agents.tasks import Task
from infra import jobs
from infra.models import Job
from knowledge import records, schema
from knowledge.impact import changes, holdings
from knowledge.impact.dependents import Dependent
from knowledge.schema import open_graph
from tenants import purging
from tenants.scope import Scope, system_scope

FORGET_CONVERSATION = jobs.JobKind("forget_conversation", lane="index")  # subjects: its id, and its runs'
FORGET_AGAIN = jobs.JobKind("forget_again", lane="index")

# The records that go with any of their sources. The other two are blanked by the deletion's own change.
ERASED = tuple(label for label in schema.RECORDS if label not in ("Dependent", "Case"))
WITHDRAWN = {
    "status": Answer.Status.WITHDRAWN,
    "text": "A source of this answer was withdrawn. Ask again for what holds now.",
    "entities": [],
    "focus": {},
    "citations": [],
    "trace": [],
    "corrections": [],
    "topics": [],
}


@jobs.handles(changes.FORGET)
def forget(tenant: str, subjects: list[str]) -> None:
    erase_uses(system_scope(tenant), {int(subject) for subject in subjects})
    # A run that had already read the document may still write it down. Nobody can read that, but it must go too.
    later = timezone.now() + purging.GRACE
    jobs.enqueue(FORGET_AGAIN, tenant, dict.fromkeys(subjects, 1), at=later)


@jobs.handles(FORGET_AGAIN)
def forget_again(tenant: str, subjects: list[str]) -> None:
    tracing = Job.objects.filter(tenant=tenant, kind=changes.TRACE.name).exclude(state=Job.State.PARKED)
    if tracing.exists():  # the deletion's own may be among them, and it needs the dependents to see whom to tell
        raise jobs.Postponed("Waiting for changes to be traced.", until=timezone.now() + purging.GRACE)
    scope, numbers = system_scope(tenant), {int(subject) for subject in subjects}
    erasing.erase(open_graph(scope), *numbers)
    erase_uses(scope, numbers)
    purging.compact_soon()


def erase_uses(scope: Scope, numbers: Collection[int]) -> None:
    answers = Answer.objects.filter(conversation__member__organization=scope.organization)
    answers.filter(sources__number__in=numbers).update(**WITHDRAWN)
    _forget_approvals(scope, set(numbers))
    view = open_graph(scope, rebuilding=True)
    for label in ERASED:
        records.erase(view, label, numbers)
    schema.checkpoint(view)


def _forget_approvals(scope: Scope, numbers: set[int]) -> None:
    """That something was asked for, and what became of it, stays on record. What it said does not."""
    affected = approvals.drawing_on(scope, numbers)
    unsent = affected.filter(state__in=[Approval.State.PENDING, Approval.State.APPROVED])
    unsent.update(state=Approval.State.STALE)
    affected.update(arguments={}, grounds=[], reason="", outcome="A source of this request was withdrawn.")


@jobs.handles(FORGET_CONVERSATION)
def forget_conversation(tenant: str, ids: list[str]) -> None:
    view = open_graph(system_scope(tenant), rebuilding=True)
    for id in ids:
        said = [one.id for one in records.find(view, Dependent, key=id)]
        holdings.release(view, said, "Its conversation was deleted.")
        for kind in (Task, ToolCall, Memory, AgentRun):
            records.delete(view, kind, [record.id for record in records.find(view, kind, key=id)])
    purging.compact_soon()

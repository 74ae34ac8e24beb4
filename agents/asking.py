"""Asking. The built-in planner answers within the request. A model's run is a job, and outlasts the connection."""

import time
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from agents import conversations, corrections, team
from agents.builtin import dated_questions, orchestrator, remembering
from agents.builtin.planner import Thread
from agents.conversations import WITHDRAWN
from agents.jobs import RUN
from agents.llm import planner as model_planner
from agents.llm import wording
from agents.models import Answer, AnswerSource, ApprovalState, Conversation
from agents.runs import BUILT_IN, DRAFTED, Reply, Run
from agents.tools.registry import Call
from agents.tools.search import MAX_QUESTION
from impact.models import Task, TaskState
from impact.reliance import dependents
from infra import broker, connections, jobs
from infra.errors import Conflict, Forbidden, Invalid, Unavailable
from infra.llm import ModelFailed
from infra.text import shorten
from ingestion import folders
from ingestion.documents import get_document
from knowledge import projection
from knowledge.language.dates import end_of
from knowledge.schema import open_graph
from knowledge.search.terms import index_terms, query_terms
from sources import status as source_status
from tenants import grants, spending
from tenants.scope import Scope, member_scope, renewed

Status = Answer.Status

POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 280
_CONTEXT = 3  # earlier answers that a model is shown


class _Stopped(Exception):
    """The run was cancelled, or its conversation or one of its sources was deleted."""


def ask(scope: Scope, question: str, conversation_id: str | None = None, **options: Any) -> Answer:
    """Takes what `start` does, and waits for the answer."""
    answer = start(scope, question, conversation_id, **options)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while answer.status == Status.RUNNING:
        if time.monotonic() > deadline:
            raise Unavailable(f"The answer is not ready yet. Read it later at runs/{answer.uid}.", code="still_running")
        connections.give_back()
        time.sleep(POLL_SECONDS)
        answer = conversations.get_answer(renewed(scope), answer.uid)
    return answer


def start(
    scope: Scope,
    question: str,
    conversation_id: str | None = None,
    *,
    as_of: date | None = None,
    documents: Sequence[str] = (),
    prefix: str = "",
    keep_drafts: bool = False,
) -> Answer:
    """Start answering a question. The Answer is finished, or still running if a model is at work on it.

    `documents` are ids, and `prefix` is the start of paths. With either, only those documents are read.
    With `keep_drafts`, what it would send outside stays a draft until the asker submits it.
    """
    question = question.strip()
    if not 0 < len(question) <= MAX_QUESTION:
        raise Invalid(f"A question takes 1 to {MAX_QUESTION:,} characters, and this one has {len(question):,}.")
    conversation = Conversation(member=scope.person, title=shorten(question, 120))
    if conversation_id:
        conversation = conversations.get_conversation(scope, conversation_id)
    answer = Answer(
        conversation=conversation, key=scope.key, question=question, status=Status.RUNNING, keeps_drafts=keep_drafts
    )
    answer.documents, answer.prefix = [get_document(scope, id).uid for id in dict.fromkeys(documents)], prefix
    if moment := as_of or dated_questions.asked_for(question):
        answer.as_of = end_of(moment)
    # Only the built-in planner keeps to a date at every step.
    if spending.has_model() and not answer.as_of and broker.worker_is_running():
        _queue(scope, answer)
    else:
        _work(Run(scope, question, answer.uid, conversation.uid), answer)
    return answer


def cancel(scope: Scope, id: str) -> Answer:
    """Cancel a run at once. A model call that is under way is still paid for, and its result is dropped."""
    if not _running(conversations.get_answer(scope, id).uid).update(status=Status.CANCELLED, text="Cancelled."):
        raise Conflict("This run has already ended.")
    return conversations.get_answer(scope, id)


@transaction.atomic
def resume(scope: Scope, id: str) -> Answer:
    """Start a cancelled run again. What it had already queued for approval is not asked for twice."""
    stopped = Answer.objects.filter(pk=conversations.get_answer(scope, id).pk, status=Status.CANCELLED)
    if not stopped.update(status=Status.RUNNING, text="", key=scope.key):
        raise Conflict("Only a cancelled run can be started again.")
    jobs.enqueue(RUN, scope.tenant, [id])
    return conversations.get_answer(scope, id)


def _queue(scope: Scope, answer: Answer) -> None:
    open_graph(scope)  # a graph that is down is reported now, not waited for
    with transaction.atomic():
        answer.conversation.save()
        answer.save()
        jobs.enqueue(RUN, scope.tenant, [answer.uid])


def _running(id: str) -> QuerySet[Answer]:
    return Answer.objects.filter(uid=id, status=Status.RUNNING)


def _give_up(tenant: str, id: str) -> None:
    _running(id).update(status=Status.CANCELLED, text="This run kept failing on the server. Ask again.")


@jobs.handles(RUN, on_parked=_give_up)
def _run_queued(tenant: str, ids: list[str]) -> None:
    for answer in _running(ids[0]).select_related("key", "conversation__member__user"):
        try:
            _take_over(renewed(member_scope(answer.conversation.member, key=answer.key)), answer)
        except Forbidden as refusal:
            _running(answer.uid).update(status=Status.CANCELLED, text=refusal.message)


def _take_over(scope: Scope, answer: Answer) -> None:
    run = Run(scope, answer.question, answer.uid, answer.conversation.uid, checkpoint=partial(_checkpoint, answer))
    if answer.trace:  # kept, so that a stream which is being read goes on from where it was
        run.trace, run.inherited = answer.trace, {source.number for source in answer.sources.all()}
        run.trace.append({"type": "notice", "agent": run.agent, "text": "The run was interrupted and started again."})
        answer.conversation.runs.filter(uid=answer.uid).delete()
    _set_task(scope, answer, TaskState.CLAIMED)
    try:
        _work(run, answer)
        _set_task(scope, answer, TaskState.DONE)
    except _Stopped:
        with transaction.atomic():
            if _set_task(scope, answer, TaskState.CANCELLED) and not answer.conversation.runs.filter(uid=run.id):
                run.save(Status.CANCELLED, answer.conversation)


@transaction.atomic
def _set_task(scope: Scope, answer: Answer, state: TaskState) -> bool:
    """Record a run's progress in its Task. Return False if its answer was deleted."""
    grants.lock(scope)
    if not Answer.objects.filter(pk=answer.pk).exists():
        return False
    fields = {"owner": scope.member, "run_uid": answer.uid, "agent": team.ORCHESTRATOR.name, "state": state}
    fields["brief"] = shorten(answer.question, 500)
    task, _ = Task.objects.update_or_create(organization=scope.organization, uid=answer.uid, defaults=fields)
    projection.refresh(scope, [task], is_urgent=False)
    return True


def _checkpoint(answer: Answer, run: Run) -> None:
    run.scope = renewed(run.scope)
    with transaction.atomic():
        if not _running(answer.uid).update(trace=run.trace):
            raise _Stopped
        _stamp(answer, run.sources)


def _stamp(answer: Answer, sources: set[int]) -> None:
    known = set(answer.sources.values_list("number", flat=True))
    AnswerSource.objects.bulk_create(AnswerSource(answer=answer, number=number) for number in sources - known)


def _work(run: Run, answer: Answer) -> None:
    """Answer a question: recall, plan, work out what the reply relies on, and save it."""
    earlier = _earlier(run.scope, answer)
    thread = Thread.resumed(run.view, earlier[-1].focus if earlier else {})
    run.previous, run.as_of = earlier[-1].question if earlier else "", answer.as_of
    run.keeps_drafts = answer.keeps_drafts
    run.within = folders.numbers_within(run.scope, answer.documents, answer.prefix)
    if answer.as_of:
        reply = dated_questions.answer(run, answer.question, thread)
    elif written_by_a_person := orchestrator.verified_answer(run, answer.question):
        reply = written_by_a_person
    else:
        recalled = run.call_on((), "recall", {"query": answer.question})
        has_planner = spending.has_model() and settings.LLM_MODE == "plan"
        has_planner &= not remembering.is_to_forget(answer.question)  # a model has no tool for that
        if has_planner and (written := _ask_model(run, earlier, recalled)):
            reply, thread = written, Thread(subjects=written.entities[:20])
        elif run.approvals:  # the model failed after it had drafted them
            reply = Reply(Status.ANSWERED, DRAFTED)
        else:
            reply = orchestrator.answer(run, answer.question, thread, recalled.result.data)
            reply = wording.reworded(run, reply) if spending.has_model() and not has_planner else reply
    for lag in source_status.lags(run.scope, {citation.source for citation in reply.citations}):
        run.remark(lag)
    dependent, memories = corrections.reliance(run, answer, reply)
    answer.is_personal = run.is_personal or any(past.is_personal for past in earlier)
    opening = corrections.Opening.due(run.scope, answer.question, () if answer.as_of else dependent.basis.topics)
    with transaction.atomic():
        if _save(run, answer, reply, thread, opening):
            if not answer.as_of and (dependent.basis or memories):  # what was true on a past day stays true
                dependents.create(run.scope, dependent, memories)
            opening.mark_delivered()
            run.save(answer.status, answer.conversation)
        corrections.catch_up(run)


def _ask_model(run: Run, earlier: list[Answer], recalled: Call) -> Reply | None:
    """Ask the model. What it stores is as private as the earlier answers, and so is a reply that repeats them."""
    own, reply = set(run.inherited), None
    run.inherited |= {source.number for answer in earlier for source in answer.sources.all()}
    try:
        reply = model_planner.answer(run, run.goal, earlier, recalled)
    except ModelFailed as failure:
        run.planner = BUILT_IN
        run.remark(f"The built-in planner finished this answer, because {failure}.")
    drawn_on = (answer for answer in earlier if _repeats(run, reply.text if reply else "", answer))
    run.inherited = own | {source.number for answer in drawn_on for source in answer.sources.all()}
    return reply


def _repeats(run: Run, text: str, earlier: Answer) -> bool:
    """Whether a model, which was shown an earlier answer, wrote a word that it can have had only from there."""
    written = [text, *(f"{list(step.get('arguments', {}).values())} {step.get('brief', '')}" for step in run.trace)]
    evidence = (f"{citation.label} {citation.quote}" for result in run.results for citation in result.evidence)
    only_there = set(query_terms(earlier.text)) - set(index_terms(" ".join([run.goal, earlier.question, *evidence])))
    return not only_there.isdisjoint(index_terms(" ".join(written)))


def _earlier(scope: Scope, answer: Answer) -> list[Answer]:
    if answer.conversation._state.adding:
        return []
    ended = answer.conversation.answers.exclude(status__in=[Status.RUNNING, Status.CANCELLED])
    latest = conversations.readable(scope, ended.order_by("-id").prefetch_related("sources")[:_CONTEXT])
    return [answer for answer in reversed(latest) if answer.status != Status.WITHDRAWN]


def _requests(run: Run) -> Iterator[str]:
    """Yield a line on each approval that the run asked for. One may have been decided while the run was stopped."""
    asked = run.scope.organization.approvals.filter(uid__in=run.approvals).order_by("pk")
    for approval in asked if run.approvals else ():
        if approval.state == ApprovalState.DRAFT:
            yield "\nRead the draft, change it if you like, and then ask for approval. Nothing has been sent."
        elif approval.state == ApprovalState.PENDING:
            yield f"\n{approval.tool} waits for an admin's approval. Nothing has been sent."
        else:
            yield f"\n{approval.tool} no longer waits for approval: it is {approval.state.replace('_', ' ')}."


def _save(run: Run, answer: Answer, reply: Reply, thread: Thread, opening: corrections.Opening) -> bool:
    """Save the answer. Return False if it is withdrawn, because a source was deleted or restricted meanwhile."""
    ended: dict[str, object] = {
        "status": reply.status,
        "text": opening.text + "\n".join([reply.text, *dict.fromkeys(_requests(run))]),
        "corrections": opening.corrections,
        "planner": run.planner,
        "entities": list(dict.fromkeys(entity.name for entity in reply.entities)),
        "focus": thread.stored(),
        "citations": [citation.model_dump() for citation in reply.citations],
        "notices": run.notices,
        "confidence": reply.confidence,
        "probability": reply.probability,
        "exhibits": reply.exhibits,
        "trace": run.trace,
        "is_personal": answer.is_personal,
    }
    sources = run.sources | opening.sources
    if not run.scope.still_reads_all(sources):
        ended |= WITHDRAWN
    vars(answer).update(ended)
    if answer._state.adding:
        if answer.conversation._state.adding:
            answer.conversation.save()
        answer.save()
        AnswerSource.objects.bulk_create(AnswerSource(answer=answer, number=number) for number in sources)
    elif _running(answer.uid).update(**ended):
        answer.sources.exclude(number__in=sources).delete()  # those of earlier answers that it did not use
        _stamp(answer, sources)
    else:
        raise _Stopped
    return answer.status != Status.WITHDRAWN

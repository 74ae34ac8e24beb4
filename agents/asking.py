"""Asking. The built-in planner answers within the request. A model's run is a job, and outlasts the connection."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from agents import conversations, tasks, team
from agents.builtin import dating, orchestrator
from agents.builtin.planner import Thread
from agents.changes import correcting
from agents.forgetting import WITHDRAWN
from agents.llm import planner as model_planner
from agents.models import Answer, AnswerSource, Approval, Conversation
from agents.runs import BUILT_IN, DRAFTED, Reply, Run
from agents.tasks import Task
from agents.tools.search import MAX_QUESTION
from infra import broker, connections, jobs
from infra.errors import Conflict, Forbidden, Invalid, Unavailable
from infra.llm import ModelFailed
from infra.text import shorten
from knowledge import records
from knowledge.dates import end_of
from knowledge.schema import open_graph
from knowledge.search.terms import index_terms, query_terms
from tenants import spending
from tenants.scope import Scope, member_scope, renewed

Status = Answer.Status

RUN = jobs.JobKind("run", lane="chat")  # subject: an answer's id
POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 280
_CONTEXT = 3  # earlier answers that a model is shown


class _Stopped(Exception):
    """The run was cancelled, or its conversation or one of its sources was deleted."""


def ask(scope: Scope, question: str, conversation_id: str | None = None, *, as_of: date | None = None) -> Answer:
    answer = start(scope, question, conversation_id, as_of=as_of)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while answer.status == Status.RUNNING:
        if time.monotonic() > deadline:
            raise Unavailable(f"The answer is not ready yet. Read it later at runs/{answer.uid}.", code="still_running")
        connections.give_back()
        time.sleep(POLL_SECONDS)
        answer = conversations.get_answer(renewed(scope), answer.uid)
    return answer


def start(scope: Scope, question: str, conversation_id: str | None = None, *, as_of: date | None = None) -> Answer:
    """The answer, or else one that is still running."""
    question = question.strip()
    if not 0 < len(question) <= MAX_QUESTION:
        raise Invalid(f"A question takes 1 to {MAX_QUESTION:,} characters, and this one has {len(question):,}.")
    conversation = Conversation(member=scope.person, title=shorten(question, 120))
    if conversation_id:
        conversation = conversations.get_conversation(scope, conversation_id)
    answer = Answer(conversation=conversation, key=scope.key, question=question, status=Status.RUNNING)
    if moment := as_of or dating.asked_for(question):
        answer.as_of = end_of(moment)
    # Only the built-in planner keeps to a date at every step.
    if spending.has_model() and not answer.as_of and broker.worker_is_running():
        _queue(scope, answer)
    else:
        _work(Run(scope, question, answer.uid, conversation.uid), answer)
    return answer


def cancel(scope: Scope, id: str) -> Answer:
    """It takes effect at once. A model call that is under way is paid for, but nothing comes of it."""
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
    brief = shorten(answer.question, 500)
    task = Task(id=answer.uid, key=answer.uid, owner=scope.reader, agent=team.ORCHESTRATOR.name, brief=brief)
    records.add(run.view, [task])
    if (earlier := records.get(run.view, Task, task.id)) and earlier.state == tasks.State.CANCELLED:
        records.update(run.view, earlier, state=tasks.State.QUEUED)
    if not (claimed := tasks.claim(run.view, id=task.id)):
        raise Unavailable("Another worker still holds this run.")
    if answer.trace:  # kept, so that a stream which is being read goes on from where it was
        run.trace, run.inherited = answer.trace, {source.number for source in answer.sources.all()}
        run.trace.append({"type": "notice", "agent": run.agent, "text": "The run was interrupted and started again."})
    ending = tasks.State.QUEUED  # after a fault, for the job's next attempt
    try:
        with tasks.holding(run.view, claimed):
            _work(run, answer)
        ending = tasks.State.DONE
    except _Stopped:
        ending = tasks.State.CANCELLED
        if Answer.objects.filter(pk=answer.pk).exists():
            run.save(Status.CANCELLED)
    finally:
        with suppress(Unavailable):
            tasks.finish(run.view, claimed, ending)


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
    earlier = _earlier(run.scope, answer)
    thread = Thread.resumed(run.view, earlier[-1].focus if earlier else {})
    run.previous = earlier[-1].question if earlier else ""
    if answer.as_of:
        run.as_of = answer.as_of
        return _finish(run, answer, dating.answer(run, answer.question, thread), thread)
    recalled = run.call_on((), "recall", {"query": answer.question})
    reply = None
    if spending.has_model():
        own = set(run.inherited)
        run.inherited |= {source.number for one in earlier for source in one.sources.all()}
        try:
            reply = model_planner.answer(run, answer.question, earlier, recalled)
            thread = Thread(subjects=reply.entities[:20])
        except ModelFailed as failure:
            run.planner = BUILT_IN
            run.remark(f"The built-in planner finished this answer, because {failure}.")
        drawn_on = (one for one in earlier if _repeats(run, reply.text if reply else "", one))
        run.inherited = own | {source.number for one in drawn_on for source in one.sources.all()}
    if reply is None and run.approvals:
        reply = Reply(Status.ANSWERED, DRAFTED)
    reply = reply or orchestrator.answer(run, answer.question, thread, recalled.result.data)
    return _finish(run, answer, reply, thread)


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
    return [one for one in reversed(latest) if one.status != Status.WITHDRAWN]


def _requests(run: Run) -> Iterator[str]:
    """One may have been decided while the run was stopped."""
    asked = run.scope.organization.approvals.filter(uid__in=run.approvals).order_by("pk")
    for approval in asked:
        if approval.state == Approval.State.PENDING:
            yield f"\n{approval.tool} waits for an admin's approval. Nothing has been sent."
        else:
            yield f"\n{approval.tool} no longer waits for approval: it is {approval.state.replace('_', ' ')}."


def _finish(run: Run, answer: Answer, reply: Reply, thread: Thread) -> None:
    lines = [reply.text, *dict.fromkeys(_requests(run))]
    topics = [] if run.as_of else correcting.record(run, answer, reply)
    opening = correcting.Opening.due(run.scope, answer.question, topics)
    ended = {
        "status": reply.status,
        "text": opening.text + "\n".join(lines),
        "corrections": opening.corrections,
        "topics": topics,
        "planner": run.planner,
        "entities": list(dict.fromkeys(entity.name for entity in reply.entities)),
        "focus": thread.stored(),
        "citations": [citation.model_dump() for citation in reply.citations],
        "notices": run.notices,
        "trace": run.trace,
    }
    sources = run.sources | opening.sources
    with transaction.atomic():
        # A source may have been deleted, and forgotten, while the planner worked.
        if sources and run.scope.resources().filter(number__in=sources).count() < len(sources):
            ended |= WITHDRAWN
        vars(answer).update(ended)
        if answer._state.adding:
            if answer.conversation._state.adding:
                answer.conversation.save()
            answer.save()
        elif not _running(answer.uid).update(**ended):
            raise _Stopped
        answer.sources.exclude(number__in=sources).delete()  # those of earlier answers that it did not use
        _stamp(answer, sources)
        if answer.status != Status.WITHDRAWN:
            opening.mark_delivered()
        correcting.catch_up(run)
    if answer.status != Status.WITHDRAWN:
        run.save(answer.status)

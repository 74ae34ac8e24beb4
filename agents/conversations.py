"""Asking, and reading earlier answers."""

from django.db import transaction
from django.db.models import QuerySet

from agents.builtin import planner
from agents.forgetting import WITHDRAWN
from agents.models import Answer, AnswerSource, Conversation
from agents.runs import Run
from agents.tools.search import MAX_QUESTION
from infra.errors import Invalid, NotFound
from infra.text import shorten
from tenants.scope import Scope


def conversations(scope: Scope) -> QuerySet[Conversation]:
    return Conversation.objects.filter(member=scope.person)


def get_conversation(scope: Scope, id: str) -> Conversation:
    conversation = conversations(scope).filter(uid=id).first()
    if conversation is None:
        raise NotFound("You have no conversation with that id. Leave it out to start a new one.")
    return conversation


def delete_conversation(scope: Scope, id: str) -> None:
    conversation = get_conversation(scope, id)
    scope.require_write(scope.role, "delete conversations")
    conversation.delete()


def answers(scope: Scope, conversation: Conversation) -> list[Answer]:
    """Oldest first."""
    return _readable(scope, conversation.answers.order_by("id"))


def _readable(scope: Scope, stored: QuerySet[Answer]) -> list[Answer]:
    """An answer with a source that its reader may no longer see keeps only its question."""
    found = list(stored.prefetch_related("sources"))
    for answer in found:
        if any(source.number not in scope.readable for source in answer.sources.all()):
            vars(answer).update(WITHDRAWN)
    return found


def ask(scope: Scope, question: str, conversation_id: str | None = None) -> Answer:
    question = question.strip()
    if not 0 < len(question) <= MAX_QUESTION:
        raise Invalid(f"A question takes 1 to {MAX_QUESTION:,} characters, and this one has {len(question):,}.")
    conversation = get_conversation(scope, conversation_id) if conversation_id else None
    run = Run(scope)
    last = _readable(scope, conversation.answers.order_by("-id")[:1]) if conversation else []
    thread = planner.Thread(**(last[0].focus if last else {}))
    if thread.subjects or thread.answers:  # the names that it carries over come from the last answer's sources
        run.inherited = {source.number for source in last[0].sources.all()}
    reply = planner.answer(run, question, thread)
    with transaction.atomic():
        answer = Answer(
            conversation=conversation or Conversation.objects.create(member=scope.person, title=shorten(question, 120)),
            question=question,
            status=reply.status,
            text=reply.text,
            entities=list(dict.fromkeys(entity.name for entity in reply.entities)),
            focus=thread.model_dump(),
            citations=[citation.model_dump() for citation in reply.citations],
            notices=run.notices,
            trace=run.trace(),
        )
        # A source may have been deleted, and forgotten, while the planner worked.
        if scope.resources().filter(number__in=run.sources).count() < len(run.sources):
            vars(answer).update(WITHDRAWN)
        answer.save()
        AnswerSource.objects.bulk_create(AnswerSource(answer=answer, number=number) for number in run.sources)
    return answer

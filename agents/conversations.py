"""Reading and deleting conversations."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from agents.jobs import SLACK_WITHDRAW
from agents.models import Answer, Conversation, Memory, SlackAnswer
from impact.models import Dependent, Task
from impact.notices import inbox
from impact.reliance import holdings
from infra import jobs
from infra.errors import NotFound
from knowledge import projection
from tenants import grants, purging
from tenants.scope import Scope

WITHDRAWN: dict[str, object] = {
    "status": Answer.Status.WITHDRAWN,
    "text": "A source of this answer was withdrawn. Ask again for what holds now.",
    "entities": [],
    "focus": {},
    "citations": [],
    "trace": [],
    "corrections": [],
    "exhibits": [],
    "confidence": None,
    "probability": None,
}


def conversations(scope: Scope) -> QuerySet[Conversation]:
    return Conversation.objects.filter(member=scope.person)


def get_conversation(scope: Scope, id: str) -> Conversation:
    conversation = conversations(scope).filter(uid=id).first()
    if conversation is None:
        raise NotFound("You have no conversation with that id. Leave it out to start a new one.")
    return conversation


@transaction.atomic
def delete_conversation(scope: Scope, id: str) -> None:
    """Delete a conversation, with its runs and the memories that came from it."""
    conversation = get_conversation(scope, id)
    scope.require_write(scope.role, "delete conversations")
    grants.lock(scope)
    runs = set(conversation.answers.values_list("uid", flat=True))
    inbox.erase_answers(scope.person, runs)
    holdings.release(scope, Dependent.objects.of(scope).filter(conversation_uid=id), "Its conversation was deleted.")
    projection.delete(scope, Memory.objects.of(scope).filter(conversation_uid=id))
    projection.delete(scope, Task.objects.of(scope).filter(run_uid__in=runs))
    projection.delete(scope, conversation.runs.all())
    posted = SlackAnswer.objects.filter(answer__conversation=conversation)  # which could no longer be corrected
    jobs.enqueue(SLACK_WITHDRAW, scope.tenant, [message for place in posted for message in place.messages])
    conversation.delete()
    purging.compact_soon()


def answers(scope: Scope, conversation: Conversation) -> list[Answer]:
    """Return a conversation's answers, oldest first."""
    return readable(scope, conversation.answers.order_by("id").prefetch_related("sources"))


def get_answer(scope: Scope, id: str) -> Answer:
    own = Answer.objects.filter(uid=id, conversation__member=scope.person).select_related("conversation")
    for answer in readable(scope, own):
        return answer
    raise NotFound("You have no run with that id.")


def readable(scope: Scope, stored: Iterable[Answer]) -> list[Answer]:
    """An answer with a source that its reader may no longer see keeps only its question."""
    found = list(stored)
    for answer in found:
        if not scope.reads_all(source.number for source in answer.sources.all()):
            vars(answer).update(WITHDRAWN)
    return found

"""Reading and deleting conversations."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from agents.changes import inbox
from agents.forgetting import FORGET_CONVERSATION, WITHDRAWN
from agents.models import Answer, Conversation
from infra import jobs
from infra.errors import NotFound
from tenants.scope import Scope


def conversations(scope: Scope) -> QuerySet[Conversation]:
    return Conversation.objects.filter(member=scope.person)


def get_conversation(scope: Scope, id: str) -> Conversation:
    conversation = conversations(scope).filter(uid=id).first()
    if conversation is None:
        raise NotFound("You have no conversation with that id. Leave it out to start a new one.")
    return conversation


@transaction.atomic
def delete_conversation(scope: Scope, id: str) -> None:
    """Its runs and the memories that came from it go too."""
    conversation = get_conversation(scope, id)
    scope.require_write(scope.role, "delete conversations")
    runs = list(conversation.answers.values_list("uid", flat=True))
    inbox.forget_answers(scope.person, runs)
    conversation.delete()
    jobs.enqueue(FORGET_CONVERSATION, scope.tenant, dict.fromkeys([*runs, id], 1))


def answers(scope: Scope, conversation: Conversation) -> list[Answer]:
    """Oldest first."""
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

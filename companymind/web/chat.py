"""Asking, and reopening earlier conversations."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from agents import asking, conversations
from agents.models import Answer, Conversation
from agents.tools.search import MAX_QUESTION
from companymind.web import approvals
from companymind.web.answers import Shown
from companymind.web.base import action, go, is_partial, page, paged, posted, show
from impact.notices import inbox
from ingestion import documents
from ingestion.progress import progress
from tenants.scope import Scope

_SHOWN_DOCUMENTS = 5


def _shown(scope: Scope, answers: list[Answer]) -> list[Shown]:
    cards = approvals.by_id(scope, [id for answer in answers for id in answer.approvals])
    retracted = inbox.retracted(scope, [answer.uid for answer in answers])
    return [
        Shown(answer, [cards[id] for id in answer.approvals if id in cards], answer.uid in retracted)
        for answer in answers
    ]


def address_of(answer: Answer) -> str:
    return f"{reverse('conversation', args=[answer.conversation.uid])}#answer-{answer.uid}"


@page
def chat(request: HttpRequest, scope: Scope, id: str = "") -> HttpResponse:
    conversation: Conversation | None = conversations.get_conversation(scope, id) if id else None
    return show(
        request,
        "chat/chat",
        conversation=conversation,
        answers=_shown(scope, conversations.answers(scope, conversation)) if conversation else [],
        earlier=paged(request, conversations.conversations(scope).order_by("-id")),
        documents=documents.documents(scope).order_by("-id")[:_SHOWN_DOCUMENTS],
        progress=progress(scope),
        question=request.GET.get("q", ""),
        max_question=MAX_QUESTION,
    )


@action
def ask(request: HttpRequest, scope: Scope) -> HttpResponse:
    conversation = posted(request, "conversation")
    answer = asking.start(scope, posted(request, "question"), conversation)
    if not (conversation and is_partial(request)):
        return go(request, address_of(answer))
    return show(request, "chat/answer", shown=_shown(scope, [answer])[0])


@page
def answer(request: HttpRequest, scope: Scope) -> HttpResponse:
    """One answer as far as it has come. Its page asks again at each event of the run's stream."""
    found = conversations.get_answer(scope, request.GET.get("id", ""))
    return show(request, "chat/answer", shown=_shown(scope, [found])[0])


@action
def cancel(request: HttpRequest, scope: Scope) -> HttpResponse:
    return redirect(address_of(asking.cancel(scope, posted(request))))


@action
def resume(request: HttpRequest, scope: Scope) -> HttpResponse:
    return redirect(address_of(asking.resume(scope, posted(request))))


@action
def delete(request: HttpRequest, scope: Scope) -> HttpResponse:
    conversations.delete_conversation(scope, posted(request))
    return redirect("home")

"""Asking, and reopening earlier conversations."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse

from agents import asking, conversations, gaps, tools
from agents.models import Answer, Conversation, Gap
from agents.tools.search import MAX_QUESTION
from companymind.web import approvals
from companymind.web.answers import Shown
from companymind.web.base import action, cleaned, go, is_partial, page, paged, posted, show
from impact.notices import inbox
from infra.errors import Invalid
from ingestion import documents, folders
from ingestion.paths import folders_of
from ingestion.progress import progress
from tenants.scope import Scope

_SHOWN_DOCUMENTS = 5
_SUGGESTED_PATHS = 30
_FIRST_PASSAGES = 3


class RatingForm(forms.Form):
    rating = forms.ChoiceField(choices=Answer.Rating.choices)


def _shown(scope: Scope, answers: list[Answer]) -> list[Shown]:
    cards = approvals.by_id(scope, [id for answer in answers for id in answer.approvals])
    retracted = inbox.retracted(scope, [answer.uid for answer in answers])
    sent = set(Gap.objects.filter(answer__in=answers).values_list("answer", flat=True))
    return [
        Shown(answer, [cards[id] for id in answer.approvals if id in cards], answer.uid in retracted, answer.pk in sent)
        for answer in answers
    ]


def address_of(answer: Answer) -> str:
    return f"{reverse('conversation', args=[answer.conversation.uid])}#answer-{answer.uid}"


@page
def chat(request: HttpRequest, scope: Scope, id: str = "") -> HttpResponse:
    conversation: Conversation | None = conversations.get_conversation(scope, id) if id else None
    answers = conversations.answers(scope, conversation) if conversation else []
    return show(
        request,
        "chat/chat",
        within=_paths_of(scope, answers[-1]) if answers else request.GET.getlist("within"),
        conversation=conversation,
        answers=_shown(scope, answers),
        earlier=paged(request, conversations.conversations(scope).order_by("-id")),
        documents=documents.documents(scope).order_by("-id")[:_SHOWN_DOCUMENTS],
        progress=progress(scope),
        question=request.GET.get("q", ""),
        max_question=MAX_QUESTION,
    )


@action
def ask(request: HttpRequest, scope: Scope) -> HttpResponse:
    conversation = posted(request, "conversation")
    answer = asking.start(
        scope, posted(request, "question"), conversation, keep_drafts=True, **_narrowing(scope, request.POST)
    )
    if not (conversation and is_partial(request)):
        return go(request, address_of(answer))
    return show(request, "chat/answer", shown=_shown(scope, [answer])[0])


def _paths_of(scope: Scope, answer: Answer) -> list[str]:
    chosen = documents.documents(scope).filter(uid__in=answer.documents).values_list("path", flat=True)
    return [*(chosen if answer.documents else ()), *filter(None, [answer.prefix])]


def _narrowing(scope: Scope, form: QueryDict) -> dict[str, Any]:
    """The documents and the folder that the form names by their paths."""
    paths = dict.fromkeys(filter(None, map(str.strip, form.getlist("within"))))
    readable = documents.documents(scope)
    ids = dict(readable.filter(path__in=paths).values_list("path", "uid")) if paths else {}
    prefixes = [f"{path.rstrip('/')}/" for path in paths if path not in ids]
    if unknown := [prefix for prefix in prefixes if not folders.starting_with(readable, prefix).exists()]:
        raise Invalid(f"No document or folder that you can read is called {unknown[0][:-1]}. Choose one from the list.")
    if len(prefixes) > 1:
        raise Invalid("Choose one folder at a time. You can add single documents to it.")
    return {"documents": list(ids.values()), "prefix": "".join(prefixes)}


@page
def paths(request: HttpRequest, scope: Scope) -> HttpResponse:
    """Documents and folders to choose from, as someone types."""
    typed = request.GET.get("within", "").strip()
    found = documents.documents(scope).filter(path__icontains=typed).order_by("path").values_list("path", flat=True)
    own = list(found[:_SUGGESTED_PATHS])
    above = {f"{folder}/" for path in own for folder in folders_of(path) if typed.lower() in f"{folder}/".lower()}
    return show(request, "chat/paths", paths=[*sorted(above), *own])


@page
def first_passages(request: HttpRequest, scope: Scope) -> HttpResponse:
    """What search finds at once, to be shown while the models read it."""
    narrowing = _narrowing(scope, request.GET)
    within = folders.numbers_within(scope, narrowing["documents"], narrowing["prefix"])
    query = {"query": request.GET.get("question", "").strip(), "k": _FIRST_PASSAGES}
    scope = scope if within is None else scope.narrowed(within)
    found = tools.invoke(scope, "search_documents", query).result.data if query["query"] else []
    return show(request, "chat/passages", passages=found)


@action
def rate(request: HttpRequest, scope: Scope) -> HttpResponse:
    if "send" in request.POST:
        gaps.send(scope, posted(request))
    else:
        gaps.rate(scope, posted(request), Answer.Rating(cleaned(RatingForm(request.POST))["rating"]))
    rated = conversations.get_answer(scope, posted(request))
    if not is_partial(request):
        return redirect(address_of(rated))
    return show(request, "chat/feedback", shown=_shown(scope, [rated])[0])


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

"""The first page: ask a question, and see the documents that answers come from."""

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from agents import asking, conversations
from agents.tools.search import MAX_QUESTION
from companymind.web.sessions import session_scope
from infra.text import storable
from ingestion import documents, uploads
from ingestion.progress import progress
from tenants import organizations
from tenants.models import Role

_SHOWN_DOCUMENTS = 30


class QuestionForm(forms.Form):
    question = forms.CharField(max_length=MAX_QUESTION, widget=forms.TextInput({"autofocus": True}))


@login_required
def home(request: HttpRequest) -> HttpResponse:
    scope = session_scope(request)
    conversation_id = storable(request.GET.get("conversation", ""))
    form = QuestionForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        answer = asking.ask(scope, form.cleaned_data["question"], conversation_id)
        return redirect(f"{reverse('home')}?conversation={answer.conversation.uid}")
    conversation = conversations.get_conversation(scope, conversation_id) if conversation_id else None
    readable = documents.documents(scope)
    context = {
        "scope": scope,
        "form": form,
        "answers": conversations.answers(scope, conversation) if conversation else [],
        "documents": readable.order_by("-id")[:_SHOWN_DOCUMENTS],
        "document_count": readable.count(),
        "progress": progress(scope),
        "memberships": organizations.reachable(scope),
        "may_upload": scope.allows(Role.MEMBER),
        "is_admin": scope.allows(Role.ADMIN),
    }
    return render(request, "web/home.html", context)


@login_required
@require_POST
def upload(request: HttpRequest) -> HttpResponse:
    files = [uploads.Upload(file.name or "", file.read()) for file in request.FILES.getlist("file")]
    uploads.upload(session_scope(request), files)
    return redirect("home")

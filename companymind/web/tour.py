"""The sample company's one-click steps."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from agents import asking, tools
from companymind import demo
from companymind.web import changes, chat
from companymind.web.base import action, back, posted
from infra.errors import NotFound
from ingestion import documents, uploads
from tenants.scope import Scope


@action
def take(request: HttpRequest, scope: Scope) -> HttpResponse:
    """Each step is what a person could do by hand."""
    step = next((step for step in demo.steps() if step.id == posted(request, "step")), None)
    if step is None or not demo.is_sample(scope):
        raise NotFound("There is no such step. They belong to the sample company.")
    if step.ask:
        return redirect(chat.address_of(asking.start(scope, step.ask)))
    if step.review:
        return redirect("review")
    if step.plan:
        tools.invoke(scope, "save_plan", step.plan)
        return redirect("work")
    if "preview" in request.POST and (document := documents.documents(scope).filter(path=step.publish).first()):
        return changes.preview(request, scope, document, step.upload)
    [receipt] = uploads.upload(scope, [step.upload])
    return redirect(changes.arrival_of(receipt.document))


@action
def end(request: HttpRequest, scope: Scope) -> HttpResponse:
    request.session["has_ended_tour"] = True
    return redirect("documents") if "upload" in request.POST else back(request)

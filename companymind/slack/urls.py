"""The addresses that Slack calls, for an app that does not use Socket Mode."""

import json

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from agents.slack import events
from infra.errors import Invalid, Unauthenticated
from infra.slack import is_signed
from infra.text import storable
from tenants import slack


@csrf_exempt
@require_POST
def receive(request: HttpRequest, organization: str) -> HttpResponse:
    """An event comes as JSON, and a press of a button as JSON in a form."""
    app = slack.app_of(storable(organization))
    if not (app and is_signed(slack.secret(app, "signing_secret"), request.body, request.headers)):
        raise Unauthenticated("This request does not bear the signature of the organisation's Slack app.")
    try:
        payload = dict(json.loads(request.POST.get("payload") or request.body))
    except (ValueError, TypeError, RecursionError):
        raise Invalid("The payload must be a JSON object.") from None
    if payload.get("type") == "url_verification":
        return JsonResponse({"challenge": payload.get("challenge")})
    events.receive(app, payload)
    return HttpResponse()


urlpatterns = [
    path("<organization>/events", receive, name="slack-events"),
    path("<organization>/actions", receive, name="slack-actions"),
]

"""Approvals, as cards that are decided where they stand."""

import json
from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse

from agents.models import Approval
from agents.outside import approvals
from companymind.web.base import action, back, is_partial, page, posted, show
from tenants.scope import Scope

_MAX_REASON = 1000
_LONG = ("body", "text", "description")
_FIELD = "argument."  # begins the name of each of a draft's fields


def card(scope: Scope, approval: Approval) -> dict[str, Any]:
    seen = approvals.as_seen(scope, approval)
    arguments = [
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=1))
        for name, value in seen["arguments"].items()
    ]
    texts = {name for name, value in seen["arguments"].items() if isinstance(value, str)}
    return seen | {
        "approval": approval,
        "arguments": sorted(arguments, key=lambda pair: "\n" in pair[1]),
        "editable": texts,
        "long": {name for name in texts if name in _LONG or "\n" in seen["arguments"][name]},
        "may_approve": approvals.may_approve(scope, approval),
    }


def by_id(scope: Scope, ids: Collection[str]) -> dict[str, dict[str, Any]]:
    return {approval.uid: card(scope, approval) for approval in approvals.approvals(scope).filter(uid__in=ids)}


def decide_as_posted(request: HttpRequest, scope: Scope, id: str) -> Approval:
    if "approve" in request.POST:
        return approvals.approve(scope, id)
    return approvals.reject(scope, id, posted(request, "reason")[:_MAX_REASON])


@page
def approval(request: HttpRequest, scope: Scope) -> HttpResponse:
    return show(request, "parts/approval", card=card(scope, approvals.get_approval(scope, request.GET.get("id", ""))))


@action
def decide(request: HttpRequest, scope: Scope) -> HttpResponse:
    decided = decide_as_posted(request, scope, posted(request))
    return show(request, "parts/approval", card=card(scope, decided)) if is_partial(request) else back(request)


@action
def submit(request: HttpRequest, scope: Scope) -> HttpResponse:
    """A browser sends each line break as two characters."""
    typed = {name.removeprefix(_FIELD): text for name, text in request.POST.items() if name.startswith(_FIELD)}
    with transaction.atomic():
        done = approvals.submit(
            scope, posted(request), {name: str(text).replace("\r\n", "\n") for name, text in typed.items()}
        )
        done = approvals.approve(scope, done.uid) if "approve" in request.POST else done
    return show(request, "parts/approval", card=card(scope, done)) if is_partial(request) else back(request)

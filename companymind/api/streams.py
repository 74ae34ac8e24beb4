"""A run as server-sent events. They are read from its saved trace, so a reader can leave and come back."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse
from rest_framework.request import Request

from agents import asking, conversations
from agents.models import Answer
from companymind.api import errors
from infra import connections
from infra.errors import CompanyMindError
from tenants.scope import Scope, renewed

_QUIET_SECONDS = 10  # after which a comment keeps proxies from closing the connection


def is_wanted(request: Request) -> bool:
    return "text/event-stream" in request.headers.get("Accept", "")


def respond(request: Request, scope: Scope, answer: Answer, render: Callable[[Answer], Any]) -> StreamingHttpResponse:
    seen = request.headers.get("Last-Event-ID", "")
    start = int(seen) if seen.isascii() and seen.isdecimal() and len(seen) < 9 else 0
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    events = _events(scope, answer, start, render)
    return StreamingHttpResponse(events, content_type="text/event-stream", headers=headers)


async def _events(scope: Scope, answer: Answer, sent: int, render: Callable[[Answer], Any]) -> AsyncIterator[str]:
    # Async, because Django buffers a plain generator to its end under ASGI.
    yield _event("run", {"id": answer.uid, "conversation": answer.conversation.uid})
    spoke_at = time.monotonic()
    while True:
        for step in answer.trace[sent:]:
            sent, spoke_at = sent + 1, time.monotonic()
            yield f"id: {sent}\n{_event(step['type'], step)}"
        if answer.status != Answer.Status.RUNNING:
            yield _event("answer", await sync_to_async(render)(answer))
            return
        if time.monotonic() - spoke_at > _QUIET_SECONDS:
            spoke_at = time.monotonic()
            yield ": waiting\n\n"
        await sync_to_async(connections.give_back)()
        await asyncio.sleep(asking.POLL_SECONDS)
        try:
            answer = await sync_to_async(_again)(scope, answer.uid)
        except CompanyMindError as error:
            yield _event("error", errors.body(error))
            return


def _again(scope: Scope, id: str) -> Answer:
    return conversations.get_answer(renewed(scope), id)


def _event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"

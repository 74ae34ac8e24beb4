"""An organisation's export. It is made of the API's own replies, so it shows nothing that the caller may not read."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Iterator
from copy import copy
from typing import IO, Any
from urllib.parse import urlsplit

from django.http import HttpRequest, QueryDict, StreamingHttpResponse
from django.urls import resolve
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from agents.shapes import FactOut
from companymind.api.base import ScopedView
from companymind.operations import archive, originals
from infra import disk
from infra.errors import NotFound
from knowledge.graph import facts
from knowledge.schema import open_graph
from tenants import audit
from tenants.models import Role
from tenants.scope import Scope

# The lists that are exported, and the detail that is added to each of their items.
LISTS = {
    "documents": None,
    "folders": None,
    "corrections": None,
    "conversations": "conversations/{id}",
    "memories": None,
    "tasks": None,
    "approvals": None,
    "changes": None,
    "cases": None,
    "plans": None,
    "inbox": None,
    "members": None,
    "groups": None,
    "invitations": None,
    "keys": None,
    "audit": None,
}
_PIECE_BYTES = 2**20


class ExportView(ScopedView):
    @extend_schema(request=None, responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def post(self, request: Request) -> StreamingHttpResponse:
        """For owners: a ZIP of every file, fact and record of the organisation that they may read."""
        return export(request._request, self.scope)


def export(request: HttpRequest, scope: Scope) -> StreamingHttpResponse:
    scope.require(Role.OWNER, "export the organisation")
    disk.require_room(0)
    view = open_graph(scope)
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    with archive.writing_to(file) as writer:
        writer.add_json("organization.json", _get(request, scope, "me")["organization"])
        for name, detail in LISTS.items():
            writer.add_lines(f"{name}.jsonl", _items(request, scope, name, detail))
        writer.add_lines("facts.jsonl", (FactOut.of(fact).model_dump(mode="json") for fact in facts.find(view)))
        originals.add(writer, scope)
    audit.record(scope, "organization.exported", scope.tenant)
    headers = {
        "Content-Disposition": f'attachment; filename="companymind-{scope.tenant}.zip"',
        "Content-Length": str(file.tell()),
    }
    return StreamingHttpResponse(_pieces(file), content_type="application/zip", headers=headers)


def _items(request: HttpRequest, scope: Scope, name: str, detail: str | None) -> Iterator[Any]:
    query = "limit=1000"
    while query:
        page = _get(request, scope, name, query)
        for item in page["results"]:
            try:
                yield _get(request, scope, detail.format(**item)) if detail else item
            except NotFound:
                continue  # deleted just now
        query = urlsplit(page["next"] or "").query


def _get(request: HttpRequest, scope: Scope, path: str, query: str = "") -> Any:
    """What `GET path` gives this caller."""
    route = resolve(f"/api/v1/{path}")
    asked = copy(request)
    asked.GET, asked.META = QueryDict(query), asked.META | {"QUERY_STRING": query}
    view = route.func.view_class(scope=scope, request=Request(asked))  # type: ignore[attr-defined]
    return view.get(view.request, **route.kwargs).data


async def _pieces(file: IO[bytes]) -> AsyncIterator[bytes]:
    # Async, because Django reads a plain file into memory under ASGI.
    with file:
        file.seek(0)
        while piece := await asyncio.to_thread(file.read, _PIECE_BYTES):
            yield piece

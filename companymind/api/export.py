"""An organisation's export. It uses the API's own services and shapes, so it holds only what the caller may read."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Iterable, Iterator
from typing import IO, Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.serializers import Serializer

from agents import conversations, gaps, memory, verified
from agents.outside import approvals
from agents.tools.cases import shown_cases
from agents.tools.plans import shown_plans
from companymind.api.base import ScopedView
from companymind.api.changes import NoticeOut
from companymind.api.chat import transcript
from companymind.api.corrections import CorrectionSerializer
from companymind.api.documents import DocumentSerializer
from companymind.api.folders import FolderSerializer
from companymind.api.gaps import GapSerializer, VerifiedAnswerSerializer
from companymind.api.outside import ApprovalSerializer
from companymind.api.people import (
    AuditEventSerializer,
    GroupSerializer,
    InvitationSerializer,
    KeySerializer,
    MemberSerializer,
    OrganizationSerializer,
)
from companymind.api.review import SuggestionOut
from companymind.api.rules import RuleSerializer
from companymind.api.sources import SourceSerializer
from companymind.api.team import MemorySerializer, TaskSerializer
from impact import cases, plans, review
from impact.models import Task
from impact.notices import inbox
from impact.reports import ChangeOut
from infra import disk
from ingestion import documents, folders
from knowledge import changes
from knowledge.graph import corrections, facts
from knowledge.graph.shapes import FactOut
from knowledge.schema import TenantGraph, open_graph
from operations import archive, originals
from sources import managing
from tenants import audit, groups, invitations, keys, organizations
from tenants.models import Role
from tenants.scope import Scope

_PAGE = 200
_PIECE_BYTES = 2**20


class ExportView(ScopedView):
    @extend_schema(request=None, responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def post(self, request: Request) -> StreamingHttpResponse:
        """For owners: a ZIP of every file, fact and record of the organisation that they may read."""
        return export(self.scope)


def export(scope: Scope) -> StreamingHttpResponse:
    scope.require(Role.OWNER, "export the organisation")
    disk.require_room(0)
    view = open_graph(scope)
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    with archive.writing_to(file) as writer:
        writer.add_json("organization.json", OrganizationSerializer(scope.organization).data)
        for name, items in lists(view).items():
            writer.add_lines(f"{name}.jsonl", items)
        originals.add(writer, scope)
    audit.record(scope, "organization.exported", scope.tenant)
    headers = {
        "Content-Disposition": f'attachment; filename="companymind-{scope.tenant}.zip"',
        "Content-Length": str(file.tell()),
    }
    return StreamingHttpResponse(_pieces(file), content_type="application/zip", headers=headers)


def lists(view: TenantGraph) -> dict[str, Iterable[Any]]:
    """By the name of the API's list that shows the same."""
    scope = view.scope

    def shown(rows: QuerySet[Any], serializer: type[Serializer[Any]]) -> Iterator[Any]:
        return (serializer(row, context={"scope": scope}).data for row in rows.order_by("-pk").iterator(_PAGE))

    def dumped(found: Iterable[BaseModel]) -> Iterator[Any]:
        return (item.model_dump(mode="json") for item in found)

    return {
        "documents": shown(documents.documents(scope), DocumentSerializer),
        "folders": shown(folders.folders(scope), FolderSerializer),
        "corrections": shown(corrections.corrections(scope), CorrectionSerializer),
        "conversations": (
            transcript(scope, conversation) for conversation in conversations.conversations(scope).order_by("-pk")
        ),
        "memories": shown(memory.memories(scope), MemorySerializer),
        "gaps": shown(gaps.gaps(scope), GapSerializer),
        "verified-answers": shown(verified.verified_answers(scope), VerifiedAnswerSerializer),
        "tasks": shown(Task.objects.visible_to(scope), TaskSerializer),
        "approvals": shown(approvals.approvals(scope), ApprovalSerializer),
        "changes": dumped(map(ChangeOut.of, changes.changes(scope).order_by("-pk").iterator(_PAGE))),
        "cases": dumped(shown_cases(view, list(cases.cases(scope)))),
        "plans": dumped(shown_plans(view, list(plans.plans(scope))).data),
        "inbox": dumped(NoticeOut.of(scope, notice) for notice in inbox.notices(scope).order_by("-pk")),
        "members": shown(organizations.members(scope), MemberSerializer),
        "sources": shown(managing.sources(scope), SourceSerializer),
        "groups": shown(groups.groups(scope), GroupSerializer),
        "invitations": shown(invitations.invitations(scope), InvitationSerializer),
        "keys": shown(keys.keys(scope), KeySerializer),
        "audit": shown(audit.events(scope), AuditEventSerializer),
        "rules": shown(scope.organization.rules.all(), RuleSerializer),
        "suggestions": dumped(map(SuggestionOut.of, review.waiting(view))),
        "facts": dumped(map(FactOut.of, facts.find(view))),
    }


async def _pieces(file: IO[bytes]) -> AsyncIterator[bytes]:
    # Async, because Django reads a plain file into memory under ASGI.
    with file:
        file.seek(0)
        while piece := await asyncio.to_thread(file.read, _PIECE_BYTES):
            yield piece

from datetime import datetime
from typing import Any

from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from agents.tools.cases import CaseOut, shown_cases
from agents.tools.plans import PlanOut, shown_plans
from companymind.api.base import PageQuery, ScopedView, reply, shown_by
from companymind.api.documents import MomentField
from impact import case_actions, cases, plans, previews, reports
from impact.models import Case, CaseState, Notice
from impact.notices import inbox
from impact.reports import ChangeOut, Impact
from ingestion import documents, uploads
from knowledge import changes
from knowledge.schema import open_graph
from tenants.scope import Scope


class NoticeOut(BaseModel):
    id: str
    kind: Notice.Kind
    title: str = Field(description="Its most serious point.")
    text: str
    change: str
    read: bool
    created_at: datetime

    @classmethod
    def of(cls, scope: Scope, notice: Notice) -> "NoticeOut":
        return cls(
            id=notice.uid,
            kind=Notice.Kind(notice.kind),
            title=notice.title,
            text=inbox.text_of(scope, notice),
            change=notice.change,
            read=bool(notice.read_at),
            created_at=notice.created_at,
        )


class _Page(BaseModel):
    next: str | None


class ChangePage(_Page):
    results: list[ChangeOut]


class CasePage(_Page):
    results: list[CaseOut]


class PlanPage(_Page):
    results: list[PlanOut]


class NoticePage(_Page):
    results: list[NoticeOut]


class ChangeQuery(PageQuery):
    document = serializers.CharField(required=False)


class CaseQuery(PageQuery):
    state = serializers.ChoiceField(list(CaseState), required=False)
    change = serializers.RegexField(r"^[0-9a-f]{1,32}\Z", required=False)


class RemediationSerializer(serializers.Serializer[Any]):
    remediation = serializers.CharField(max_length=1000, default="", help_text="By default, the one that was proposed.")
    harmless = serializers.BooleanField(
        default=False, help_text="For an unread edit: it breaks no promise, so close it."
    )


class ClosureSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(
        max_length=1000, help_text="For a consent: who gave it, when, and where it is written."
    )


class CandidateSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    effective = MomentField(required=False)


class ChangesView(ScopedView):
    @extend_schema(parameters=[ChangeQuery], responses=ChangePage)
    def get(self, request: Request) -> Response:
        """One for each new version and deletion, and for other events that touch something relied on."""
        found = changes.changes(self.scope)
        if document := self.query(ChangeQuery).get("document"):
            if not found.filter(document_id=document).exists():
                documents.get_document(self.scope, document)
            found = found.filter(document_id=document)
        return self.page(found, shown_by(lambda rows: [ChangeOut.of(row) for row in rows]))


class ChangeView(ScopedView):
    @extend_schema(responses=ChangeOut)
    def get(self, request: Request, id: str) -> Response:
        return reply(ChangeOut.of(changes.get_change(self.scope, id)))


class ImpactView(ScopedView):
    @extend_schema(responses=Impact)
    def get(self, request: Request, id: str) -> Response:
        """The verdicts as they stood at the change or after Review settled them, and who held the old answer."""
        change = changes.get_change(self.scope, id)
        return reply(reports.impact(open_graph(self.scope), change))


class WhatIfView(ScopedView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=CandidateSerializer, responses=Impact)
    def post(self, request: Request, id: str) -> Response:
        """The impact that this file would have as the document's next version. Nothing is stored or sent."""
        document = documents.get_document(self.scope, id)
        data, view = self.body(CandidateSerializer), open_graph(self.scope)
        uploads.require_size(data["file"].size)
        upload = uploads.Upload(document.path, data["file"].read(), effective_at=data.get("effective"))
        return reply(reports.of_preview(view, previews.of_version(view, id, upload)))


class CasesView(ScopedView):
    @extend_schema(parameters=[CaseQuery], responses=CasePage)
    def get(self, request: Request) -> Response:
        query, view = self.query(CaseQuery), open_graph(self.scope)
        lookups = {"state": "state", "change": "change__uid"}
        found = cases.cases(self.scope).filter(**{lookups[name]: query[name] for name in query.keys() & lookups})
        return self.page(found, shown_by(lambda rows: shown_cases(view, rows)))


class CaseView(ScopedView):
    @extend_schema(responses=CaseOut)
    def get(self, request: Request, id: str) -> Response:
        view = open_graph(self.scope)
        return reply(shown_cases(view, [cases.get_case(self.scope, id)])[0])


class ApproveRemediationView(ScopedView):
    @extend_schema(request=RemediationSerializer, responses=CaseOut)
    def post(self, request: Request, id: str) -> Response:
        """Approve what is to be done. That is written as a decision, which later cases and answers recall."""
        view, said = open_graph(self.scope), self.body(RemediationSerializer)
        case = case_actions.approve(
            view, cases.get_case(self.scope, id), said["remediation"], is_harmless=said["harmless"]
        )
        return reply(shown_cases(view, [case])[0])


class DismissCaseView(ScopedView):
    closure = Case.Closure.DISMISSED

    @extend_schema(request=ClosureSerializer, responses=CaseOut)
    def post(self, request: Request, id: str) -> Response:
        """Close a case although its breach has not ended. It opens again only if the breach grows."""
        view = open_graph(self.scope)
        case = case_actions.close(view, cases.get_case(self.scope, id), self.closure, **self.body(ClosureSerializer))
        return reply(shown_cases(view, [case])[0])


class RecordConsentView(DismissCaseView):
    closure = Case.Closure.CONSENT


class PlansView(ScopedView):
    @extend_schema(parameters=[PageQuery], responses=PlanPage)
    def get(self, request: Request) -> Response:
        """Your own, with their earlier revisions."""
        view = open_graph(self.scope)
        return self.page(plans.plans(self.scope), shown_by(lambda rows: shown_plans(view, rows).data))


class PlanView(ScopedView):
    @extend_schema(responses=PlanOut)
    def get(self, request: Request, id: str) -> Response:
        view = open_graph(self.scope)
        return reply(shown_plans(view, [plans.get_plan(self.scope, id)]).data[0])

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """With all its revisions."""
        plans.delete(self.scope, id)
        return Response(status=204)


class InboxView(ScopedView):
    @extend_schema(parameters=[PageQuery], responses=NoticePage)
    def get(self, request: Request) -> Response:
        shown = shown_by(lambda rows: [NoticeOut.of(self.scope, row) for row in rows])
        return self.page(inbox.notices(self.scope), shown)


class ReadNoticeView(ScopedView):
    @extend_schema(request=None, responses=NoticeOut)
    def post(self, request: Request, id: str) -> Response:
        return reply(NoticeOut.of(self.scope, inbox.mark_read(self.scope, id)))

from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.models import Approval, ApprovalState
from agents.outside import approvals, connections
from companymind.api.base import PageQuery, ScopedView, page_of, public_url
from companymind.api.chat import CitationsField
from companymind.api.people import RecordSerializer
from infra.text import require_storable


class ConnectionSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(read_only=True)
    toolkit = serializers.ChoiceField(list(connections.TOOLKITS))
    status = serializers.CharField(read_only=True)


class ApprovalSerializer(RecordSerializer):
    tool = serializers.CharField()
    arguments = serializers.DictField(help_text="Exactly what is sent, except that credentials are hidden.")
    state = serializers.ChoiceField(ApprovalState.choices)
    requester = serializers.CharField()
    reason = serializers.CharField()
    grounds = CitationsField(help_text="Those that you may read.")
    run = serializers.CharField()
    replaces = serializers.CharField(source="replaces.uid", allow_null=True)
    expires_at = serializers.DateTimeField()
    decided_by = serializers.CharField(allow_null=True)
    decided_at = serializers.DateTimeField(allow_null=True)
    outcome = serializers.CharField(help_text="What came of it, or why it was rejected.")

    def to_representation(self, approval: Approval) -> dict[str, Any]:
        return super().to_representation(approval) | approvals.as_seen(self.context["scope"], approval)


class ApprovalsQuery(PageQuery):
    state = serializers.ChoiceField(ApprovalState.choices, required=False)


class RejectionSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(default="", allow_blank=True, max_length=1000, help_text="It becomes a memory.")


class EditSerializer(serializers.Serializer[Any]):
    arguments = serializers.JSONField()

    def validate_arguments(self, arguments: object) -> object:
        require_storable(arguments, "arguments")
        if not isinstance(arguments, dict):
            raise serializers.ValidationError("Give an object.")
        return arguments


class SubmissionSerializer(EditSerializer):
    arguments = serializers.JSONField(default=dict, help_text="Those to change. The others stay.")


class ConnectionsView(ScopedView):
    @extend_schema(responses=page_of(ConnectionSerializer))
    def get(self, request: Request) -> Response:
        """Your own connected accounts."""
        return self.listing(connections.accounts(self.scope), ConnectionSerializer)

    @extend_schema(
        request=ConnectionSerializer, responses={201: inline_serializer("Link", {"url": serializers.URLField()})}
    )
    def post(self, request: Request) -> Response:
        """Start to connect an account. Open the address yourself: whoever follows it connects their account as you."""
        toolkit = self.body(ConnectionSerializer)["toolkit"]
        url = connections.connect(self.scope, toolkit, callback_url=public_url(request, reverse("home")))
        return Response({"url": url}, status=201)


class ConnectionView(ScopedView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        connections.disconnect(self.scope, id)
        return Response(status=204)


class ApprovalsView(ScopedView):
    @extend_schema(parameters=[ApprovalsQuery], responses=page_of(ApprovalSerializer))
    def get(self, request: Request) -> Response:
        """Your own requests; for an admin, everyone's."""
        found = approvals.approvals(self.scope)
        state = self.query(ApprovalsQuery).get("state")
        return self.page(found.filter(state=state) if state else found, ApprovalSerializer)


class ApprovalView(ScopedView):
    @extend_schema(responses=ApprovalSerializer)
    def get(self, request: Request, id: str) -> Response:
        return self.one(approvals.get_approval(self.scope, id), ApprovalSerializer)


class ApproveView(ScopedView):
    @extend_schema(request=None, responses=ApprovalSerializer)
    def post(self, request: Request, id: str) -> Response:
        """A worker then sends it, once. A second approval gets 409."""
        return self.one(approvals.approve(self.scope, id), ApprovalSerializer)


class RejectView(ScopedView):
    @extend_schema(request=RejectionSerializer, responses=ApprovalSerializer)
    def post(self, request: Request, id: str) -> Response:
        reason = self.body(RejectionSerializer)["reason"]
        return self.one(approvals.reject(self.scope, id, reason), ApprovalSerializer)


class EditApprovalView(ScopedView):
    @extend_schema(request=EditSerializer, responses={201: ApprovalSerializer})
    def post(self, request: Request, id: str) -> Response:
        """Replace your own pending request with a new one."""
        approvals.get_approval(self.scope, id)
        edited = approvals.edit(self.scope, id, self.body(EditSerializer)["arguments"])
        return self.one(edited, ApprovalSerializer, status=201)


class SubmitDraftView(ScopedView):
    @extend_schema(request=SubmissionSerializer, responses=ApprovalSerializer)
    def post(self, request: Request, id: str) -> Response:
        """Freeze your draft and ask for approval."""
        approvals.get_approval(self.scope, id)
        changes = self.body(SubmissionSerializer)["arguments"]
        return self.one(approvals.submit(self.scope, id, changes), ApprovalSerializer)

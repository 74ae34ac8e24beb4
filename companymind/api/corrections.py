from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from companymind.api.base import PageQuery, ScopedView, page_of
from companymind.api.people import RecordSerializer
from knowledge.graph import corrections
from knowledge.models import Correction
from tenants import grounds


class CorrectionSerializer(RecordSerializer):
    action = serializers.ChoiceField(Correction.Action.choices)
    targets = serializers.JSONField(help_text="The ids of what it is about.")
    note = serializers.CharField()
    author = serializers.CharField(source="resource.owner.uid", allow_null=True)
    visibility = serializers.SerializerMethodField(help_text="That of the most restricted thing that it is about.")

    def get_visibility(self, correction: Correction) -> str:
        return grounds.visibility_of(correction.resource)


class CorrectionsView(ScopedView):
    @extend_schema(parameters=[PageQuery], responses=page_of(CorrectionSerializer))
    def get(self, request: Request) -> Response:
        """People's edits of the graph. They are made with the curation tools."""
        return self.page(corrections.corrections(self.scope), CorrectionSerializer)


class CorrectionView(ScopedView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """Undo an edit."""
        corrections.undo(self.scope, id)
        return Response(status=204)

from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from companymind.api.base import PageQuery, ScopedView, page_of
from companymind.api.documents import AudienceSerializer, audience_in
from ingestion import folders, moves, sharing
from ingestion.paths import clean_path
from tenants.grants import Audience
from tenants.models import Visibility


class FolderQuery(serializers.Serializer[Any]):
    path = serializers.CharField()


class FolderSharingSerializer(FolderQuery, AudienceSerializer):
    visibility = serializers.ChoiceField(Visibility.choices)
    readers = serializers.CharField(read_only=True, help_text="Who may read its new documents, in words.")


class FolderSerializer(FolderSharingSerializer):
    def to_representation(self, instance: Any) -> dict[str, Any]:
        return _shown(instance.path, folders.audience_of(instance))


class FolderMoveSerializer(FolderQuery):
    to = serializers.CharField()


def _shown(path: str, audience: Audience) -> dict[str, Any]:
    groups = [group.uid for group in audience.groups]
    return {"path": clean_path(path), "visibility": audience.visibility, "groups": groups, "readers": str(audience)}


class FoldersView(ScopedView):
    @extend_schema(parameters=[PageQuery], responses=page_of(FolderSerializer))
    def get(self, request: Request) -> Response:
        """The folders that have sharing of their own."""
        return self.page(folders.folders(self.scope), FolderSerializer)


class FolderSharingView(ScopedView):
    @extend_schema(parameters=[FolderQuery], responses=FolderSharingSerializer)
    def get(self, request: Request) -> Response:
        """Who may read a new document in this folder."""
        path = self.query(FolderQuery)["path"]
        return Response(_shown(path, sharing.folder_audience(self.scope, path)))

    @extend_schema(request=FolderSharingSerializer, responses=FolderSharingSerializer)
    def put(self, request: Request) -> Response:
        """Choose who may read the documents in it, now and later. Those with sharing of their own are never widened."""
        data = self.body(FolderSharingSerializer)
        audience = audience_in(self.scope, data) or Audience()
        sharing.share_folder(self.scope, data["path"], audience)
        return Response(_shown(data["path"], audience))


class FolderMoveView(ScopedView):
    @extend_schema(
        request=FolderMoveSerializer, responses=inline_serializer("FolderMoved", {"moved": serializers.IntegerField()})
    )
    def post(self, request: Request) -> Response:
        """Move or rename a folder, with its sharing and every document in it that you may read."""
        return Response({"moved": moves.move_folder(self.scope, **self.body(FolderMoveSerializer))})

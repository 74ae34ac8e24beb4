from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from companymind.api.base import PageQuery, ScopedView, page_of
from companymind.api.documents import AudienceSerializer, FailureSerializer, audience_in
from sources import managing, status
from sources.connectors import KINDS
from sources.models import Source
from tenants.grants import Audience
from tenants.models import Visibility
from tenants.scope import Scope

MOST_MINUTES = 7 * 24 * 60


class SyncProgressSerializer(serializers.Serializer[Any]):
    listed = serializers.IntegerField()
    stored = serializers.IntegerField()
    due = serializers.IntegerField(help_text="Still to be fetched.")
    failed = serializers.IntegerField()
    gone = serializers.IntegerField(help_text="No longer at the source, and kept until an admin confirms that.")


class SourceSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(source="uid")
    kind = serializers.ChoiceField(list(KINDS))
    name = serializers.CharField()
    settings = serializers.DictField(help_text="Without credentials.")
    visibility = serializers.ChoiceField(Visibility.choices)
    groups = serializers.ListField(source="group_ids", child=serializers.CharField())
    minutes = serializers.IntegerField(help_text="Between syncs.")
    state = serializers.ChoiceField(list(status.State), source="status.state")
    error = serializers.SerializerMethodField()
    progress = SyncProgressSerializer(source="status")
    synced_at = serializers.DateTimeField(allow_null=True)
    next_at = serializers.DateTimeField(allow_null=True)

    @extend_schema_field(FailureSerializer(allow_null=True))
    def get_error(self, source: Source) -> dict[str, str] | None:
        return FailureSerializer(source).data if source.error_code else None

    def to_representation(self, instance: Any) -> dict[str, Any]:
        instance.status = status.of(instance)
        return super().to_representation(instance)


class SourceChangeSerializer(AudienceSerializer):
    settings = serializers.DictField(required=False)
    minutes = serializers.IntegerField(min_value=1, max_value=MOST_MINUTES, required=False)


class ConnectionTestSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(list(KINDS))
    settings = serializers.DictField()


class NewSourceSerializer(ConnectionTestSerializer, SourceChangeSerializer):
    name = serializers.CharField(max_length=100, help_text="Its documents' paths begin with this.")


class RemovalQuery(serializers.Serializer[Any]):
    documents = serializers.ChoiceField(["keep", "delete"])


class FailedItemSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    url = serializers.CharField()
    remedy = serializers.CharField()


def _audience(scope: Scope, data: dict[str, Any]) -> Audience | None:
    return None if data.get("visibility") == Visibility.SOURCE else audience_in(scope, data)


class SourcesView(ScopedView):
    @extend_schema(parameters=[PageQuery], responses=page_of(SourceSerializer))
    def get(self, request: Request) -> Response:
        """For admins, as is all that follows."""
        return self.page(managing.sources(self.scope), SourceSerializer)

    @extend_schema(request=NewSourceSerializer, responses={201: SourceSerializer})
    def post(self, request: Request) -> Response:
        """Connect a source and start its first sync. One without permissions of its own needs a visibility."""
        data = self.body(NewSourceSerializer)
        given = {name: data[name] for name in data.keys() & {"kind", "name", "settings", "minutes"}}
        source = managing.connect(self.scope, audience=_audience(self.scope, data), **given)
        return self.one(source, SourceSerializer, status=201)


class ConnectionTestView(ScopedView):
    @extend_schema(
        request=ConnectionTestSerializer,
        responses=inline_serializer("SourceFolders", {"folders": serializers.ListField(child=serializers.DictField())}),
    )
    def post(self, request: Request) -> Response:
        """Test a connection, and list the folders that can be chosen, each with its `id` and `name`."""
        found = managing.try_out(self.scope, **self.body(ConnectionTestSerializer))
        return Response({"folders": [folder._asdict() for folder in found]})


class SourceView(ScopedView):
    @extend_schema(responses=SourceSerializer)
    def get(self, request: Request, id: str) -> Response:
        return self.one(managing.get_source(self.scope, id), SourceSerializer)

    @extend_schema(request=SourceChangeSerializer, responses=SourceSerializer)
    def patch(self, request: Request, id: str) -> Response:
        """Settings that are left out stay. Credentials must be sent again with a new address."""
        data = self.body(SourceChangeSerializer)
        given = {name: data[name] for name in data.keys() & {"settings", "minutes"}}
        given |= {"audience": _audience(self.scope, data)} if data.keys() & {"visibility", "groups"} else {}
        return self.one(managing.change(self.scope, id, **given), SourceSerializer)

    @extend_schema(parameters=[RemovalQuery], responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        managing.get_source(self.scope, id)
        managing.remove(self.scope, id, keep_documents=self.query(RemovalQuery)["documents"] == "keep")
        return Response(status=204)


class SyncView(ScopedView):
    @extend_schema(request=None, responses={202: SourceSerializer})
    def post(self, request: Request, id: str) -> Response:
        """Sync it now. That counts in `pending` until it is done."""
        return self.one(managing.sync(self.scope, id), SourceSerializer, status=202)


class ConfirmDeletionsView(ScopedView):
    @extend_schema(request=None, responses=SourceSerializer)
    def post(self, request: Request, id: str) -> Response:
        """Erase the documents that are gone from the source."""
        return self.one(managing.confirm_deletions(self.scope, id), SourceSerializer)


class FailuresView(ScopedView):
    @extend_schema(parameters=[PageQuery], responses=page_of(FailedItemSerializer))
    def get(self, request: Request, id: str) -> Response:
        limit, cursor = self._position()
        failed = status.failed_items(managing.get_source(self.scope, id))
        found = list((failed.filter(pk__lt=cursor) if cursor else failed)[: limit + 1])
        following = found[limit - 1].pk if found[limit:] else None
        return self.listing(status.shown(self.scope, found[:limit]), FailedItemSerializer, following)

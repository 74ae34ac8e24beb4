import io
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from django.db.models import prefetch_related_objects
from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field, inline_serializer
from rest_framework import serializers
from rest_framework.fields import empty
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from companymind.api.base import PageQuery, ScopedView, page_of
from companymind.api.parsers import LargeJSONParser
from infra.errors import Invalid
from ingestion import documents, finding, folders, moves, rereading, sharing, uploads
from ingestion.models import Document, Version
from ingestion.versions import Upload
from knowledge.language import dates
from tenants import groups, organizations
from tenants.grants import Audience
from tenants.models import Visibility
from tenants.scope import Scope

MAX_BATCH = 1000


@extend_schema_field({"type": "string", "anyOf": [{"format": "date"}, {"format": "date-time"}]})
class MomentField(serializers.CharField):
    """A day stands for its start, or with `is_end` for its end."""

    def __init__(self, *, is_end: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self._is_end = is_end

    def run_validation(self, data: Any = empty) -> Any:
        if not (text := super().run_validation(data)):
            return None
        try:
            moment = dates.read_moment(text)
        except ValueError:
            raise serializers.ValidationError("Write it as 2026-03-31 or 2026-03-31T09:00:00Z.") from None
        return dates.end_of(moment) if self._is_end or isinstance(moment, datetime) else dates.start_of(moment)


class FailureSerializer(serializers.Serializer[Any]):
    code = serializers.CharField(source="error_code")
    message = serializers.CharField(source="error_message")


class VersionSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField(source="number")
    title = serializers.CharField()
    status = serializers.ChoiceField(Version.Status.choices)
    error = serializers.SerializerMethodField()
    warnings = serializers.ListField(child=serializers.CharField())
    format = serializers.CharField()
    size = serializers.IntegerField()
    sha256 = serializers.CharField()
    effective_at = serializers.DateTimeField(source="starts_at")
    scheduled = serializers.BooleanField(source="is_scheduled", help_text="It is read, and waits for its date.")
    reference = serializers.CharField()
    created_at = serializers.DateTimeField()

    @extend_schema_field(FailureSerializer(allow_null=True))
    def get_error(self, version: Version) -> dict[str, str] | None:
        return FailureSerializer(version).data if version.error_code else None


class DocumentSerializer(VersionSerializer):
    """A document, with the state of its latest version."""

    id = serializers.CharField(source="document.uid")
    path = serializers.CharField(source="document.path")
    version_in_force = serializers.IntegerField(source="document.current.number", allow_null=True)
    visibility = serializers.ChoiceField(Visibility.choices, source="document.resource.visibility")
    readers = serializers.SerializerMethodField(help_text="Who may read it, in words.")
    synced = serializers.BooleanField(source="document.is_synced", help_text="It comes from a source.")
    url = serializers.CharField(source="document.url", help_text="The original, at its source.")
    uploader = serializers.CharField(source="document.resource.owner.uid", allow_null=True)
    archive = serializers.CharField(
        source="document.archive.uid", allow_null=True, help_text="The ZIP that it came in."
    )

    def get_readers(self, version: Version) -> str:
        return str(Audience.of(version.document.resource))

    def to_representation(self, instance: Any) -> dict[str, Any]:
        instance.latest.document = instance
        return super().to_representation(instance.latest)


class AudienceSerializer(serializers.Serializer[Any]):
    visibility = serializers.ChoiceField(Visibility.choices, required=False)
    groups = serializers.ListField(
        child=serializers.CharField(), required=False, max_length=200, help_text="Ids or names."
    )


class OriginSerializer(serializers.Serializer[Any]):
    effective = MomentField(required=False, allow_blank=True, help_text="By default, the date that it states, or now.")
    reference = serializers.CharField(max_length=300, default="", allow_blank=True, help_text="Such as a commit.")
    document = serializers.CharField(
        default="", allow_blank=True, help_text="The id of the document that this is a version of, whatever its path."
    )
    unrelated = serializers.BooleanField(
        default=False, help_text="It is no version of the more restricted document that it looks like."
    )


class UploadSerializer(AudienceSerializer, OriginSerializer):
    file = serializers.FileField(allow_empty_file=True)
    path = serializers.CharField(required=False, allow_blank=True, help_text="By default, the file's name.")


class TextSerializer(OriginSerializer):
    path = serializers.CharField()
    title = serializers.CharField(max_length=500, default="", allow_blank=True, allow_null=True)
    text = serializers.CharField(allow_blank=True, trim_whitespace=False)


class BatchSerializer(AudienceSerializer):
    documents = serializers.ListField(child=TextSerializer(), max_length=MAX_BATCH)


class SharingSerializer(AudienceSerializer):
    visibility = serializers.ChoiceField(Visibility.choices)
    editors = serializers.ListField(
        child=serializers.CharField(), required=False, max_length=200, help_text="Members who may upload new versions."
    )


class MoveSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()


class ListQuery(PageQuery):
    path = serializers.CharField(required=False)
    prefix = serializers.CharField(required=False, help_text="Only paths that start with this.")
    status = serializers.ChoiceField(Version.Status.choices, required=False)
    archive = serializers.CharField(required=False, help_text="Only the members of this ZIP.")
    q = serializers.CharField(required=False, help_text="Only those with these words in their title, path or text.")


class PrefixSerializer(serializers.Serializer[Any]):
    prefix = serializers.CharField(default="", allow_blank=True, help_text="Only paths that start with this.")


class VersionQuery(serializers.Serializer[Any]):
    version = serializers.IntegerField(
        min_value=1, max_value=10**9, required=False, help_text="By default, the one in force."
    )


def _upload(path: str, content: bytes, fields: dict[str, Any]) -> Upload:
    return Upload(
        path,
        content,
        title=fields.get("title") or "",
        effective_at=fields.get("effective"),
        reference=fields["reference"],
        document=fields["document"],
        is_unrelated=fields["unrelated"],
    )


def audience_in(scope: Scope, data: dict[str, Any]) -> Audience | None:
    chosen = groups.get_groups(scope, data["groups"]) if data.get("groups") else []
    if not (data.get("visibility") or chosen):
        return None
    return Audience(Visibility(data.get("visibility") or Visibility.GROUPS), chosen)


class DocumentsView(ScopedView):
    parser_classes = [MultiPartParser]

    @extend_schema(parameters=[ListQuery], responses=page_of(DocumentSerializer))
    def get(self, request: Request) -> Response:
        """The documents that you may read."""
        query = self.query(ListQuery)
        lookups = {"path": "path", "status": "latest__status", "archive": "archive__uid"}
        wanted = {lookups[name]: query[name] for name in query.keys() & lookups}
        found = documents.documents(self.scope).filter(**wanted)
        if prefix := query.get("prefix"):
            found = folders.starting_with(found, prefix)
        if text := query.get("q"):
            found = found.filter(pk__in=list(finding.matching(self.scope, found, text)))
        return self.page(found.prefetch_related("resource__groups"), DocumentSerializer)

    @extend_schema(request=UploadSerializer, responses={202: DocumentSerializer, 200: DocumentSerializer})
    def post(self, request: Request) -> Response:
        """Upload a file. A known path gets a new version, and the same bytes again change nothing (200)."""
        if not request.content_type.startswith("multipart/form-data"):
            raise Invalid("Send the upload as multipart/form-data, with the file in a field named `file`.")
        if len(request.FILES.getlist("file")) > 1:
            raise Invalid("This request holds several files, so none was stored. Send one in each request.")
        data = self.body(UploadSerializer)
        uploads.require_size(data["file"].size)
        file = _upload(data.get("path") or data["file"].name, data["file"].read(), data)
        [receipt] = uploads.upload(self.scope, [file], audience_in(self.scope, data))
        return Response(DocumentSerializer(receipt.document).data, status=202 if receipt.changed else 200)


class BatchView(ScopedView):
    parser_classes = [LargeJSONParser]

    @extend_schema(
        request=BatchSerializer,
        responses={202: inline_serializer("BatchResults", {"results": DocumentSerializer(many=True)})},
    )
    def post(self, request: Request) -> Response:
        """Upload up to 1,000 texts at once. Either all are accepted or none is."""
        data = self.body(BatchSerializer)
        texts = [_upload(entry["path"], entry["text"].encode(), entry) for entry in data["documents"]]
        receipts = uploads.upload(self.scope, texts, audience_in(self.scope, data))
        stored = [receipt.document for receipt in receipts]
        for_groups = [document for document in stored if document.resource.visibility == "groups"]
        prefetch_related_objects(for_groups, "resource__groups")
        return Response({"results": DocumentSerializer(stored, many=True).data}, status=202)


class DocumentView(ScopedView):
    @extend_schema(responses=DocumentSerializer)
    def get(self, request: Request, id: str) -> Response:
        return Response(DocumentSerializer(documents.get_document(self.scope, id)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """Erase a document, with all its versions and all that was derived from it."""
        documents.delete_document(self.scope, id)
        return Response(status=204)


class MoveView(ScopedView):
    @extend_schema(request=MoveSerializer, responses=DocumentSerializer)
    def post(self, request: Request, id: str) -> Response:
        """Give it another path. It keeps its id, sharing and versions, and nobody is alerted."""
        documents.get_document(self.scope, id)
        return self.one(moves.move_document(self.scope, id, **self.body(MoveSerializer)), DocumentSerializer)


class RereadView(ScopedView):
    @extend_schema(request=None, responses={202: DocumentSerializer})
    def post(self, request: Request, id: str) -> Response:
        """Read the stored file again. It gets a new version only if it now reads differently."""
        return self.one(rereading.request_one(self.scope, id), DocumentSerializer, status=202)


class RereadAllView(ScopedView):
    @extend_schema(
        operation_id="documents_reread_all",
        request=PrefixSerializer,
        responses={202: inline_serializer("Reread", {"documents": serializers.IntegerField()})},
    )
    def post(self, request: Request) -> Response:
        """Read every stored file again. For admins. The count leaves out documents that you may not read."""
        return Response({"documents": rereading.request_all(self.scope, **self.body(PrefixSerializer))}, status=202)


class VersionsView(ScopedView):
    @extend_schema(parameters=[PageQuery], responses=page_of(VersionSerializer))
    def get(self, request: Request, id: str) -> Response:
        return self.page(documents.get_document(self.scope, id).versions.all(), VersionSerializer)


class TextView(ScopedView):
    @extend_schema(
        parameters=[VersionQuery],
        responses=inline_serializer(
            "DocumentText", {"text": serializers.CharField(), "version": serializers.IntegerField()}
        ),
    )
    def get(self, request: Request, id: str) -> Response:
        """All that was read. Quotes are verbatim pieces of this text."""
        version = documents.get_version(self.scope, id, self.query(VersionQuery).get("version"))
        return Response({"text": documents.shown_text(self.scope, version), "version": version.number})


class FileView(ScopedView):
    @extend_schema(parameters=[VersionQuery], responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: str) -> FileResponse:
        """The file as it was uploaded."""
        version = documents.get_version(self.scope, id, self.query(VersionQuery).get("version"))
        name = PurePosixPath(version.document.path).name
        content = io.BytesIO(documents.read_file(self.scope, version))
        return FileResponse(content, as_attachment=True, filename=name, content_type="application/octet-stream")


class SharingView(ScopedView):
    @extend_schema(responses=SharingSerializer)
    def get(self, request: Request, id: str) -> Response:
        return self._sharing(documents.get_document(self.scope, id))

    @extend_schema(request=SharingSerializer, responses=SharingSerializer)
    def put(self, request: Request, id: str) -> Response:
        """Choose who may read the document. It holds from the next call."""
        documents.get_document(self.scope, id)
        data = self.body(SharingSerializer)
        editors = organizations.get_members(self.scope, data["editors"]) if "editors" in data else None
        audience = audience_in(self.scope, data) or Audience()
        return self._sharing(sharing.share_document(self.scope, id, audience, editors))

    def _sharing(self, document: Document) -> Response:
        resource = document.resource
        related = {name: list(getattr(resource, name).values_list("uid", flat=True)) for name in ("groups", "editors")}
        return Response({"visibility": resource.visibility, **related})

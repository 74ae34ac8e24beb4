from typing import Any

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents import asking, conversations, gaps, tools
from agents.exhibits import Exhibit
from agents.models import Answer, Conversation
from agents.tools.search import MAX_QUESTION
from companymind.api import streams
from companymind.api.base import PageQuery, ScopedView, page_of
from companymind.api.documents import MomentField
from tenants.scope import Scope


class QuestionSerializer(serializers.Serializer[Any]):
    question = serializers.CharField(max_length=MAX_QUESTION)
    conversation = serializers.CharField(required=False, allow_null=True, allow_blank=True)
    as_of = MomentField(required=False, allow_null=True, is_end=True, help_text="Answer for this day or moment.")
    documents = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        max_length=200,
        help_text="Answer only from these, by id.",
    )
    prefix = serializers.CharField(
        required=False, allow_blank=True, max_length=500, help_text="Answer only from paths that start with this."
    )
    keep_drafts = serializers.BooleanField(
        required=False, help_text="Keep what it would send outside as a draft, until you submit that."
    )


class RatingSerializer(serializers.Serializer[Any]):
    rating = serializers.ChoiceField(Answer.Rating.choices)


@extend_schema_field(Exhibit)  # type: ignore[arg-type]
class ExhibitField(serializers.Field[Exhibit, Any, Any, Any]):
    def to_representation(self, value: Exhibit) -> Any:
        return value.model_dump()


@extend_schema_field({"type": "array", "items": {"$ref": "#/components/schemas/Citation"}})
class CitationsField(serializers.JSONField):
    pass


class RetractionSerializer(serializers.Serializer[Any]):
    text = serializers.CharField()
    answer = serializers.CharField(help_text="The id of the answer that no longer holds.")
    change = serializers.CharField()


class AnswerSerializer(serializers.Serializer[Answer]):
    id = serializers.CharField(source="uid")
    conversation = serializers.CharField(source="conversation.uid")
    question = serializers.CharField()
    status = serializers.ChoiceField(Answer.Status.choices)
    text = serializers.CharField()
    confidence = serializers.ChoiceField(
        Answer.Confidence.choices, allow_null=True, help_text="`loose` for the closest passage. Null unless `answered`."
    )
    probability = serializers.FloatField(allow_null=True, help_text="For quotes: that the text opens with the answer.")
    exhibits = serializers.ListField(child=ExhibitField(), help_text="The text's quotes and tables, ready to be shown.")
    rating = serializers.CharField(help_text="`right`, `wrong`, or empty.")
    entities = serializers.ListField(child=serializers.CharField(), help_text="The names that answer the question.")
    citations = CitationsField()
    corrections = RetractionSerializer(many=True, help_text="Of earlier answers. The text opens with them.")
    approvals = serializers.ListField(child=serializers.CharField(), help_text="The ids of those that it asked for.")
    planner = serializers.CharField(help_text="`built-in`, or the model that wrote it.")
    notices = serializers.ListField(child=serializers.CharField())
    trace = serializers.ListField(
        child=serializers.DictField(), help_text="Each step, with its Cypher and the nodes and edges that it touched."
    )
    created_at = serializers.DateTimeField()


class ConversationSerializer(serializers.Serializer[Conversation]):
    id = serializers.CharField(source="uid")
    title = serializers.CharField()
    created_at = serializers.DateTimeField()


class TranscriptSerializer(ConversationSerializer):
    answers = AnswerSerializer(many=True)


class ToolSerializer(serializers.Serializer[tools.Tool]):
    name = serializers.CharField()
    description = serializers.CharField()
    role = serializers.CharField()
    effect = serializers.CharField()
    arguments = serializers.DictField(source="arguments_schema", help_text="A JSON Schema.")


_ANSWER_OR_STREAM = {(200, "application/json"): AnswerSerializer, (200, "text/event-stream"): OpenApiTypes.STR}


def transcript(scope: Scope, conversation: Conversation) -> dict[str, Any]:
    answers = [AnswerSerializer(answer).data for answer in conversations.answers(scope, conversation)]
    return {**ConversationSerializer(conversation).data, "answers": answers}


class _AnswerView(ScopedView):
    def answer(self, answer: Answer) -> HttpResponseBase:
        if streams.is_wanted(self.request):
            return streams.respond(self.request, self.scope, answer, lambda ended: AnswerSerializer(ended).data)
        return self.one(answer, AnswerSerializer)


class AskView(_AnswerView):
    @extend_schema(request=QuestionSerializer, responses=_ANSWER_OR_STREAM)
    def post(self, request: Request) -> HttpResponseBase:
        """Answer a question from the documents that you may read, with a citation for everything said."""
        data = self.body(QuestionSerializer)
        ask = asking.start if streams.is_wanted(request) else asking.ask
        return self.answer(ask(self.scope, data.pop("question"), data.pop("conversation", None), **data))


class RunView(_AnswerView):
    @extend_schema(responses=_ANSWER_OR_STREAM)
    def get(self, request: Request, id: str) -> HttpResponseBase:
        """An answer as far as it has come. As a stream, it goes on from `Last-Event-ID`."""
        return self.answer(conversations.get_answer(self.scope, id))


class CancelRunView(_AnswerView):
    @extend_schema(request=None, responses=AnswerSerializer)
    def post(self, request: Request, id: str) -> HttpResponseBase:
        return self.answer(asking.cancel(self.scope, id))


class RateRunView(_AnswerView):
    @extend_schema(request=RatingSerializer, responses=AnswerSerializer)
    def post(self, request: Request, id: str) -> HttpResponseBase:
        """Mark an answer right or wrong. Nobody else sees that."""
        return self.one(gaps.rate(self.scope, id, self.body(RatingSerializer)["rating"]), AnswerSerializer)


class ResumeRunView(_AnswerView):
    @extend_schema(request=None, responses=_ANSWER_OR_STREAM)
    def post(self, request: Request, id: str) -> HttpResponseBase:
        """Start a cancelled run again."""
        return self.answer(asking.resume(self.scope, id))


class ConversationsView(ScopedView):
    @extend_schema(parameters=[PageQuery], responses=page_of(ConversationSerializer))
    def get(self, request: Request) -> Response:
        return self.page(conversations.conversations(self.scope), ConversationSerializer)


class ConversationView(ScopedView):
    @extend_schema(responses=TranscriptSerializer)
    def get(self, request: Request, id: str) -> Response:
        return Response(transcript(self.scope, conversations.get_conversation(self.scope, id)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        conversations.delete_conversation(self.scope, id)
        return Response(status=204)


class ToolsView(ScopedView):
    @extend_schema(responses=page_of(ToolSerializer))
    def get(self, request: Request) -> Response:
        """The tools that you may call."""
        return self.listing(tools.available(self.scope), ToolSerializer)


class ToolView(ScopedView):
    @extend_schema(request=OpenApiTypes.OBJECT, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, name: str) -> HttpResponse:
        result = tools.invoke(self.scope, name, dict(request.data)).result
        # Pydantic writes a large result several times faster than DRF's renderer.
        return HttpResponse(result.model_dump_json(), content_type="application/json")

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents import conversations, tools
from agents.models import Answer, Conversation
from agents.tools.search import MAX_QUESTION
from companymind.api.base import PageQuery, ScopedView, page_of


class QuestionSerializer(serializers.Serializer[Any]):
    question = serializers.CharField(max_length=MAX_QUESTION)
    conversation = serializers.CharField(required=False, allow_null=True, allow_blank=True)


@extend_schema_field({"type": "array", "items": {"$ref": "#/components/schemas/Citation"}})
class CitationsField(serializers.JSONField):
    pass


class AnswerSerializer(serializers.Serializer[Answer]):
    id = serializers.CharField(source="uid")
    conversation = serializers.CharField(source="conversation.uid")
    question = serializers.CharField()
    status = serializers.ChoiceField(Answer.Status.choices)
    text = serializers.CharField()
    entities = serializers.ListField(child=serializers.CharField(), help_text="The names that answer the question.")
    citations = CitationsField()
    corrections = serializers.ListField(default=list)
    notices = serializers.ListField(child=serializers.CharField())
    trace = serializers.ListField(
        child=serializers.DictField(), help_text="Each tool call, with the Cypher that it ran."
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


class AskView(ScopedView):
    @extend_schema(request=QuestionSerializer, responses=AnswerSerializer)
    def post(self, request: Request) -> Response:
        """Answer a question from the documents that you may read, with a citation for everything said."""
        data = self.body(QuestionSerializer)
        return Response(
            AnswerSerializer(conversations.ask(self.scope, data["question"], data.get("conversation"))).data
        )


class ConversationsView(ScopedView):
    @extend_schema(parameters=[PageQuery], responses=page_of(ConversationSerializer))
    def get(self, request: Request) -> Response:
        return self.page(conversations.conversations(self.scope), ConversationSerializer)


class ConversationView(ScopedView):
    @extend_schema(responses=TranscriptSerializer)
    def get(self, request: Request, id: str) -> Response:
        conversation = conversations.get_conversation(self.scope, id)
        answers = AnswerSerializer(conversations.answers(self.scope, conversation), many=True)  # type: ignore[arg-type]
        return Response({**ConversationSerializer(conversation).data, "answers": answers.data})

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        conversations.delete_conversation(self.scope, id)
        return Response(status=204)


class ToolsView(ScopedView):
    @extend_schema(responses=page_of(ToolSerializer))
    def get(self, request: Request) -> Response:
        """The tools that you may call."""
        return Response({"results": [ToolSerializer(tool).data for tool in tools.available(self.scope)], "next": None})


class ToolView(ScopedView):
    @extend_schema(request=OpenApiTypes.OBJECT, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, name: str) -> Response:
        return Response(tools.invoke(self.scope, name, dict(request.data)).result.model_dump(mode="json"))

"""What the OpenAPI schema needs beyond the views' own descriptions."""

from typing import Any

from django.conf import settings
from drf_spectacular import openapi
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiParameter
from pydantic.json_schema import models_json_schema

from agents.tools import TOOLS

_ERROR = {
    "description": "The message names the cause and the remedy.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
}
_TEXT = {"type": "string"}
_ERROR_SCHEMA = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {"type": "object", "required": ["code", "message"], "properties": {"code": _TEXT, "message": _TEXT}}
    },
}


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "companymind.api.authentication.BearerAuthentication"
    name = "bearer"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "An API key or a Firebase ID token."}


class SessionScheme(OpenApiAuthenticationExtension):
    target_class = "companymind.api.authentication.SessionAuthentication"
    name = "session"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "apiKey", "in": "cookie", "name": settings.SESSION_COOKIE_NAME}


class AutoSchema(openapi.AutoSchema):
    def get_override_parameters(self) -> list[Any]:
        description = "The id of the organisation to act in, for someone who belongs to several."
        return [OpenApiParameter("X-Organization", str, OpenApiParameter.HEADER, description=description)]

    def get_operation_id(self) -> str:
        return f"{self.method.lower()}_{type(self.view).__name__.removesuffix('View')}"

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        if operation := super().get_operation(*args, **kwargs):
            operation["responses"]["default"] = _ERROR
        return operation


def add_tools(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Give each tool a path of its own, with the schemas of its arguments and result."""
    models: list[Any] = [(tool.arguments, "validation") for tool in TOOLS.values()]
    models += [(tool.returns, "serialization") for tool in TOOLS.values()]
    references, definitions = models_json_schema(models, ref_template="#/components/schemas/{model}")
    result["components"]["schemas"] |= definitions["$defs"] | {"Error": _ERROR_SCHEMA}
    generic = result["paths"].pop("/api/v1/tools/{name}")["post"]
    for tool in TOOLS.values():
        arguments = {"application/json": {"schema": references[tool.arguments, "validation"]}}
        returned = {"application/json": {"schema": references[tool.returns, "serialization"]}}
        operation = {
            "operationId": tool.name,
            "description": tool.description,
            "parameters": [parameter for parameter in generic["parameters"] if parameter["in"] != "path"],
            "requestBody": {"content": arguments},
            "responses": {"200": {"description": "", "content": returned}, "default": _ERROR},
        }
        result["paths"][f"/api/v1/tools/{tool.name}"] = {"post": generic | operation}
    return result

"""Serving the OpenAPI schema."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework.request import Request


class SchemaView(SpectacularAPIView):
    """Made once for each format, since that takes about a second and anyone may ask."""

    _made: dict[str, str | bytes] = {}

    @extend_schema(exclude=True)
    def get(self, request: Request, *args: Any, **kwargs: Any) -> HttpResponse:
        renderer = request.accepted_renderer
        if renderer.format not in self._made:
            schema = self.generator_class().get_schema(public=True)
            self._made[renderer.format] = renderer.render(schema, renderer_context={})
        return HttpResponse(self._made[renderer.format], content_type=f"{renderer.media_type}; charset=utf-8")

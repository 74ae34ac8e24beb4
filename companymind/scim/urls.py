from importlib import import_module

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt


@csrf_exempt
def _serve(request: HttpRequest, rest: str = "") -> HttpResponse:
    """Its models take a while to import, which a server without provisioning never needs to spend."""
    return import_module("companymind.scim.views").serve(request, rest)


urlpatterns = [path("", _serve), path("<path:rest>", _serve)]

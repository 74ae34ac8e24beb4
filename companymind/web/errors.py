"""Errors outside the API's views: the contract's JSON under /api/, a sentence for scripts, and else a page."""

from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from companymind.api import errors
from companymind.web.base import is_partial
from infra.errors import CompanyMindError, Invalid, NotFound


def respond(request: HttpRequest, error: CompanyMindError) -> HttpResponse:
    response: HttpResponse
    if request.path.startswith("/api/"):
        response = JsonResponse(errors.body(error), status=error.status)
    elif is_partial(request):
        response = HttpResponse(error.message, status=error.status, content_type="text/plain; charset=utf-8")
    else:
        response = render(request, "web/error.html", {"error": error}, status=error.status)
    for name, value in errors.headers(error).items():
        response[name] = value
    return response


class ErrorPageMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        error = errors.translate(exception)
        return respond(request, error) if error else None


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    # The CSRF check reads a form before any view does, so its limits are met here.
    if isinstance(exception, RequestDataTooBig | TooManyFilesSent) and (error := errors.translate(exception)):
        return respond(request, error)
    return respond(request, Invalid("The request is malformed, or its Host is not one that this server answers for."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    hint = " API paths have no trailing slash; /api/docs lists them." if request.path.startswith("/api/") else ""
    return respond(request, NotFound(f"There is nothing at this address.{hint}"))


def server_error(request: HttpRequest) -> HttpResponse:
    return respond(request, CompanyMindError("Something went wrong on the server. Its log has the details."))

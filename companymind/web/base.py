"""The two kinds of view. Each gets its `Scope` here, and its rows only from services that take one."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods, require_safe

from companymind.web.sessions import session_scope
from infra.errors import CompanyMindError, Conflict, Invalid, Unauthenticated
from infra.text import require_storable
from tenants import organizations
from tenants.scope import Scope
from tenants.signin import NeedsProvider, NoOrganization

View = Callable[..., HttpResponseBase]

PAGE_SIZE = 50
SHOWN_FOR = "shown_for"  # a form's organisation. All tabs share one session, so another may have switched it.
# The tools' own messages for these tell a program which tool to call next.
FOR_PEOPLE = {
    "unknown_entity": "Nothing that you can read has that name. Choose one of those suggested as you type.",
    "ambiguous": "Several things have that name. Choose one of those suggested as you type.",
}


def _scoped(view: View) -> View:
    @wraps(view)
    @login_required
    def scoped(request: HttpRequest, **arguments: str) -> HttpResponseBase:
        require_storable([arguments, dict(request.GET), dict(request.POST)], "The request")
        try:
            scope = session_scope(request)
        except (NeedsProvider, NoOrganization, Unauthenticated) as refusal:
            return _elsewhere(request, refusal)
        response = view(request, scope, **arguments)
        if isinstance(response, TemplateResponse):
            response.context_data = {"scope": scope, "is_partial": is_partial(request), **(response.context_data or {})}
        add_never_cache_headers(response)
        return response

    return scoped


def _elsewhere(request: HttpRequest, refusal: CompanyMindError) -> HttpResponse:
    if isinstance(refusal, NeedsProvider):
        return to_provider(request, refusal, request.get_full_path() if request.method == "GET" else "/")
    if request.method == "POST" or isinstance(refusal, Unauthenticated):
        messages.error(request, refusal.message)
    if isinstance(refusal, NoOrganization):
        return go(request, reverse("organizations"))
    return redirect_to_login(request.get_full_path() if request.method == "GET" else "/")


def to_provider(request: HttpRequest, refusal: NeedsProvider, then: str) -> HttpResponse:
    """By a link, since a browser does not follow a form to another site."""
    if refusal.provider is None:
        raise refusal
    providers = [refusal.provider]
    return TemplateResponse(request, "web/accounts/sso.html", {"providers": providers, "next": then}, status=403)


def next_page(request: HttpRequest) -> str:
    wanted = request.POST.get("next") or request.GET.get("next", "")
    return wanted if url_has_allowed_host_and_scheme(wanted, request.get_host()) else "/"


def page(view: View) -> View:
    """`view(request, scope)` shows something."""
    return require_safe(_scoped(view))


def action(view: View) -> View:
    """`view(request, scope)` changes something. A refusal is shown on the page that the form was on."""

    @wraps(view)
    def refusable(request: HttpRequest, scope: Scope) -> HttpResponseBase:
        if request.method == "GET":  # as after signing in again, when the form itself is lost
            return redirect("home")
        try:
            if (shown_for := request.POST.get(SHOWN_FOR, scope.tenant)) != scope.tenant:
                if not organizations.reachable(scope).filter(organization__uid=shown_for).exists():
                    raise Conflict("Nothing was done: you are no longer in the organisation that the page was for.")
                raise Conflict(f"Nothing was done: you have switched to {scope.organization} in another tab.")
            return view(request, scope)
        except CompanyMindError as error:
            if is_partial(request):
                raise
            messages.error(request, FOR_PEOPLE.get(error.code, error.message))
            return back(request)

    return require_http_methods(["GET", "POST"])(_scoped(refusable))


def show(request: HttpRequest, template: str, /, **context: Any) -> TemplateResponse:
    return TemplateResponse(request, f"web/{template}.html", context)


def back(request: HttpRequest, done: str = "") -> HttpResponse:
    """Return to the page that the form was on."""
    if done:
        messages.success(request, done)
    origin = request.headers.get("Referer", "")
    return go(request, origin if url_has_allowed_host_and_scheme(origin, request.get_host()) else "/")


def go(request: HttpRequest, address: str) -> HttpResponse:
    """Take the whole page there, even if only a part was asked for."""
    return HttpResponse(headers={"HX-Redirect": address}) if is_partial(request) else HttpResponseRedirect(address)


def is_partial(request: HttpRequest) -> bool:
    """Whether a script asks, for a part of a page."""
    return "HX-Request" in request.headers


def posted(request: HttpRequest, name: str = "id") -> str:
    return request.POST.get(name, "").strip()


def cleaned(form: forms.Form) -> dict[str, Any]:
    if not form.is_valid():
        raise Invalid(" ".join(f"{field.label}: {error}" for field in form for error in field.errors))
    return form.cleaned_data


def paged(request: HttpRequest, rows: QuerySet[Any] | Sequence[Any]) -> Page[Any]:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))

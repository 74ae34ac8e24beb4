"""Rate limits for the pages. Those for the API and MCP apply where a request's credentials become a `Scope`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse

from companymind.api import errors
from companymind.web.errors import respond
from infra import rates
from infra.text import storable
from tenants import limits


@dataclass(frozen=True)
class Form:
    account_field: str = ""
    counts_success: bool = False


# By URL name.
FORMS = {
    "sign-in": Form("username"),
    "sign-in-firebase": Form(),
    "sso": Form("email"),
    "sign-up": Form("email", counts_success=True),
    "password-reset": Form("email", counts_success=True),
    "password-reset-confirm": Form(),
    "change-password": Form(),
    "invitation": Form(),
}
_NOT_PAGES = ("/api/v1/", "/healthz", "/readyz", "/metrics")


class ThrottlingMiddleware:
    """An attempt is counted before it is checked and refunded if it succeeds, so parallel guesses gain nothing."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        if response.status_code in (302, 303):
            rates.refund(*getattr(request, "refundable", ()))
        return response

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        if request.path.startswith(_NOT_PAGES):
            return None
        try:
            _admit(request)
        except Exception as exception:  # Django gives `process_exception` only what a view raises
            if error := errors.translate(exception):
                return respond(request, error)
            raise
        return None


def _admit(request: HttpRequest) -> None:
    if user := request.user.pk:
        limits.admit_to_page(user)
    page = request.resolver_match.view_name if request.resolver_match else ""
    if (form := FORMS.get(page)) and request.method not in ("GET", "HEAD"):
        account = request.POST.get(form.account_field, "") if form.account_field else str(user or "")
        attempts = limits.attempts(page, request.META.get("REMOTE_ADDR", ""), storable(account))
        rates.spend(*attempts)
        vars(request)["refundable"] = () if form.counts_success else attempts

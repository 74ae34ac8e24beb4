"""Every failure as `{"error": {"code", "message"}}`."""

import logging
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, SuspiciousOperation, TooManyFilesSent
from django.db import IntegrityError, InterfaceError, OperationalError
from rest_framework import exceptions
from rest_framework.response import Response

from infra import disk, logs
from infra.errors import CompanyMindError, Conflict, Invalid, TooManyRequests, Unauthenticated, Unavailable
from infra.text import storable

logger = logging.getLogger(__name__)

_RETRY_SECONDS = "2"


def body(error: CompanyMindError) -> dict[str, Any]:
    return {"error": {"code": error.code, "message": storable(error.message)}}


def headers(error: CompanyMindError) -> dict[str, str]:
    if isinstance(error, TooManyRequests):
        return {"Retry-After": str(error.retry_after)}
    if error.code == "still_running":  # asking again would start a second run
        return {}
    return {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": _RETRY_SECONDS}}.get(error.status, {})


def handle(exception: Exception, context: object) -> Response | None:
    error = translate(exception)
    if error is None:
        return None
    logs.annotate(error=error.code)
    if error.status >= 500 or isinstance(exception, IntegrityError):
        logger.warning("A request could not be served", exc_info=exception)
    return Response(body(error), status=error.status, headers=headers(error))


def translate(exception: Exception) -> CompanyMindError | None:
    """None for a fault of ours."""
    if disk.is_cause_of(exception):
        return disk.DiskFull()
    match exception:
        case CompanyMindError():
            return exception
        case exceptions.NotAuthenticated():
            return Unauthenticated("Sign in, or send 'Authorization: Bearer <API key or Firebase ID token>'.")
        case exceptions.ValidationError():
            return Invalid(" ".join(list(_problems(exception.detail, ""))[:5]))
        case exceptions.APIException():
            error = CompanyMindError(str(exception.detail), code=exception.default_code)
            error.status = exception.status_code
            return error
        case RequestDataTooBig():
            return Invalid(f"This request may take up to {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes. Send less.")
        case TooManyFilesSent():
            return Invalid(
                f"One request may hold up to {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files, so none was stored. "
                "Send fewer, or use `companymind sync`."
            )
        case SuspiciousOperation():
            return Invalid(f"The request was refused: {exception}")
        case IntegrityError():  # PostgreSQL lets two requests pass the same check, where SQLite makes them take turns
            return Conflict("Something that this rests on was changed at the same moment. Try again.", code="race")
        case OperationalError() | InterfaceError():
            return Unavailable("The database is not answering. Try again.")
    return None


def _problems(detail: Any, where: str) -> Iterator[str]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _problems(inner, where if key == "non_field_errors" else f"{where}.{key}".lstrip("."))
    elif isinstance(detail, list):
        for at, inner in enumerate(detail):
            yield from _problems(inner, where if isinstance(inner, str) else f"{where}.{at}")
    else:
        yield f"{where}: {detail}" if where else str(detail)

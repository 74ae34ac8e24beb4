"""Every failure as `{"error": {"code", "message"}}`."""

import errno
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, SuspiciousOperation, TooManyFilesSent
from django.db import OperationalError
from rest_framework import exceptions
from rest_framework.response import Response

from infra.cypher import GraphMissing
from infra.errors import CompanyMindError, Invalid, Unauthenticated, Unavailable
from infra.text import storable

_RETRY_SECONDS = "2"


def body(error: CompanyMindError) -> dict[str, Any]:
    return {"error": {"code": error.code, "message": storable(error.message)}}


def headers(error: CompanyMindError) -> dict[str, str] | None:
    return {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": _RETRY_SECONDS}}.get(error.status)


def handle(exception: Exception, context: object) -> Response | None:
    error = translate(exception)
    if error is None:
        return None
    return Response(body(error), status=error.status, headers=headers(error))


def translate(exception: Exception) -> CompanyMindError | None:
    """None for a fault of ours."""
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
        case GraphMissing():
            return Unavailable(
                "This organisation's graph is being rebuilt. Try again shortly.", code="graph_rebuilding"
            )
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return _disk_full()
        case OperationalError():
            return (
                _disk_full() if "full" in str(exception) else Unavailable("The database is not answering. Try again.")
            )
    return None


def _disk_full() -> Unavailable:
    return Unavailable("The server's disk is full, so nothing was stored. Free some space and retry.", code="disk_full")


def _problems(detail: Any, where: str) -> Iterator[str]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _problems(inner, where if key == "non_field_errors" else f"{where}.{key}".lstrip("."))
    elif isinstance(detail, list):
        for at, inner in enumerate(detail):
            yield from _problems(inner, where if isinstance(inner, str) else f"{where}.{at}")
    else:
        yield f"{where}: {detail}" if where else str(detail)

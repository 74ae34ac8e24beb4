"""Log lines as JSON, with the request that caused them, and with no document text or secrets.

Any message that someone else wrote may quote its input: a database error quotes the row, and a parser's the
file. So an exception is logged as its type and frames, and a library's line as the place that wrote it.
"""

import json
import logging
import re
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Any

logger = logging.getLogger(__name__)

OURS = ("companymind", "agents", "sources", "ingestion", "knowledge", "tenants", "infra")
# These speak only of starting, stopping and connections.
_TRUSTED = ("uvicorn.error", "celery.worker.consumer", "celery.beat", "psycopg.pool")
# A key, a JWT, a URL's login.
_CREDENTIALS = r"\bcm_[\w-]{20,}|\beyJ(?:(?!-eyJ)[\w-])+\.[\w-]+\.[\w-]*|(?<=://)[^/\s@]+(?=@)"
_WITHHELD = "[withheld]"

_context: ContextVar[dict[str, str] | None] = ContextVar("log_context", default=None)


@contextmanager
def context(**fields: str) -> Iterator[None]:
    """The fields of every line inside the block. None is inherited: uvicorn can pass on an earlier request's."""
    token = _context.set(fields)
    try:
        yield
    finally:
        _context.reset(token)


def annotate(**fields: str) -> None:
    """Add to the enclosing context. It is changed in place, so this reaches it from another thread or task."""
    _fields().update(fields)


def request_id() -> str:
    return _fields().get("request_id", "")


def _fields() -> dict[str, str]:
    fields = _context.get()
    return {} if fields is None else fields


class Formatter(logging.Formatter):
    """One JSON object a line, or the same fields as text on a terminal. Pass more as `extra={"fields": {...}}`."""

    def __init__(self, secrets: Sequence[str] = (), *, details: bool = False) -> None:
        super().__init__()
        self._secrets = re.compile("|".join([*(re.escape(one) for one in secrets if len(one) > 7), _CREDENTIALS]))
        self._details = details

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": self._message(record),
            **_fields(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[1]:
            line["exceptions"] = list(self._chain(record.exc_info[1]))
        if sys.stderr.isatty():
            time, level, _, message, *_ = line.values()
            return " ".join([time, level, message, *(f"{name}={line[name]}" for name in list(line)[4:])])
        return json.dumps(line, default=str)

    def _message(self, record: logging.LogRecord) -> str:
        if self._details or record.name.partition(".")[0] in OURS or record.name.startswith(_TRUSTED):
            return self._secrets.sub(_WITHHELD, record.getMessage().strip())
        return f"{_WITHHELD} {_place(record.pathname, record.lineno)}"

    def _chain(self, error: BaseException | None) -> Iterator[dict[str, Any]]:
        """The exception, then what caused it."""
        seen = set()
        while error and id(error) not in seen:
            seen.add(id(error))
            frames = traceback.walk_tb(error.__traceback__)
            described = {
                "type": f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins."),
                "frames": [f"{_place(frame.f_code.co_filename, at)} {frame.f_code.co_name}" for frame, at in frames],
            }
            yield described | ({"message": self._secrets.sub(_WITHHELD, str(error))} if self._details else {})
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _place(path: str, line: int) -> str:
    return f"{'/'.join(PurePath(path).parts[-3:])}:{line}"


def capture_stray_output() -> None:
    """Python prints warnings and a thread's last exception by itself, messages and all."""

    def warn(message: object, category: type[Warning], filename: str, lineno: int, *_: object) -> None:
        logger.warning("%s at %s", category.__name__, _place(filename, lineno))

    def fail(event: threading.ExceptHookArgs) -> None:
        logger.error("A thread failed", exc_info=event.exc_value)

    warnings.showwarning, threading.excepthook = warn, fail  # type: ignore[assignment]


def adds_something(record: logging.LogRecord) -> bool:
    """A filter for Django's line about a failed request, which without an exception only repeats ours."""
    return bool(record.exc_info)

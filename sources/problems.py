"""What can go wrong at a source. Each message is ours, with its remedy: a reply's own words may hold a credential."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db import DatabaseError

from infra.errors import CompanyMindError, Invalid


class SourceFailed(Invalid):
    """The sync cannot go on."""

    code = "source_failed"


class Refused(SourceFailed):
    """The source refused one request. For one item, the rest goes on."""

    def __init__(self, message: str, *, http_status: int = 0, reason: str = "") -> None:
        super().__init__(message, code="refused")
        self.http_status, self.reason = http_status, reason


class Throttled(SourceFailed):
    def __init__(self, until: datetime) -> None:
        super().__init__(f"The source has asked for a pause until {until:%H:%M} UTC.", code="throttled")
        self.until = until


@contextmanager
def asking() -> Iterator[None]:
    """Round a connector's work, so that nothing but a SourceFailed comes out of it."""
    try:
        yield
    except (SourceFailed, DatabaseError):
        raise
    except CompanyMindError as error:
        raise SourceFailed(error.message, code=error.code) from None
    except Exception as error:  # such as a page of HTML in place of JSON
        said = f"The source answered in an unexpected way ({type(error).__name__}). Check its address, or try later."
        raise Refused(said) from None

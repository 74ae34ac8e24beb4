"""Uploaded files in an S3 bucket."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage

from infra.errors import Unavailable

_CLIENT = Config(
    connect_timeout=3,
    read_timeout=30,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=50,
    # Many S3-compatible servers know nothing of the checksums that AWS added in 2025.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        cause = error.response.get("Error", {}).get("Code") if isinstance(error, ClientError) else type(error).__name__
        raise Unavailable(
            f"The file store cannot be used ({cause}). Try again; if it lasts, check COMPANYMIND_FILES_URL.",
            code="files_unavailable",
        ) from error


class Bucket(S3Storage):
    """An outage is `Unavailable`, so that a request gets a 503 and a job waits instead of failing its document."""

    def __init__(self, **options: Any) -> None:
        super().__init__(client_config=_CLIENT, **options)

    @_translated_errors()
    def _open(self, name: str, mode: str = "rb") -> Any:
        return super()._open(name, mode).open()  # downloads now, rather than at the first read

    _save = _translated_errors()(S3Storage._save)
    delete = _translated_errors()(S3Storage.delete)
    exists = _translated_errors()(S3Storage.exists)
    listdir = _translated_errors()(S3Storage.listdir)
    size = _translated_errors()(S3Storage.size)

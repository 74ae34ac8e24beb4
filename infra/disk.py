"""Room on the disk that holds the data folder."""

import errno
import shutil

from django.conf import settings
from django.db import OperationalError

from infra.errors import Unavailable

# Uploads stop this early, so that accepted ones can be finished and people can still ask and delete.
RESERVE_BYTES = 64 * 2**20
_NEXT_TO_NOTHING = 2**20


class DiskFull(Unavailable):
    code = "disk_full"

    def __init__(self) -> None:
        super().__init__("The server's disk is full, so nothing was stored. Free some space and retry.")


def free_bytes() -> int:
    return shutil.disk_usage(settings.DATA_DIR).free


def is_low() -> bool:
    return free_bytes() < RESERVE_BYTES


def require_room(size: int) -> None:
    if free_bytes() - size < RESERVE_BYTES:
        raise DiskFull


def is_cause_of(error: BaseException) -> bool:
    """Not every store says so: SQLite may report an I/O error, and FalkorDB exits when it cannot write its log."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    if isinstance(error, OperationalError) and any(words in str(error) for words in ("is full", "No space left")):
        return True
    return isinstance(error, OperationalError | Unavailable) and free_bytes() < _NEXT_TO_NOTHING

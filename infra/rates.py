"""Counting events in fixed windows, across processes. DRF's throttles read and then write, so a burst passes them."""

import math
import threading
import time
from dataclasses import dataclass
from typing import Any

from cachetools import LRUCache

from infra import shared
from infra.errors import TooManyRequests
from infra.ids import derived_id

_local: LRUCache[str, tuple[int, float]] = LRUCache(50_000)  # count and end, for when Redis is not answering
_lock = threading.Lock()


@dataclass(frozen=True)
class Limit:
    name: str
    subject: str
    most: int  # 0 for no limit
    seconds: int
    refusal: str

    @property
    def key(self) -> str:
        return f"companymind:rate:{self.name}:{derived_id(self.subject)}"


def spend(*limits: Limit) -> None:
    """Count one event against each limit, narrowest first. A refused event uses up none of the wider ones."""
    for limit in (one for one in limits if one.most):
        count, left = _add(limit, 1)
        if count > limit.most:
            wait = max(1, math.ceil(left))
            raise TooManyRequests(f"{limit.refusal} Try again in {_spoken(wait)}.", retry_after=wait)


def refund(*limits: Limit) -> None:
    for limit in (one for one in limits if one.most):
        _add(limit, -1)


def _add(limit: Limit, step: int) -> tuple[int, float]:
    """The count, and the seconds until its window ends. A window opens with its first event."""

    def count(pipeline: Any) -> None:
        pipeline.set(limit.key, 0, ex=limit.seconds, nx=True).incrby(limit.key, step).pttl(limit.key)

    if replies := shared.transact(count):
        return replies[1], replies[2] / 1000
    with _lock:
        now = time.monotonic()
        before, end = _local.pop(limit.key, (0, 0))
        if end <= now:
            before, end = 0, now + limit.seconds
        _local[limit.key] = before + step, end
        return before + step, end - now


def _spoken(seconds: int) -> str:
    return f"{math.ceil(seconds / 60)} minutes" if seconds > 60 else f"{seconds} second{'s' * (seconds > 1)}"

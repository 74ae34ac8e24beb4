"""Short-lived state that all processes share, such as counters. It is kept in the broker's Redis and may be lost."""

import time
from collections.abc import Callable
from functools import cache
from typing import Any

import redis
from django.conf import settings

_REST_SECONDS = 5
_down_until: dict[str, float] = {}


@cache
def _client(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1, max_connections=500)


def transact(commands: Callable[[Any], object]) -> list[Any] | None:
    """The replies, or None if Redis is not answering. It is then left alone a while, so that no request waits."""
    url = settings.BROKER_URL
    if time.monotonic() < _down_until.get(url, 0):
        return None
    try:
        with _client(url).pipeline() as pipeline:
            commands(pipeline)
            return pipeline.execute()
    except redis.RedisError:
        _down_until[url] = time.monotonic() + _REST_SECONDS
        return None

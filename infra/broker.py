"""The Redis broker. It carries wake-up calls and the workers' heartbeat, and nothing that must last."""

import logging
from contextlib import suppress
from functools import cache

import redis
from celery import current_app
from django.conf import settings
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)

WORK_TASK = "companymind.work"
_HEARTBEAT_KEY = "companymind:worker"
_HEARTBEAT_SECONDS = 10


@cache
def _client(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, socket_timeout=2, socket_connect_timeout=1)


def wake(lane: str) -> None:
    """Ask a worker to look at a lane. A lost call costs only time: the sweeper repeats it."""
    if not worker_is_running():
        return
    try:
        current_app.send_task(WORK_TASK, args=[lane], retry=False, ignore_result=True, expires=60)
    except (OperationalError, redis.RedisError, OSError):
        logger.warning("The broker is not answering; the job waits for the sweeper")


def beat() -> None:
    with suppress(redis.RedisError):
        _client(settings.BROKER_URL).set(_HEARTBEAT_KEY, 1, ex=_HEARTBEAT_SECONDS)


def worker_is_running() -> bool:
    try:
        return bool(_client(settings.BROKER_URL).exists(_HEARTBEAT_KEY))
    except redis.RedisError:
        return False


def ping() -> bool:
    try:
        return bool(_client(settings.BROKER_URL).ping())
    except redis.RedisError:
        return False

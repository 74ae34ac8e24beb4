"""The whole installation's metrics in one scrape.

Each process leaves its own numbers in Redis, so any web process can report for all, workers on other machines
included. They stay apart under a `process` label, since a sum would fall whenever one of them restarted.
"""

import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from django.db import DatabaseError
from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from infra import falkor, health, shared, timings
from infra.jobs import LANES, queue
from infra.models import Job

_KEY = "companymind:metrics"
_EVERY_SECONDS = 5
_GONE_SECONDS = 60
_sharing = threading.Lock()  # an older count written after a newer one would look like a restart


def exposition() -> bytes:
    return generate_latest(_Installation())


@cache
def keep_sharing() -> None:
    """For processes that serve or work."""

    def share() -> None:
        while True:
            time.sleep(_EVERY_SECONDS)
            _exchange()

    threading.Thread(target=share, daemon=True).start()


def _exchange() -> dict[str, list[Any]]:
    """Leave this process's numbers, and take everyone's."""
    name = f"{socket.gethostname()}:{os.getpid()}"
    with _sharing:
        own = [
            [one.name, one.documentation, one.type, [s[:3] for s in one.samples if not s.name.endswith("_created")]]
            for one in timings.REGISTRY.collect()
        ]
        report = json.dumps([time.time(), own])
        replies = shared.transact(lambda pipeline: pipeline.hset(_KEY, name, report).hgetall(_KEY))
    if replies is None:
        return {name: own}
    reports = {process.decode(): json.loads(value) for process, value in replies[1].items()}
    if gone := [process for process, (at, _) in reports.items() if at < time.time() - _GONE_SECONDS]:
        shared.transact(lambda pipeline: pipeline.hdel(_KEY, *gone))
    return {process: families for process, (_, families) in reports.items() if process not in gone}


class _Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _processes()
        yield _gauge("up", "Whether a part is answering.", ["part"], {(k,): v for k, v in health.check().items()})
        shards = falkor.memory_in_use()
        answering = {(name,): used is not None for name, used in shards.items()}
        yield _gauge("shard_up", "Whether a FalkorDB shard is answering.", ["shard"], answering)
        memory = {(name,): used for name, used in shards.items() if used is not None}
        yield _gauge("shard_memory_bytes", "A FalkorDB shard's used_memory.", ["shard"], memory)
        with suppress(DatabaseError):
            yield from _queues()


def _processes() -> Iterator[Metric]:
    merged: dict[str, Metric] = {}
    for process, families in _exchange().items():
        for name, description, kind, samples in families:
            family = merged.setdefault(name, Metric(name, description, kind))
            for sample, labels, value in samples:
                family.add_sample(sample, labels | {"process": process}, value)
    yield from merged.values()


def _queues() -> Iterator[Metric]:
    counts = {(lane, state): 0 for lane in LANES for state in Job.State.values}
    counts |= {(lane, state): n for lane, state, n in Job.objects.values_list("lane", "state").annotate(Count("pk"))}
    yield _gauge("jobs", "Jobs in the database.", ["lane", "state"], counts)
    oldest, now = dict(queue.due().values_list("lane").annotate(Min("run_after"))), timezone.now()
    waits = {(lane,): (now - oldest.get(lane, now)).total_seconds() for lane in LANES}
    yield _gauge("job_wait_seconds", "How long the oldest job that is due has waited.", ["lane"], waits)


def _gauge(name: str, description: str, labels: list[str], values: dict[Any, Any]) -> Metric:
    family = GaugeMetricFamily(f"companymind_{name}", description, labels=labels)
    for labelled, value in values.items():
        family.add_metric(labelled, value)
    return family

"""Stops a real worker's job at a chosen point, so that a drill can kill something exactly there.

A point is a job's start or end, or the moment after a graph write, an SQL commit or a call to an outside service.
The two sides talk through files in the data folder, one of each kind for an organisation.
"""

import os
import signal
import threading
import time
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from pathlib import Path

from django.apps import AppConfig

FOLDER = "tripwires"
_SLOW_QUERY = "UNWIND range(1, 30000) AS a UNWIND range(1, 30000) AS b RETURN sum(a * b)"

_job = threading.local()


class Tripwire:
    def __init__(self, data_dir, tenant):
        folder = Path(data_dir) / FOLDER
        folder.mkdir(exist_ok=True)
        self._armed, self._reached, self._log = (folder / f"{tenant}.{end}" for end in ("armed", "reached", "log"))

    def arm(self, point, action="wait"):
        self._armed.write_text(f"{action} {point}")

    def disarm(self):
        self._armed.unlink(missing_ok=True)

    def times_reached(self):
        return len(self._reached.read_text()) if self._reached.exists() else 0

    def passed(self):
        """The points that the organisation's jobs have come to, in order."""
        return self._log.read_text().splitlines() if self._log.exists() else []

    def come_to(self, point):
        with suppress(OSError), self._log.open("a") as log:  # a drill may have filled the disk
            log.write(f"{point}\n")
        with suppress(FileNotFoundError):
            action, _, wanted = self._armed.read_text().partition(" ")
            if wanted == point:
                with self._reached.open("a") as reached:
                    reached.write("x")
                getattr(self, f"_{action}")()

    def _wait(self):
        """Its place in the lane is given up meanwhile, so that many organisations can wait at once."""
        from infra.jobs import worker

        worker._free_threads[_job.lane].release()
        while self._armed.exists():
            time.sleep(0.5)
        worker._free_threads[_job.lane].acquire()

    def _crash(self):
        """The lease is cut short, or five crashes would take two minutes."""
        from django.utils import timezone

        from infra.models import Seat

        Seat.objects.filter(tenant=_job.tenant).update(leased_until=timezone.now())
        os.kill(os.getpid(), signal.SIGKILL)

    def _query(self):
        from infra.cypher import Query
        from tenants.scope import system_scope

        system_scope(_job.tenant).graph.read(Query("slow", _SLOW_QUERY))


class TripwiresConfig(AppConfig):
    name = "tests.drills"

    def ready(self):
        from django.db.backends.base.base import BaseDatabaseWrapper

        from infra import composio
        from infra.falkor import FalkorGraph
        from infra.jobs import kinds, worker

        for name, handler in kinds.HANDLERS.items():
            kinds.HANDLERS[name] = replace(handler, run=_watched(name, handler.run))
        FalkorGraph.write = _followed(FalkorGraph.write, lambda graph, query: query.name)
        BaseDatabaseWrapper.set_autocommit = _followed(BaseDatabaseWrapper.set_autocommit, _commit)
        composio.execute = _followed(composio.execute, lambda *_: "sent", before="about to send")
        worker.run_next = _noting_lane(worker.run_next)


def _noting_lane(run_next):
    def noting(lane):
        _job.lane = lane
        return run_next(lane)

    return noting


def _watched(kind, run):
    def watched(tenant, subjects):
        _job.tenant, _job.kind, _job.commits = tenant, kind, 0
        try:
            _come_to("start")
            run(tenant, subjects)
            _come_to("end")
        finally:
            _job.tenant = None

    return watched


def _commit(connection, is_on):
    """Django switches autocommit back on once a transaction has ended."""
    if is_on and getattr(_job, "tenant", None):
        _job.commits += 1
        return f"commit {_job.commits}"
    return None


def _followed(function, name_of, before=None):
    @wraps(function)
    def followed(*arguments, **options):
        _come_to(before)
        result = function(*arguments, **options)
        _come_to(name_of(*arguments[:2]))
        return result

    return followed


def _come_to(step):
    from django.conf import settings
    from django.db import connection

    # Waiting inside a transaction would keep SQLite's one write lock from everyone else.
    if step and getattr(_job, "tenant", None) and not connection.in_atomic_block:
        Tripwire(settings.DATA_DIR, _job.tenant).come_to(f"{_job.kind}: {step}")

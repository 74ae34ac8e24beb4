"""Tasks: work that one agent hands to another, or leaves for whoever claims it first."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

from infra.cypher import Queries
from infra.errors import Unavailable
from infra.ids import new_id
from knowledge import records
from knowledge.records import Record
from knowledge.schema import View

logger = logging.getLogger(__name__)

QUERIES = Queries(__file__)

LEASE_SECONDS = 15


class State(StrEnum):
    QUEUED = "queued"
    CLAIMED = "claimed"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Task(Record):
    label = "Task"

    state: str = State.QUEUED
    agent: str  # whose kind of work it is
    brief: str
    holder: str = ""  # the current lease
    until: int = 0
    result: str = ""


def lease(seconds: float) -> dict[str, str | int]:
    """The fields of a fresh claim."""
    return {"state": State.CLAIMED, "holder": new_id(), "until": records.now() + int(seconds * 1e6)}


def claim(view: View, *, id: str, seconds: float = LEASE_SECONDS) -> Task | None:
    """The task, if it is free or its lease has run out. One query, so one claim wins."""
    rows = view.graph.write(QUERIES["claim"], id=id, now=records.now(), lease=lease(seconds))
    return Task.of(rows[0][0]) if rows else None


def finish(view: View, task: Task, state: State = State.DONE, result: str = "") -> Task | None:
    """None if the lease was lost to someone else meanwhile."""
    return records.update(view, task, state=state, result=result, until=0)


@contextmanager
def holding(view: View, task: Task) -> Iterator[None]:
    """Renew the lease for as long as the block runs."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE_SECONDS / 5):
            try:
                records.update(view, task, until=lease(LEASE_SECONDS)["until"])
            except Unavailable:
                logger.warning("Could not renew the lease of a task")

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()

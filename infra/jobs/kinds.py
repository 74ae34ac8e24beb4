"""What a job can be, and which function does it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from infra.errors import NotFound

INSTALLATION = ""  # the tenant of jobs that belong to no organisation, such as purging a deleted one

# A worker takes jobs of one tenant and kind until their weights add up to this.
BATCH = 1000

# How long a job waits for something that is down before it is parked. It outlasts a weekend.
PATIENCE = timedelta(days=3)

Work = Callable[[str, list[str]], None]
Hook = Callable[[str, str], None]  # given a tenant and one subject


@dataclass(frozen=True)
class Lane:
    seats: int  # batches that one tenant may have in flight
    threads: int  # batches that one worker process runs at once
    is_internal: bool = True  # nobody is waiting for its answer, and it reaches no other service


LANES = {
    "parse": Lane(seats=2, threads=3),
    # One seat: a tenant's documents are written to its graph by one worker at a time.
    "index": Lane(seats=1, threads=2),
    "embed": Lane(seats=1, threads=2),
    "read": Lane(seats=1, threads=2),
    "extract": Lane(seats=1, threads=2, is_internal=False),
    # One seat: a tenant's changes are traced in the order in which they were made.
    "impact": Lane(seats=1, threads=2),
    # One seat each, so that a source is listed, and fetched from, by one worker at a time. They are apart so that a
    # revocation never waits behind a long download.
    "list": Lane(seats=1, threads=2, is_internal=False),
    "fetch": Lane(seats=1, threads=2, is_internal=False),
    # People wait for these two, so they never share threads with ingestion.
    "chat": Lane(seats=4, threads=8, is_internal=False),
    "act": Lane(seats=2, threads=3, is_internal=False),
}
INTERNAL_LANES = [name for name, lane in LANES.items() if lane.is_internal]


@dataclass(frozen=True)
class JobKind:
    name: str
    lane: str


@dataclass(frozen=True)
class Handler:
    run: Work
    on_parked: Hook | None = None
    on_retried: Hook | None = None  # undoes what `on_parked` did


HANDLERS: dict[str, Handler] = {}


def handles(kind: JobKind, *, on_parked: Hook | None = None, on_retried: Hook | None = None) -> Callable[[Work], Work]:
    """Register `work(tenant, subjects)`. It may run again after a crash, so it must be repeatable."""

    def register(work: Work) -> Work:
        HANDLERS[kind.name] = Handler(work, on_parked, on_retried)
        return work

    return register


class TenantGone(NotFound):
    """The organisation was deleted. Whatever work is left for it is dropped."""


class Postponed(Exception):
    """Raised by a handler whose jobs should wait. They are parked once their waits add up to `patience`.

    With `until`, they stop counting as pending. Without, they are tried again in a moment.
    """

    def __init__(self, reason: str, *, until: datetime | None = None, patience: timedelta = PATIENCE) -> None:
        super().__init__(reason)
        self.until, self.patience = until, patience

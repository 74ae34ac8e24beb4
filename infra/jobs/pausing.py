"""Holding one tenant's background work still, by taking its seats."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from django.utils import timezone

from infra.errors import Unavailable
from infra.ids import new_id
from infra.jobs import queue
from infra.jobs.kinds import INTERNAL_LANES, LANES
from infra.models import Seat

PATIENCE_SECONDS = 600


@contextmanager
def paused(tenant: str) -> Iterator[Callable[[], None]]:
    """Waits for the jobs that are running. If this process dies, the leases run out and work goes on.

    Call what it gives at the end of a long transaction, which on SQLite holds up the usual renewals.
    """
    lease = new_id()
    seats = [
        Seat.objects.get_or_create(tenant=tenant, lane=lane, number=number)[0].pk
        for lane in INTERNAL_LANES
        for number in range(LANES[lane].seats)
    ]
    try:
        with queue.renewing(lease):
            deadline = time.monotonic() + PATIENCE_SECONDS
            while _take(seats, lease) < len(seats):
                if time.monotonic() > deadline:
                    raise Unavailable(f"A job of the organisation {tenant} is still running. Try again later.")
                # Otherwise a busy worker would take its seat back at once.
                waiting = queue.due().filter(tenant=tenant, lane__in=INTERNAL_LANES)
                waiting.update(run_after=timezone.now() + timedelta(seconds=1))
                time.sleep(0.05)
            yield partial(queue.renew, lease)
        if Seat.objects.filter(lease=lease).count() < len(seats):
            raise Unavailable(f"The jobs of the organisation {tenant} did not stay paused. Try again.")
    finally:
        queue.release(lease)


def _take(seats: list[int], lease: str) -> int:
    now, wanted = timezone.now(), Seat.objects.filter(pk__in=seats)
    free = wanted.filter(lease="") | wanted.filter(leased_until__lt=now)
    free.update(lease=lease, leased_until=now + queue.LEASE)
    return wanted.filter(lease=lease).count()

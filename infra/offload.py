"""Long work that a request waits for, kept from holding up other requests.

Python's threads share one processor, so such work runs in a process of its own, at low priority.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import django

from infra import connections
from infra.errors import TooLarge, TooManyRequests
from infra.supervisor import dying_with_parent

T = TypeVar("T")

_PATIENCE_SECONDS = 10
_turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
_turns_lock = threading.Lock()


@contextmanager
def turn(tenant: str, what: str) -> Iterator[None]:
    """One at a time for each organisation in a process, so that many cannot add up to a stall."""
    with _turns_lock:
        own = _turns.setdefault(tenant, threading.Semaphore())
    if not own.acquire(blocking=False):
        connections.give_back()
        if not own.acquire(timeout=_PATIENCE_SECONDS):
            raise TooManyRequests(f"Another {what} is being worked out. Try again shortly.", retry_after=5)
    try:
        yield
    finally:
        own.release()


def run(function: Callable[..., T], *arguments: Any, seconds: float) -> T:
    """`function` is a module's own, and uses no store."""
    connections.give_back()
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((function, arguments)),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            preexec_fn=dying_with_parent(),
            timeout=seconds,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise TooLarge(f"This takes over {seconds:,.0f} seconds to work out. Try a smaller file.") from None
    return pickle.loads(child.stdout)


if __name__ == "__main__":
    os.nice(15)
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # libraries print
    django.setup()
    called, given = pickle.load(sys.stdin.buffer)
    with results:
        pickle.dump(called(*given), results)

"""The signals that ask a process to stop, and a way to hold them back for a moment."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def deferred() -> Iterator[None]:
    """A stop signal that comes during the block is handled at its end.

    A handler raises wherever the main thread happens to be. Inside `Popen.poll` that can leave a lock held, and
    every later `wait` then hangs. A signal mask would not do, since children inherit it.
    """
    arrived: list[int] = []
    try:
        with ExitStack() as handlers:
            for number in STOP_SIGNALS:
                if threading.current_thread() is threading.main_thread() and callable(signal.getsignal(number)):
                    usual = signal.signal(number, lambda number, _: arrived.append(number))
                    handlers.callback(signal.signal, number, usual)
            yield
    finally:
        if arrived:
            signal.raise_signal(arrived[0])

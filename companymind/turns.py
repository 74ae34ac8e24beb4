"""Letting requests start in the order in which they came.

Each request gets a thread. When dozens run at once they only slow each other down, and one that holds SQLite's write
lock keeps it many times longer than its work takes.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from weakref import WeakKeyDictionary

AT_ONCE = 3
# After this long a request no longer counts, so that uploads, streams and what-ifs hold up nobody.
TURN_SECONDS = 0.5

_places: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


async def in_turn(serve: Callable[[], Awaitable[None]]) -> None:
    loop = asyncio.get_running_loop()
    places = _places.setdefault(loop, asyncio.Semaphore(AT_ONCE))
    await places.acquire()
    held = [places]

    def give_way() -> None:
        with suppress(IndexError):
            held.pop().release()

    timer = loop.call_later(TURN_SECONDS, give_way)
    try:
        await serve()
    finally:
        timer.cancel()
        give_way()

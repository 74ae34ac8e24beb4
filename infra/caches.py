"""An in-process cache for values that are derived from a known revision of a graph."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Generic, TypeVar

from cachetools import LRUCache

V = TypeVar("V")


class Recent(Generic[V]):
    """Keeps the most recently used values. Unlike with `lru_cache`, the key need not be the arguments."""

    def __init__(self, size: int) -> None:
        self._values: LRUCache[Hashable, V] = LRUCache(size)
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], V]) -> V:
        with self._lock, suppress(KeyError):
            return self._values[key]
        value = compute()
        with self._lock, suppress(ValueError):  # which a cache of size 0 raises
            self._values[key] = value
        return value

"""Cypher as data: named queries in `.cypher` files, and parameters that cannot become code."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from infra.errors import Unavailable
from infra.text import storable

_WORD = 32
_VISIBLE = re.compile(r"VISIBLE\((\w+)\)")
_READABLE = re.compile(r"READABLE\(([\w.]+)\)")


@dataclass(frozen=True)
class Query:
    name: str
    text: str

    def filled(self, **names: str) -> "Query":
        """Fill the `<slots>` where Cypher takes no parameter: labels, edge types and index options."""
        text = self.text
        for slot, name in names.items():
            if not re.fullmatch(r"\w+(\|\w+)*", name, re.ASCII):
                raise ValueError(f"{name!r} is not a schema name")
            text = text.replace(f"<{slot}>", name)
        return Query(self.name, text)


class Queries:
    """The queries in the `.cypher` file beside a module, each under a `// name: ...` line.

    `READABLE(n.doc)` is a macro that tests a resource number against the reader's bitmap,
    which takes constant time where `IN $list` would scan the list for every row. A number past
    the end of the bitmap gives null, so a resource made after the scope was built is hidden.

    `VISIBLE(n)` is for records: all their sources are readable, and they are nobody else's own.
    """

    def __init__(self, module_file: str) -> None:
        path = Path(module_file).with_suffix(".cypher")
        _, *sections = re.split(r"^// name: (\w+)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        self._queries = {
            name: Query(f"{path.stem}.{name}", _expand(body))
            for name, body in zip(sections[::2], sections[1::2], strict=True)
        }

    def __getitem__(self, name: str) -> Query:
        return self._queries[name]


def _expand(body: str) -> str:
    code = "\n".join(line for line in body.splitlines() if line.strip() and not line.lstrip().startswith("//"))
    code = _VISIBLE.sub(
        r"(size([s IN \1.sources WHERE READABLE(s)]) = size(\1.sources)"
        r" AND ($reader = '' OR \1.owner = '' OR \1.owner = $reader))",
        code,
    )
    return _READABLE.sub(rf"($readable[\1 / {_WORD}] / toInteger(2 ^ (\1 % {_WORD})) % 2 = 1)", code)


class Literal:
    """Numbers that are formatted once. The driver pastes `str(value)` into the query."""

    text: str

    def __str__(self) -> str:
        return self.text


class Vector(Literal):
    def __init__(self, values: Sequence[float]) -> None:
        self.text = "[" + ",".join(["%.5f"] * len(values)) % tuple(values) + "]"


class Bitmap(Literal):
    """A set of resource numbers, in the form that `READABLE` tests."""

    def __init__(self, numbers: Iterable[int]) -> None:
        self.numbers = frozenset(numbers)
        words = [0] * (max(self.numbers, default=0) // _WORD + 1)
        for number in self.numbers:
            words[number // _WORD] |= 1 << (number % _WORD)
        self.text = "[" + ",".join(map(str, words)) + "]"

    @cached_property
    def mask(self) -> bytes:
        """The same for SQL: a byte for each number, which is 1 if it is in the set."""
        return bytes(number in self.numbers for number in range(max(self.numbers, default=0) + 1))

    def __contains__(self, number: int) -> bool:
        return number in self.numbers


def checked(value: object) -> object:
    """Allow only primitives: the driver would paste any other object into the query unquoted."""
    if isinstance(value, str):
        return storable(str(value))
    if value is None or isinstance(value, bool | int | Literal):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    if isinstance(value, list | tuple):
        return [checked(item) for item in value]
    if isinstance(value, dict):
        return {key: checked(item) for key, item in value.items()}
    raise TypeError(f"A {type(value).__name__} cannot be a Cypher parameter")


class Graph(Protocol):
    """One tenant's graph as one reader sees it. Only a `Scope` hands these out."""

    def read(self, query: Query, /, **params: object) -> list[list[Any]]: ...

    def write(self, query: Query, /, **params: object) -> list[list[Any]]: ...

    def create(self) -> None:
        """Make the graph, empty, if there is none. Nothing else does."""

    def delete(self) -> None: ...

    def answers(self) -> bool:
        """Whether the shard that it belongs on is up."""


class GraphMissing(Unavailable):
    """The server holds no graph of this name."""

    code = "graph_rebuilding"

    def __init__(self) -> None:
        super().__init__("This organisation's graph is missing, and will be rebuilt. Try again shortly.")


class GraphRefused(Exception):
    """The server refused a query."""


_recording: ContextVar[list[Query] | None] = ContextVar("recording", default=None)


@contextmanager
def recording() -> Iterator[list[Query]]:
    """Collect the distinct queries that run inside the block, for a trace."""
    queries: list[Query] = []
    token = _recording.set(queries)
    try:
        yield queries
    finally:
        _recording.reset(token)


def record(query: Query) -> None:
    queries = _recording.get()
    if queries is not None and query not in queries:
        queries.append(query)

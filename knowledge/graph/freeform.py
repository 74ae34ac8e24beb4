"""Other people's Cypher: checked against an allow-list, then run in a disposable process on the reader's own view.

The allow-list gives quick, clear refusals. The process is what keeps a query that slips through from harming anyone.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from infra.batches import batched
from infra.caches import Recent
from infra.cypher import Query
from infra.disposable import Disposable, disposable
from infra.errors import Invalid
from knowledge import library
from knowledge.graph import facts, replica
from knowledge.graph.directory import directory
from knowledge.graph.replica import QUERIES, Replica
from knowledge.schema import TenantGraph

MAX_LENGTH = 2000
MAX_ROWS = 1000
MAX_HOPS = 8
_MAX_DEPTH = 10
_MAX_CHUNKS = 50_000
_SECONDS = 5

_TOKEN = re.compile(
    r"""(?P<skipped>\s+|//[^\n]*|/\*.*?\*/)|(?P<text>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
    r"""|(?P<word>[A-Za-z_]\w*|`[^`]*`)|(?P<unclosed>/\*|['"]).*|\d+|(?P<other>[^-+*/%^<>=!.,:|()\[\]{}])|.""",
    re.S,
)
_OPENINGS = {"match", "optional", "with", "unwind", "return"}
_REFUSED = {"create", "merge", "set", "delete", "detach", "remove", "drop", "foreach", "load", "call", "xor", "cypher"}
# All that may stand before a round bracket: keywords, then functions.
_BEFORE_A_BRACKET = frozenset(
    """match where and or not in return with by distinct case when then else unwind contains skip limit
    count sum avg min max collect stdev percentilecont percentiledisc size length head last tail reverse isempty
    coalesce exists all any none single labels type properties keys id nodes relationships startnode endnode
    indegree outdegree shortestpath allshortestpaths tolower toupper tostring tointeger tofloat toboolean
    trim ltrim rtrim left right substring split abs ceil floor round sign sqrt log""".split()  # noqa: SIM905
)
_LENGTH = re.compile(r"- \[ [^\[\]]*?\*([^\[\]{]*)")


@dataclass
class Layer:
    """Nodes of one label to add to the copy, and their edges: (type, the target's label) to pairs of ids."""

    label: str
    nodes: list[dict[str, Any]]
    edges: dict[tuple[str, str], list[list[str]]] = field(default_factory=dict)
    sources: set[int] = field(default_factory=set)


_replicas: Recent[Replica] = Recent(8)


def check(cypher: str) -> None:
    if len(cypher) > MAX_LENGTH:
        raise _refusal(f"it is over {MAX_LENGTH:,} characters")
    tokens = list(_tokens(cypher))
    if not tokens or tokens[0] not in _OPENINGS:
        raise _refusal("it must start with MATCH, WITH, UNWIND or RETURN")
    depth = 0
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token in _REFUSED and before != ".":
            raise _refusal(f"{token.upper()} is not allowed")
        is_word = token[0].isalpha() or token[0] in "_`"
        if is_word and after == "(" and (token not in _BEFORE_A_BRACKET or before == "."):
            raise _refusal(f"the function {token} is not allowed")
        if (depth := depth + (token in "([{") - (token in ")]}")) > _MAX_DEPTH:
            raise _refusal(f"its brackets are nested over {_MAX_DEPTH} deep")
    for bounds in _LENGTH.findall(" ".join(tokens)):
        upper = re.fullmatch(r"(?:\d*\.\.)?(\d+)", bounds.replace(" ", ""))
        if not upper or int(upper.group(1)) > MAX_HOPS:
            raise _refusal(f"a path needs an upper bound of at most {MAX_HOPS}, as in *1..4")


def _tokens(cypher: str) -> Iterator[str]:
    for found in _TOKEN.finditer(cypher.rstrip().removesuffix(";")):
        if found.lastgroup in ("other", "unclosed"):
            raise _refusal(f"it holds a stray {found[found.lastgroup]!r}")
        if found.lastgroup != "skipped":
            yield "''" if found.lastgroup == "text" else found.group().lower()


def _refusal(reason: str) -> Invalid:
    return Invalid(f"This query was refused: {reason}. Send one read-only query.", code="query_refused")


def run(view: TenantGraph, cypher: str, layers: Sequence[Layer] = ()) -> tuple[list[dict[str, Any]], set[int]]:
    """Up to one row more than MAX_ROWS, and every source that they could have come from."""
    check(cypher)
    copy = _replicas.get(view.cache_key, lambda: replica.replicate(directory(view).entities, facts.find(view)))
    layers = [*_documents(view, with_chunks="Chunk" in cypher), *layers]
    with disposable(copy.dump) as graph:
        for layer in layers:
            _add(graph, layer)
        rows = graph.explore(Query("graph_query", cypher), rows=MAX_ROWS + 1, seconds=_SECONDS)
    return rows, copy.sources.union(*(layer.sources for layer in layers))


def _documents(view: TenantGraph, *, with_chunks: bool) -> Iterator[Layer]:
    sources = library.sources(view)
    described = [{"id": s.id, "path": s.path, "title": s.title, "version": s.version} for s in sources.values()]
    yield Layer("Doc", described, sources=set(sources))
    if with_chunks:
        rows = view.graph.read(QUERIES["chunks"], limit=_MAX_CHUNKS + 1)
        if len(rows) > _MAX_CHUNKS:
            raise Invalid(f"You can read over {_MAX_CHUNKS:,} chunks, too many to query. Use search_documents.")
        nodes = [{"id": id, "part": part, "heading": heading, "text": text} for id, _, part, heading, text in rows]
        yield Layer("Chunk", nodes, {("PART_OF", "Doc"): [row[:2] for row in rows]})


def _add(graph: Disposable, layer: Layer) -> None:
    graph.write(QUERIES["other_index"].filled(label=layer.label))
    graph.await_indexes()
    replica.load(graph, "others", "label", {layer.label: layer.nodes})
    for (type, end), pairs in layer.edges.items():
        for batch in batched(pairs, 5000):
            graph.write(QUERIES["other_edges"].filled(start=layer.label, type=type, end=end), rows=batch)

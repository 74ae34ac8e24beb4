"""The documents that a reader may see."""

from infra.caches import Recent
from infra.cypher import Queries
from knowledge.evidence import Source
from knowledge.schema import View

QUERIES = Queries(__file__)

_libraries: Recent[dict[int, Source]] = Recent(32)


def sources(view: View) -> dict[int, Source]:
    """By resource number."""
    return _libraries.get(
        view.cache_key, lambda: {row[0]: Source(*row) for row in view.graph.read(QUERIES["documents"])}
    )

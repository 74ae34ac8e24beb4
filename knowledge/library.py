"""The documents that a reader may see."""

from infra.cypher import Queries
from knowledge.evidence import Source
from knowledge.schema import TenantGraph

QUERIES = Queries(__file__)


def sources(view: TenantGraph) -> dict[int, Source]:
    """By resource number."""
    return view.derived("library", lambda: {row[0]: Source(*row) for row in view.graph.read(QUERIES["documents"])})

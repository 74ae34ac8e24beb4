"""Reading while documents are replaced.

FalkorDB has no snapshot that spans queries, so a reader that looks something up in the old version and fetches it from
the new one finds neither. Each write that replaces something notes the time in `Meta.withdrawn`, for readers to check.
"""

import math
import time

from infra.cypher import Queries
from tenants.scope import Scope

QUERIES = Queries(__file__)

UNSTEADY = "Documents were being replaced throughout this call, so its result may be incomplete. Ask again."


def was_disturbed(scope: Scope, *, since: float) -> bool:
    """`since` is from `time.perf_counter`. Only durations are compared, so the server's clock may differ from ours."""
    ages = scope.graph.read(QUERIES["milliseconds_since_withdrawal"])
    return any(0 <= age <= math.ceil(1000 * (time.perf_counter() - since)) for [age] in ages)

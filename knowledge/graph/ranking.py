"""Ranking the nodes of a graph that is held in memory."""

from collections import defaultdict
from collections.abc import Iterable

_DAMPING = 0.85
_ROUNDS = 60  # by then less than a ten-thousandth of the rank is still on its way


def pagerank(edges: Iterable[tuple[str, str]]) -> dict[str, float]:
    """Return each node's PageRank. Rank flows from an edge's first node to its second, and the ranks add up to 1."""
    pairs = sorted(set(edges))
    targets = defaultdict(list)
    for start, end in pairs:
        if start != end:
            targets[start].append(end)
    ranks = dict.fromkeys((node for pair in pairs for node in pair), 1.0)
    for _ in range(_ROUNDS):
        received = dict.fromkeys(ranks, 1.0)
        for start, ends in targets.items():
            share = _DAMPING * ranks[start] / len(ends)
            for end in ends:
                received[end] += share
        if received == ranks:
            break
        ranks = received
    # Scaling at the end gives the same result as sharing out the rank of dead ends in every round.
    total = sum(ranks.values())
    return {node: rank / total for node, rank in ranks.items()}

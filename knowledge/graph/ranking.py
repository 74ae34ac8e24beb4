"""Ranking the nodes of a graph that is held in memory. An edge runs from a dependent to what it depends on."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

MAX_STEPS = 500_000  # along edges, in all the walks for one ranking; beyond this, it is estimated from those made

_DAMPING = 0.85
_ROUNDS = 60  # by then less than a ten-thousandth of the rank is still on its way

_Graph = dict[str, list[str]]  # every node, with those that it depends on


def _graph(edges: Iterable[tuple[str, str]]) -> _Graph:
    graph: _Graph = {}
    for start, end in sorted(set(edges)):
        graph.setdefault(end, [])
        if start != end:
            graph.setdefault(start, []).append(end)
    return graph


def pagerank(edges: Iterable[tuple[str, str]]) -> dict[str, float]:
    """Return each node's PageRank. The ranks add up to 1."""
    graph = _graph(edges)
    ranks = dict.fromkeys(graph, 1.0)
    for _ in range(_ROUNDS):
        received = dict.fromkeys(ranks, 1.0)
        for start, ends in graph.items():
            for end in ends:
                received[end] += _DAMPING * ranks[start] / len(ends)
        if received == ranks:
            break
        ranks = received
    # Scaling at the end gives the same result as sharing out the rank of dead ends in every round.
    total = sum(ranks.values())
    return {node: rank / total for node, rank in ranks.items()}


def criticality(edges: Iterable[tuple[str, str]]) -> dict[str, float]:
    """Return how much rests on each node: a direct dependent counts 1, one that is two steps away ½, and so on.

    A node with a single dependent does all its harm through that one, so it scores under 2, below every node with
    several. Otherwise each library of a busy service would outrank the other services.
    """
    graph = _graph(edges)
    direct = Counter(end for ends in graph.values() for end in ends)
    indirect, walks = dict.fromkeys(graph, 0.0), 0
    for walk in _walks(graph):
        walks += 1
        for node, distance in walk.distances.items():
            if distance > 1:
                indirect[node] += 1 / distance
    scores = {node: direct[node] + indirect[node] * len(graph) / walks for node in graph}
    return {node: 2 - 1 / score if direct[node] == 1 else score for node, score in scores.items()}


def betweenness(edges: Iterable[tuple[str, str]]) -> dict[str, float]:
    """Return, for each node, how many shortest chains of dependence pass through it (Brandes's algorithm).

    FalkorDB's procedure always samples, and puts the nodes of even a small graph in the wrong order.
    """
    graph = _graph(edges)
    scores, walks = dict.fromkeys(graph, 0.0), 0
    for walk in _walks(graph):
        walks += 1
        through: dict[str, float] = {}
        for node, distance in reversed(walk.distances.items()):
            onward = (end for end in graph[node] if walk.distances[end] == distance + 1)
            through[node] = sum(walk.paths[node] / walk.paths[end] * (1 + through[end]) for end in onward)
            if distance:
                scores[node] += through[node]
    return {node: score * len(graph) / walks for node, score in scores.items()}


@dataclass(frozen=True)
class _Walk:
    distances: dict[str, int]  # of all that one node rests on, nearest first
    paths: Counter[str]  # the number of shortest ones to each


def _walks(graph: _Graph) -> Iterator[_Walk]:
    """Walk breadth-first from every node, or from a fair sample of them if the steps run out."""
    starts, steps = list(graph), 0
    random.Random(0).shuffle(starts)
    for start in starts:
        queue, walk = [start], _Walk({start: 0}, Counter([start]))
        for node in queue:
            steps += len(graph[node])
            for end in graph[node]:
                if end not in walk.distances:
                    walk.distances[end] = walk.distances[node] + 1
                    queue.append(end)
                if walk.distances[end] == walk.distances[node] + 1:
                    walk.paths[end] += walk.paths[node]
        yield walk
        if steps > MAX_STEPS:
            return

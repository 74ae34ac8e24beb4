"""Groups of nodes that are joined mostly to each other. The direction of an edge does not count."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

_FEWEST_ROUNDS = 5
_MAX_STEPS = 500_000  # along edges, after which the labels are taken as they are


def propagate_labels(edges: Iterable[tuple[str, str]]) -> dict[str, int]:
    """Return a label for each node: label propagation that raises modularity.

    Nodes take their turns one by one. When all move at once, as in FalkorDB's procedure, a hub and its dependents
    swap labels for ever, and the groups that are left hold no edge.
    """
    neighbours = _neighbours(edges)
    nodes = sorted(neighbours, key=lambda node: (len(neighbours[node]), node))
    labels = {node: label for label, node in enumerate(nodes)}
    weights = {labels[node]: len(neighbours[node]) for node in nodes}  # the ends of edges that have each label
    total = sum(weights.values())
    for _ in range(max(_FEWEST_ROUNDS, _MAX_STEPS // (total + 1))):
        before = dict(labels)
        for node in nodes:
            own, degree = labels[node], len(neighbours[node])
            weights[own] -= degree
            votes = Counter(labels[neighbour] for neighbour in neighbours[node])
            # The edges to a label, less those that chance would give. On a tie the node keeps its own.
            gains = {label: votes[label] * total - degree * weights[label] for label in (own, *votes)}
            labels[node] = max(gains, key=gains.__getitem__)
            weights[labels[node]] += degree
        if labels == before:
            break
    return labels


def groups(edges: Iterable[tuple[str, str]], labels: Mapping[str, int]) -> list[list[str]]:
    """Return the connected groups of nodes with one label, largest first.

    Each starts at its best-connected node, and every later node has an edge to an earlier one. So the first few
    of a large group also belong together.
    """
    neighbours = _neighbours(edges)
    found, seen = [], set()
    for start in sorted(neighbours, key=lambda node: (-len(neighbours[node]), node)):
        if start not in seen:
            group = [start]
            seen.add(start)
            for node in group:
                met = [other for other in neighbours[node] if labels[other] == labels[start] and other not in seen]
                seen.update(met)
                group += met
            found.append(group)
    return sorted(found, key=len, reverse=True)


def _neighbours(edges: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    joined = defaultdict(set)
    for start, end in edges:
        joined[start].add(end)
        joined[end].add(start)
    return {node: sorted(others - {node}) for node, others in joined.items()}

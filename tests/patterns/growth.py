"""Whether a pattern's work grows faster than the text."""

import re
import sys

from tests.patterns.counting import MOST_VISITS, Matcher
from tests.patterns.inputs import Inputs, Repetition
from tests.patterns.trees import Tree, descendants, is_unbounded

_FEW, _MANY = 8, 40  # repetitions


def slow_input(pattern: re.Pattern, mode: str, seed: int = 0) -> Repetition | None:
    """Return a text on which the pattern goes back over one place more often the longer the text is."""
    tree = Tree(pattern)
    if not any(map(is_unbounded, descendants(tree.nodes))):
        return None
    matcher = Matcher(tree, mode)
    depth = sys.getrecursionlimit()
    sys.setrecursionlimit(100_000)
    try:
        return next((repetition for repetition in Inputs(tree, seed) if _grows(matcher, repetition)), None)
    finally:
        sys.setrecursionlimit(depth)


def _grows(matcher: Matcher, repetition: Repetition) -> bool:
    if matcher.visits(repetition.text(_FEW)) < _FEW / 2:
        return False
    visits = matcher.visits(repetition.text(_MANY))
    return visits >= MOST_VISITS or (visits >= _MANY / 3 and matcher.visits(repetition.text(2 * _MANY)) > 1.5 * visits)

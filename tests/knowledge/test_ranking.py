"""Rankings and groups, on graphs whose answers are known."""

import pytest

from knowledge.graph import ranking


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ([], {}),
        (["ab"], {"a": 20 / 57, "b": 37 / 57}),
        (["ab", "ab", "bb"], {"a": 20 / 57, "b": 37 / 57}),
        (["ab", "bc", "ca"], {"a": 1 / 3, "b": 1 / 3, "c": 1 / 3}),
        (["ab", "ac", "bc", "ca", "dc"], {"a": 0.3725, "b": 0.1958, "c": 0.3942, "d": 0.0375}),
    ],
)
def test_pagerank_solves_its_equations(pairs, expected):
    assert ranking.pagerank(map(tuple, pairs)) == pytest.approx(expected, abs=1e-4)

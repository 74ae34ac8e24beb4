"""No regular expression in the product takes more than linear time, whatever the text.

Patterns are found in the source, so a new one is covered as it is written. See docs/developing/testing.md.
"""

import re
import sys

import pytest

from tests.patterns.counting import Matcher
from tests.patterns.finding import Source, product_sources, uses_in
from tests.patterns.growth import slow_input
from tests.patterns.inputs import Inputs
from tests.patterns.trees import Tree


@pytest.fixture(scope="module")
def uses():
    return uses_in(product_sources())


def test_every_pattern_can_be_worked_out_from_the_source(uses):
    unknown = [use.where for use in uses if use.pattern is None]
    assert not unknown, "Build each of these from constants and re.escape(...), so that it can be checked."
    assert len({use.pattern for use in uses}) > 500


def test_every_pattern_is_linear(uses):
    places = {(use.pattern, use.mode): use.where for use in uses if use.pattern}
    slow = [
        f"{where}: {mode} of {pattern.pattern[:60]!r} on {text.start!r} + {text.part!r} * n + {text.end!r}"
        for (pattern, mode), where in places.items()
        if (text := slow_input(pattern, mode))
    ]
    assert not slow, "\n".join(slow)


@pytest.mark.parametrize(
    ("mode", "slow", "mended"),
    [
        ("fullmatch", r"(?:v(?:[\W\d]|v)*)+", r"(?:v(?>(?:[\W\d]|v)*))+"),
        ("match", r"(?:(?:only|[a-z]+ly) )*uses", r"(?:[a-z]+ly )*uses"),
        ("finditer", r"[.!?]+\s", r"(?<![.!?])[.!?]+\s"),
        ("finditer", r"[.!?]++\s", r"[.!?]{1,9}\s"),
        ("search", r"\bwho\b.*\bcases\b", r"\bwho\b.{0,200}\bcases\b"),
        ("fullmatch", r"\W*\d*\W*", r"\W*+\d*\W*"),
        ("finditer", r"\[[^\]]*\]", r"\[[^\[\]]*\]"),
        ("finditer", r"/\*.*?\*/", r"/\*.*?(?:\*/|$)"),
        ("finditer", r", (?=ADR)(?![^()]*\))", r", (?=ADR)(?![^()]{0,300}\))"),
        ("search", r"\b[a-z][\w-]*\d", r"(?<![\w-])[a-z][\w-]*\d"),
    ],
)
def test_the_check_tells_a_slow_pattern_from_its_mended_form(mode, slow, mended):
    assert slow_input(re.compile(slow, re.S), mode)
    assert not slow_input(re.compile(mended, re.S), mode)


def test_the_counting_matcher_finds_what_re_finds(uses):
    for pattern in list(dict.fromkeys(use.pattern for use in uses if use.pattern))[::4]:
        tree = Tree(pattern)
        matcher, search = Matcher(tree, "search"), tree.compiled(tree.nodes).search
        for repetition in list(Inputs(tree, seed=0))[:40]:
            matcher.visits(text := repetition.text(1))
            assert matcher.spans == ([found.span()] if (found := search(text)) else []), (pattern, text)


MODULE = """
import re

NAMED = re.compile("named")
LISTED = [(re.compile(f"listed {word}"), word) for word in ("one", "two")]
ASKS = {"who": "looped"}


def has(text, pattern):
    return re.search(pattern, text)


def use(text, name, anything):
    NAMED.fullmatch(text)
    [pattern.match(text) for pattern, _ in LISTED]
    re.sub(f"built {re.escape(name)}", "", text)
    has(text, "passed")
    [has(text, ask) for ask in ASKS.values()]
    re.match(anything.strip(), text)
"""


def test_patterns_are_found_however_they_reach_re(tmp_path, monkeypatch):
    (tmp_path / "some_patterns.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    found = uses_in([Source(tmp_path, tmp_path / "some_patterns.py")])
    del sys.modules["some_patterns"]
    assert {(use.pattern and use.pattern.pattern, use.mode) for use in found} == {
        ("named", "fullmatch"),
        ("listed one", "match"),
        ("listed two", "match"),
        ("built a a", "finditer"),
        ("passed", "search"),
        ("looped", "search"),
        (None, ""),
    }

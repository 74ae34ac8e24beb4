"""Comparing two versions takes work in proportion to their length, however repetitive they are."""

import cProfile

import pytest

from knowledge.diff import comparison, summary
from tests.impact.versions import chunks


def work(before, after):
    """The number of function calls, which unlike time is the same on every run."""
    old, new = chunks(before), chunks(after)
    with cProfile.Profile() as profile:
        summary.summarise(comparison.compare(old, new)[0], [])
    return sum(entry.callcount for entry in profile.getstats())


def table(rows, columns, name):
    header = "".join(f"| {name} {at} " for at in range(columns))
    return "\n".join([header, "|-" * columns, *(f"| {n} " * columns for n in range(rows))]) + "\n\n"


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(lambda n, word: f"It is {word} here. " * n, id="sentences"),
        pytest.param(lambda n, word: f"the {word}, and " * n, id="one sentence"),
        pytest.param(lambda n, word: f"## {word}\n\nBe kind.\n\n" * n, id="headings"),
        pytest.param(lambda n, word: "".join(f"1. Do {at}\n" for at in range(n)[:: len(word) % 2 or -1]), id="steps"),
        pytest.param(lambda n, word: f"See [it]({word}.md). " * n, id="links"),
        pytest.param(lambda n, word: f"v1, v2, {word} " * n, id="versions"),
        pytest.param(lambda n, word: table(n, 3, word), id="rows"),
        pytest.param(lambda n, word: table(3, n, word), id="columns"),
        pytest.param(lambda n, word: table(2, 2, word) * n, id="tables"),
    ],
)
def test_four_times_the_text_takes_about_four_times_the_work(text):
    work(text(3, "red"), text(3, "blue"))  # loads whatever is loaded once
    small, large = (work(text(n, "red"), text(n, "blue")) for n in (200, 800))
    assert large < 5 * small

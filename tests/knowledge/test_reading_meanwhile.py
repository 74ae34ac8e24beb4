"""A reader needs several queries, and a new version several writes. However they interleave, one version is seen."""

from itertools import count

import pytest

from infra.falkor import FalkorGraph
from tests.people import settle

pytestmark = pytest.mark.slow

NOTE = "The door code of the archive is {}.\n\nThe kiln-api depends on {}-db.\n"
READS = {
    "search": lambda reader: reader.tool("search_documents", query="door code"),
    "quotes": lambda reader: reader.tool("find_quotes", question="What is the door code of the archive?"),
    "facts": lambda reader: reader.tool("find_facts", subject="kiln-api"),
    "entities": lambda reader: reader.tool("find_entities"),
    "walk": lambda reader: reader.tool("dependencies", entity="kiln-api"),
    "quoted answer": lambda reader: reader.ask("What is the door code of the archive?")["text"],
    "graph answer": lambda reader: reader.ask("What does kiln-api depend on?")["text"],
}


def send_edition(owner, number):
    owner.send("note.md", NOTE.format(f"glaze{number}", f"glaze{number}"))
    settle("parse")


def interrupt(monkeypatch, method, when, action):
    """Runs `action` before each query that `when` picks, apart from those that it makes itself."""
    real, busy = getattr(FalkorGraph, method), []

    def interrupted(graph, query, /, **params):
        if not busy and when():
            busy.append(True)
            action()
            busy.clear()
        return real(graph, query, **params)

    monkeypatch.setattr(FalkorGraph, method, interrupted)


@pytest.mark.parametrize("name", READS)
def test_a_version_published_between_any_two_queries_leaves_the_reader_with_one_of_the_two(owner, monkeypatch, name):
    send_edition(owner, 0)
    settle()
    for edition in count(1):
        send_edition(owner, edition)
        queries = count(1)
        with monkeypatch.context() as patch:
            interrupt(patch, "read", lambda: next(queries) == edition, lambda: settle("index"))  # noqa: B023
            seen = str(READS[name](owner))
        assert f"glaze{edition - 1}" in seen or f"glaze{edition}" in seen, f"before query {edition}"
        if next(queries) <= edition:
            break
    assert edition > 3


def test_a_reader_between_any_two_writes_of_a_version_sees_one_of_the_two(owner, monkeypatch):
    send_edition(owner, 0)
    settle()
    send_edition(owner, 1)
    seen = []
    interrupt(monkeypatch, "write", lambda: True, lambda: seen.extend((n, read(owner)) for n, read in READS.items()))
    settle("index")
    assert len(seen) > 5 * len(READS)
    assert [(name, data) for name, data in seen if "glaze" not in str(data)] == []


def test_a_reader_who_is_overtaken_every_time_is_told_so(owner, monkeypatch):
    editions = count()

    def replace():
        send_edition(owner, next(editions))
        settle("index")

    replace()
    interrupt(monkeypatch, "read", lambda: True, replace)
    assert "being replaced" in owner.post("tools/find_facts")["notices"][0]

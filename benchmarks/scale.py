"""Search, ingestion and memory in a tenant of 100,000 chunks, against one of 10,000."""

import random
import statistics
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks import data, people
from benchmarks.prose import SECTIONS, Prose
from benchmarks.report import Report
from benchmarks.usage import graph_bytes, processor_seconds
from scripts.stack import Api, Stack, running

SMALL, LARGE = 10_000, 100_000
QUESTIONS = 200
CHECKED = 50  # of them, against an exact search
FEW = 100  # the second reader may see one document in this many
TURNS = 5
READERS = ("everything", "1%")


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    bytes: int  # of FalkorDB's used_memory


def load(stack: Stack, owner: Api, prose: Prose, numbers: range) -> Cost:
    """Until these documents are embedded."""
    documents = [prose.document(number) for number in numbers]
    started, used, held = time.perf_counter(), processor_seconds(stack), graph_bytes(stack)
    for start in range(0, len(documents), FEW):
        first, *others = documents[start : start + FEW]
        owner.json("POST", "documents/batch", json={"documents": [first]})
        owner.json("POST", "documents/batch", json={"documents": others, "visibility": "private"})
    data.settle(owner, 4 * 3600)
    return Cost(time.perf_counter() - started, processor_seconds(stack) - used, graph_bytes(stack) - held)


def total(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(sum, zip(*costs, strict=True)))


def build(stack: Stack, prose: Prose, report: Report) -> dict[tuple[int, str], Api]:
    """Both tenants, each with its two readers."""
    small, large = (people.owner(stack, f"{size} chunks") for size in (SMALL, LARGE))
    load(stack, people.owner(stack, "Warm-up"), prose, range(10))
    ahead, step = (LARGE - SMALL) // SECTIONS, SMALL // SECTIONS // TURNS
    bulk = load(stack, large, prose, range(ahead))
    # In turns, so that a busy moment slows both.
    turns = [
        [
            load(stack, owner, prose, range(start + at, start + at + step))
            for owner, start in ((small, 0), (large, ahead))
        ]
        for at in range(0, TURNS * step, step)
    ]
    first, last = map(total, zip(*turns, strict=True))
    for size, held in ((SMALL, first.bytes), (LARGE, bulk.bytes + last.bytes)):
        report.figure(f"KB of used_memory for each of {size:,} chunks", held / size / 1000, most=15)
    for at, clock in enumerate(("on the clock", "of processor time")):
        report.figure(f"Milliseconds {clock} for each of the first {SMALL:,}", 1000 * first[at] / SMALL)
        report.figure(f"For each of the last {SMALL:,}, against that", last[at] / first[at], most=1.5)
    owners = {SMALL: small, LARGE: large}
    return {
        (size, reader): api
        for size, owner in owners.items()
        for reader, api in zip(READERS, (owner, people.viewer(stack, owner)), strict=True)
    }


def questions(prose: Prose, size: int, reader: str) -> list[str]:
    """Each is about a document that the reader may see."""
    chance = random.Random(size)
    readable = range(0, size // SECTIONS, FEW if reader == "1%" else 1)
    return [prose.question(chance.choice(readable), chance) for _ in range(QUESTIONS)]


def milliseconds(api: Api, question: str) -> float:
    """In process, since the fixed cost of HTTP would flatter the ratio."""
    from agents.tools.search import search_documents

    scope = people.scope_of(api)
    started = time.perf_counter()
    search_documents(scope, query=question)
    return 1000 * (time.perf_counter() - started)


def recall(api: Api, asked: list[str]) -> float:
    from benchmarks.exact import ExactSearch
    from knowledge.schema import open_graph
    from knowledge.search import passages

    view = open_graph(people.scope_of(api))
    prepared = [passages.prepare(view, text) for text in asked[:CHECKED]]
    exact, shares = ExactSearch(view, {term for one in prepared for term in one.keywords.weights}), []
    for question in prepared:
        found = {hit.passage.id for hit in passages.search(view, question, 10, passages.RECIPES["fused"])}
        shares.append(len(found.intersection(exact.best(question, 10))) / 10)
    return statistics.mean(shares)


def search(apis: dict[tuple[int, str], Api], prose: Prose, report: Report) -> None:
    for reader in READERS:
        asked = {size: questions(prose, size, reader) for size in (SMALL, LARGE)}
        # In turns, so that a busy moment slows both. No question is asked twice before it is timed.
        times = [[milliseconds(apis[size, reader], asked[size][at]) for size in asked] for at in range(QUESTIONS)]
        small, large = map(statistics.median, zip(*times, strict=True))
        report.figure(f"Reading {reader}: search p50 in milliseconds at {SMALL:,}", small)
        report.figure(f"Reading {reader}: at {LARGE:,}, against that", large / small, most=3)
        for size in asked:
            found = recall(apis[size, reader], asked[size])
            report.figure(f"Reading {reader}: recall@10 of an exact search at {size:,}", found, least=0.95)


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(corpus: Path) -> None:
    report, prose = Report(), Prose(corpus)
    with running() as stack:
        stack.attach()
        search(build(stack, prose, report), prose, report)
    report.finish()


if __name__ == "__main__":
    main()

"""What one tenant's large load does to another's questions and uploads."""

import itertools
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from benchmarks import data
from benchmarks.report import Report
from scripts.stack import Api, running, wait_for

DOCUMENTS = 5000
UPLOAD_EVERY = 5  # seconds
_PAUSE = 0.1  # between questions, so that asking does not itself slow the load much


def ask(api: Api, question: str) -> float:
    time.sleep(_PAUSE)
    started = time.perf_counter()
    api.ask(question)
    return 1000 * (time.perf_counter() - started)


def p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20)[-1]


def upload(api: Api, number: int) -> float:
    """Seconds from sending a new document until a search finds it."""
    path, word = f"note-{number}.md", f"quokka{number}"
    started = time.perf_counter()
    api.upload(path, f"The meeting room is called {word}.")
    wait_for(lambda: path in [hit["path"] for hit in api.tool("search_documents", query=word)], path, 300, every=0.1)
    return time.perf_counter() - started


def load(api: Api, passages: list[dict[str, str]]) -> float:
    started = time.perf_counter()
    api.upload_texts(passages)
    data.settle(api)
    return time.perf_counter() - started


@click.command(help=__doc__)
@click.argument("company", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(company: Path, corpus: Path) -> None:
    report = Report()
    questions = [row["question"] for row in data.json_lines(company / "labels/questions.jsonl")]
    with running() as stack, ThreadPoolExecutor(2) as pool:
        quiet, busy = data.load_govuk(stack, company), stack.organization("Busy")
        data.settle(quiet)
        for question in questions:  # warms the caches
            quiet.ask(question)
        idle = [ask(quiet, question) for question in questions]
        loading = pool.submit(load, busy, data.passages(corpus)[:DOCUMENTS])

        def uploads() -> Iterator[float]:
            for number in itertools.count():
                time.sleep(UPLOAD_EVERY if number else 1)
                if loading.done():
                    return
                yield upload(quiet, number)

        uploading = pool.submit(list, uploads())
        during = [
            ask(quiet, one) for one in itertools.takewhile(lambda _: not loading.done(), itertools.cycle(questions))
        ]
        seconds, waits = loading.result(), uploading.result()
        report.figure(f"Seconds for the load of {DOCUMENTS:,} documents", seconds)
        report.figure(f"Idle: p95 of {len(idle)} questions, in milliseconds", p95(idle))
        report.figure(f"During the load: p95 of {len(during)}, against that", p95(during) / p95(idle), most=3)
        report.figure("Median seconds until an upload is searchable", statistics.median(waits))
        report.figure(f"The slowest of {len(waits)} uploads, against the load's time", max(waits) / seconds, most=0.05)
    report.finish()


if __name__ == "__main__":
    main()

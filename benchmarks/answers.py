"""How often `ask` is right on questions about a real organisation's manuals, and how often it rightly gives up."""

import statistics
import time
from pathlib import Path

import click

from benchmarks import data
from benchmarks.report import Report
from scripts.stack import Api, running

READ_CHARACTERS = 900


def score(api: Api, questions: Path, report: Report, *, verbose: bool) -> None:
    right, refused, seconds = [], [], []
    for row in data.json_lines(questions):
        started = time.perf_counter()
        answer = api.ask(row["question"])
        seconds.append(time.perf_counter() - started)
        gave_up = answer["status"] == "not_found"
        read = answer["text"][:READ_CHARACTERS].lower()
        is_good = not gave_up and any(one.lower() in read for one in row["answers"]) if row["answers"] else gave_up
        (right if row["answers"] else refused).append(is_good)
        if verbose and not is_good:
            print(f"{row['question']} {row['answers']}\n    {answer['text'][:READ_CHARACTERS]!r}")
    report.figure(f"Answerable questions right ({sum(right)} of {len(right)})", statistics.mean(right), least=0.65)
    report.figure(
        f"Unanswerable ones not_found ({sum(refused)} of {len(refused)})", statistics.mean(refused), least=0.5
    )
    report.figure("Median milliseconds for a question", 1000 * statistics.median(seconds))


@click.command(help=__doc__)
@click.argument("company", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--questions", type=click.Path(exists=True, path_type=Path), help="Another file of questions.")
@click.option("--verbose", is_flag=True, help="Print each wrong answer.")
def main(company: Path, questions: Path | None, verbose: bool) -> None:
    report = Report()
    with running() as stack:
        score(data.load_govuk(stack, company), questions or company / "labels/questions.jsonl", report, verbose=verbose)
    report.finish()


if __name__ == "__main__":
    main()

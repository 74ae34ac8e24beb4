"""What a built-in `ask` costs beyond its tool calls: hand-offs, the stored trace and the run's nodes."""

import statistics
import time
from pathlib import Path

import click

from benchmarks import data
from benchmarks.report import Report
from scripts.stack import running


@click.command(help=__doc__)
@click.argument("company", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(company: Path) -> None:
    report = Report()
    with running() as stack:
        api = data.load_govuk(stack, company)
        data.settle(api)
        questions = [row["question"] for row in data.json_lines(company / "labels/questions.jsonl")]
        whole, in_tools = [], []
        for at, question in enumerate(questions * 2):
            started = time.perf_counter()
            trace = api.ask(question)["trace"]
            if at >= len(questions):  # the first pass warms the caches
                whole.append(1000 * (time.perf_counter() - started))
                in_tools.append(sum(step.get("milliseconds", 0) for step in trace))
        report.figure("Median milliseconds for a question, over HTTP", statistics.median(whole))
        report.figure("All questions, against the time of their tool calls", sum(whole) / sum(in_tools), most=2)
        report.figure(
            "The median question, likewise", statistics.median(map(float.__truediv__, whole, in_tools)), most=2
        )
    report.finish()


if __name__ == "__main__":
    main()

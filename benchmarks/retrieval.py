"""Recall@5 of `search_documents` on public sets, beside keywords, embeddings and their fusion."""

import statistics
from pathlib import Path

import click

from benchmarks import data
from benchmarks.report import Report
from scripts.stack import Api, running

TARGETS = {"2wiki": 0.96, "hotpotqa": 0.93, "musique": 0.66}
METHODS = ("keywords", "meaning", "fused", "graph")


def recall(api: Api, folder: Path, method: str) -> float:
    relevant, shares = data.relevant(folder), []
    for query in data.json_lines(folder / "queries.jsonl"):
        hits = api.tool("search_documents", query=query["text"], k=10, method=method)
        shares.append(data.recall_at_5([hit["path"] for hit in hits], relevant[query["_id"]]))
    return statistics.mean(shares)


@click.command(help=__doc__)
@click.argument("retrieval", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(retrieval: Path) -> None:
    report = Report()
    with running() as stack:
        for folder in sorted(path.parent for path in retrieval.glob("*/corpus.jsonl")):
            api = stack.organization(folder.name)
            api.upload_texts(data.passages(folder))
            data.settle(api)
            scores: dict[str, float] = {}
            for method in METHODS:
                scores[method] = recall(api, folder, method)
                # A single-hop set has no target of its own: following names must do it no harm.
                least = TARGETS.get(folder.name, round(scores.get("fused", 0), 4)) if method == "graph" else None
                report.figure(f"{folder.name}: {method}", round(scores[method], 4), least=least)
    report.finish()


if __name__ == "__main__":
    main()

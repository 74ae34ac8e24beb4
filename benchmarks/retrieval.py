"""Recall@5 of `search_documents` on public sets, beside keywords, embeddings and their fusion."""

import csv
import statistics
from collections import defaultdict
from pathlib import Path

import click

from benchmarks import data
from benchmarks.report import Report
from scripts.stack import Api, running

TARGETS = {"2wiki": 0.96, "hotpotqa": 0.93, "musique": 0.66}
METHODS = ("keywords", "meaning", "fused", "graph")


def recall(api: Api, folder: Path, method: str) -> float:
    relevant = defaultdict(set)
    with (folder / "qrels.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            relevant[row["query-id"]].add(row["corpus-id"])
    shares = []
    for query in data.json_lines(folder / "queries.jsonl"):
        hits = api.tool("search_documents", query=query["text"], k=10, method=method)
        found = list(dict.fromkeys(hit["path"] for hit in hits))[:5]  # a long passage has several chunks
        shares.append(len(relevant[query["_id"]] & set(found)) / len(relevant[query["_id"]]))
    return statistics.mean(shares)


@click.command(help=__doc__)
@click.argument("retrieval", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(retrieval: Path) -> None:
    report = Report()
    with running() as stack:
        for folder in sorted(path.parent for path in retrieval.glob("*/corpus.jsonl")):
            api = stack.organization(folder.name)
            api.upload_texts(data.passages(folder))
            api.settle()
            scores: dict[str, float] = {}
            for method in METHODS:
                scores[method] = recall(api, folder, method)
                # A single-hop set has no target of its own: following names must do it no harm.
                least = TARGETS.get(folder.name, round(scores.get("fused", 0), 4)) if method == "graph" else None
                report.figure(f"{folder.name}: {method}", round(scores[method], 4), least=least)
    report.finish()


if __name__ == "__main__":
    main()

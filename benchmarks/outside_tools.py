"""How the rule for reads sorts real Composio tool names, from their names alone."""

import csv
from pathlib import Path

import click

from agents.outside.access import is_read
from benchmarks.report import Report


@click.command(help=__doc__)
@click.argument("slugs", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(slugs: Path) -> None:
    report = Report()
    with slugs.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    reads, writes = ([row["slug"] for row in rows if row["access"] == access] for access in ("read", "write"))
    report.figure(f"Writes that would run unasked, of {len(writes)}", sum(map(is_read, writes)), most=0)
    report.figure(f"Reads that would be held, of {len(reads)}", sum(not is_read(slug) for slug in reads), most=30)
    report.finish()


if __name__ == "__main__":
    main()

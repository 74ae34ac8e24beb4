"""Our PDF tables beside those of other libraries, on the documents of the ICDAR 2013 table competition.

FOLDER holds `NAME.pdf` with its labels, `NAME-str.xml`. The libraries are no dependencies: install them for this run.
"""

import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click
import lxml.etree

from benchmarks.report import Report
from ingestion.parsers.reading import Reading
from ingestion.parsers.registry import read

Row = tuple[str, ...]


def _row(cells: Iterable[str | None]) -> Row:
    """Empty cells, case, white space and repeats of a merged value count for nothing."""
    return tuple(dict.fromkeys(filter(None, ("".join((cell or "").casefold().split()) for cell in cells))))


def labelled(labels: Path) -> Iterator[Row]:
    """The rows below a table's first that fill its first column and another. That leaves out most lower headers."""
    for region in lxml.etree.parse(labels).iter("region"):
        rows = defaultdict(list)
        for cell in region.iter("cell"):
            rows[int(cell.get("start-row"))].append((int(cell.get("start-col")), cell.findtext("content")))
        first = min(column for cells in rows.values() for column, _ in cells)
        filled = (sorted(rows[number]) for number in sorted(rows)[1:])
        body = (_row(text for _, text in cells) for cells in filled if cells[0][0] == first)
        yield from (row for row in body if len(row) > 1)


def ours(path: Path) -> Iterator[Row]:
    for block in read(path.read_bytes(), Reading(path.name, read)):
        if block.kind == "field":
            yield _row(block.cells[0][:2])
        yield _row(cell.value for cell in block.cells if cell.column != "Section")


def plumber(**settings: str) -> Callable[[Path], Iterator[Row]]:
    def rows(path: Path) -> Iterator[Row]:
        import pdfplumber

        with pdfplumber.open(path) as document:
            for page in document.pages:
                yield from (_row(row) for table in page.extract_tables(settings) for row in table)

    return rows


def camelot(flavor: str) -> Callable[[Path], Iterator[Row]]:
    def rows(path: Path) -> Iterator[Row]:
        from camelot import read_pdf

        return (_row(row) for table in read_pdf(str(path), pages="all", flavor=flavor) for row in table.data)

    return rows


def anydoc(path: Path) -> Iterator[Row]:
    from anydoc import to_markdown

    lines = to_markdown(path).replace("*", "").replace("\\", "").splitlines()
    return (_row(line.split("|")) for line in lines if line.startswith("|") and "---" not in line)


READERS = {
    "CompanyMind": ours,
    "pdfplumber, lines": plumber(),
    "pdfplumber, text": plumber(vertical_strategy="text", horizontal_strategy="text"),
    "Camelot, lattice": camelot("lattice"),
    "Camelot, hybrid": camelot("hybrid"),
    "anydoc": anydoc,
}


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", help="The start of the names of the readers to run.", default="")
def main(folder: Path, only: str) -> None:
    warnings.simplefilter("ignore")
    report = Report()
    files = [path for path in sorted(folder.glob("*.pdf")) if path.with_name(f"{path.stem}-str.xml").exists()]
    wanted = {path: Counter(labelled(path.with_name(f"{path.stem}-str.xml"))) for path in files}
    total = sum(rows.total() for rows in wanted.values())
    for name, reader in READERS.items():
        if name.startswith(only):
            started, right = time.perf_counter(), 0
            for path in files:
                try:
                    right += (Counter(reader(path)) & wanted[path]).total()
                except Exception as error:
                    print(f"  {name} failed on {path.name}: {type(error).__name__}")
            report.figure(f"{name}: share of {total:,} rows with every cell right", right / total)
            report.figure(f"{name}: seconds", time.perf_counter() - started)
    report.finish()


if __name__ == "__main__":
    main()

"""The parsers beside markitdown on public sample files, and how they scale. Each run has a process of its own."""

import json
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import click

from benchmarks.report import Report

Parser = Callable[[Path], str]


def ours() -> Parser:
    from ingestion.blocks import read_blocks, text_of
    from ingestion.parsers.child import parse

    def convert(path: Path) -> str:
        outcome, stored = parse(path.name, path.read_bytes(), lambda member: None)
        return f"refused: {outcome['error'][0]}" if "error" in outcome else text_of(read_blocks(stored))

    return convert


def theirs() -> Parser:
    from markitdown import MarkItDown

    converter = MarkItDown()

    def convert(path: Path) -> str:
        try:
            return converter.convert_local(path).text_content
        except Exception:
            return ""

    return convert


def _run(make: Callable[[], Parser], files: list[Path], repeats: int) -> tuple[list[str], float, float]:
    convert, times = make(), []
    for _ in range(repeats):  # the first pass also pays for imports
        started = time.perf_counter()
        texts = [" ".join(convert(file).split()) if repeats > 1 else convert(file) for file in files]
        times.append(time.perf_counter() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return [text if repeats > 1 else " ".join(text[-20_000:].split()) for text in texts], min(times), peak


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def compare(folder: Path, report: Report) -> None:
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    scans = [name for name, wanted in expected.items() if "needs OCR" in wanted["note"]]
    typed = [name for name in expected if name not in scans]
    found, seconds = {}, {}
    for name, make in (("CompanyMind", ours), ("markitdown", theirs)):
        texts, seconds[name], peak = apart(_run, make, [folder / "files" / file for file in typed], 3)
        scanned, scan_seconds, scan_peak = apart(_run, make, [folder / "files" / file for file in scans], 2)
        found[name] = 0
        for file, text in zip(typed + scans, texts + scanned, strict=True):
            wanted = expected[file]
            missing = [phrase for phrase in wanted.get("phrases", ()) if phrase not in text]
            found[name] += len(wanted.get("phrases", ())) - len(missing)
            wrong = missing + [phrase for phrase in wanted.get("absent", ()) if phrase in text]
            if make is ours and (wrong or ("refusal" in wanted and text != f"refused: {wanted['refusal']}")):
                print(f"  {file}: {wrong or text[:60]}")
        total = sum(len(wanted.get("phrases", ())) for wanted in expected.values())
        report.figure(f"{name}: phrases found, of {total}", found[name])
        report.figure(f"{name}: seconds, peak {peak:.0f} MB, for the files that need no OCR", seconds[name])
        report.figure(f"{name}: seconds, peak {scan_peak:.0f} MB, for the scan", scan_seconds)
    report.figure("Phrases more than markitdown", found["CompanyMind"] - found["markitdown"], least=1)
    report.figure("Time against markitdown, without OCR", seconds["CompanyMind"] / seconds["markitdown"], most=1)


def _write(path: Path, size: int) -> None:
    import xlsxwriter
    from reportlab.pdfgen.canvas import Canvas

    header = ["Order", "Customer", "Region", "Product", "Units", "Price", "Note"]
    rows = ([f"A-{n}", f"Firm {n % 997}", "EU", f"Part {n % 89}", n % 50, n / 8, f"Item {n}"] for n in range(size))
    if path.suffix == ".csv":
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *rows]))
    elif path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([header, *rows]):
                sheet.write_row(number, 0, row)
    else:
        canvas = Canvas(str(path))
        for page in range(size):
            for line in range(45):
                canvas.drawString(
                    60, 750 - 15 * line, f"Item {page} has a line {line} that tells how orders are packed."
                )
            canvas.showPage()
        canvas.save()


def scale(report: Report) -> None:
    for suffix, small, unit in ((".csv", 30_000, "rows"), (".xlsx", 30_000, "rows"), (".pdf", 50, "pages")):
        with tempfile.TemporaryDirectory() as folder:
            measured = []
            for size in (small, 10 * small):
                apart(_write, path := Path(folder, f"{size}{suffix}"), size)
                [text], seconds, peak = apart(_run, ours, [path], 1)
                if f"Item {size - 1}" not in text:
                    raise click.ClickException(f"The end of {path.name} was not read.")
                measured.append(seconds)
        name = f"{suffix[1:].upper()}, {small:,} to {10 * small:,} {unit}"
        report.figure(f"{name}: growth in time, to {measured[1]:.1f} s", measured[1] / measured[0], most=12)
        report.figure(f"{name}: peak MB", peak, most=500)


@click.command(help=__doc__)
@click.argument("formats", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(formats: Path) -> None:
    report = Report()
    compare(formats, report)
    scale(report)
    report.finish()


if __name__ == "__main__":
    main()

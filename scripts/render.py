"""Simple Markdown and CSV as DOCX, PDF and XLSX, for the sample company and for tests.

Run as a module, it rebuilds the sample's binary files from their sources in scripts/sample.
"""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import docx
import openpyxl
from reportlab import platypus
from reportlab.lib.styles import getSampleStyleSheet

SOURCES = Path(__file__).parent / "sample"
TARGET = Path(__file__).parent.parent / "companymind" / "sample" / "files"


def _parts(markdown: str) -> Iterator[tuple[str, Any]]:
    for part in markdown.strip().split("\n\n"):
        if heading := re.fullmatch(r"(#+) (.*)", part):
            yield f"Heading{len(heading[1])}", heading[2]
        elif part.startswith("|"):
            rows = [line for line in part.splitlines() if not re.fullmatch(r"[-|: ]+", line)]
            yield "Table", [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]
        elif part.startswith("- "):
            yield from (("Bullet", line[2:]) for line in part.splitlines())
        else:
            yield "BodyText", " ".join(part.split())


def saved(document: Any) -> bytes:
    target = io.BytesIO()
    document.save(target)
    return target.getvalue()


def to_docx(markdown: str) -> bytes:
    document = docx.Document()
    for style, content in _parts(markdown):
        if style == "Table":
            table = document.add_table(len(content), len(content[0]))
            for row, values in zip(table.rows, content, strict=True):
                for cell, value in zip(row.cells, values, strict=True):
                    cell.text = value
        else:
            name = {"Bullet": "List Bullet", "BodyText": "Normal"}.get(style, f"Heading {style[-1]}")
            document.add_paragraph(content, name)
    document.core_properties.author = document.core_properties.comments = ""
    return saved(document)


def to_pdf(markdown: str) -> bytes:
    styles = getSampleStyleSheet()
    story: list[Any] = []
    for style, content in _parts(markdown):
        if style == "Table":
            cells = [[platypus.Paragraph(escape(value), styles["BodyText"]) for value in row] for row in content]
            story += [platypus.Spacer(0, 8), platypus.Table(cells, repeatRows=1), platypus.Spacer(0, 8)]
        else:
            story.append(platypus.Paragraph(escape(content), styles[style], "•" if style == "Bullet" else None))
    target = io.BytesIO()
    platypus.SimpleDocTemplate(target, invariant=True).build(story)
    return target.getvalue()


def to_xlsx(table: str) -> bytes:
    workbook = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(table)):
        workbook.active.append(row)
    return saved(workbook)


RENDERERS = {".docx": to_docx, ".pdf": to_pdf, ".xlsx": to_xlsx}


def sample_sources() -> Iterator[tuple[Path, str]]:
    """Each binary file's path in the sample, and the text that it is made from."""
    for source in sorted(SOURCES.rglob("*.*")):
        yield source.relative_to(SOURCES).with_suffix(""), source.read_text(encoding="utf-8")


if __name__ == "__main__":
    for path, text in sample_sources():
        (TARGET / path).write_bytes(RENDERERS[path.suffix](text))

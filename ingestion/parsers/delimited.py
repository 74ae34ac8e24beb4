"""CSV, TSV and their kin. Cells stay text: nothing is guessed into a number, a date or "missing"."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from ingestion.blocks import Block
from ingestion.parsers import limits
from ingestion.parsers.reading import Reading, over_limit
from ingestion.parsers.tables import GridRow, sheet_blocks
from knowledge.locations import Location

# In order of preference: where both fit, the commas are decimal ones.
SEPARATORS = "\t;|,"
_DECLARATION = re.compile(r'"?sep=(.)"?[,;]*\n', re.I)
_SAMPLE_ROWS = 100

csv.field_size_limit(limits.FILE_BYTES)


def parse(text: str, reading: Reading) -> Iterator[Block]:
    if text.count("\n") > limits.ROWS:
        raise over_limit(limits.ROWS, "rows in one table")
    declared = _DECLARATION.match(text)
    lines = text.split("\n")
    separator = declared.group(1) if declared else _separator(lines)[0]

    def warn(line: int) -> None:
        if len(reading.warnings) < 5:
            reading.warn(f"Line {line} has a stray or unclosed quote. Check that its cells were read as meant.")

    records = _records(lines, separator, 1 if declared else 0, warn)
    return sheet_blocks(GridRow([value.strip() for value in values], Location(line=line)) for line, values in records)


def looks_like_a_table(text: str, *, least: int) -> bool:
    lines = text.split("\n")[:_SAMPLE_ROWS]
    if len(lines) < least:
        return False
    separator, agreeing = _separator(lines)
    filled = [line for line in lines if line.strip()]
    like_prose = sum(bool(re.search(rf"\w{re.escape(separator)} \w|[a-z][.!?]$|^\t", line)) for line in filled)
    return agreeing >= max(least, 0.8 * len(filled)) and like_prose * 2 < len(filled)


def _separator(lines: Sequence[str]) -> tuple[str, int]:
    """The separator that gives the most rows of one width, and how many rows that is."""
    sample = list(islice((line for line in lines if line.strip()), _SAMPLE_ROWS * 3))

    def agreement(separator: str) -> tuple[bool, int, int]:
        bad_lines: list[int] = []
        rows = [values for _, values in islice(_records(sample, separator, 0, bad_lines.append), _SAMPLE_ROWS)]
        widths = Counter(len(values) for values in rows if len(values) > 1)
        # Rows may drop their empty last cells, so any split counts, and an even one counts again.
        even = max(widths.values(), default=0)
        is_flawless = even == len(rows) > 0 and not bad_lines
        return is_flawless, 2 * widths.total() - len(rows) + even - 2 * len(bad_lines), even

    scores = {separator: agreement(separator) for separator in SEPARATORS}
    best = max(SEPARATORS, key=lambda separator: (scores[separator][-1] > 0, scores[separator][:2]))
    return (best, even) if (even := scores[best][-1]) else (",", 0)


def _records(
    lines: Sequence[str], separator: str, start: int, on_bad_quotes: Callable[[int], None]
) -> Iterator[tuple[int, list[str]]]:
    """Each record with its first line. A quote that is never closed spoils only its own line."""
    while start < len(lines):
        offset = start
        source = (lines[at] + "\n" for at in range(offset, len(lines)))
        reader = csv.reader(source, delimiter=separator, skipinitialspace=separator != " ", strict=True)
        try:
            for values in reader:
                yield start + 1, values
                start = offset + reader.line_num
        except csv.Error:
            line = lines[start]
            unclosed = line.count('"') % 2 == 1
            on_bad_quotes(start + 1)
            alone = csv.reader([line], delimiter=separator, quotechar=None if unclosed else '"', skipinitialspace=True)
            yield start + 1, next(alone, [])
            start += 1
        else:
            return

"""Plain text, where only line breaks and punctuation show the structure."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from ingestion.blocks import Block, row
from ingestion.parsers.reading import Reading
from ingestion.parsers.tidying import BULLET, FIELD, NUMBERING
from knowledge.locations import Location
from knowledge.statements import Cell, Kind

_UNDERLINE = re.compile(r"(=|-)\1{2,}")
_SHORT_LINE = 45
_UNFINISHED = re.compile(r" (?:a|an|the|and|or|of|to|in|on|at|by|for|from|with|that|is|are)$")


def parse(text: str, reading: Reading, location: Location | None = None) -> Iterator[Block]:
    """Blocks carry their line numbers, unless the text stands at a `location` in something larger."""
    numbered = enumerate((line.strip() for line in text.split("\n")), start=1)
    for filled, group in groupby(numbered, key=lambda line: bool(line[1])):
        if not filled:
            continue
        numbers, lines = zip(*group, strict=True)
        if len(lines) > 1 and (underline := _UNDERLINE.fullmatch(lines[1])):
            level = 1 if underline.group(1) == "=" else 2
            yield Block(Kind.HEADING, lines[0], location or Location(line=numbers[0]), level)
            numbers, lines = numbers[2:], lines[2:]
        for at, paragraph in split_lines(lines, short_lines_end=True):
            yield Block(Kind.PARAGRAPH, paragraph, location or Location(line=numbers[at]))


def split_lines(lines: Sequence[str], *, short_lines_end: bool) -> Iterator[tuple[int, str]]:
    """Adjacent lines as paragraphs, each with the index of its first line. Wrapped lines stay together."""
    are_entries = [bool(FIELD.match(line) or NUMBERING.match(line) or BULLET.match(line)) for line in lines]
    start = 0
    for at in range(1, len(lines)):
        before, line = lines[at - 1], lines[at]
        is_complete = before.endswith((".", ":", ";", "!", "?"))
        is_short = short_lines_end and len(before) < _SHORT_LINE and not line[:1].islower() and before.isascii()
        if (are_entries[at] and (is_complete or are_entries[start])) or (is_short and not _UNFINISHED.search(before)):
            yield start, "\n".join(lines[start:at])
            start = at
    if lines:
        yield start, "\n".join(lines[start:])


def parse_codeowners(text: str, reading: Reading) -> Iterator[Block]:
    for number, line in enumerate(text.split("\n"), start=1):
        rule, _, comment = line.partition("#")
        words = rule.replace("\\ ", "\xa0").split()
        if owners := [word for word in words[1:] if "@" in word]:
            yield row([Cell("Path", words[0]), Cell("Code owners", ", ".join(owners))], Location(line=number))
        else:
            comment = f"{rule} {comment}"
        if re.search(r"\w", comment):
            yield Block(Kind.PARAGRAPH, comment.strip("# "), Location(line=number))

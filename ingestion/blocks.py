"""The block model that every parser yields, and the form in which blocks are stored.

A version's text is its blocks, joined. Chunks, statements and citations are offsets into that text.
"""

import gzip
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

from knowledge.locations import NOWHERE, Location
from knowledge.statements import CELL_SEPARATOR, Cell, Kind

_STREAMED_FROM = 8192  # stored bytes; below this, setting a stream up costs more than reading it


class Link(NamedTuple):
    text: str
    target: str


@dataclass(slots=True)
class Block:
    kind: Kind
    text: str
    location: Location = NOWHERE
    level: int = 0  # of a heading; 0 is the document's title
    cells: tuple[Cell, ...] = ()  # of a row or a field
    links: tuple[Link, ...] = ()
    breaks: tuple[int, ...] = ()  # offsets in `text` at which a new line of the file starts
    marker: int = 0  # length of a leading clause number, which is shown but is no part of a statement
    depth: int = 0  # of an item, in nested lists


def row(cells: Iterable[Cell], location: Location = NOWHERE, *, kind: Kind = Kind.ROW) -> Block:
    """A row carries its column names, so it can be read alone in whichever chunk it falls."""
    kept = tuple(cells)
    return Block(kind, CELL_SEPARATOR.join(map(str, kept)), location, cells=kept)


def field(name: str, value: str, location: Location = NOWHERE) -> Block:
    return row([Cell(name, value)], location, kind=Kind.FIELD)


class Placed(NamedTuple):
    block: Block
    start: int
    gap: str  # the white space before it


def lay_out(blocks: Iterable[Block]) -> Iterator[Placed]:
    position, previous = 0, None
    for block in blocks:
        listed = block.kind == previous and block.kind in (Kind.ITEM, Kind.ROW, Kind.FIELD)
        gap = "" if previous is None else "\n" if listed else "\n\n"
        yield Placed(block, position + len(gap), gap)
        position += len(gap) + len(block.text)
        previous = block.kind


def text_of(blocks: Iterable[Block]) -> str:
    return "".join(placed.gap + placed.block.text for placed in lay_out(blocks))


class BlockWriter:
    """Gzipped JSON lines, one for each block, so that neither side holds a large document as objects."""

    def __init__(self, target: IO[bytes]) -> None:
        self._file = io.TextIOWrapper(gzip.GzipFile(fileobj=target, mode="wb", compresslevel=3, mtime=0), "utf-8")
        self._encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

    def write(self, block: Block) -> None:
        record: dict[str, Any] = {"kind": block.kind, "at": block.location.packed()}
        record |= (
            {"cells": [cell if cell.listed else cell[:3] for cell in block.cells]}
            if block.cells
            else {"text": block.text}
        )
        for name in ("level", "links", "breaks", "marker", "depth"):
            if value := getattr(block, name):
                record[name] = value
        self._file.write(self._encode(record) + "\n")

    def close(self) -> None:
        self._file.close()


def read_blocks(stored: bytes) -> Iterator[Block]:
    is_small = len(stored) < _STREAMED_FROM
    for line in gzip.decompress(stored).splitlines() if is_small else gzip.GzipFile(fileobj=io.BytesIO(stored)):
        record = json.loads(line)
        kind, location = Kind(record["kind"]), Location(**record["at"])
        if "cells" in record:
            block = row((Cell(*cell) for cell in record["cells"]), location, kind=kind)
        else:
            block = Block(kind, record["text"], location, record.get("level", 0))
        block.links = tuple(Link(*link) for link in record.get("links", ()))
        block.breaks = tuple(record.get("breaks", ()))
        block.marker, block.depth = record.get("marker", 0), record.get("depth", 0)
        yield block

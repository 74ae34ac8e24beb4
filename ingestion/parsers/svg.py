"""Drawings in SVG. Only their labels are text."""

from collections.abc import Iterator

import lxml.etree

from ingestion.blocks import Block
from ingestion.parsers.reading import Reading
from knowledge.locations import Location
from knowledge.statements import Kind


def parse(text: str, reading: Reading) -> Iterator[Block]:
    parser = lxml.etree.XMLParser(encoding="utf-8", resolve_entities=False, huge_tree=True)
    root = lxml.etree.fromstring(text.strip().encode(), parser)
    labels = (" ".join(" ".join(label.itertext()).split()) for label in root.iter("{*}text", "{*}foreignObject"))
    return (Block(Kind.ITEM, label, Location(area="drawing")) for label in dict.fromkeys(labels))

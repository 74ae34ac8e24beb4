"""Comparing two files without uploading them."""

from ingestion.blocks import read_blocks
from ingestion.chunking import chunk
from ingestion.sandbox import parsed
from knowledge.diff import comparison


def chunks(content, name="page.md"):
    with parsed(name, content if isinstance(content, bytes) else content.encode()) as result:
        return list(chunk(read_blocks(result.blocks), "Page"))


def edits(before, after):
    return comparison.compare(chunks(f"# Page\n\n{before}"), chunks(f"# Page\n\n{after}"))[0]


def relying_on(person, path, quote):
    """Register a rule that rests on the quote, and return its id."""
    return person.tool("register_dependent", kind="rule", name=quote[:80], quotes=[{"path": path, "quote": quote}])[
        "id"
    ]

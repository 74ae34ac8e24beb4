"""The beginning of a file's text, to compare it with another's. It is empty if the file cannot be read."""

from contextlib import suppress

from ingestion import likeness, sandbox, storage
from ingestion.blocks import read_blocks
from ingestion.models import Document
from ingestion.parsers.reading import Unreadable


def of_file(path: str, data: bytes) -> str:
    with suppress(Unreadable), sandbox.parsed(path, data) as parsed:
        return likeness.opening(read_blocks(parsed.blocks)) or "\n".join(member.path for member in parsed.members)
    return ""


def of_document(document: Document) -> str:
    """Of its latest version, which may still be waiting to be read."""
    assert document.latest
    content = document.latest.content
    text = likeness.opening(read_blocks(bytes(content.blocks))) if content.blocks else ""
    return text or of_file(document.path, storage.original(content))

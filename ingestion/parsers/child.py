"""The parsing process.

Each message is a line of JSON followed by as many bytes as its `size` says. A request carries a file. The
reply is a message for each member, if the file is an archive, and then one with the blocks or an error.
A request that names a page of a PDF gets a picture of it instead.
"""

import io
import json
import os
import select
import sys
from collections.abc import Callable
from typing import IO, Any

from ingestion.blocks import BlockWriter
from ingestion.parsers.reading import Member, Reading, Unreadable
from ingestion.parsers.registry import read
from ingestion.parsers.tidying import clean
from knowledge.statements import Kind

IDLE_SECONDS = 20  # then it exits, which gives back the memory of whatever it had to import


def send(pipe: IO[bytes], header: dict[str, Any], data: bytes = b"") -> None:
    pipe.write(json.dumps(header | {"size": len(data)}).encode() + b"\n")
    pipe.write(data)
    pipe.flush()


def parse(name: str, data: bytes, keep_member: Callable[[Member], None]) -> tuple[dict[str, Any], bytes]:
    reading = Reading(name, read, keep_member)
    first_heading, seen = "", 0
    stored = io.BytesIO()
    writer = BlockWriter(stored)
    try:
        for block in read(data, reading):
            writer.write(block)
            is_title = block.kind == Kind.HEADING and block.level <= 1 and not block.location.area
            if is_title and seen < 3 and not first_heading:
                first_heading = block.text
            seen += block.kind != Kind.FIELD
    except Unreadable as refusal:
        return {"error": _error(refusal)}, b""
    finally:
        writer.close()
    outcome = {
        "format": reading.format,
        "title": clean(reading.title) or first_heading,
        "warnings": [clean(warning) for warning in reading.warnings],
        "is_partial": reading.is_partial,
    }
    return outcome, stored.getvalue()


def draw(data: bytes, page: int, quote: str) -> tuple[dict[str, Any], bytes]:
    from ingestion.parsers.pdf import picture  # its libraries are large

    try:
        return {}, picture.marked(data, page, quote)
    except Unreadable as refusal:
        return {"error": _error(refusal)}, b""


def _error(refusal: Unreadable | None) -> list[str] | None:
    return [refusal.code, refusal.message] if refusal else None


def serve() -> None:
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # libraries print

    def keep_member(member: Member) -> None:
        send(replies, {"member": member.path, "error": _error(member.refusal)}, member.data)

    while select.select([requests], [], [], IDLE_SECONDS)[0] and (line := requests.readline()):
        request = json.loads(line)
        data = requests.read(request["size"])
        if "page" in request:
            send(replies, *draw(data, request["page"], request["quote"]))
        else:
            send(replies, *parse(request["name"], data, keep_member))


if __name__ == "__main__":
    serve()

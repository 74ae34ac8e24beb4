"""The parsing process. It takes one request on each line of its input and answers each with one line.

A request names a file and a folder. Blocks and archive members go to the folder, and the rest into the answer.
"""

import json
import os
import select
import sys
from pathlib import Path
from typing import Any

from ingestion.blocks import BlockWriter
from ingestion.parsers.reading import Member, Reading, Unreadable
from ingestion.parsers.registry import read
from ingestion.parsers.tidying import clean
from knowledge.statements import Kind

IDLE_SECONDS = 20  # then it exits, which gives back the memory of whatever it had to import


def parse(name: str, folder: Path) -> dict[str, Any]:
    members: list[dict[str, Any]] = []

    def keep(member: Member) -> None:
        (folder / f"member-{len(members)}").write_bytes(member.data)
        members.append({"path": member.path, "error": member.refusal and _error(member.refusal)})

    reading = Reading(name, read, keep)
    first_heading, seen = "", 0
    try:
        with (folder / "blocks").open("wb") as target:
            writer = BlockWriter(target)
            try:
                for block in read((folder / "file").read_bytes(), reading):
                    writer.write(block)
                    is_title = block.kind == Kind.HEADING and block.level <= 1 and not block.location.area
                    if is_title and seen < 3 and not first_heading:
                        first_heading = block.text
                    seen += block.kind != Kind.FIELD
            finally:
                writer.close()
    except Unreadable as refusal:
        return {"error": _error(refusal)}
    return {
        "format": reading.format,
        "title": clean(reading.title) or first_heading,
        "warnings": [clean(warning) for warning in reading.warnings],
        "is_partial": reading.is_partial,
        "members": members,
    }


def _error(refusal: Unreadable) -> list[str]:
    return [refusal.code, refusal.message]


def serve() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # libraries print
    while select.select([sys.stdin], [], [], IDLE_SECONDS)[0] and (line := sys.stdin.readline()):
        request = json.loads(line)
        print(json.dumps(parse(request["name"], Path(request["folder"]))), file=answers, flush=True)


if __name__ == "__main__":
    serve()

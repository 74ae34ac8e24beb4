"""For `sync`: which of a folder's new files are documents that the server knows under another path."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from posixpath import dirname, splitext
from typing import Any

from companymind.cli.client import Client
from infra.errors import CompanyMindError, Conflict
from ingestion import likeness
from ingestion.parsers import limits, registry
from ingestion.parsers.reading import Reading, Unreadable
from ingestion.paths import folders_of
from ingestion.renames import File, Move, find_moves

Document = dict[str, Any]


def find(client: Client, gone: Sequence[Document], new: Mapping[str, Path], kept: Iterable[str]) -> list[Move]:
    if not gone:
        return []
    stored = [File(row["path"], row["sha256"], partial(_stored_text, client, row)) for row in gone]
    local = [File(path, digest, partial(_text, file)) for path, file in new.items() if (digest := _digest(file))]
    return find_moves(stored, local, kept)


def require_not_renamed(client: Client, prefix: str, files: Mapping[str, Path]) -> None:
    """A folder that is synced under a new prefix would lose the restrictions that it has under its old one."""
    names = {path.removeprefix(prefix): file for path, file in files.items()}
    matches: Counter[str] = Counter()
    restricted = []
    for document in client.listed("documents"):
        path = document["path"]
        restricted += [path] if document["visibility"] != "org" else []
        for cut in (at + 1 for at, character in enumerate(path) if character == "/"):
            if (file := names.get(path[cut:])) and _digest(file) == document["sha256"]:
                matches[path[:cut]] += 1
    for old, count in matches.most_common(1):
        if 2 * count >= len(files) and any(path.startswith(old) for path in restricted):
            raise Conflict(
                f"This looks like the folder {old} under a new name, and part of that is restricted, so nothing was "
                f"sent. Add --moved-from {old.rstrip('/')} if it is, or --unrelated if it is not."
            )


def possible_rewrites(client: Client, gone: Sequence[Document], new: Iterable[str]) -> dict[str, Document]:
    """For each new file that everyone would read, a restricted document that vanished beside it or had its format."""
    restricted = [document for document in gone if document["visibility"] != "org"]
    if not restricted:
        return {}
    closed = {folder["path"] for folder in client.listed("folders") if folder["visibility"] != "org"}
    by_folder = {dirname(document["path"]): document for document in restricted}
    by_format = {splitext(document["path"])[1]: document for document in restricted}
    public = (path for path in new if closed.isdisjoint(folders_of(path)))
    return {path: old for path in public if (old := by_folder.get(dirname(path)) or by_format.get(splitext(path)[1]))}


def narrow_to_folder(client: Client, document: Document, path: str) -> None:
    """What was written after a file moved into a restricted folder is not for everyone."""
    if document["visibility"] == "org":
        folder = client.call("GET", "folders/sharing", params={"path": dirname(path)})
        if folder["visibility"] != "org":
            sharing = {name: folder[name] for name in ("visibility", "groups")}
            client.call("PUT", f"documents/{document['id']}/sharing", json=sharing)


def _digest(file: Path) -> str | None:
    """None for one that will not be sent."""
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= limits.FILE_BYTES:
            return hashlib.sha256(file.read_bytes()).hexdigest()
    return None


def _text(file: Path) -> str:
    with suppress(OSError, Unreadable):
        members: list[str] = []
        reading = Reading(file.name, registry.read, lambda member: members.append(member.path))
        return likeness.opening(registry.read(file.read_bytes(), reading)) or "\n".join(members)
    return ""


def _stored_text(client: Client, document: Document) -> str:
    try:
        return str(client.call("GET", f"documents/{document['id']}/text")["text"])
    except CompanyMindError as error:
        if error.status not in (404, 409):  # it is gone, or was never read
            raise
        return ""

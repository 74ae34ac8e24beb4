"""The backup format: a ZIP file of JSON lines and stored files. docs/reference/backups.md describes it."""

import io
import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from django.core.serializers.json import DjangoJSONEncoder
from pydantic import BaseModel

from infra.errors import Conflict, Invalid

FORMAT = 2
ACCOUNTS = "accounts.jsonl"
_MANIFEST = "manifest.json"


class Manifest(BaseModel):
    format: int = FORMAT
    release: str
    made_at: datetime
    migrations: list[tuple[str, str]]  # the latest of each app, which gives the rows' shape
    organizations: dict[str, str]  # id: name
    is_whole: bool


def rows_name(tenant: str, model: str) -> str:
    return f"organizations/{tenant}/rows/{model}.jsonl"


def graph_name(tenant: str) -> str:
    """Return the name of the graph's copy, which only backups in format 1 have."""
    return f"organizations/{tenant}/graph.jsonl"


def file_name(stored: str) -> str:
    return f"files/{stored}"


class Writer:
    def __init__(self, zipped: zipfile.ZipFile) -> None:
        self._zipped = zipped

    def add_lines(self, name: str, items: Iterable[Any]) -> None:
        with io.TextIOWrapper(self._zipped.open(name, "w", force_zip64=True), encoding="utf-8") as lines:
            lines.writelines(json.dumps(item, separators=(",", ":"), cls=DjangoJSONEncoder) + "\n" for item in items)

    def add_json(self, name: str, value: Any) -> None:
        self._zipped.writestr(name, json.dumps(value, indent=2, ensure_ascii=False))

    def add_file(self, name: str, source: IO[bytes]) -> None:
        with self._zipped.open(name, "w", force_zip64=True) as target:
            shutil.copyfileobj(source, target)

    def add_manifest(self, manifest: Manifest) -> None:
        self.add_json(_MANIFEST, manifest.model_dump(mode="json"))


@contextmanager
def writing_to(file: IO[bytes]) -> Iterator[Writer]:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zipped:
        yield Writer(zipped)


@contextmanager
def writing(path: Path) -> Iterator[Writer]:
    """Write a backup to `path`. The file appears whole or not at all, and only its owner can read it."""
    if path.exists():
        raise Conflict(f"{path} exists already. Choose another name.")
    with tempfile.TemporaryDirectory(prefix=f".{path.name}-", dir=path.parent) as folder:
        draft = Path(folder) / "draft"
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            with writing_to(file) as writer:
                yield writer
            file.flush()
            os.fsync(file.fileno())
        draft.rename(path)


class Reader:
    def __init__(self, zipped: zipfile.ZipFile, manifest: Manifest) -> None:
        self._zipped, self.manifest = zipped, manifest
        self._names = set(zipped.namelist())

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def lines(self, name: str) -> Iterator[Any]:
        if name in self:
            with io.TextIOWrapper(self._zipped.open(name), encoding="utf-8") as lines:
                yield from map(json.loads, lines)

    def file(self, name: str) -> bytes:
        return self._zipped.read(name)


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    """Open a backup. Every checksum is verified first, so that a damaged backup changes nothing."""
    with path.open("rb") as file:
        try:
            zipped = zipfile.ZipFile(file)
            if damaged := zipped.testzip():
                raise zipfile.BadZipFile(damaged)
            described = json.loads(zipped.read(_MANIFEST))
            if described["format"] > FORMAT:
                raise too_new()
            manifest = Manifest.model_validate(described)
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
            raise Invalid(f"{path} is damaged, or is not a CompanyMind backup. Nothing was changed.") from None
        yield Reader(zipped, manifest)


def too_new() -> Invalid:
    return Invalid("This backup was made by a newer release. Restore it with that release or a later one.")

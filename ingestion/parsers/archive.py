"""ZIP archives. Each member becomes a document of its own, which may be more private than the archive."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from ingestion.blocks import Block
from ingestion.parsers import limits
from ingestion.parsers.detection import binary_format
from ingestion.parsers.reading import Member, Reading, Unreadable, damaged, over_limit, password_protected
from ingestion.parsers.tidying import clean
from ingestion.paths import is_clutter
from knowledge.locations import Location
from knowledge.statements import Kind

_UTF8_NAME, _ENCRYPTED = 0x800, 0x1


@dataclass
class _Budget:
    """Shared by an archive and all the archives in it."""

    members: int = 0
    size: int = 0

    def spend(self, entries: list[zipfile.ZipInfo]) -> None:
        self.members += len(entries)
        self.size += sum(entry.file_size for entry in entries)
        if self.members > limits.ARCHIVE_MEMBERS:
            raise over_limit(limits.ARCHIVE_MEMBERS, "files in one archive")
        if self.size > limits.UNPACKED_BYTES:
            raise over_limit(limits.UNPACKED_BYTES // limits.MB, "MB when unpacked")


def parse(data: bytes, reading: Reading) -> Iterator[Block]:
    for member in _members(data, "", reading.depth, _Budget()):
        if reading.keep_member:
            reading.keep_member(member)
            reading.has_members = True
            continue
        yield Block(Kind.ITEM, member.path, Location(area="contents"))
        if member.refusal:
            reading.leave_out(member.path, member.refusal.message)
        else:
            yield from reading.nested(member.path, member.data, member.path)


def _members(data: bytes, prefix: str, depth: int, budget: _Budget) -> Iterator[Member]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    # Of two entries with one name the later wins, as it would when unpacking.
    named = {_name(entry): entry for entry in archive.infolist() if not entry.is_dir()}
    entries = {name: entry for name, entry in named.items() if name and not is_clutter(name)}
    budget.spend(list(entries.values()))
    for name, entry in entries.items():
        path = prefix + name
        try:
            content = _unpack(archive, entry)
            is_archive = content.startswith(b"PK") and binary_format(content, name) == "zip"
            if is_archive and depth + 1 >= limits.NESTED_FILES:
                raise over_limit(limits.NESTED_FILES, "levels of files inside files", "Upload it by itself.")
        except Unreadable as refusal:
            yield Member(path, refusal=refusal)
            continue
        if is_archive:
            yield from _members(content, f"{path}/", depth + 1, budget)
        else:
            yield Member(path, content)


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & _ENCRYPTED:
        raise password_protected()
    if entry.file_size > limits.FILE_BYTES:
        raise over_limit(limits.FILE_BYTES // limits.MB, "MB for one file")
    try:
        with archive.open(entry) as member:
            return member.read(entry.file_size + 1)
    except Exception as error:  # each compression method has errors of its own
        raise damaged("part of the archive") from error


def _name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            name = name.encode("cp437").decode("utf-8")
    return "/".join(part for part in map(clean, name.replace("\\", "/").split("/")) if part not in ("", ".", ".."))

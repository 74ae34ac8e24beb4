"""ZIP archives. Each member becomes a document of its own, which may be more private than the archive."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import chardet

from ingestion.blocks import Block
from ingestion.parsers import limits, slack
from ingestion.parsers.detection import binary_format
from ingestion.parsers.reading import Member, Reading, Unreadable, damaged, over_limit, password_protected
from ingestion.parsers.tidying import clean
from ingestion.paths import is_clutter
from knowledge.locations import Location
from knowledge.statements import Kind

_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
_NAME_ENCODINGS = ["utf-8", "ascii", "cp850", "cp852", "cp857", "cp866", "gb18030", "big5", "cp932", "cp949"]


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
    encoding = _encoding_of_names(archive)
    named = {_name(entry, encoding): entry for entry in archive.infolist() if not entry.is_dir()}
    entries = {name: entry for name, entry in named.items() if name and not is_clutter(name)}
    budget.spend(list(entries.values()))
    days: dict[str, bytes] = {}
    with suppress(Unreadable, ValueError, TypeError, KeyError, AttributeError):  # files that only have Slack's names
        days = slack.days_of(entries, lambda name: _unpack(archive, entries[name]))
    for name, entry in entries.items():
        path = prefix + name
        if days.get(name) == b"":  # it held only replies to earlier days, or people joining
            continue
        try:
            content = days.get(name) or _unpack(archive, entry)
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


def _encoding_of_names(archive: zipfile.ZipFile) -> str:
    """Unless an entry says that its name is UTF-8, it is in the encoding of the computer that packed it."""
    unmarked = (entry.filename for entry in archive.infolist() if not entry.flag_bits & _UTF8_NAME)
    names = "\n".join(unmarked).encode("cp437", "replace")
    return chardet.detect(names, include_encodings=_NAME_ENCODINGS)["encoding"] or "cp437"


def _name(entry: zipfile.ZipInfo, encoding: str) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:
        name = name.encode("cp437", "replace").decode(encoding, "replace")
    return "/".join(part for part in map(clean, name.replace("\\", "/").split("/")) if part not in ("", ".", ".."))

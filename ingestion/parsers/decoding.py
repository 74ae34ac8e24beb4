"""Bytes to text."""

import re

import chardet

from ingestion.parsers.detection import not_text
from ingestion.parsers.reading import Reading

_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")  # in text copied from a terminal


def decode(data: bytes, reading: Reading, encoding: str | None = None) -> str:
    """Return text with `\\n` line endings. Without an encoding, the whole file decides it."""
    text = _COLOUR_CODE.sub("", data.decode(encoding or _detect(data), "replace"))
    sample = text[:65536].rstrip("\x00")
    if len(_CONTROL.findall(sample)) > max(4, len(sample) // 50):
        raise not_text(reading.name)
    if (lost := text.count("\ufffd")) and "\ufffd".encode() not in data:
        reading.leave_out(f"{lost} damaged character{'s' * (lost > 1)}", "Save the file as UTF-8 and upload it again.")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\x00", "").removeprefix("\ufeff")


def _detect(data: bytes) -> str:
    web = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, max_bytes=len(data) + 1, encoding_era=web)
    return found["encoding"] or "utf-8"

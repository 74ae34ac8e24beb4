"""Bytes to text. The whole file decides the encoding, never just its start."""

import codecs
import re

from ingestion.parsers.detection import not_text
from ingestion.parsers.reading import Reading

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DECLARED = re.compile(rb"""<(?:meta[^<>]+charset|\?xml[^<>]+encoding)\s*=\s*["']?([\w-]+)""", re.I)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")  # in text copied from a terminal
_NOT_ASCII = re.compile("[^\x00-\x7f]")
_JAPANESE = re.compile("(?<![A-Za-z])[\u3000-\u30ff\u4e00-\u9fff\uff01-\uff5e]+(?![a-z])")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def decode(data: bytes, reading: Reading, declared: str | None = None) -> str:
    """Text with `\\n` line endings."""
    text = _COLOUR_CODE.sub("", _decode(data, declared))
    sample = text[:65536].rstrip("\x00")
    if len(_CONTROL.findall(sample)) > max(4, len(sample) // 50):
        raise not_text(reading.name)
    if (lost := text.count("\ufffd")) and "\ufffd".encode() not in data:
        reading.leave_out(f"{lost} damaged character{'s' * (lost > 1)}", "Save the file as UTF-8 and upload it again.")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\x00", "").removeprefix("\ufeff")


def _decode(data: bytes, declared: str | None) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    if unmarked := _unmarked_utf16(data):
        return data.decode(unmarked, "replace")
    if declared and declared.lower().startswith(("iso-2022", "utf-7")):  # valid ASCII that means something else
        return _attempt(data, declared) or data.decode("ascii", "replace")
    if (text := _attempt(data, "utf-8")) is not None:
        return text
    if not declared and (found := _DECLARED.search(data[:4096])):
        declared = found.group(1).decode()
    if (
        declared
        and not re.match("utf|iso-8859-1$|latin|us-ascii", declared, re.I)
        and (text := _attempt(data, declared))
    ):
        return text
    return _guess(data)


def _attempt(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except (UnicodeError, LookupError):
        return None


def _unmarked_utf16(data: bytes) -> str | None:
    even, odd = data[0:4096:2].count(0), data[1:4096:2].count(0)
    if max(even, odd) > max(2, len(data[:4096]) // 10) and min(even, odd) * 10 < max(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _guess(data: bytes) -> str:
    japanese = _attempt(data, "cp932")
    if japanese and sum(map(len, _JAPANESE.findall(japanese))) > 0.6 * len(_NOT_ASCII.findall(japanese)):
        return japanese
    # UTF-8 with Windows text pasted into it, or cut off inside a character.
    mixed = data.decode("utf-8", "surrogateescape")
    if len(_STRAY_BYTE.findall(mixed)) * 2 <= len(_NOT_ASCII.findall(mixed)):
        return _STRAY_BYTE.sub(lambda stray: bytes([ord(stray.group()) & 0xFF]).decode("cp1252", "replace"), mixed)
    # Western text has its accents among ASCII letters. Long runs of other bytes mean another script.
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{4,}", data)))
    if in_runs * 2 > len(re.findall(rb"[\x80-\xff]", data)):
        from charset_normalizer import from_bytes

        if best := from_bytes(data).best():
            return str(best)
    return data.decode("cp1252", "replace")

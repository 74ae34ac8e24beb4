"""E-mail: the headers people read, the body, and each attachment."""

import codecs
import email
import email.policy
import re
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message
from itertools import groupby
from typing import Any

from ingestion.blocks import Block, field
from ingestion.parsers import html, limits, plain
from ingestion.parsers.decoding import decode
from ingestion.parsers.reading import Reading
from knowledge.locations import QUOTED_HISTORY, Location
from knowledge.statements import Kind

_HEADERS = ("Subject", "From", "To", "Cc", "Date")
_SIGNATURES = ("application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature")
_LOGO_BYTES = 20_000
_EARLIER_MESSAGE = re.compile(
    r"^(?:On [^\n]{5,200}(?:\n[^\n]{0,100})?wrote:|-{2,20} ?Original Message ?-{2,20}"
    r"|From: [^\n]{1,200}\n(?:Sent|Date): [^\n]{1,100}\n(?:To|Cc|Subject): )",
    re.M,
)
_EARLIER_MARKUP = re.compile(
    r"<blockquote[^<>]{0,200}type=.?cite|<div[^<>]{0,200}(?:gmail_quote|divRplyFwdMsg|yahoo_quoted|moz-cite-prefix)"
    r"|<b>From:(?=[\s\S]{1,900}?<b>Subject:)",
    re.I,
)
_LAST_QUOTE_END = re.compile(r".*</blockquote>", re.I | re.S)


class _ShortHeaders(email.policy.EmailPolicy):
    """Python takes quadratic time to parse a header."""

    def header_fetch_parse(self, name: str, value: str) -> Any:
        return super().header_fetch_parse(name, value[: limits.MAIL_HEADER])


def parse(data: bytes, reading: Reading) -> Iterator[Block]:
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    message = email.message_from_bytes(data, policy=_ShortHeaders())
    for name, raw in message.raw_items():
        if name.title() in _HEADERS and len(raw) > limits.MAIL_HEADER:
            reading.leave_out(f"the {name} header past {limits.MAIL_HEADER:,} characters", "Move it into the body.")
    reading.title = str(message["Subject"] or "")
    for name in _HEADERS:
        if value := message[name]:
            yield field(name, str(value), Location(area="headers"))
    yield from _part(message, reading)


def _part(part: Message, reading: Reading) -> Iterator[Block]:
    kind, name = part.get_content_type(), part.get_filename()
    children = [child for child in part.get_payload() if isinstance(child, Message)] if part.is_multipart() else []
    if kind in ("multipart/encrypted", "application/pkcs7-mime"):
        reading.leave_out("the encrypted body", "Save the decrypted message and upload that.")
    elif kind == "message/rfc822":
        for child in children:
            yield from attachment(name or "forwarded message.eml", child.as_bytes(), reading)
    elif kind == "multipart/alternative":
        # The last form is the richest, and keeps tables.
        readable = (child for child in reversed(children) if child.get_content_type() != "text/calendar")
        yield from next(filter(None, (list(_part(child, reading)) for child in readable)), [])
    elif children:
        for child in children:
            yield from _part(child, reading)
    elif isinstance(data := part.get_payload(decode=True), bytes) and kind not in _SIGNATURES:
        if kind in ("text/plain", "text/html") and not name:
            yield from body(decode(data, reading, _charset(part)), reading, is_html=kind == "text/html")
        elif not (part["Content-ID"] and is_logo(kind, data)):
            yield from attachment(name or kind.replace("/", "."), data, reading)


def is_logo(content_type: str, data: bytes) -> bool:
    return content_type.startswith("image/") and len(data) < _LOGO_BYTES


def body(text: str, reading: Reading, *, is_html: bool) -> Iterator[Block]:
    pieces = [(text, False)] if _is_forwarded(reading) else _split_html(text) if is_html else _split_plain(text)
    for piece, is_history in pieces:
        place = Location(area=QUOTED_HISTORY if is_history else "body")
        yield from html.fragment(piece, reading, place) if is_html else plain.parse(piece, reading, place)


def _is_forwarded(reading: Reading) -> bool:
    """What is forwarded is the message, and not its history."""
    return reading.title.lower().startswith(("fw:", "fwd:"))


def _split_plain(text: str) -> list[tuple[str, bool]]:
    """Each stretch, and whether it is quoted from an earlier message. A reply may stand between quoted lines."""
    start = found.start() if (found := _EARLIER_MESSAGE.search(text)) else len(text)
    if found and text[found.end() :].lstrip().startswith(">"):
        start = len(text)
    runs = groupby(text[:start].split("\n"), lambda line: line.startswith(">"))
    return [*(("\n".join(lines), is_quoted) for is_quoted, lines in runs), (text[start:], True)]


def _split_html(text: str) -> list[tuple[str, bool]]:
    start = found.start() if (found := _EARLIER_MARKUP.search(text)) else len(text)
    end = found.end() if (found := _LAST_QUOTE_END.match(text, start)) and "<blockquote" in found[0] else len(text)
    return [(text[:start], False), (text[start:end], True), (text[end:], False)]


def attachment(name: str, data: bytes, reading: Reading) -> Iterator[Block]:
    area = f"attachment {name}"
    yield Block(Kind.HEADING, name, Location(area=area), level=1)
    yield from reading.nested(name, data, area)


def _charset(part: Message) -> str | None:
    """Mail programs write ASCII, Latin-1 and UTF-8 on whatever they send, so only other names are believed."""
    with suppress(LookupError, ValueError):
        name = codecs.lookup(part.get_content_charset() or "ascii").name
        "a".encode(name)  # raises for a codec that is no text encoding
        return None if name in ("ascii", "iso8859-1", "utf-8") else name
    return None

"""Outlook messages, read as the e-mails that they are."""

from collections.abc import Iterator
from email.utils import format_datetime

from oxmsg import Message

from ingestion.blocks import Block, field
from ingestion.parsers import mail
from ingestion.parsers.reading import Reading
from knowledge.locations import Location

_RECIPIENT_TYPE, _COPIED = 0x0C15, 2


def parse(data: bytes, reading: Reading) -> Iterator[Block]:
    message = Message.load(data)
    reading.title = message.subject or ""
    people: dict[bool, list[str]] = {False: [], True: []}
    for one in message.recipients:
        named = f"{one.name} <{one.email_address}>" if one.name not in ("", one.email_address) else one.email_address
        people[one.properties.int_prop_value(_RECIPIENT_TYPE) == _COPIED].append(named)
    sent = message.sent_date  # a draft has the first day of Windows' calendar
    headers = {"Subject": reading.title, "From": message.sender, "To": ", ".join(people[False])}
    headers |= {"Cc": ", ".join(people[True]), "Date": format_datetime(sent) if sent and sent.year > 1601 else None}
    yield from (field(name, value, Location(area="headers")) for name, value in headers.items() if value)
    body = (message.html_body or message.body or "").replace("\r\n", "\n")
    if not body.strip():
        reading.leave_out("its body, which is empty or only in Outlook's own format", "Save it as EML or PDF.")
    yield from mail.body(body, reading, is_html=bool(message.html_body))
    for attachment in message.attachments:
        name = attachment.file_name or "attached message"
        if not attachment.attached_by_value:
            reading.leave_out(f"attachment {name}", "Save it by itself and upload that.")
        elif not mail.is_logo(attachment.mime_type or "", content := attachment.file_bytes or b""):
            yield from mail.attachment(name, content, reading)

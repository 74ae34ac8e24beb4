"""Slack's exports: a file of messages for each channel and day, with people's names in a file apart."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from posixpath import basename, dirname, join
from typing import Any

from infra.text import shorten
from ingestion.blocks import Block, Link
from ingestion.parsers import records
from ingestion.parsers.reading import Reading
from knowledge.locations import Location
from knowledge.statements import Kind

Message = dict[str, Any]

_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_MARKUP = re.compile(r"<([@#!]?)([^<>|]*+)(?:\|([^<>]*+))?>")
_STRUCK = re.compile(r"(?<![\w~])~[^\s~][^~\n]{0,500}(?<!\s)~(?!\w)")
_EMPHASIS = re.compile(r"(?<![\w*])\*([^\s*][^*\n]{0,500})\*(?!\w)")
_NOISE = ("channel_join", "channel_leave", "group_join", "group_leave", "tombstone")


def parse(text: str, reading: Reading) -> Iterator[Block]:
    try:
        exported = json.loads(text)
    except json.JSONDecodeError:  # someone has edited it
        yield from records.parse_json(text, reading)
        return
    messages = [one for one in exported if isinstance(one, dict) and one.get("subtype") not in _NOISE]
    names = {one.get("user"): name for one in messages if (name := _name(one.get("user_profile") or {}))}
    threads: dict[str, list[Message]] = defaultdict(list)
    for message in sorted((one for one in messages if "ts" in one), key=lambda one: float(one["ts"])):
        threads[message.get("thread_ts") or message["ts"]].append(message)
    if threads:
        channel = messages[0].get("channel_name") or basename(dirname(reading.name))
        reading.title = f"{f'#{channel}' if channel else 'Slack'}, {_moment(min(threads, key=float)):%Y-%m-%d}"
    was_a_thread = False
    for thread in threads.values():
        blocks = [block for message in thread for block in _blocks(message, names, reading)]
        if blocks and (len(thread) > 1 or was_a_thread):
            topic = shorten(blocks[0].text.partition(": ")[2].partition("\n")[0], 80)
            yield Block(
                Kind.HEADING, f"Thread: {topic}" if len(thread) > 1 else "In the channel", blocks[0].location, 2
            )
            was_a_thread = len(thread) > 1
        yield from blocks


def _blocks(message: Message, names: Mapping[Any, str], reading: Reading) -> Iterator[Block]:
    links: list[Link] = []

    def person(id: str) -> str:
        if id not in names:
            reading.warn("Some people's names are missing. Upload the whole export as a ZIP, with its users.json.")
        return names.get(id, "Someone")

    def shown(markup: re.Match[str]) -> str:
        sign, target, label = markup.groups()
        if not sign and ":" not in target:  # no address, so it is text
            return markup[0]
        if not sign and label:
            links.append(Link(html.unescape(label), html.unescape(target)))
        return (
            (label or person(target))
            if sign == "@"
            else {"#": "#", "!": "@"}.get(sign, "") + (label or target).lstrip("@")
        )

    cards = (card.get("text") or card.get("fallback") for card in message.get("attachments", ()))
    files = (f"(shared the file {file['name']})" for file in message.get("files", ()) if file.get("name"))
    text = "\n".join(filter(None, [message.get("text"), *cards, *files]))
    if text := html.unescape(_EMPHASIS.sub(r"\1", _MARKUP.sub(shown, _STRUCK.sub("", text)))).strip():
        speaker = message.get("username") or _name(message.get("bot_profile") or {}) or person(message.get("user", ""))
        location = Location(timestamp=f"{_moment(message['ts']):%Y-%m-%d %H:%M} UTC")
        yield Block(Kind.PARAGRAPH, f"{speaker}: {text}", location, links=tuple(links))


def _moment(ts: str) -> datetime:
    return datetime.fromtimestamp(float(ts), UTC)


def _name(person: Mapping[str, Any]) -> str:
    return person.get("real_name") or (person.get("profile") or {}).get("real_name") or person.get("name") or ""


def names_of(users: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    return {user["id"]: _name(user) for user in users}


def with_names(message: Message, names: Mapping[str, str], channel: str) -> Message:
    """The message, in a form that can be read without the rest of its export."""

    def named(markup: re.Match[str]) -> str:
        is_known = markup[1] == "@" and markup[2] in names
        return f"<@{markup[2]}|{html.escape(names[markup[2]], quote=False)}>" if is_known else markup[0]

    author = {"user_profile": {"real_name": name}} if (name := names.get(message.get("user", ""))) else {}
    kept = ("type", "subtype", "ts", "thread_ts", "user", "username", "bot_profile", "user_profile", "attachments")
    files = [{"name": file.get("name")} for file in message.get("files", ())]
    own = {"text": _MARKUP.sub(named, message.get("text") or ""), "channel_name": channel, "files": files}
    return {"type": "message"} | {key: message[key] for key in kept if key in message} | author | own


def days_of(paths: Collection[str], read: Callable[[str], bytes]) -> dict[str, bytes]:
    """If these files of an archive are an export, its days, with names filled in and replies beside their thread."""
    people = next((path for path in paths if basename(path) == "users.json"), None)
    if people is None or join(dirname(people), "channels.json") not in paths:
        return {}
    names = names_of(json.loads(read(people)))
    days: dict[str, list[Message]] = {}
    begun: dict[tuple[str, str], str] = {}  # the day of each channel's threads
    for path in sorted(path for path in paths if _DAY.fullmatch(basename(path))):
        days[path], channel = [], basename(dirname(path))
        for message in json.loads(read(path)):
            day = begun.setdefault((channel, message.get("thread_ts") or message.get("ts", "")), path)
            days[day] += [with_names(message, names, channel)] * (message.get("subtype") not in _NOISE)
    return {path: json.dumps(day, ensure_ascii=False, indent=1).encode() if day else b"" for path, day in days.items()}

"""Slack's channels, with a document for each thread."""

import json
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from django.conf import settings
from pydantic import Field, SecretStr

from infra.ids import derived_id
from infra.slack import SIGNED_OUT, Thing
from ingestion.parsers import slack
from sources.connectors.base import Connector, Entry, Folder, Page, Settings, as_name
from sources.problems import Refused, SourceFailed
from sources.remote import Api, bad_credentials
from tenants.mirrors import Readers

_STAFF = "staff:"
_DAY = 24 * 3600
_SAID = (None, "thread_broadcast", "file_share", "me_message")  # the subtypes of what people write


class SlackChannels(Connector):
    label = "Slack channels"
    guide = (
        "At api.slack.com/apps, make an app of your own, with the bot scopes channels:read, channels:history, "
        "groups:read, groups:history, users:read and users:read.email.",
        "Install it, copy its bot token, and invite it to each channel that it should read.",
    )
    has_permissions = True

    class Options(Settings):
        token: SecretStr = Field(title="Token")
        folders: list[str] = Field([], description="Ids of channels. By default, all that it has been invited to.")

    def folders(self) -> list[Folder]:
        return [Folder(id, f"#{channel['name']}") for id, channel in self._channels.items()]

    def pages(self, checkpoint: Any) -> Iterator[Page]:
        """The whole history each time, since asking from a date misses edits, deletions and late replies."""
        waiting, cursor = checkpoint or (list(self.options.folders or self._channels), None)
        while waiting:
            if (channel := self._channels.get(waiting[0])) is None:
                waiting, cursor = waiting[1:], None
                yield Page([], [waiting, None] if waiting else None, has_gaps=True)
                continue
            found = self._call("conversations.history", channel=channel["id"], limit=999, cursor=cursor)
            cursor = found.get("response_metadata", {}).get("next_cursor") or None
            waiting = waiting if cursor else waiting[1:]
            firsts = (one for one in found["messages"] if one.get("thread_ts", one["ts"]) == one["ts"])
            entries = [self._entry(channel, one) for one in firsts if one.get("reply_count") or _is_said(one)]
            yield Page(entries, [waiting, cursor] if waiting else None)

    def fetch(self, entry: Entry) -> bytes:
        channel, ts = entry.id.split()
        alone = entry.memo["message"]
        thread = [alone] if alone else self._all("conversations.replies", "messages", channel=channel, ts=ts)
        said = [slack.with_names(one, self._names, entry.memo["channel"]) for one in thread if _is_said(one)]
        return json.dumps(said, ensure_ascii=False, indent=1).encode()

    def readers(self, entry: Entry) -> Readers:
        if (channel := self._channels.get(entry.id.split()[0])) is None:
            raise Refused("The app is no longer in its channel. Invite it again.")
        return (frozenset([f"channel:{channel['id']}", *([] if channel["is_private"] else [_STAFF])]),)

    def forget(self) -> None:
        vars(self).pop("_channels", None)

    def members(self, group: str) -> Iterable[str]:
        if group == _STAFF:
            people = [one for one in self._people.values() if not (one.get("is_restricted") or one.get("is_stranger"))]
        else:
            ids = self._all("conversations.members", "members", channel=group.partition(":")[2])
            people = [self._people[id] for id in ids if id in self._people]
        verified = (one for one in people if not one.get("deleted") and one.get("is_email_confirmed", True))
        return [one["profile"].get("email", "") for one in verified]

    def _entry(self, channel: Thing, first: Thing) -> Entry:
        ts, is_thread = first["ts"], bool(first.get("reply_count"))
        # An edit of a reply shows nowhere in the history, so a thread is fetched again as time passes.
        quiet = time.time() - float(first.get("latest_reply") or ts)
        period = (3600 if quiet < 2 * _DAY else _DAY if quiet < 30 * _DAY else 30 * _DAY) if is_thread else 0
        turn = period and int(time.time() + float(ts)) // period
        version = derived_id(first.get("text"), first.get("latest_reply"), first.get("reply_count"), turn)
        path = f"{as_name(channel['name'])}/{datetime.fromtimestamp(float(ts), UTC):%Y-%m-%d} {ts}.json"
        memo = {"channel": channel["name"], "message": None if is_thread else slack.with_names(first, {}, "")}
        url = f"{self._workspace}archives/{channel['id']}/p{ts.replace('.', '')}"
        return Entry(f"{channel['id']} {ts}", path, version, url, memo=memo)

    @cached_property
    def _channels(self) -> dict[str, Thing]:
        found = self._all("conversations.list", "channels", types="public_channel,private_channel")
        return {channel["id"]: channel for channel in found if channel.get("is_member")}

    @cached_property
    def _people(self) -> dict[str, Thing]:
        return {person["id"]: person for person in self._all("users.list", "members")}

    @cached_property
    def _names(self) -> dict[str, str]:
        return slack.names_of(self._people.values())

    @cached_property
    def _workspace(self) -> str:
        return self._call("auth.test")["url"]

    def _all(self, method: str, name: str, **parameters: str) -> Iterator[Any]:
        cursor = None
        while True:
            found = self._call(method, limit=500, cursor=cursor, **parameters)
            yield from found[name]
            if not (cursor := found.get("response_metadata", {}).get("next_cursor")):
                return

    def _call(self, method: str, **parameters: Any) -> Thing:
        if (found := self._api.get(method, **parameters))["ok"]:
            return found
        if found["error"] in SIGNED_OUT:
            raise bad_credentials()
        if found["error"] == "missing_scope":
            raise SourceFailed("The app lacks a scope. Give it those in the guide, and install it again.", code="scope")
        raise Refused("Slack refused to show it. Check that the app is in the channel.")

    @cached_property
    def _api(self) -> Api:
        headers = {"Authorization": f"Bearer {self.options.token.get_secret_value()}"}
        return Api(self.remote, f"{settings.SLACK_URL}/api/", lambda: headers)


def _is_said(message: Thing) -> bool:
    """By a person. A bot's messages are left out, since our own answers would otherwise come back as evidence."""
    return message.get("subtype") in _SAID and "bot_id" not in message and bool(message.get("text"))

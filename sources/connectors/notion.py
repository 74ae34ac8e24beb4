"""Notion's pages and databases. Its API tells nothing of permissions."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from django.conf import settings
from pydantic import Field, SecretStr

from sources.connectors.base import Connector, Entry, Folder, Page, Settings, as_name
from sources.problems import Refused
from sources.remote import Api

_VERSION = "2026-03-11"
_AT_ONCE = 25
_ROUNDING = timedelta(minutes=2)  # the time of an edit is given to the minute

Thing = dict[str, Any]


class Notion(Connector):
    label = "Notion"
    guide = (
        "In Notion's settings, make an internal integration that can only read content, and copy its token.",
        "On each top page that it should read, add it under Connections.",
    )

    class Options(Settings):
        token: SecretStr = Field(title="Token")
        folders: list[str] = Field([], description="Ids of top pages. By default, all that are shared with it.")

    _is_cut_short = False

    def folders(self) -> list[Folder]:
        return [Folder(id, _title(self._found[id])) for id in self._tops()]

    def pages(self, checkpoint: Any) -> Iterator[Page]:
        """Search misses pages, so the tree is walked. `waiting` holds the kind, the id and the folder of each thing."""
        waiting = checkpoint or [["page", id, ""] for id in self.options.folders or self._tops()]
        while waiting:
            entries = []
            for kind, id, folder in [waiting.pop() for _ in range(min(_AT_ONCE, len(waiting)))]:
                if kind != "page":
                    waiting.extend(self._rows(id, folder))
                elif entry := self._entry(id, folder):
                    entries.append(entry)
                    waiting += [[*child, entry.path.removesuffix(".md") + "/"] for child in entry.memo["children"]]
            yield Page(entries, waiting or None, has_gaps=self._is_cut_short)

    def fetch(self, entry: Entry) -> bytes:
        found = self._api.get(f"pages/{entry.id}/markdown")
        if found.get("truncated"):
            raise Refused("It is too long for Notion to export whole. Split it into several pages.")
        fields = "".join(f"{json.dumps(name)}: {json.dumps(value)}\n" for name, value in entry.memo["fields"].items())
        front_matter = fields and f"---\n{fields}---\n"
        return f"{front_matter}# {entry.title}\n\n{found['markdown']}".encode()

    def _entry(self, id: str, folder: str) -> Entry | None:
        if (page := self._found.get(id) or self._unless_gone(f"pages/{id}")) is None or page.get("in_trash"):
            self._is_cut_short |= id in self.options.folders  # a chosen page may only have been unshared
            return None
        edited, last = page["last_edited_time"], self.context.last_entry(page["id"])
        is_settled = datetime.fromisoformat(edited) < datetime.now(UTC) - _ROUNDING
        version = edited if is_settled else f"{edited}, seen {datetime.now(UTC):%H:%M:%S.%f}"
        children = last.memo["children"] if last and last.version == version else list(self._children(id))
        fields = {
            name: text
            for name, value in page["properties"].items()
            if value["type"] != "title" and (text := _text(value))
        }
        memo, title = {"children": children, "fields": fields}, _title(page)
        return Entry(page["id"], f"{folder}{as_name(title)}.md", version, page["url"], title, memo)

    def _children(self, id: str) -> Iterator[list[str]]:
        for block in self._all("GET", f"blocks/{id}/children"):
            if block["type"] in ("child_page", "child_database"):
                yield [block["type"].removeprefix("child_"), block["id"]]
            elif block["has_children"] and block["type"] not in ("table", "synced_block", "unsupported"):
                yield from self._children(block["id"])

    def _rows(self, id: str, folder: str) -> Iterator[list[str]]:
        for table in (self._unless_gone(f"databases/{id}") or {}).get("data_sources", ()):
            for row in self._all("POST", f"data_sources/{table['id']}/query"):
                self._found[row["id"]] = row
                yield ["page", row["id"], f"{folder}{as_name(table['name'])}/"]

    def _tops(self) -> list[str]:
        """The pages that lie in no other that is shared."""
        parents = {id: page["parent"] for id, page in self._found.items()}
        return [id for id, parent in parents.items() if not self._lies_in_a_shared_page(parent)]

    def _lies_in_a_shared_page(self, parent: Thing) -> bool:
        kind = "database_id" if "database_id" in parent else parent["type"]
        if kind == "workspace" or kind not in parent:
            return False
        path = f"{kind.removesuffix('_id')}s/{parent[kind]}"
        above = self._found.get(parent[kind]) or self._unless_gone(path)
        return bool(above and (kind == "page_id" or self._lies_in_a_shared_page(above["parent"])))

    @cached_property
    def _found(self) -> dict[str, Thing]:
        pages = self._all("POST", "search", filter={"property": "object", "value": "page"})
        return {page["id"]: page for page in pages if not page.get("in_trash")}

    @cached_property
    def _looked_up(self) -> dict[str, Thing | None]:
        return {}

    def _unless_gone(self, path: str) -> Thing | None:
        if path not in self._looked_up:
            try:
                self._looked_up[path] = self._api.get(path)
            except Refused as refusal:
                if refusal.http_status not in (400, 404):  # the first is for a linked view of a database
                    raise
                self._looked_up[path] = None
        return self._looked_up[path]

    def _all(self, method: str, path: str, **body: Any) -> Iterator[Thing]:
        paging: dict[str, Any] = {"page_size": 100}
        while True:
            found = self._api.send(
                method, path, **({"params": paging} if method == "GET" else {"json": body | paging})
            ).json()
            yield from found["results"]
            self._is_cut_short |= found.get("request_status", {}).get("type") == "incomplete"
            if not found["has_more"]:
                return
            paging["start_cursor"] = found["next_cursor"]

    @cached_property
    def _api(self) -> Api:
        headers = {"Authorization": f"Bearer {self.options.token.get_secret_value()}", "Notion-Version": _VERSION}
        return Api(self.remote, f"{settings.NOTION_URL}/v1/", lambda: headers)


def _title(page: Thing) -> str:
    return next((_text(value) for value in page["properties"].values() if value["type"] == "title"), "") or "Untitled"


def _text(value: Any) -> str:
    """A property's value as Notion shows it."""
    if isinstance(value, list):
        return ("" if value and "plain_text" in value[0] else ", ").join(filter(None, map(_text, value)))
    if not isinstance(value, dict):
        return "" if value is None else {True: "Yes", False: "No"}[value] if isinstance(value, bool) else str(value)
    if "start" in value:
        return " to ".join(filter(None, [value["start"], value.get("end")]))
    return value.get("plain_text") or value.get("name") or _text(value.get(value.get("type")))

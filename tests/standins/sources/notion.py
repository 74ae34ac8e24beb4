"""A stand-in for Notion. Requests and replies are checked against its OpenAPI file, which `.ci/install` fetches."""

import json
import os
import re
import uuid
from functools import cache
from pathlib import Path

import jsonschema

from tests.standins.sources.shelf import Reply, Shelf

_DESCRIPTION = Path(__file__).parents[3] / ".cache/notion-openapi.json"
ROOT, TOGGLE, DATABASE, TABLE = (str(uuid.UUID(int=number)) for number in range(1, 5))


@cache
def _described():
    is_wanted = _DESCRIPTION.exists() or os.environ.get("COMPANYMIND_TEST_SERVERS")
    return json.loads(_DESCRIPTION.read_text()) if is_wanted else None


def check(request, reply):
    if not (api := _described()):
        return
    path = next(path for path in api["paths"] if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", path), request.path))
    operation = api["paths"][path][request.method.lower()]
    assert request.query.keys() <= {one.get("name") for one in operation.get("parameters", ())}
    if request.body:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        assert request.json.keys() <= schema["properties"].keys()
        jsonschema.validate(request.json, schema | {"components": api["components"]})
    if isinstance(reply, dict) and (
        schema := operation["responses"]["200"]["content"]["application/json"].get("schema")
    ):
        jsonschema.validate(reply, schema | {"components": api["components"]})


class Notion(Shelf):
    """Its first file is the top page. The others lie in a toggle on it, or in a database if their names end in "row".

    Search finds only the top page, as the real one may.
    """

    kind, setting = "notion", "NOTION_URL"

    @property
    def settings(self):
        return {"token": self.token}

    def serve(self, request):
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return Reply({"code": "unauthorized"}, 401)
        assert request.headers["Notion-Version"] == "2026-03-11"
        check(request, reply := self._reply(request))
        return reply

    def _reply(self, request):
        top, *others = sorted(self.files.values(), key=lambda file: file.id) or [None]
        cursor = request.query.get("start_cursor") or request.json.get("start_cursor")
        match request.steps[1:]:
            case ["search"]:
                return self._list([self._page(top)] if top else [], cursor)
            case ["pages", id] if file := self._by_uuid(id):
                return self._page(file)
            case ["pages", id, "markdown"]:
                return self.content(
                    self._by_uuid(id), lambda file: {"id": id, "markdown": file.text, "truncated": False}
                )
            case ["blocks", id, "children"] if id == _uuid(top):
                return self._list([_block(TOGGLE, "toggle", True), _block(DATABASE, "child_database")], cursor)
            case ["blocks", id, "children"]:
                inner = [file for file in others if id == TOGGLE and not file.name.endswith("row")]
                return self._list([_block(_uuid(file), "child_page") for file in inner], cursor)
            case ["databases", _]:
                return {"object": "database", "id": DATABASE, "data_sources": [{"id": TABLE, "name": "Register"}]}
            case ["data_sources", _, "query"]:
                return self._list([self._page(file) for file in others if file.name.endswith("row")], cursor)
        return Reply({"code": "object_not_found"}, 404)

    def _by_uuid(self, id):
        return self.by_id(str(uuid.UUID(id).int))

    def _page(self, file):
        is_top = file.id == min(other.id for other in self.files.values())
        # A page's time changes with its blocks, and so with the pages in it.
        edits = file.version + hash(file.name) + is_top * hash(tuple(other.id for other in self.files.values()))
        properties = {"Name": {"type": "title", "title": [{"plain_text": file.name}]}}
        properties |= {"Owner": {"type": "select", "select": {"name": "Core"}}} if file.name.endswith("row") else {}
        parent = {"type": "workspace", "workspace": True} if is_top else {"type": "block_id", "block_id": TOGGLE}
        shared = {"object": "page", "id": _uuid(file), "url": f"https://notion.example/{file.id}", "in_trash": False}
        return shared | {
            "parent": parent,
            "properties": properties,
            "last_edited_time": f"2026-01-01T00:00:00.{edits % 10**6:06}Z",
        }

    def _list(self, things, cursor):
        found, following = self.paged(things, cursor)
        return {"object": "list", "results": found, "has_more": bool(following), "next_cursor": following}


def _uuid(file):
    return str(uuid.UUID(int=int(file.id)))


def _block(id, kind, has_children=False):
    return {"object": "block", "id": id, "type": kind, "has_children": has_children}

"""Confluence Cloud's pages, blog posts and attachments."""

import base64
import html
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import urljoin

import lxml.html
from pydantic import Field, SecretStr

from sources.connectors.base import Connector, Entry, Folder, Page, Settings, as_name, is_document
from sources.problems import Refused
from sources.remote import Api
from tenants.mirrors import Readers

_CDATA = re.compile(r"<!\[CDATA\[((?:[^\]]|\](?!\]>))*+)(?:\]\]>)?")
_SELF_CLOSED = re.compile(r"<((?:ac|ri):[\w-]++|time)((?:[^<>/]|/(?!>))*+)/>")
_AS_HTML = {"ac:plain-text-body": "pre", "ac:task": "li", "ac:rich-text-body": "div", "ac:layout-cell": "div"}

Thing = dict[str, Any]


class Confluence(Connector):
    label = "Confluence Cloud"
    guide = (
        "Make an Atlassian account that can read the spaces and see their permissions, and an API token for it.",
        "People are matched by the address on their profile. List those who hide it under `addresses`.",
    )
    address_fields, has_permissions = ("url",), True

    class Options(Settings):
        url: str = Field(title="Site", description="Such as https://example.atlassian.net.")
        email: str = Field(title="The account's e-mail address")
        token: SecretStr = Field(title="API token")
        folders: list[str] = Field([], description="Keys of spaces. By default, all but personal ones.")
        addresses: dict[str, str] = Field({}, description="E-mail addresses by account id.")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._known: dict[str, Any] = {}  # replies about permissions, by path

    def folders(self) -> list[Folder]:
        return [Folder(space["key"], space["name"]) for space in self._all("api/v2/spaces?limit=250&status=current")]

    def pages(self, checkpoint: Any) -> Iterator[Page]:
        """`waiting` holds the links that are still to be followed."""
        spaces = self._spaces
        waiting = checkpoint or [
            *(
                f"api/v2/spaces/{id}/{kind}?limit=100&status=current"
                for id in spaces
                for kind in ("pages", "blogposts")
            ),
            "api/v2/attachments?limit=100&status=current",
        ]
        has_gaps = len(spaces) < len(set(self.options.folders))
        while waiting:
            found, kind = self._api.get(waiting[0]), waiting[0].partition("?")[0].rpartition("/")[2]
            waiting[:1] = filter(None, [found["_links"].get("next")])
            entries = (
                self._attachment(one) if kind == "attachments" else self._page(one, kind) for one in found["results"]
            )
            yield Page(list(filter(None, entries)), waiting or None, has_gaps)

    def fetch(self, entry: Entry) -> bytes:
        if link := entry.memo.get("download"):
            return self._api.send("GET", link.lstrip("/")).content
        page = self._api.get(f"api/v2/{entry.memo['kind']}/{entry.id}", **{"body-format": "storage"})
        return _as_html(page["title"], page["body"]["storage"]["value"]).encode()

    def readers(self, entry: Entry) -> Readers:
        """A reader needs the space, and must pass the restriction of the page and of every page above it."""
        memo = entry.memo
        page = self._once(f"api/v2/{memo['kind']}/{memo['page']}")
        above = self._ancestors(f"api/v2/pages/{page['id']}") if page.get("parentId") else []
        restrictions = filter(None, map(self._restriction, [page["id"], *above]))
        return self._space_readers(page["spaceId"]), *restrictions

    def forget(self) -> None:
        self._known.clear()

    def members(self, group: str) -> Iterable[str]:
        kind, _, id = group.partition(":")
        people = (
            [self._api.get("rest/api/user", accountId=id)]
            if kind == "user"
            else self._all(f"rest/api/group/{id}/membersByGroupId?limit=200")
        )
        return [self.options.addresses.get(one["accountId"]) or one.get("email") or "" for one in people]

    def _page(self, page: Thing, kind: str) -> Entry:
        self._known[f"api/v2/{kind}/{page['id']}"] = page
        folder = as_name(self._spaces[page["spaceId"]]) + ("/Blog" if kind == "blogposts" else "")
        memo, version = {"kind": kind, "page": page["id"]}, str(page["version"]["number"])
        return Entry(
            page["id"], f"{folder}/{as_name(page['title'])}.html", version, self._link(page), page["title"], memo
        )

    def _attachment(self, file: Thing) -> Entry | None:
        kind, id = ("pages", file["pageId"]) if file.get("pageId") else ("blogposts", file.get("blogPostId"))
        if not (id and is_document(as_name(file["title"]))):
            return None
        try:
            page = self._once(f"api/v2/{kind}/{id}")
        except Refused as refusal:
            if refusal.http_status == 404:
                return None
            raise
        if page["spaceId"] not in self._spaces or page["status"] != "current":
            return None
        path = f"{self._page(page, kind).path.removesuffix('.html')}/{as_name(file['title'])}"
        memo = {"kind": kind, "page": id, "download": file["downloadLink"]}
        return Entry(file["id"], path, str(file["version"]["number"]), self._link(file), memo=memo)

    def _link(self, thing: Thing) -> str:
        return f"{self._site}/wiki{thing['_links']['webui']}"

    def _ancestors(self, path: str) -> list[str]:
        """They come nearest last, and a long line of them in parts."""
        found = self._once(f"{path}/ancestors?limit=250")["results"]
        further = self._ancestors(f"api/v2/{found[0]['type']}s/{found[0]['id']}") if len(found) == 250 else []
        return [*further, *(one["id"] for one in found)]

    def _restriction(self, id: str) -> frozenset[str]:
        """Empty if it has none of its own."""
        names: set[str] = set()
        for start in range(0, 100_000, 100):
            query = f"expand=restrictions.user,restrictions.group&start={start}&limit=100"
            found = self._once(f"rest/api/content/{id}/restriction/byOperation/read?{query}")["restrictions"]
            users, groups = found["user"]["results"], found["group"]["results"]
            names |= {f"user:{one['accountId']}" for one in users} | {f"group:{one['id']}" for one in groups}
            if max(len(users), len(groups)) < 100:
                break
        return frozenset(names)

    def _space_readers(self, id: str) -> frozenset[str]:
        if (path := f"api/v2/spaces/{id}") not in self._known:
            given = self._all(f"{path}/permissions?limit=250")
            reading = (one["principal"] for one in given if one["operation"] == {"key": "read", "targetType": "space"})
            names = {f"{one['type']}:{one['id']}" for one in reading}
            with suppress(Refused):  # only sites that use roles have these
                assigned = (one["principal"] for one in self._all(f"{path}/role-assignments?limit=250"))
                names |= {f"{one['principalType'].lower()}:{one['principalId']}" for one in assigned}
            self._known[path] = frozenset(name for name in names if name.startswith(("user:", "group:")))
        return self._known[path]

    def _once(self, path: str) -> Thing:
        if path not in self._known:
            self._known[path] = self._api.get(path)
        return self._known[path]

    def _all(self, link: str) -> Iterator[Thing]:
        """An empty page can still have another after it."""
        while link:
            found = self._api.get(link if link.startswith("/wiki/") else link.lstrip("/"))
            yield from found["results"]
            link = found.get("_links", {}).get("next")

    @cached_property
    def _spaces(self) -> dict[str, str]:
        chosen, spaces = self.options.folders, self._all("api/v2/spaces?limit=250&status=current")
        return {
            one["id"]: one["name"] for one in spaces if (one["key"] in chosen if chosen else one["type"] != "personal")
        }

    @property
    def _site(self) -> str:
        return urljoin(self.options.url, "/").rstrip("/")

    @cached_property
    def _api(self) -> Api:
        login = base64.b64encode(f"{self.options.email}:{self.options.token.get_secret_value()}".encode()).decode()
        return Api(self.remote, f"{self._site}/wiki/", lambda: {"Authorization": f"Basic {login}"})


def _as_html(title: str, storage: str) -> str:
    """Confluence's storage format is XHTML with tags of its own for macros, tasks, links and dates."""
    markup = _SELF_CLOSED.sub(r"<\1\2></\1>", _CDATA.sub(lambda data: html.escape(data[1]), storage))
    root = lxml.html.document_fromstring(f"<html><body><h1>{html.escape(title)}</h1>{markup}</body></html>")
    for element in list(root.iter()):
        tag, name = element.tag, element.get("ac:name")
        if tag in ("ac:task-id", "ac:task-uuid", "ac:placeholder") or (tag == "ac:parameter" and name != "title"):
            element.drop_tree()
        elif tag == "ac:task-status":
            element.text = "☑ " if element.text == "complete" else "☐ "
        elif tag == "time" or (tag == "ri:page" and len(element.getparent()) == 1):
            element.text = element.get("datetime") or element.get("ri:content-title")
        elif tag in _AS_HTML:
            element.tag = _AS_HTML[tag]
    return lxml.html.tostring(root, encoding="unicode", doctype="<!doctype html>")

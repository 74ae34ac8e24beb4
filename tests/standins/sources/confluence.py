"""A stand-in for Confluence Cloud, written from Atlassian's reference and the types of confluence.js."""

import base64

from tests.standins.sources.shelf import STAFF, Reply, Shelf


class Confluence(Shelf):
    """One space for the staff. Each page lies under a page of its own, which bears its restriction."""

    kind, has_permissions = "confluence", True

    def __init__(self):
        super().__init__()
        self.space_readers = {STAFF, "late@acme.example", "inner"}
        self.attachments = {}  # texts by the name of their page

    @property
    def settings(self):
        return {"url": self.url, "email": "reader@acme.example", "token": self.token}

    def serve(self, request):
        if (
            request.headers["Authorization"]
            != f"Basic {base64.b64encode(f'reader@acme.example:{self.token}'.encode()).decode()}"
        ):
            return Reply("", 401)
        match request.steps[3:]:
            case ["spaces"]:
                return self._list([{"id": "7", "key": "OPS", "name": "Operations", "type": "global"}], request)
            case ["spaces", "7", "pages"]:
                return self._list(map(self._page, list(self.files.values())), request)
            case ["spaces", "7", "blogposts"]:
                return self._list([], request)
            case ["attachments"]:
                return self._list([self._attachment(self.files[name]) for name in self.attachments], request)
            case ["spaces", "7", "permissions"]:
                read = {"key": "read", "targetType": "space"}
                given = (
                    {"type": "user" if "@" in one else "group", "id": _id(one)} for one in sorted(self.space_readers)
                )
                return self._list(({"principal": one, "operation": read} for one in given), request)
            case ["pages", id] if "body-format" in request.query:
                body = lambda file: self._page(file) | {"body": {"storage": {"value": f"<p>{file.text}</p>"}}}  # noqa: E731
                return self.content(self.by_id(id), body)
            case ["pages", id] if file := self.by_id(id):
                return self._page(file)
            case ["pages", id, "ancestors"]:
                return {"results": [{"id": f"9{id}", "type": "page"}]}
            case ["content", id, "restriction", "byOperation", "read"]:
                readers = file.readers if len(id) == 5 and (file := self.by_id(id[1:])) else ()
                users = [{"accountId": _id(one)} for one in readers if "@" in one]
                groups = [{"id": one} for one in readers if "@" not in one]
                return {"operation": "read", "restrictions": {"user": {"results": users}, "group": {"results": groups}}}
            case ["user"]:
                return {"accountId": (id := request.query["accountId"]), "email": id.replace("-at-", "@")}
            case ["group", name, "membersByGroupId"] if name in self.groups:
                return self._list(({"accountId": _id(one), "email": one} for one in sorted(self.groups[name])), request)
            case [id, "notes.txt"]:
                return self.attachments[self.by_id(id).name]
        return Reply("", 404)

    def _page(self, file):
        own = {"id": file.id, "title": file.name, "status": "current", "spaceId": "7", "parentId": f"9{file.id}"}
        return own | {"version": {"number": file.version}, "_links": {"webui": f"/spaces/OPS/pages/{file.id}"}}

    def _attachment(self, file):
        own = {"id": f"att{file.id}", "title": "notes.txt", "pageId": file.id, "version": {"number": 1}}
        return own | {
            "downloadLink": f"/download/attachments/{file.id}/notes.txt",
            "_links": {"webui": "/pages/viewpageattachments"},
        }

    def _list(self, things, request):
        found, following = self.paged(things, request.query.get("cursor"))
        return {"results": found, "_links": {"next": f"{request.path}?cursor={following}"} if following else {}}


def _id(name):
    return name.replace("@", "-at-")

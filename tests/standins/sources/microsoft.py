"""A stand-in for Microsoft Graph, written from its reference and its published types."""

from tests.standins.sources.shelf import Reply, Shelf


class SharePoint(Shelf):
    """Two sites, one of them closed to us, and a library with one folder."""

    kind, setting, has_permissions = "sharepoint", "MICROSOFT_URL", True

    @property
    def settings(self):
        return {"tenant": "acme", "client_id": "app", "client_secret": self.token}

    def serve(self, request):
        if request.path.endswith("/oauth2/v2.0/token"):
            return {"access_token": "pass"} if request.form["client_secret"] == self.token else Reply({}, 401)
        if request.steps[0] == "signed":
            return self.content(self.by_id(request.steps[1]), lambda file: file.text)
        assert request.headers["Authorization"] == "Bearer pass"
        folders = {"top": {"id": "top", "name": "root", "root": {}, "folder": {}}}
        folders["hr"] = {"id": "hr", "name": "HR", "folder": {}, "parentReference": {"id": "top"}}
        match request.steps[1:]:
            case ["sites", "getAllSites"]:
                return self._list([{"id": "closed", "name": "Board"}, {"id": "open", "name": "Intranet"}], request)
            case ["sites", site, "drives"]:
                library = {"id": "d", "name": "Documents", "driveType": "documentLibrary"}
                return self._list([library], request) if site == "open" else Reply({}, 403)
            case ["drives", "d", "root", "delta"]:  # the folders come last, which the real one does not rule out
                return self._list(
                    [*map(self._item, list(self.files.values())), {"id": "old", "deleted": {}}, *folders.values()],
                    request,
                )
            case ["drives", "d", "items", id] if id in folders:
                return folders[id]
            case ["drives", "d", "items", id, "content"]:
                return Reply("", 302, {"Location": f"{self.url}/signed/{id}"})
            case ["drives", "d", "items", id, "permissions"] if file := self.by_id(id):
                given = [
                    {"grantedToV2": {"user" if "@" in one else "group": {"id": one}}} for one in sorted(file.readers)
                ]
                given.append({"link": {"scope": "organization", "type": "view"}})
                return self._list([one | {"roles": ["read"]} for one in given], request)
            case ["users", address]:
                return {"mail": address, "accountEnabled": True}
            case ["groups", name, "transitiveMembers"] if name in self.groups:
                people = [{"@odata.type": "#microsoft.graph.user", "mail": one} for one in sorted(self.groups[name])]
                return self._list(
                    [*people, {"@odata.type": "#microsoft.graph.group", "mail": "viewer@acme.example"}], request
                )
        return Reply({}, 404)

    def _item(self, file):
        own = {"id": file.id, "name": f"{file.name}.md", "file": {}, "cTag": f"{file.id},{file.version}"}
        return own | {"parentReference": {"id": "hr"}, "webUrl": f"https://sharepoint.example/{file.id}"}

    def _list(self, things, request):
        found, following = self.paged(things, request.query.get("token"))
        return {"value": found} | (
            {"@odata.nextLink": f"{self.url}{request.path}?token={following}"} if following else {}
        )

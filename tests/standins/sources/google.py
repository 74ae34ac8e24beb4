"""A stand-in for Drive and the Directory. Each request and reply is checked against Google's discovery documents."""

import hashlib
import io
import json
import re
from functools import cache

import docx
import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from googleapiclient.discovery_cache import get_static_doc

from tests.standins.sources.shelf import TOKEN, Reply, Shelf

FOLDER, DOC = "application/vnd.google-apps.folder", "application/vnd.google-apps.document"
_TYPES = {"string": str, "boolean": bool, "integer": int}


@cache
def _key():
    return rsa.generate_private_key(65537, 2048)


@cache
def _described(name, version):
    return json.loads(get_static_doc(name, version))


def check(request, reply):
    api = _described("drive", "v3") if request.steps[0] == "drive" else _described("admin", "directory_v1")
    methods = (one for resource in api["resources"].values() for one in resource.get("methods", {}).values())
    fits = lambda path: re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", f"/{api['servicePath']}{path}"), request.path)  # noqa: E731
    method = next(one for one in methods if one["httpMethod"] == request.method and fits(one["path"]))
    parameters = api["parameters"] | method.get("parameters", {})
    for name, value in request.query.items():
        assert value in parameters[name].get("enum", [value]) and int(value if name == "pageSize" else 0) <= int(
            parameters[name].get("maximum", 0)
        )
    assert all(
        name in request.query for name, one in parameters.items() if one.get("required") and one["location"] == "query"
    )
    known = {name for schema in api["schemas"].values() for name in schema.get("properties", ())}
    assert set(re.findall(r"\w+", request.query.get("fields", ""))) <= known

    def conforms(value, schema):
        schema = api["schemas"].get(schema.get("$ref"), schema)
        if schema["type"] == "object":
            return all(conforms(inner, schema["properties"][name]) for name, inner in value.items())
        if schema["type"] == "array":
            return all(conforms(inner, schema["items"]) for inner in value)
        return isinstance(value, _TYPES[schema["type"]])

    assert not isinstance(reply, dict) or conforms(reply, method["response"])


class Drive(Shelf):
    """One shared drive with one folder. A file whose name ends in "doc" is a Google Doc."""

    kind, setting, has_permissions = "google_drive", "GOOGLE_URL", True

    def __init__(self):
        super().__init__()
        self.extra_permissions = []  # on every file

    @property
    def settings(self):
        plain = serialization.NoEncryption()
        pem = _key().private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, plain).decode()
        key = {"client_email": "reader@project.example", "private_key": pem, "private_key_id": TOKEN}
        return {"key": json.dumps(key), "user": "admin@acme.example"}

    def serve(self, request):
        if request.path == "/token":
            audience = "https://oauth2.googleapis.com/token"
            claims = jwt.decode(request.form["assertion"], _key().public_key(), ["RS256"], audience=audience)
            return {"access_token": claims["scope"]} if self.token == TOKEN else Reply({"error": "invalid_grant"}, 400)
        scope = "drive.readonly" if request.steps[0] == "drive" else "admin.directory.group.readonly"
        assert request.headers["Authorization"].endswith(scope)
        check(request, reply := self._reply(request))
        return reply

    def _reply(self, request):
        match request.steps[2:]:
            case ["drives"]:
                return {"drives": [{"id": "shared", "name": "Company"}]}
            case ["drives", "shared"] | ["files", "shared"]:
                return {"id": "shared", "name": "Company"} | ({"driveId": "shared"} if "files" in request.steps else {})
            case ["files"] if request.query["q"].startswith("'inner'"):
                return self._page("files", map(self._file, list(self.files.values())), request)
            case ["files"]:
                inner = {"id": "inner", "name": "Policies", "mimeType": FOLDER}
                return {"files": [inner] if request.query["q"].startswith("'shared'") else []}
            case ["files", id, "permissions"] if file := self.by_id(id):
                given = [
                    {"type": "user", "emailAddress": one}
                    if "@" in one
                    else {"type": "group", "emailAddress": f"{one}@groups.example"}
                    for one in sorted(file.readers)
                ]
                return self._page("permissions", given + self.extra_permissions, request)
            case ["files", id, "export"]:
                return self.content(self.by_id(id), _as_docx)
            case ["files", id] if request.query.get("alt") == "media":
                return self.content(self.by_id(id), lambda file: file.text)
            case ["v1", "groups", address, "members"] if (name := address.partition("@")[0]) in self.groups:
                people = ({"type": "USER", "email": one, "status": "ACTIVE"} for one in sorted(self.groups[name]))
                return self._page("members", people, request)
        return Reply("", 404)

    def _file(self, file):
        own = {"name": file.name, "mimeType": DOC}
        if not file.name.endswith("doc"):
            own = {
                "name": f"{file.name}.md",
                "mimeType": "text/markdown",
                "md5Checksum": hashlib.md5(file.text.encode()).hexdigest(),
            }
        link, time = f"https://drive.example/{file.id}", f"2026-01-01T00:00:{file.version % 60:02}Z"
        return own | {
            "id": file.id,
            "modifiedTime": time,
            "webViewLink": link,
            "driveId": "shared",
            "hasAugmentedPermissions": True,
        }

    def _page(self, name, things, request):
        found, following = self.paged(things, request.query.get("pageToken"))
        return {name: found} | ({"nextPageToken": following} if following else {})


def _as_docx(file):
    (document := docx.Document()).add_paragraph(file.text)
    document.save(target := io.BytesIO())
    return Reply(target.getvalue())

"""Google Drive and its shared drives, with groups from the Workspace directory."""

import json
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any

from django.conf import settings
from google.auth import crypt, jwt
from pydantic import Field, SecretStr

from sources.connectors.base import Connector, Entry, Folder, Page, Settings, as_name, is_document
from sources.problems import Refused, SourceFailed
from sources.remote import Api, bearer
from tenants.mirrors import Readers
from tenants.scope import ANYONE

_TOKENS = "https://oauth2.googleapis.com/token"
_SCOPE = "https://www.googleapis.com/auth/"
_FOLDER = "application/vnd.google-apps.folder"
_OFFICE = "application/vnd.openxmlformats-officedocument."
_EXPORTS = {
    "application/vnd.google-apps.document": (".docx", f"{_OFFICE}wordprocessingml.document"),
    "application/vnd.google-apps.spreadsheet": (".xlsx", f"{_OFFICE}spreadsheetml.sheet"),
    "application/vnd.google-apps.presentation": (".pptx", f"{_OFFICE}presentationml.presentation"),
}
_PERMISSION = "type,emailAddress,domain,allowFileDiscovery,view,expirationTime,deleted"
_FILE = (
    f"id,name,mimeType,md5Checksum,modifiedTime,webViewLink,driveId,hasAugmentedPermissions,permissions({_PERMISSION})"
)
_EVERYWHERE = {"supportsAllDrives": "true"}


class GoogleDrive(Connector):
    label = "Google Drive"
    guide = (
        "In Google Cloud, turn on the Drive API and the Admin SDK, make a service account, and download its JSON key.",
        "In the Workspace admin console, give it domain-wide delegation for the scopes drive.readonly and "
        "admin.directory.group.readonly.",
        "Enter an admin for it to act as. It reads what that person can, so add them to each shared drive.",
    )
    has_permissions = True

    class Options(Settings):
        key: SecretStr = Field(title="Service account key", description="The whole JSON file.")
        user: str = Field(title="Act as", description="An admin's e-mail address.")
        folders: list[str] = Field([], description="Ids of shared drives or folders. By default, every shared drive.")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._granted: dict[str, list[dict[str, Any]]] = {}  # by file, or by the folder that files inherit from
        self._is_asking_afresh = False

    def folders(self) -> list[Folder]:
        own = self._all(
            self._drive, "files", "files", q=f"'root' in parents and mimeType='{_FOLDER}' and trashed=false"
        )
        return [*self._shared_drives(), *(Folder(one["id"], f"My Drive/{one['name']}") for one in own)]

    def pages(self, checkpoint: Any) -> Iterator[Page]:
        """Folder by folder, which gives each file's path. `waiting` holds each folder's id, path and shared drive."""
        waiting, token = checkpoint or ([], None)
        if checkpoint is None:
            ids = self.options.folders or [drive.id for drive in self._shared_drives()]
            waiting = [root for id in ids if (root := self._root(id))]
            yield Page([], [waiting, None] if waiting else None, has_gaps=len(waiting) < len(ids))
        while waiting:
            id, path, drive = waiting[0]
            within = {"corpora": "drive", "driveId": drive} if drive else {}
            fields, query = f"nextPageToken,incompleteSearch,files({_FILE})", f"'{id}' in parents and trashed=false"
            options = {"q": query, "fields": fields, "pageSize": 1000, "includeItemsFromAllDrives": "true", **within}
            found = self._drive.get("files", pageToken=token, **options, **_EVERYWHERE)
            folders = (one for one in found["files"] if one["mimeType"] == _FOLDER)
            waiting += [[one["id"], f"{path}/{as_name(one['name'])}", drive] for one in folders]
            if not (token := found.get("nextPageToken")):
                del waiting[0]
            entries = [entry for one in found["files"] if (entry := self._entry(one, id, path))]
            yield Page(entries, [waiting, token] if waiting else None, found.get("incompleteSearch", False))

    def fetch(self, entry: Entry) -> bytes:
        if not (wanted := entry.memo["export"]):
            return self._drive.send("GET", f"files/{entry.id}", params={"alt": "media", **_EVERYWHERE}).content
        try:
            return self._drive.send("GET", f"files/{entry.id}/export", params={"mimeType": wanted}).content
        except Refused as refusal:
            if "exportSizeLimitExceeded" not in refusal.reason:
                raise
        link = self._drive.get(f"files/{entry.id}", fields="exportLinks", **_EVERYWHERE)["exportLinks"][wanted]
        return self._api("https://docs.google.com", "/", "drive.readonly").send("GET", link).content

    def readers(self, entry: Entry) -> Readers:
        key = entry.id if self._is_asking_afresh else entry.memo["inherits_from"] or entry.id
        if key not in self._granted:
            fields, path = f"nextPageToken,permissions({_PERMISSION})", f"files/{entry.id}/permissions"
            self._granted[key] = list(self._all(self._drive, path, "permissions", fields=fields, **_EVERYWHERE))
        return (frozenset(filter(None, map(_name, self._granted[key]))),)

    def forget(self) -> None:
        self._granted, self._is_asking_afresh = {}, True

    def members(self, group: str) -> Iterable[str]:
        path = f"groups/{group.removeprefix('group:')}/members"
        for member in self._all(self._directory, path, "members", includeDerivedMembership="true"):
            if member["type"] == "CUSTOMER":  # everyone in the Workspace
                yield f"@{self.options.user.rpartition('@')[2]}"
            elif member["type"] == "USER" and member.get("status", "ACTIVE") == "ACTIVE":
                yield member.get("email", "")

    def _entry(self, file: dict[str, Any], parent: str, folder: str) -> Entry | None:
        suffix, export = _EXPORTS.get(file["mimeType"], ("", ""))
        path = f"{folder}/{as_name(file['name'])}{suffix}"
        if not (export or "md5Checksum" in file) or not is_document(path):  # such as a shortcut or a form
            return None
        if "permissions" in file:
            self._granted[file["id"]] = file["permissions"]
        inherits = "driveId" in file and file.get("hasAugmentedPermissions") is False
        memo = {"export": export, "inherits_from": f"in {parent}" if inherits else ""}
        return Entry(file["id"], path, file.get("md5Checksum") or file["modifiedTime"], file["webViewLink"], memo=memo)

    def _root(self, id: str) -> list[str] | None:
        try:
            found = self._drive.get(f"files/{id}", fields="id,name,driveId", **_EVERYWHERE)
        except Refused:
            return None
        drive = found.get("driveId", "")
        name = self._drive.get(f"drives/{drive}")["name"] if drive == found["id"] else found["name"]
        return [found["id"], as_name(name), drive]

    def _shared_drives(self) -> list[Folder]:
        return [Folder(one["id"], one["name"]) for one in self._all(self._drive, "drives", "drives", pageSize=100)]

    @staticmethod
    def _all(api: Api, path: str, name: str, **parameters: Any) -> Iterator[dict[str, Any]]:
        found: dict[str, Any] = {"nextPageToken": None}
        while "nextPageToken" in found:
            found = api.get(path, pageToken=found["nextPageToken"], **parameters)
            yield from found.get(name, ())

    @cached_property
    def _drive(self) -> Api:
        return self._api("https://www.googleapis.com", "/drive/v3/", "drive.readonly")

    @cached_property
    def _directory(self) -> Api:
        return self._api("https://admin.googleapis.com", "/admin/directory/v1/", "admin.directory.group.readonly")

    def _api(self, host: str, path: str, scope: str) -> Api:
        return Api(self.remote, (settings.GOOGLE_URL or host) + path, partial(self._sign_in, scope))

    def _sign_in(self, scope: str) -> dict[str, str]:
        """The key names an address for tokens too, which is not trusted."""
        try:
            key = json.loads(self.options.key.get_secret_value())
            signer, now = crypt.RSASigner.from_service_account_info(key), int(time.time())
        except (ValueError, TypeError):
            raise SourceFailed(
                "This is no service account key. Paste the whole JSON file.", code="credentials"
            ) from None
        claims = {"iss": key["client_email"], "sub": self.options.user, "scope": _SCOPE + scope, "aud": _TOKENS}
        assertion = jwt.encode(signer, claims | {"iat": now, "exp": now + 3600}).decode()
        form = {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion}
        return bearer(
            self.remote.send("POST", f"{settings.GOOGLE_URL}/token" if settings.GOOGLE_URL else _TOKENS, data=form)
        )


def _name(permission: dict[str, Any]) -> str:
    """Whom a permission lets read. A link, a view of the name alone and a permission that has run out grant nothing."""
    ends = permission.get("expirationTime")
    if (
        permission.get("deleted")
        or permission.get("view")
        or (ends and datetime.fromisoformat(ends) < datetime.now(UTC))
    ):
        return ""
    kind, address = permission["type"], permission.get("emailAddress", "").lower()
    if kind in ("user", "group"):
        return address and (address if kind == "user" else f"group:{address}")
    if not permission.get("allowFileDiscovery"):
        return ""
    return ANYONE if kind == "anyone" else f"@{permission['domain']}"

"""The document libraries of SharePoint, and OneDrive, through Microsoft Graph."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from django.conf import settings
from pydantic import Field, SecretStr

from sources.connectors.base import Connector, Entry, Folder, Page, Settings, as_name, is_document
from sources.problems import Refused
from sources.remote import Api, bearer
from tenants.mirrors import Readers

_GRAPH = "https://graph.microsoft.com"
_ALL_STAFF = "staff:"
_PERSON = "$select=mail,accountEnabled,userType"

Thing = dict[str, Any]


class SharePoint(Connector):
    label = "SharePoint and OneDrive"
    guide = (
        "In Microsoft Entra, register an application and make a client secret for it.",
        "Give it the application permissions Sites.Read.All, GroupMember.Read.All and User.Read.All, and consent.",
    )
    has_permissions = True

    class Options(Settings):
        tenant: str = Field(title="Directory (tenant) id", pattern=r"^[\w.-]+$")
        client_id: str = Field(title="Application (client) id")
        client_secret: SecretStr = Field(title="Client secret")
        folders: list[str] = Field([], description="Ids of libraries. By default, all but people's OneDrives.")

    _has_gaps = False

    def folders(self) -> list[Folder]:
        return [Folder(drive["id"], name) for drive, name in self._drives()]

    def pages(self, checkpoint: Any) -> Iterator[Page]:
        """`waiting` holds each library's id and name, and its next link."""
        if (waiting := checkpoint) is None:
            chosen = self.options.folders
            waiting = [
                [drive["id"], name, f"drives/{drive['id']}/root/delta"]
                for drive, name in self._drives()
                if (drive["id"] in chosen if chosen else drive["driveType"] == "documentLibrary")
            ]
            yield Page([], waiting or None, has_gaps=len(waiting) < len(set(chosen)) if chosen else self._has_gaps)
        while waiting:
            drive, name, link = waiting[0]
            found = self._api.get(link)
            present = [item for item in found["value"] if "deleted" not in item]
            self._folders |= {(drive, item["id"]): item for item in present if "file" not in item}
            waiting[:1] = [[drive, name, link]] if (link := found.get("@odata.nextLink")) else []
            files = (item for item in present if "file" in item and is_document(item["name"]))
            yield Page([self._entry(drive, name, file) for file in files], waiting or None)

    def fetch(self, entry: Entry) -> bytes:
        return self._api.send("GET", f"{entry.id}/content").content

    def readers(self, entry: Entry) -> Readers:
        return (frozenset(name for given in self._all(f"{entry.id}/permissions") for name in _names(given)),)

    def members(self, group: str) -> Iterable[str]:
        kind, _, id = group.partition(":")
        if kind == "user":
            people: Iterable[Thing] = [self._api.get(f"users/{id}?{_PERSON}")]
        elif kind in ("group", "owners"):
            people = self._all(f"groups/{id}/{'owners' if kind == 'owners' else 'transitiveMembers'}?{_PERSON}")
        else:
            people = (person for person in self._all(f"users?{_PERSON}") if person.get("userType") == "Member")
        users = (one for one in people if one.get("@odata.type", ".user").endswith(".user"))  # not inner groups
        return [one.get("mail") or "" for one in users if one.get("accountEnabled") is not False]

    def _entry(self, drive: str, name: str, file: Thing) -> Entry:
        path = f"{name}/{self._path(drive, file)}"
        version = file["file"].get("hashes", {}).get("quickXorHash") or file.get("cTag") or file["eTag"]
        return Entry(f"drives/{drive}/items/{file['id']}", path, version, file["webUrl"])

    def _path(self, drive: str, item: Thing) -> str:
        """The listing gives no paths, only each thing's parent."""
        id = item["parentReference"]["id"]
        if (drive, id) not in self._folders:
            self._folders[drive, id] = self._api.get(f"drives/{drive}/items/{id}")
        parent = self._folders[drive, id]
        return ("" if "root" in parent else f"{self._path(drive, parent)}/") + as_name(item["name"])

    @cached_property
    def _folders(self) -> dict[tuple[str, str], Thing]:
        return {}

    def _drives(self) -> Iterator[tuple[Thing, str]]:
        for site in self._all("sites/getAllSites"):
            try:
                drives = list(self._all(f"sites/{site['id']}/drives"))
            except Refused as refusal:  # the list holds sites that are locked or closed to us
                self._has_gaps |= refusal.http_status not in (403, 404, 410, 423)
                continue
            yield from ((drive, f"{as_name(site.get('name') or 'Site')}/{as_name(drive['name'])}") for drive in drives)

    def _all(self, link: str) -> Iterator[Thing]:
        while link:
            found = self._api.get(link)
            yield from found["value"]
            link = found.get("@odata.nextLink")

    @cached_property
    def _api(self) -> Api:
        return Api(self.remote, f"{settings.MICROSOFT_URL or _GRAPH}/v1.0/", self._sign_in)

    def _sign_in(self) -> dict[str, str]:
        options, host = self.options, settings.MICROSOFT_URL or "https://login.microsoftonline.com"
        form = {"grant_type": "client_credentials", "scope": f"{_GRAPH}/.default", "client_id": options.client_id}
        form["client_secret"] = options.client_secret.get_secret_value()
        return bearer(self.remote.send("POST", f"{host}/{options.tenant}/oauth2/v2.0/token", data=form))


def _names(permission: Thing) -> Iterator[str]:
    """A link for anyone who has it grants nothing, and neither does a site's own group, which Graph cannot list."""
    ends = datetime.fromisoformat(permission.get("expirationDateTime") or "0001-01-01T00:00:00Z")
    is_open_link = "link" in permission and permission["link"].get("scope") != "users"
    if is_open_link or (ends.year > 1 and ends < datetime.now(UTC)) or not permission.get("roles"):
        return
    for identity in filter(None, [permission.get("grantedToV2"), *permission.get("grantedToIdentitiesV2", ())]):
        login = identity.get("siteUser", {}).get("loginName", "")
        if "spo-grid-all-users" in login:
            yield _ALL_STAFF
        elif id := identity.get("group", {}).get("id"):
            yield f"{'owners' if login.endswith('_o') else 'group'}:{id}"
        elif id := identity.get("user", {}).get("id"):
            yield f"user:{id}"

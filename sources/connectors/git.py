"""A branch of any git repository that is served over HTTP."""

import base64
import io
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from django.conf import settings
from dulwich.client import AbstractHttpGitClient
from dulwich.object_store import iter_tree_contents
from dulwich.refs import Ref
from dulwich.repo import Repo
from pydantic import Field, SecretStr

from infra.ids import new_id
from ingestion.parsers.limits import FILE_BYTES, MB
from sources.connectors.base import Connector, Entry, Folder, Page, Settings, is_document
from sources.problems import Refused, SourceFailed
from sources.remote import Remote, checked

_LARGEST_SNAPSHOT = 1024 * MB
_KEPT_SECONDS = 6 * 3600  # for a copy that a sync has left behind
_LFS_POINTER = b"version https://git-lfs"


class Git(Connector):
    label = "Git repository"
    guide = (
        "Copy the repository's HTTPS address.",
        "If it is private, make a token that can only read its contents, and enter that as the password.",
    )
    folders_field, address_fields, has_stable_ids = "paths", ("url",), False

    class Options(Settings):
        url: str = Field(title="Address")
        branch: str = Field("", title="Branch", description="By default, the repository's own.")
        username: str = Field("", title="User name")
        password: SecretStr = Field(SecretStr(""), title="Password or token")
        paths: list[str] = Field([], description="Folders, files or patterns such as docs/*.md. By default, all.")

    def folders(self) -> list[Folder]:
        tops = {path.partition("/")[0] for path, _ in self._files() if "/" in path}
        return [Folder(name, name) for name in tops]

    def pages(self, checkpoint: Any) -> Iterator[Page]:
        commit = self._head[1]
        if commit == self.context.snapshot:
            yield Page([], snapshot=commit, is_unchanged=True)
        else:
            chosen = ((path, blob) for path, blob in self._files() if self._is_chosen(path))
            yield Page([Entry(path, path, blob, self._link(path)) for path, blob in chosen], snapshot=commit)

    def fetch(self, entry: Entry) -> bytes:
        try:
            data = self._copy[entry.version.encode()].as_raw_string()
        except KeyError:
            raise Refused("It has changed again since it was listed. The next sync will fetch it.") from None
        if len(data) > FILE_BYTES or data.startswith(_LFS_POINTER):
            raise Refused(f"It is in Git LFS, or is over {FILE_BYTES // MB} MB. Upload it by hand.")
        return data

    def reference(self, entry: Entry) -> str:
        return self._commit

    def finish(self) -> None:
        if copy := vars(self).pop("_copy", None):
            copy.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _is_chosen(self, path: str) -> bool:
        wanted = [one.strip("/") for one in self.options.paths]
        return not wanted or any(fnmatchcase(path, one) or path.startswith(f"{one}/") for one in wanted)

    def _link(self, path: str) -> str:
        """GitHub, GitLab and Bitbucket by their names; Gitea and Forgejo otherwise."""
        base = self.options.url.rstrip("/").removesuffix(".git")
        routes = {"github": "blob", "gitlab": "-/blob", "bitbucket": "src"}
        route = next((route for name, route in routes.items() if name in urlsplit(base).netloc), "src/branch")
        return f"{base}/{route}/{quote(self._head[0])}/{quote(path)}"

    def _files(self) -> Iterator[tuple[str, str]]:
        """Paths and blobs, without links and submodules."""
        self._commit = self._head[1]
        for file in iter_tree_contents(self._copy.object_store, self._copy[self._commit.encode()].tree):
            if stat.S_ISREG(file.mode) and is_document(path := file.path.decode(errors="replace")):
                yield path, file.sha.decode()

    @cached_property
    def _commit(self) -> str:
        """The one that was listed, while this machine has it."""
        listed = self.context.snapshot
        return listed if listed and (self._folder / listed).exists() else self._head[1]

    @cached_property
    def _client(self) -> "_Client":
        login = f"{self.options.username or 'git'}:{(password := self.options.password.get_secret_value())}"
        headers = {"Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"} if password else {}
        return _Client(self.options.url, self.remote, headers)

    @cached_property
    def _head(self) -> tuple[str, str]:
        """The branch and its commit."""
        found = self._client.get_refs(self._client.path)
        ref = Ref(f"refs/heads/{self.options.branch}".encode() if self.options.branch else b"HEAD")
        if not (commit := found.refs.get(ref)):
            raise SourceFailed("The repository has no such branch, or is empty. Check the branch.", code="no_branch")
        return found.symrefs.get(ref, ref).decode().removeprefix("refs/heads/"), commit.decode()

    @property
    def _folder(self) -> Path:
        return settings.DATA_DIR / "repositories" / self.context.source_id

    @cached_property
    def _copy(self) -> Any:
        """The one commit, without its history. It is deleted when all has been fetched."""
        if not (place := self._folder / self._commit).exists():
            _sweep(self._folder.parent)
            (draft := self._folder / new_id()).mkdir(parents=True)
            wanted: Any = [self._commit.encode()]
            with Repo.init_bare(str(draft)) as repository:
                self._client.fetch(self._client.path, repository, lambda *_, **__: wanted, depth=1)
            draft.rename(place)
        return Repo(str(place))


def _sweep(folder: Path) -> None:
    for old in folder.glob("*"):
        if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
            shutil.rmtree(old, ignore_errors=True)


class _Reply(io.BytesIO):
    content_type: str | None
    redirect_location: str


class _Client(AbstractHttpGitClient):
    """dulwich's protocol over our own HTTP, which checks every address."""

    def __init__(self, url: str, remote: Remote, login: dict[str, str]) -> None:
        super().__init__(url)
        self.path, self._remote, self._login, self._origin = (
            urlsplit(url).path.encode(),
            remote,
            login,
            urlsplit(url)[:2],
        )

    def _http_request(
        self, url: str, headers: Any = None, data: Any = None, raise_for_status: bool = True
    ) -> tuple[Any, Callable[[int], bytes]]:
        body = data if data is None or isinstance(data, bytes) else b"".join(data)
        headers = {**(headers or {}), **(self._login if urlsplit(url)[:2] == self._origin else {})}
        method = "GET" if body is None else "POST"
        response = checked(self._remote.send(method, url, most=_LARGEST_SNAPSHOT, headers=headers, content=body))
        reply = _Reply(response.content)
        reply.content_type = response.headers.get("Content-Type")
        reply.redirect_location = "" if response.url == url else str(response.url)
        if "x-git" not in (reply.content_type or ""):
            raise SourceFailed("No git repository answers at this address. Check it, and the token.", code="not_git")
        return reply, reply.read

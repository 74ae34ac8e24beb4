"""A real Gitea, a real SeaweedFS and a plain web site. The first two stand behind a relay that can fail for them."""

import hashlib
import uuid

import httpx

from scripts import servers
from tests.standins.sources.shelf import Reply, Shelf


class Relay(Shelf):
    def relayed(self, request):
        found = httpx.request(
            request.method,
            self.real + request.target,
            headers=dict(request.headers),
            content=request.body,
            verify=False,
        )
        return Reply(found.content, found.status_code, {"Content-Type": found.headers.get("Content-Type", "")})


class Gitea(Relay):
    kind = "git"

    def __init__(self, real, folder):
        super().__init__()
        self.real, self.folder, self.repository = real, folder, f"/{servers.USER}/{uuid.uuid4().hex}.git"
        self.token, self._published = servers.PASSWORD, None

    @property
    def settings(self):
        return {"url": self.url + self.repository, "username": servers.USER, "password": servers.PASSWORD}

    def publish(self):
        pointer = "version https://git-lfs.github.com/spec/v1"
        files = {name: pointer if name in self.broken else file.text for name, file in self.files.items()}
        if files != self._published:
            for old in self.folder.rglob("*.md"):
                old.unlink()
            for name, text in files.items():
                (path := self.folder / f"{name}.md").parent.mkdir(exist_ok=True)
                path.write_text(text)
            servers.push(self.folder, self.real + self.repository)
        self._published = files

    def serve(self, request):
        if self.token != servers.PASSWORD:
            request.headers.replace_header("Authorization", "Basic b2xkOm9sZA==")
        self.fetched += ["a pack"] * (b"want " in request.body)
        return self.relayed(request)


class SeaweedFS(Relay):
    kind = "s3"

    def __init__(self, real, client):
        super().__init__()
        self.real, self.client, self.bucket, self._published = real, client, uuid.uuid4().hex, {}
        self.token = servers.SECRET_KEY
        client.create_bucket(Bucket=self.bucket)

    @property
    def settings(self):
        keys = {"access_key": servers.ACCESS_KEY, "secret_key": servers.SECRET_KEY}
        return {"bucket": self.bucket, "endpoint": self.url, **keys}

    def publish(self):
        files = {f"{name}.md": file.text for name, file in self.files.items()}
        for key in self._published.keys() - files.keys():
            self.client.delete_object(Bucket=self.bucket, Key=key)
        for key, text in files.items() - self._published.items():
            self.client.put_object(Bucket=self.bucket, Key=key, Body=text.encode())
        self._published = files

    def serve(self, request):
        if self.token != servers.SECRET_KEY:
            request.target = request.target.replace(servers.ACCESS_KEY, "revoked")
        if name := "/".join(request.steps[1:]).removesuffix(".md"):
            return self.content(self.files.get(name), lambda _: self.relayed(request))
        return self.relayed(request)


class Site(Shelf):
    kind = "web"

    def __init__(self):
        super().__init__()
        self.pages, self.token = {}, ""  # replies by path, beside its files

    @property
    def settings(self):
        return {"url": f"{self.url}/docs/", "crawl": "sitemap"}

    def serve(self, request):
        if request.path in self.pages:
            return self.pages[request.path]
        if request.path == "/sitemap.xml":
            listed = "".join(f"<url><loc>{self.url}/docs/{name}</loc></url>" for name in self.files)
            return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{listed}</urlset>'
        file = self.files.get(request.path.removeprefix("/docs/"))
        tag = file and f'"{hashlib.sha256(file.text.encode()).hexdigest()}"'
        if file and request.headers.get("If-None-Match") == tag and file.name not in self.broken:
            return Reply("", 304)
        return self.content(file, lambda file: Reply(f"<html><p>{file.text}</p></html>", headers={"ETag": tag}))

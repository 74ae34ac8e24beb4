"""One web page to watch, or a site by its sitemap or its links."""

import hashlib
import time
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal
from urllib.parse import unquote, urljoin, urlsplit

import httpx
import lxml.etree
from protego import Protego
from pydantic import Field

from infra.outbound import USER_AGENT, PrivateAddress
from ingestion.parsers.limits import MB
from sources import web_pages
from sources.connectors.base import Connector, Entry, Folder, Page, Settings, as_name, is_document
from sources.problems import Refused, SourceFailed
from sources.remote import checked

_AT_ONCE = 20
_MOST_SITEMAPS, _LARGEST_SITEMAP = 200, 50 * MB
_MOST_LINKS, _LONGEST_DELAY = 1000, 10
_SHRUNK, _BELIEVED_AFTER = 0.2, 3 * 24 * 3600  # a share of its former length, and seconds
_NOT_PAGES = (
    ".png",
    ".jpg",
    ".jpeg",
    ".gif",
    ".svg",
    ".webp",
    ".ico",
    ".css",
    ".js",
    ".mp4",
    ".mp3",
    ".xml",
    ".zip",
    ".gz",
)
_OBSTACLE = (
    "A challenge, a sign-in or an error came in its place, so its last text was kept. Ask the site to let us in."
)
_FORBIDDEN = "The site's robots.txt does not allow it to be read. Ask the site's owner, or upload the page by hand."


class Web(Connector):
    label = "Web page or site"
    guide = (
        "Copy the address of a public page, such as a vendor's list of sub-processors.",
        "To read a whole site, give the address that all its pages begin with.",
    )
    folders_field, address_fields, has_stable_ids = "", ("url",), False

    class Options(Settings):
        url: str = Field(title="Address")
        crawl: Literal["page", "sitemap", "links"] = Field(
            "page", title="What to read", description="That page alone, or those below it by the sitemap or by links."
        )
        vendor: str = Field(
            "", title="Vendor", max_length=200, description="Whose page it is, as your contracts name them."
        )
        max_pages: int = Field(1000, title="Most pages", ge=1, le=20_000)

    def folders(self) -> list[Folder]:
        if self.options.crawl == "sitemap":
            if not self._in_sitemaps():
                raise Refused("The sitemap lists no page below this address. Check it, or follow the site's links.")
        elif (entry := self._look(self.options.url)) is None or entry.problem:
            raise Refused(entry.problem if entry else "There is no page at this address. Check it.")
        return []

    def pages(self, checkpoint: Any) -> Iterator[Page]:
        crawl, most = self.options.crawl, self.options.max_pages
        found, at = checkpoint or (self._in_sitemaps() if crawl == "sitemap" else [self.options.url], 0)
        known, has_gaps = set(found), False
        while at < (end := min(at + _AT_ONCE, len(found), most)):
            entries = [entry for url in found[at:end] if (entry := self._look(url))]
            if at == 0 and crawl != "sitemap" and entries and entries[0].problem:
                raise SourceFailed(entries[0].problem, code="refused")
            for entry in entries if crawl == "links" else ():
                has_gaps |= bool(entry.problem) and "links" not in entry.memo
                found += (fresh := [url for url in entry.memo.get("links", ()) if url not in known])
                known.update(fresh)
            at = end
            # Past the limit, what is missing may only have been pushed out, so the known pages are still looked at.
            if at == most < len(found):
                found[most:] = [url for url in found[most:] if self.context.last_entry(url)]
                most = len(found)
            yield Page(entries, [found, at] if at < min(len(found), most) else None, has_gaps)

    def fetch(self, entry: Entry) -> bytes:
        response = checked(self._get(entry.id))
        if not _is_html(response):
            return response.content
        if (page := web_pages.of(response.text, str(response.url))).is_an_obstacle:
            raise Refused(_OBSTACLE)
        return page.content

    def _look(self, url: str) -> Entry | None:
        """None if it is gone. Any other failure proves nothing."""
        last = self.context.last_entry(url) or Entry(url, _path(url, is_html=True), "", url)
        validators = {"If-None-Match": last.memo.get("etag"), "If-Modified-Since": last.memo.get("modified")}
        try:
            response = self._get(url, {name: value for name, value in validators.items() if value})
            if response.status_code == 304:
                return replace(last, problem="")
            return None if response.status_code in (404, 410) else self._entry(checked(response), last)
        except (Refused, PrivateAddress) as refusal:
            return replace(last, problem=refusal.message)

    def _entry(self, response: httpx.Response, last: Entry) -> Entry | None:
        url = str(response.url)
        id = url if response.extensions["has_moved"] else last.id
        if id != last.id and self.options.crawl != "page" and last.id != self.options.url and not self._is_within(url):
            return None
        memo: dict[str, Any] = {"etag": response.headers.get("ETag"), "modified": response.headers.get("Last-Modified")}
        id = last.id if self.options.crawl == "page" else id
        if not _is_html(response):
            path = _path(id, is_html=False)
            return (
                Entry(id, path, hashlib.sha256(response.content).hexdigest(), url, memo=memo)
                if is_document(path)
                else None
            )
        page = web_pages.of(response.text, url)
        if page.is_an_obstacle or response.headers.get("cf-mitigated"):
            raise Refused(_OBSTACLE)
        since = last.memo.get("shrunk_at", time.time())
        if page.length < _SHRUNK * last.memo.get("length", 0) and time.time() - since < _BELIEVED_AFTER:
            said = "It has lost most of its text, so the last was kept. If it stays so for three days, it is believed."
            return replace(last, memo=last.memo | {"shrunk_at": since}, problem=said)
        links = [link for link in dict.fromkeys(page.links) if self.options.crawl == "links" and self._is_wanted(link)]
        return Entry(
            id,
            _path(id, is_html=True),
            page.mark,
            url,
            memo=memo | {"length": page.length, "links": links[:_MOST_LINKS]},
        )

    def _get(self, url: str, headers: dict[str, str] | None = None) -> httpx.Response:
        """Redirects are followed here, since robots.txt has a say in each step."""
        has_moved = True
        for step in range(10):
            robots = self._robots(url)
            if not robots.can_fetch(url, USER_AGENT):
                raise Refused(_FORBIDDEN)
            time.sleep(min(robots.crawl_delay(USER_AGENT) or 0, _LONGEST_DELAY))
            response = self.remote.send("GET", url, follow=False, headers=headers)
            if response.next_request is None:
                response.extensions["has_moved"] = has_moved and step > 0
                if response.status_code == 401:
                    raise Refused(_OBSTACLE)
                return response
            url, has_moved = str(response.next_request.url), has_moved and response.status_code in (301, 308)
        raise Refused("It redirects in a circle. Tell the site's owner.")

    @cached_property
    def _known_robots(self) -> dict[str, Protego]:
        return {}

    def _robots(self, url: str) -> Protego:
        if (address := urljoin(url, "/robots.txt")) not in self._known_robots:
            response = self.remote.send("GET", address, most=MB)
            if response.is_server_error:
                raise SourceFailed(
                    "The site's robots.txt cannot be read now. It will be tried again.", code="unreachable"
                )
            self._known_robots[address] = Protego.parse(response.text if response.is_success else "")
        return self._known_robots[address]

    def _in_sitemaps(self) -> list[str]:
        start = self.options.url
        named = [start] if _is_a_sitemap(start) else list(self._robots(start).sitemaps)
        sitemaps, urls = named or [urljoin(start, "/sitemap.xml")], dict[str, None]()
        for at, sitemap in enumerate(sitemaps):  # which grows
            xml = self.remote.get(sitemap, most=_LARGEST_SITEMAP).content
            xml = zlib.decompressobj(31).decompress(xml, _LARGEST_SITEMAP) if xml.startswith(b"\x1f\x8b") else xml
            root = lxml.etree.fromstring(xml.strip(), lxml.etree.XMLParser(resolve_entities=False))
            if not root.tag.endswith(("urlset", "sitemapindex")) or at >= _MOST_SITEMAPS:
                raise Refused("The site has no sitemap that can be read. Follow its links instead.")
            inner = ((one.text or "").strip() for one in root.iterfind("{*}sitemap/{*}loc"))
            sitemaps += [one for one in inner if one not in sitemaps]
            listed = ((one.text or "").strip() for one in root.iterfind("{*}url/{*}loc"))
            urls |= dict.fromkeys(filter(self._is_wanted, listed))
        return list(urls)

    def _is_within(self, url: str) -> bool:
        start, own = urlsplit(self.options.url), urlsplit(url)
        folder = start.path.rpartition("/")[0] if "." in start.path.rpartition("/")[2] else start.path.rstrip("/")
        is_same_host = own.netloc.removeprefix("www.") == start.netloc.removeprefix("www.")
        return own.scheme in ("http", "https") and is_same_host and f"{own.path}/".startswith(f"{folder}/")

    def _is_wanted(self, url: str) -> bool:
        is_a_page = len(url) < 2000 and self._is_within(url) and not urlsplit(url).path.lower().endswith(_NOT_PAGES)
        return is_a_page and self._robots(url).can_fetch(url, USER_AGENT)


def _is_a_sitemap(url: str) -> bool:
    return urlsplit(url).path.endswith((".xml", ".xml.gz"))


def _is_html(response: httpx.Response) -> bool:
    return "html" in response.headers.get("Content-Type", "text/html")


def _path(url: str, *, is_html: bool) -> str:
    parts = urlsplit(url)
    path = "/".join(as_name(unquote(step)) for step in parts.path.split("/") if step) or "index"
    path += f" ({as_name(unquote(parts.query))})" if parts.query and is_html else ""
    return f"{path}.html" if is_html and not path.endswith((".html", ".htm")) else path

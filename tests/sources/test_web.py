"""Web pages, and the guard on addresses. Every address here is that of a server which the test has started."""

import gzip
from ipaddress import ip_address

import pytest

from infra import outbound
from tests.people import error_of
from tests.standins.sources.real import Site
from tests.standins.sources.shelf import Reply

pytestmark = pytest.mark.slow


def page(rows="<tr><td>Nimbus Hosting<td>Germany", banner="Join our webinar!", time="10:15:02"):
    table = f"<table><tr><th>Name of sub-processor<th>Location{rows}</table>"
    return (
        f'<html><div class="promo-banner">{banner}</div><h1>Who helps us</h1>{table}<p>Generated at {time}</p></html>'
    )


def watch(source, **settings):
    source.shelf.pages["/list"] = page()
    return source.connect(settings={"url": f"{source.shelf.url}/list", "crawl": "page", **settings})


def test_a_vendors_page_gives_its_facts_and_only_a_real_edit_is_a_change(source, shelf):
    watch(source, vendor="Quillpost")
    facts = source.admin.tool("find_facts", subject="Quillpost")
    assert [(fact["predicate"], fact["object"]) for fact in facts] == [("DEPENDS_ON", "Nimbus Hosting")]
    shelf.pages["/list"] = page(banner="Sale ends soon", time="11:40:59")
    source.sync()
    assert source.admin.listed("changes") == [] and source.documents()["list"]["version"] == 1
    shelf.pages["/list"] = page("<tr><td>Nimbus Hosting<td>India")
    source.sync()
    assert "India" in source.admin.listed("changes")[0]["summary"]


@pytest.mark.parametrize(
    "reply",
    [
        "<html><h1>We are down for maintenance</h1></html>",
        '<html><h1>Welcome back</h1><input type="password"></html>',
        "<html><script>render()</script></html>",
        "<html><p>Oops.</p></html>",
        Reply("", 404),
    ],
)
def test_nothing_that_comes_in_a_pages_place_replaces_it(source, shelf, reply):
    watch(source)
    shelf.pages["/list"] = reply
    assert source.sync()["state"] in ("failed", "needs_confirmation") and "Nimbus" in source.texts()["list"]


def test_links_are_followed_within_the_site_and_robots_txt_is_obeyed(source, shelf):
    links = "".join(f'<a href="{target}">go</a> ' for target in ("a#top", "closed", "../shop", "old", "logo.png"))
    shelf.pages = {
        "/docs/": f"<html><p>Start. {links}</p></html>",
        "/robots.txt": "User-agent: *\nDisallow: /docs/closed",
    }
    shelf.pages |= {"/docs/old": Reply("", 301, {"Location": "/docs/b"}), "/shop": "<html><p>Buy.</p></html>"}
    for name in ("a", "b", "closed"):
        shelf.put(name, f'Page {name}. <a href="b">b</a>')
    source.connect(settings={"crawl": "links"})
    assert source.documents().keys() == {"docs", "a", "b"} and "closed" not in shelf.fetched
    assert source.sync()["progress"]["stored"] == 3
    shelf.pages["/robots.txt"] = Reply("", 500)
    assert source.sync()["state"] == "failed" and shelf.fetched == []


def test_nested_and_packed_sitemaps_are_found_through_robots_txt(source, shelf):
    shelf.put("a", "Page a.")
    inner = f"<urlset><url><loc>{shelf.url}/docs/a</loc></url></urlset>"
    shelf.pages = {"/robots.txt": f"Sitemap: {shelf.url}/all.xml", "/part.gz": Reply(gzip.compress(inner.encode()))}
    shelf.pages["/all.xml"] = f"<sitemapindex><sitemap><loc>{shelf.url}/part.gz</loc></sitemap></sitemapindex>"
    assert source.connect()["state"] == "ready" and source.texts() == {"a": "Page a."}


def test_a_private_address_is_refused_when_saved_when_redirected_to_and_when_no_longer_listed(source, shelf, settings):
    with Site() as inner:
        for url in (
            inner.url,
            inner.url.replace("127.0.0.1", "localhost"),
            inner.url.replace("127.0.0.1", "2130706433"),
        ):
            for path, kind in (("sources", "web"), ("sources/test", "git")):
                body = {"kind": kind, "name": "In", "settings": {"url": url}, "visibility": "org"}
                assert error_of(source.admin.request("POST", path, body)) == (400, "private_address")
        watch(source)
        shelf.pages["/list"] = Reply("", 302, {"Location": inner.url})
        assert "private address" in source.sync()["error"]["message"] and inner.requests == 0
    settings.SOURCE_HOSTS, shelf.requests = [], 0
    assert source.sync()["state"] == "failed" and shelf.requests == 0


@pytest.mark.parametrize(
    "text", ["10.1.2.3", "100.64.0.9", "::1", "::ffff:192.168.0.1", "64:ff9b::a00:1", "fd00::1", "224.0.0.1"]
)
def test_no_spelling_of_an_inner_address_counts_as_public(text):
    assert not outbound.is_public(ip_address(text))

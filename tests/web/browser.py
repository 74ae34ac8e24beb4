"""A real Chromium, whose pages are watched for console errors, other hosts and faults of accessibility."""

import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
DESKTOP, PHONE = {"width": 1360, "height": 860}, {"width": 375, "height": 740}
PATIENCE = 60_000
_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # no other host can be reached, whatever a page tries
    "--no-proxy-server",
    "--enable-unsafe-swiftshader",  # WebGL without a graphics card
]
_SERIOUS = """async () => (await axe.run({preload: false, resultTypes: ["violations"]})).violations
    .filter(({impact}) => impact === "serious" || impact === "critical")
    .flatMap(({id, nodes}) => nodes.map(({html}) => `${id}: ${html}`))"""

expect.set_options(timeout=PATIENCE)


@contextmanager
def launched():
    choice = os.environ.get("COMPANYMIND_TEST_BROWSER", "")
    path = next(filter(None, map(shutil.which, (choice, *_NAMES))), None)
    if not (path and AXE.exists()):
        why = "run `npm ci` for axe-core" if path else "install Chromium, or set COMPANYMIND_TEST_BROWSER to its path"
        (pytest.fail if choice else pytest.skip)(f"The workspace was not tested in a browser: {why}.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_FLAGS)


@contextmanager
def watched(browser, url, *, expected=(), viewport=DESKTOP, **options):
    """A page that must log no error, beyond those that match `expected`, and ask no other host for anything."""
    faults = []
    with browser.new_context(base_url=url, viewport=viewport, **options) as context:
        context.set_default_timeout(PATIENCE)
        context.on("console", lambda message: message.type == "error" and faults.append(message.text))
        context.on("weberror", lambda failure: faults.append(str(failure.error)))
        context.on("request", lambda request: request.url.startswith((url, "data:")) or faults.append(request.url))
        yield context.new_page()
    unexpected = [fault for fault in faults if not any(re.search(pattern, fault) for pattern in expected)]
    assert not unexpected, unexpected


def flaws(page):
    """Serious findings of axe, and a page that scrolls sideways."""
    page.wait_for_load_state()
    page.evaluate("Promise.all([document.fonts.ready, ...document.getAnimations().map(one => one.cancel())])")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    is_too_wide = page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
    return page.evaluate(_SERIOUS) + ["wider than the window"] * is_too_wide


def sign_in(page, stack):
    """As the sample company's owner, by keyboard."""
    page.goto("/")
    expect(page.get_by_label("E-mail")).to_be_focused()
    page.keyboard.type("demo@larkspur.example")
    page.keyboard.press("Tab")
    page.keyboard.type((stack.folder / "demo_password").read_text().strip())
    page.keyboard.press("Enter")
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()


def ask(page, question):
    """The answer's element."""
    answers = page.get_by_role("article")
    count = answers.count()
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")
    expect(answers).to_have_count(count + 1)
    page.wait_for_load_state()
    return answers.nth(count)


def take_step(page):
    """The next one of the sample company's tour."""
    with page.expect_navigation(url=re.compile("/chat/|/work|/changes/[0-9a-f]{20}|/review")):
        page.get_by_role("button", name=re.compile("^(Ask|Publish|Save|Open):")).first.click()
    if "/review" in page.url:
        expect(page.locator(".suggestion").first).to_contain_text("Harbourlight Clinics Ltd uses")
        page.keyboard.press("a")
        expect(page.locator(".answered")).to_be_visible()
        page.goto("/")


def on_canvas(page, expression):
    """Evaluates with `cy` as the page's Cytoscape, once it is true."""
    script = (
        f"() => {{ const cy = document.querySelector('#canvas .drawing')?._cyreg?.cy; return cy && ({expression}) }}"
    )
    for _ in range(PATIENCE // 100):
        if found := page.evaluate(script):
            return found
        page.wait_for_timeout(100)
    raise AssertionError(f"Never true on the canvas: {expression}")


def click_on_canvas(page, element):
    """With the mouse, where the element is drawn."""
    spot = f"(one => one.nonempty() && (one.isNode() ? one.renderedPosition() : one.renderedMidpoint()))({element})"
    page.locator("#canvas .drawing").click(position=on_canvas(page, spot))

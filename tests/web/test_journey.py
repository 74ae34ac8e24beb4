"""One person's way through the whole product, in Chromium, on a real installation."""

import pytest
from playwright.sync_api import expect

from scripts.stack import running, wait_for
from tests.standins.composio import KEY, Composio
from tests.web.browser import ask, flaws, on_canvas, sign_in, watched

pytestmark = pytest.mark.slow

POLICY = "# Parking\n\nThe garage opens at six. A parking permit costs €{} a month."
QUESTION = "How much does a parking permit cost?"


def policy(price):
    return {"name": "parking.md", "mimeType": "text/markdown", "buffer": POLICY.format(price).encode()}


def test_from_sign_in_to_a_correction_and_an_approval(chromium, model):
    with (
        Composio() as composio,
        running("--demo", COMPOSIO_URL=composio.url, COMPOSIO_KEY=KEY) as stack,
        watched(chromium, stack.url) as page,
    ):
        sign_in(page, stack)
        assert flaws(page) == []

        page.goto("/documents")
        page.get_by_label("Choose files").set_input_files(policy(30))
        expect(page.locator("#documents li", has_text="parking.md")).to_contain_text("Ready")
        assert flaws(page) == []

        page.goto("/")
        ask(page, QUESTION).get_by_role("link", name="Source 1").press("Enter")
        expect(page.get_by_role("dialog").locator("mark")).to_contain_text("costs €30 a month")
        assert flaws(page) == []

        page.get_by_role("link", name="Open the document").click()
        page.get_by_role("link", name="Versions").click()
        page.get_by_label("A new version").set_input_files(policy(45))
        page.get_by_role("button", name="Publish", exact=True).click()
        expect(page.locator(".story ins")).to_have_text("€45")
        expect(page.get_by_text("100% coverage")).to_be_visible()
        assert flaws(page) == []

        page.goto("/")
        correction = ask(page, QUESTION).get_by_role("note")
        expect(correction.locator("dd")).to_contain_text(["€30", "€45", "parking.md, version 2"])
        ask(page, "Which customers depend on Nimbus Inference?")
        assert on_canvas(page, "cy.nodes('.lit[name=\"Fjordline Bank\"]').length") and flaws(page) == []

        composio.connect(page.request.get("/api/v1/me").json()["id"])
        expect(ask(page, "Email sam@example.com saying permits cost more")).to_contain_text("Draft")
        page.get_by_role("button", name="Ask for approval").click()
        expect(page.get_by_text("Waits for approval")).to_be_visible()
        page.goto("/admin/agents/approval/")
        page.get_by_role("link", name="GMAIL_SEND_EMAIL").click()
        expect(page.get_by_role("table", name="What is sent")).to_contain_text("sam@example.com")
        assert flaws(page) == [] and composio.executed == []
        page.get_by_role("button", name="Approve and send").click()
        [sent] = wait_for(lambda: composio.executed, "the approved mail")
        assert "\nPermits cost more.\n" in sent["arguments"]["body"]

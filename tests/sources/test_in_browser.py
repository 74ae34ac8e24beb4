"""Sources as an admin meets them, on the real stack: in the workspace, and on the command line."""

import pytest
from playwright.sync_api import expect

from scripts import servers
from scripts.stack import running
from tests.standins.sources.google import Drive
from tests.web.browser import flaws, launched, watched

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stack(model):
    with Drive() as drive, running(GOOGLE_URL=drive.url, SOURCE_HOSTS="127.0.0.1", READING_MODEL="none") as started:
        started.drive = drive
        yield started


def test_one_command_connects_a_repository_and_a_push_corrects_whoever_asked(stack, gitea, tmp_path):
    api, url = stack.organization(), f"{gitea}/{servers.USER}/handbook.git"
    (page := tmp_path / "travel.md").write_text("# Travel\n\nThe hotel limit is 120 euros a night.")
    servers.push(tmp_path, url)
    with_login = url.replace("://", f"://{servers.USER}:{servers.PASSWORD}@")
    assert "choose who may read" in stack.run("source", "add", with_login, api=api).stderr
    assert (
        stack.run("source", "add", with_login, "--visibility", "org", api=api).stdout == "handbook: ready (1 stored).\n"
    )
    assert "/handbook/src/branch/main/travel.md" in stack.run("ask", "What is the hotel limit?", api=api).stdout
    page.write_text(page.read_text().replace("120", "150"))
    servers.push(tmp_path, url)
    assert stack.run("source", "sync", "handbook", api=api).returncode == 0
    assert "150 euros" in api.listed("inbox")[0]["text"]
    assert "1 document again" in stack.run("reread", api=api).stdout

    stack.succeed("backup", backup := str(tmp_path / "all.zip"), "--org", api.organization)
    assert servers.PASSWORD.encode() not in (tmp_path / "all.zip").read_bytes()
    stack.succeed("restore", backup, "--replace")
    stack.run("source", "sync", "handbook", api=api)
    assert [document["version"] for document in api.listed("documents")] == [2]
    stack.run("source", "remove", "handbook", "--documents", "keep", api=api)
    assert api.listed("sources") == [] and not api.listed("documents")[0]["synced"]


def test_an_admin_is_guided_through_connecting_and_sees_what_failed(stack):
    drive = stack.drive
    drive.put("travel", "The hotel limit is 120 euros a night.")
    drive.put("parking", "Visitors park behind the depot.")
    drive.broken = {"parking"}
    stack.succeed("org", "create", "Acme", "--owner", "owner@acme.example")
    stack.shell("from tenants import signin; signin.set_password('owner@acme.example', 'a-long-test-password')")
    with launched() as chromium, watched(chromium, stack.url) as page:
        page.goto("/sources")
        page.get_by_label("E-mail").fill("owner@acme.example")
        page.get_by_label("Password").fill("a-long-test-password")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Google Drive").click()
        page.get_by_label("Name").fill("Drive")
        page.get_by_label("Service account key").fill("{}")
        page.get_by_label("Act as").fill(drive.settings["user"])
        page.get_by_role("button", name="Test the connection").click()
        expect(page.locator("#tested")).to_contain_text("Paste the whole JSON file")
        page.get_by_label("Service account key").fill(drive.settings["key"])
        page.get_by_role("button", name="Test the connection").click()
        page.get_by_label("Company").check()
        assert flaws(page) == []
        page.get_by_role("button", name="Connect", exact=True).click()
        expect(page.locator("#progress")).to_contain_text("Drive/Company/Policies/parking.md")
        expect(page.locator("#progress .badge")).to_have_text("Ready")
        assert flaws(page) == []
        page.get_by_role("link", name="See those that you may read").click()
        page.get_by_role("link", name="Drive/Company/Policies/travel.md").click()
        expect(page.get_by_role("link", name="Open the original")).to_be_visible()
        expect(page.get_by_role("button", name="Delete")).to_have_count(0)
        page.get_by_role("link", name="Sources").click()
        page.get_by_role("link", name="Drive", exact=True).click()
        page.get_by_label("Delete its documents").check()
        page.get_by_role("button", name="Remove").click()
        page.get_by_role("dialog").get_by_role("button", name="Remove").click()
        expect(page.get_by_role("main")).to_contain_text("No source is connected yet")

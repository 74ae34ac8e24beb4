"""A company rolls it out, on the real stack and in a real browser.

Gitea is both the real OpenID Connect provider and the real git host, and mail goes to a real SMTP server. Slack,
Firebase and Composio are loopback stand-ins.
"""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from scripts import servers
from scripts.stack import Stack, free_port, wait_for
from tests.standins import firebase
from tests.standins.composio import KEY, Composio
from tests.standins.slack_bot import APP_TOKEN, BOT, BOT_TOKEN, Slack, words
from tests.standins.smtp import mail_server
from tests.tenants.test_scim import USER, patch
from tests.web.browser import ask, flaws, launched, watched

pytestmark = pytest.mark.slow

PASSWORD, ADA = "a-long-test-password", "ada@acme.example"
QUESTION = "What is the hotel limit?"


@pytest.fixture(scope="module")
def stack(model, tmp_path_factory):
    with (
        Slack() as slack,
        Composio() as composio,
        firebase.Firebase() as google,
        mail_server(port := free_port()) as mailbox,
    ):
        services = {
            "SLACK_URL": slack.url,
            "COMPOSIO_URL": composio.url,
            "COMPOSIO_KEY": KEY,
            "EMAIL_URL": f"smtp://127.0.0.1:{port}",
        }
        project = {"FIREBASE_PROJECT_ID": firebase.PROJECT, "FIREBASE_API_KEY": "key", "FIREBASE_URL": google.url}
        started = Stack(
            tmp_path_factory.mktemp("stack"), SOURCE_HOSTS="127.0.0.1", READING_MODEL="none", **services, **project
        )
        started.environment |= {"DJANGO_SETTINGS_MODULE": "tests.end_to_end.firebase_settings", "PYTHONPATH": "."}
        started.slack, started.composio, started.mailbox = slack, composio, mailbox
        try:
            started.start()
            yield started
        finally:
            started.stop()


@pytest.fixture(scope="module")
def chromium():
    with launched() as browser:
        yield browser


def window(chromium, stack):
    """It may visit other servers on loopback, and be refused. The MCP client's is gone before it gives an icon."""
    expected = [r"^http://127\.0\.0\.1:", "status of 40[0-4]", "Status Error Code 400", "ERR_CONNECTION_REFUSED"]
    return watched(chromium, stack.url, expected=expected)


def fill(page, fields):
    for label, value in fields.items():
        page.get_by_label(label).fill(value)


def set_up_as_owner(page, stack, gitea):
    """Returns the provisioning token."""
    stack.shell(f"from tenants import signin; signin.set_password('owner@test.example', {PASSWORD!r})")
    page.goto("/settings/sso")
    fill(page, {"E-mail": "owner@test.example", "Password": PASSWORD})
    page.keyboard.press("Enter")
    described = {"name": "CompanyMind", "confidential_client": True, "skip_secondary_authorization": True}
    described["redirect_uris"] = [page.locator(".copyable pre").first.inner_text()]
    client = gitea.post("user/applications/oauth2", json=described).raise_for_status().json()
    issuer = str(gitea.base_url).removesuffix("api/v1/")
    fill(
        page,
        {
            "Issuer": f"{issuer}nowhere",
            "Client id": client["client_id"],
            "Client secret": client["client_secret"],
            "Domains of": "acme.example",
        },
    )
    page.get_by_label("Require it").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_contain_text("did not answer as it should")
    page.get_by_label("Issuer").fill(issuer)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Your sign-in link")).to_be_visible()
    assert flaws(page) == []
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_text("Copy it now")).to_be_visible()
    token = page.locator(".copyable pre").first.inner_text()
    page.get_by_role("link", name="Slack").click()
    fill(page, {"Bot token": BOT_TOKEN, "App-level token": APP_TOKEN})
    page.get_by_role("button", name="Connect", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("Connected to Acme")
    assert flaws(page) == []
    return token


def sign_in_by_provider(page):
    page.goto("/")
    page.get_by_role("link", name="Use single sign-on").click()
    page.get_by_label("Work e-mail").fill(ADA)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Continue to Acme").click()
    page.locator("#user_name").fill("ada")
    page.locator("#password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Authorize Application").click()
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()


def connect_over_mcp(page, stack):
    """With the official client, which has no key. Returns what it found, and the header that it ended up sending."""
    to_open, sent = Queue(), []

    async def open_url(url):
        to_open.put(url)

    async def note(request):
        sent.append(request.headers.get("Authorization"))

    async def session():
        async with (
            httpx2.AsyncClient(
                auth=BrowserAuth("Desk", open_url=open_url), event_hooks={"request": [note]}, timeout=60
            ) as http,
            Client(streamable_http_client(f"{stack.url}/mcp", http_client=http)) as client,
        ):
            assert all(tool.annotations.read_only_hint for tool in (await client.list_tools()).tools)
            return (await client.call_tool("search_documents", {"query": "hotel"})).content[0].text

    with ThreadPoolExecutor(1) as pool:
        found = pool.submit(asyncio.run, asyncio.wait_for(session(), 90))
        page.goto(to_open.get(timeout=60))
        expect(page.get_by_role("heading", level=1)).to_have_text("Let Desk into Acme?")
        assert flaws(page) == []
        page.get_by_role("button", name="Allow reading only").click()
        return found.result(), {"Authorization": sent[-1]}


def test_someone_is_provisioned_signs_in_asks_in_slack_is_corrected_and_is_locked_out(stack, chromium, gitea, tmp_path):
    api, slack = stack.organization("Acme"), stack.slack
    host = httpx.Client(base_url=f"{gitea}/api/v1/", auth=(servers.USER, servers.PASSWORD))
    account = {"username": "ada", "email": ADA, "password": PASSWORD, "must_change_password": False}
    host.post("admin/users", json=account).raise_for_status()
    (policy := tmp_path / "travel.md").write_text("# Travel\n\nThe hotel limit is 120 euros a night.")
    servers.push(tmp_path, repository := f"{gitea}/{servers.USER}/handbook.git")
    login = {"url": repository, "username": servers.USER, "password": servers.PASSWORD}
    source = api.json(
        "POST", "sources", json={"kind": "git", "name": "handbook", "settings": login, "visibility": "org"}
    )
    with window(chromium, stack) as page:
        token = set_up_as_owner(page, stack, host)
    scim = httpx.Client(base_url=f"{stack.url}/scim/v2/", headers={"Authorization": f"Bearer {token}"})
    id = scim.post("Users", json={"schemas": [USER], "userName": ADA, "displayName": "Ada"}).json()["id"]
    user = slack.user(ADA)
    api.settle()

    def push_edit(euros):
        policy.write_text(re.sub(r"\d+", euros, policy.read_text()))
        servers.push(tmp_path, repository)
        api.post(f"sources/{source['id']}/sync").raise_for_status()
        api.settle()

    def reply_to(event):
        count = len(slack.messages)
        wait_for(lambda: slack.sockets, "Socket Mode")
        slack.push(event)
        return wait_for(lambda: slack.messages[count:], "a reply in Slack")[0]

    with window(chromium, stack) as page:
        sign_in_by_provider(page)
        answer = reply_to(slack.message(user, f"<@{BOT}> {QUESTION}", slack.channel(user)))
        assert "120 euros" in words(answer) and "handbook/travel.md" in words(answer) and "user" not in answer

        push_edit("150")
        places = {
            (message["channel"], message.get("thread_ts"))
            for message in slack.messages
            if "150 euros" in words(message)
        }
        assert places == {(f"D{user}", None), (answer["channel"], answer["thread_ts"])}
        page.goto("/inbox")
        expect(page.get_by_role("article")).to_contain_text("150 euros")

        page.goto("/settings/keys")
        page.get_by_label("Name of the new key").fill("Script")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Copy it now")).to_be_visible()
        key = {"Authorization": f"Bearer {page.locator('.copyable pre').first.inner_text()}"}
        page.goto("/contracts")
        page.get_by_role("button", name=re.compile("calendar", re.I)).click()
        calendar = page.locator(".copyable pre").first.inner_text()
        found, by_oauth = connect_over_mcp(page, stack)
        assert "150 euros" in found

        def doors():
            listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
            accept = {"Accept": "application/json, text/event-stream"}
            return {
                "workspace": "travel.md" in page.request.get("/documents").text(),
                "key": httpx.get(f"{stack.url}/api/v1/documents", headers=key).is_success,
                "mcp": httpx.post(f"{stack.url}/mcp", json=listing, headers=by_oauth | accept).is_success,
                "calendar": httpx.get(calendar).is_success,
                "slack": "euros" in words(reply_to(slack.message(user, QUESTION))),
            }

        assert all(doors().values())
        scim.patch(f"Users/{id}", json=patch({"op": "replace", "value": {"active": False}})).raise_for_status()
        assert [door for door, opens in doors().items() if opens] == []
        page.goto(f"/sso/{api.organization}")
        expect(page.get_by_role("main")).to_contain_text("no longer a member of Acme")

    push_edit("180")
    assert not any("180 euros" in words(message) for message in slack.messages) and stack.mailbox == []


def test_someone_signs_in_with_firebase_connects_gmail_and_is_mailed_when_a_message_fails(stack, chromium):
    posted = []
    with window(chromium, stack) as page:
        page.on("request", lambda request: request.url.startswith(stack.url) and posted.append(request.post_data))
        page.goto("/sign-in")
        page.get_by_role("link", name="Sign in with Firebase").click()
        fill(page, {"E-mail": "ben@kiln.example", "Password": "wrong"})
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator("#firebase [role=alert]")).to_contain_text("do not match")
        assert flaws(page) == []
        page.get_by_label("Password").fill(firebase.PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("heading", level=1)).to_contain_text("ben@kiln.example")
        assert firebase.PASSWORD not in str(posted)

        page.goto("/settings/accounts")
        gmail = page.get_by_role("listitem").filter(has_text="Gmail")
        gmail.get_by_role("button", name="Connect").click()
        page.get_by_role("link", name="Continue to Gmail").click()
        page.get_by_role("link", name="Allow").click()
        expect(gmail).to_contain_text("Active")

        stack.composio.reply = {"successful": False, "error": "No such mailbox"}
        page.goto("/documents")
        page.locator("input[type=file]").first.set_input_files(
            {"name": "kiln.txt", "mimeType": "text/plain", "buffer": b"It is hot."}
        )
        expect(page.get_by_role("link", name="kiln.txt").first).to_be_visible()
        page.goto("/")
        answer = ask(page, "Email sam@client.example saying the kiln ships today")
        answer.get_by_label("Subject").fill("Your kiln")
        answer.get_by_role("button", name="Approve and send").click()
        expect(answer.get_by_role("status")).to_have_text("Failed")
    [message] = wait_for(lambda: stack.mailbox, "the notice")
    assert (message["To"], message["Subject"]) == ("ben@kiln.example", "CompanyMind: Your request failed")
    assert "Your kiln" in message.get_content() and "No such mailbox" in message.get_content()

"""OAuth for MCP clients, request by request. The official client goes through it in tests/end_to_end."""

from datetime import timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from django.test import Client
from django.utils import timezone

from companymind.api.authentication import scope_for_headers
from infra.errors import Unauthenticated
from infra.oidc import challenge_for
from tenants.models import Connection
from tests.people import Person
from tests.web.pages import words

REDIRECT, VERIFIER = "https://client.example/back", "v" * 50


class App:
    def __init__(self, **described):
        sent = {"client_name": "<b>Desk</b>", "redirect_uris": [REDIRECT, "http://127.0.0.1:1/back"]} | described
        self.registration = Client().post("/oauth/register", sent, "application/json")
        self.id = self.registration.json().get("client_id")

    def query(self, **changes):
        asked = {"client_id": self.id, "response_type": "code", "redirect_uri": REDIRECT, "state": "s&1"}
        asked |= {
            "code_challenge": challenge_for(VERIFIER),
            "code_challenge_method": "S256",
            "resource": "http://testserver/mcp",
        }
        return urlencode(asked | changes)

    def answer(self, person, access="read", **changes):
        url = person.browser().post(f"/oauth/decide?{self.query(**changes)}", {"access": access}).url
        return dict(parse_qsl(urlsplit(url).query))

    def redeem(self, code, **changes):
        sent = {"grant_type": "authorization_code", "client_id": self.id, "code": code, "code_verifier": VERIFIER}
        return Client().post("/oauth/token", sent | changes).json()

    def refresh(self, tokens):
        sent = {"grant_type": "refresh_token", "client_id": self.id, "refresh_token": tokens["refresh_token"]}
        return Client().post("/oauth/token", sent).json()

    def tokens(self, person, access="read"):
        return self.redeem(self.answer(person, access)["code"])


def at_mcp(tokens):
    try:
        return scope_for_headers({"Authorization": f"Bearer {tokens['access_token']}"}, takes_oauth=True)
    except Unauthenticated:
        return None


@pytest.fixture
def app(db):
    return App()


def test_consent_names_the_organisation_and_a_token_works_only_at_mcp(owner, app):
    page = words(owner.browser().get(f"/oauth/authorize?{app.query()}"))
    assert "Let <b>Desk</b> into Acme?" in page and "Allow reading only" in page and "client.example" in page
    assert app.answer(owner, "none") == {"error": "access_denied", "iss": "http://testserver", "state": "s&1"}
    reading, writing = app.tokens(owner), app.tokens(owner, "write")
    assert (at_mcp(reading).read_only, at_mcp(writing).read_only) == (True, False)
    for token in (writing["access_token"], writing["refresh_token"]):
        assert Person(token).request("GET", "me").status_code == 401
    assert at_mcp(app.redeem(app.answer(owner, "write", scope="read")["code"])).read_only


def test_a_faulty_request_is_redirected_nowhere(owner, app):
    faults = [
        {"redirect_uri": "https://evil.example/back"},
        {"code_challenge_method": "plain"},
        {"client_id": "made-up"},
    ]
    for fault in (*faults, {"resource": "https://other.example/mcp"}, {"response_type": "token"}):
        assert owner.browser().get(f"/oauth/authorize?{app.query(**fault)}").status_code == 400
    assert (
        owner.browser().get(f"/oauth/authorize?{app.query(redirect_uri='http://127.0.0.1:5555/back')}").status_code
        == 200
    )
    for uri in ("http://client.example/back", "javascript:alert(1)", "https://a.example/;x *"):
        assert App(redirect_uris=[uri]).registration.json()["error"] == "invalid_redirect_uri"


def test_a_code_needs_its_verifier_and_its_client_and_works_once(owner, app):
    for fault in (
        {"code_verifier": "w" * 50},
        {"client_id": App(client_name="Other").id},
        {"redirect_uri": "https://x.example"},
    ):
        assert app.redeem(app.answer(owner)["code"], **fault)["error"] == "invalid_grant"
    tokens = app.redeem(code := app.answer(owner)["code"])
    assert at_mcp(tokens) and app.redeem(code)["error"] == "invalid_grant" and not at_mcp(tokens)


def test_a_refresh_token_rotates_and_its_reuse_ends_the_connection(owner, app):
    first = app.tokens(owner)
    Connection.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert not at_mcp(first) and at_mcp(second := app.refresh(first))
    assert app.refresh(first)["error"] == "invalid_grant" and not at_mcp(second)


def test_revoking_its_key_or_removing_its_member_ends_a_connection(owner, teammate, app):
    own, theirs = app.tokens(owner), app.tokens(teammate)
    owner.ok("DELETE", f"keys/{at_mcp(own).key.uid}")
    owner.ok("DELETE", f"members/{teammate.member.uid}")
    assert not any(at_mcp(tokens) or "access_token" in app.refresh(tokens) for tokens in (own, theirs))

"""Real RS256 tokens, checked by firebase-admin against a loopback server that stands in for Google's certificates."""

import time

import pytest
from firebase_admin import _token_gen

from scripts.stack import free_port
from tenants import invitations
from tenants.models import Organization, Role, User
from tests.people import Person, error_of
from tests.standins.firebase import OTHER_KEY, PROJECT, Firebase, token


@pytest.fixture(scope="session")
def certificate_url():
    """The SDK keeps the first address that it sees, so the server must outlast the module that started it."""
    with Firebase() as standin:
        yield standin.url


@pytest.fixture(autouse=True)
def firebase(db, settings, monkeypatch, certificate_url):
    settings.FIREBASE_PROJECT_ID = PROJECT
    monkeypatch.setattr(_token_gen, "ID_TOKEN_CERT_URI", certificate_url)


def test_a_first_sign_in_creates_one_personal_organisation():
    first, second = Person(token()).get("me"), Person(token()).get("me")
    assert (first["email"], first["role"]) == ("ada@acme.example", "owner")
    assert first["organization"]["id"] == second["organization"]["id"] == Organization.objects.get().uid


def test_the_graph_is_named_by_our_id_and_never_by_the_tokens():
    assert Person(token(sub="{a}:*\n")).get("me")["organization"]["id"].isalnum()


@pytest.mark.parametrize(
    "make",
    [
        lambda: token(key=OTHER_KEY),
        lambda: token(kid="unknown"),
        lambda: token(key=None, algorithm="none"),
        lambda: token(project="another"),
        lambda: token(sub=""),
        lambda: token(sub="a\0b"),
        lambda: token(firebase={"sign_in_provider": "anonymous"}),
        lambda: token(firebase={"tenant": "other"}),
        lambda: "a.b.c",
        lambda: "W10.W10.W10",
    ],
)
def test_a_bad_token_is_refused(make):
    assert error_of(Person(make()).request("GET", "me")) == (401, "invalid_token")
    assert not User.objects.exists()


def test_an_expired_token_says_so():
    assert error_of(Person(token(iat=1, exp=3601)).request("GET", "me")) == (401, "expired_token")


def test_a_clock_slightly_ahead_is_tolerated():
    assert Person(token(iat=int(time.time()) + 10)).get("me")


def test_unreachable_certificates_are_an_outage_and_not_a_bad_token(settings, monkeypatch):
    settings.FIREBASE_PROJECT_ID = "demo-unreachable"
    monkeypatch.setattr(_token_gen, "ID_TOKEN_CERT_URI", f"http://127.0.0.1:{free_port()}/")
    assert error_of(Person(token(project="demo-unreachable")).request("GET", "me")) == (503, "unavailable")


def test_the_emulator_variable_cannot_switch_verification_off(monkeypatch):
    monkeypatch.setenv("FIREBASE_AUTH_EMULATOR_HOST", f"127.0.0.1:{free_port()}")
    assert error_of(Person(token(key=None, algorithm="none")).request("GET", "me"))[0] == 503


def test_only_a_verified_address_opens_an_existing_account(owner):
    impostor = Person(token(sub="impostor", email="owner@acme.example", email_verified=False)).get("me")
    assert impostor["organization"]["name"] != "Acme" and impostor["email"] is None
    assert Person(token(email="Owner@Acme.example")).get("me")["organization"]["name"] == "Acme"


def test_an_invitation_needs_a_verified_address_and_the_header_picks_the_organisation(owner):
    invitation = {"token": owner.post("invitations", email="ada@acme.example")["token"]}
    unverified = Person(token(sub="other", email_verified=False))
    assert error_of(unverified.request("POST", "invitations/accept", invitation))[0] == 403
    chosen = {"X-Organization": owner.scope.tenant}
    assert error_of(Person(token(), **chosen).request("GET", "me"))[0] == 404
    Person(token()).post("invitations/accept", **invitation)
    assert Person(token(), **chosen).get("me")["role"] == "member"
    assert len(Person(token()).get("organizations")["results"]) == 2


def test_whoever_registered_an_address_without_proof_is_locked_out_by_its_owner(owner):
    _, link = invitations.invite(owner.scope, email="ada@acme.example", role=Role.MEMBER)
    invitations.accept_as_new_user(link, name="Squatter", password="known to the squatter")
    Person(token()).get("me")
    assert not User.objects.get(email="ada@acme.example").has_usable_password()

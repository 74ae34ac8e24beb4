from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from infra.errors import Invalid
from tenants import organizations, signin
from tenants.models import ApiKey, Invitation, Role
from tests.people import Person, error_of, join

PASSWORD = "a long and unusual phrase"


def test_a_key_is_stored_only_as_a_hash_and_stops_working_when_revoked(owner):
    created = owner.post("keys", name="Laptop")
    assert created["key"] not in str(list(ApiKey.objects.values())) + str(owner.get("keys")) + str(owner.get("audit"))
    assert Person(created["key"]).get("me")["email"] == "owner@acme.example"
    owner.ok("DELETE", f"keys/{created['id']}")
    assert error_of(Person(created["key"]).request("GET", "me")) == (401, "invalid_key")


def test_a_read_only_key_reads_and_cannot_mint_a_better_one(owner):
    reader = Person(owner.post("keys", name="Bot", read_only=True)["key"])
    assert reader.ask("Anything?")["status"] == "not_found"
    assert error_of(reader.send("a.md", "text"))[0] == 403
    assert error_of(reader.request("POST", "keys", {"name": "Better"}))[0] == 403


def test_a_key_works_in_its_own_organisation_only(owner, outsider):
    join(outsider, "owner@acme.example", Role.ADMIN)
    assert error_of(Person(owner.key, **{"X-Organization": outsider.scope.tenant}).request("GET", "me"))[0] == 404
    assert [one["organization"]["name"] for one in owner.get("organizations")["results"]] == ["Acme"]


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "invitations", {"email": "new@acme.example"}),
        ("POST", "groups", {"name": "HR"}),
        ("PATCH", "organization", {"name": "Mine"}),
        ("GET", "audit", None),
        ("GET", "invitations", None),
    ],
)
def test_managing_people_needs_an_admin(teammate, method, path, body):
    assert error_of(teammate.request(method, path, body)) == (403, "forbidden")


def test_an_admin_cannot_make_or_unmake_an_owner(owner):
    admin = join(owner, "admin@acme.example", Role.ADMIN)
    assert error_of(admin.request("PATCH", f"members/{admin.member.uid}", {"role": "owner"}))[0] == 403
    assert error_of(admin.request("DELETE", f"members/{owner.member.uid}"))[0] == 403
    assert error_of(admin.request("POST", "invitations", {"email": "x@acme.example", "role": "owner"}))[0] == 403


def test_the_last_owner_stays(owner, teammate):
    assert error_of(owner.request("PATCH", f"members/{owner.member.uid}", {"role": "admin"}))[0] == 409
    owner.ok("PATCH", f"members/{teammate.member.uid}", {"role": "owner"})
    owner.ok("DELETE", f"members/{owner.member.uid}")
    assert [member["email"] for member in teammate.get("members")["results"]] == ["teammate@acme.example"]


def test_a_removed_members_keys_stay_dead_if_they_return(owner, teammate):
    owner.ok("DELETE", f"members/{teammate.member.uid}")
    join(owner, "teammate@acme.example", Role.VIEWER)
    assert error_of(teammate.request("GET", "me"))[0] == 401


def test_the_audit_log_says_who_did_what_newest_first(owner, teammate):
    owner.ok("PATCH", f"members/{teammate.member.uid}", {"role": "viewer"})
    event = owner.get("audit")["results"][0]
    assert (event["actor"], event["action"], event["target"]) == (
        "owner@acme.example",
        "member.role_changed",
        "teammate@acme.example",
    )


def test_an_invitation_link_makes_an_account_once(owner):
    url, browser = owner.post("invitations", email="New@Acme.example", role="viewer")["url"], Client()
    assert b"too short" in browser.post(url, {"name": "New", "password": "short"}).content
    assert browser.post(url, {"name": "New", "password": PASSWORD}).status_code == 302
    me = browser.get("/api/v1/me").json()
    assert (me["email"], me["role"], me["organization"]["name"]) == ("new@acme.example", "viewer", "Acme")
    assert Client().get(url).status_code == 404


def test_an_invitation_expires(owner):
    url = owner.post("invitations", email="new@acme.example")["url"]
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert Client().get(url).status_code == 404


def test_an_invitation_never_replaces_an_existing_accounts_password(owner, outsider):
    url = outsider.post("invitations", email="owner@acme.example")["url"]
    assert Client().post(url, {"name": "Thief", "password": PASSWORD}).url.startswith("/sign-in")
    assert not Client().login(username="owner@acme.example", password=PASSWORD)


def test_a_visitor_is_led_to_the_form_and_a_session_needs_its_csrf_token(owner):
    signin.set_password("owner@acme.example", PASSWORD)
    browser = Client(enforce_csrf_checks=True)
    assert b'type="password"' in browser.get("/", follow=True).content
    form = {"username": "OWNER@acme.example", "csrfmiddlewaretoken": browser.cookies["csrftoken"].value}
    assert b"do not match" in browser.post("/sign-in", form | {"password": "wrong"}).content
    assert b"Acme" in browser.post("/sign-in", form | {"password": PASSWORD}, follow=True).content
    assert error_of(browser.post("/api/v1/ask", {"question": "Hi"}, "application/json"))[0] == 403
    headers = {"X-CSRFToken": browser.cookies["csrftoken"].value}
    assert browser.post("/api/v1/ask", {"question": "Hi"}, "application/json", headers=headers).status_code == 200


def test_an_address_too_long_to_store_is_refused(db):
    with pytest.raises(Invalid, match="254"):
        organizations.vouched_user("a" * 300 + "@acme.example")

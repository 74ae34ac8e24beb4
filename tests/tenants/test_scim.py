"""SCIM: the RFCs as scim2-tester checks them, and what Okta and Entra really send."""

import json

import pytest
from django.core.handlers.wsgi import WSGIHandler
from django.test import Client
from scim2_client.engines.wsgi import WSGISCIMClient
from scim2_tester import Status, check_server

from impact import reminders
from tenants.models import Role
from tests.people import error_of, join

USER, GROUP = (f"urn:ietf:params:scim:schemas:core:2.0:{name}" for name in ("User", "Group"))
ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"


def patch(*operations):
    return {"schemas": ["urn:ietf:params:scim:api:messages:2.0:PatchOp"], "Operations": list(operations)}


class Directory:
    """An organisation's provider, as it calls SCIM."""

    def __init__(self, owner):
        self.token = owner.post("organization/scim-token")["token"]
        self.client = Client(headers={"Authorization": f"Bearer {self.token}"})

    def request(self, method, path, body=None):
        return self.client.generic(
            method, f"/scim/v2/{path}", json.dumps(body) if body else "", "application/scim+json"
        )

    def ok(self, method, path, body=None):
        response = self.request(method, path, body)
        assert response.status_code < 300, response.content
        return response.content and response.json()

    def user(self, name, **more):
        return self.ok("POST", "Users", {"schemas": [USER], "userName": name, "active": True, **more})["id"]

    def group(self, name, *ids):
        return self.ok(
            "POST", "Groups", {"schemas": [GROUP], "displayName": name, "members": [{"value": id} for id in ids]}
        )["id"]

    def set_active(self, id, value):
        return self.ok("PATCH", f"Users/{id}", patch({"op": "replace", "value": {"id": id, "active": value}}))

    def members(self, group):
        return {member["value"] for member in self.ok("GET", f"Groups/{group}").get("members", ())}


@pytest.fixture
def scim(owner):
    return Directory(owner)


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_it_passes_scim2_tester(scim):
    client = WSGISCIMClient(
        WSGIHandler(), "http://testserver/scim/v2", headers={"Authorization": f"Bearer {scim.token}"}
    )
    results = check_server(client, seed=1)
    faults = [(one.title, one.reason) for one in results if one.status in (Status.ERROR, Status.CRITICAL)]
    assert faults == [] and len(results) > 200


def test_okta(owner, scim):
    assert scim.ok("GET", 'Users?filter=userName eq "ada@acme.example"&startIndex=1&count=100')["totalResults"] == 0
    ada = {"schemas": [USER], "userName": "Ada@acme.example", "name": {"givenName": "Ada", "familyName": "Okafor"}}
    ada |= {"displayName": "Ada Okafor", "password": "never-kept", "groups": [], "active": True}
    created = scim.request("POST", "Users", ada)
    assert (created.status_code, created["Content-Type"]) == (
        201,
        "application/scim+json",
    ) and "never-kept" not in created.text
    assert scim.request("POST", "Users", ada | {"userName": "ADA@acme.example"}).json()["scimType"] == "uniqueness"
    id, ben = created.json()["id"], scim.user("ben@acme.example")
    assert [one["id"] for one in scim.ok("GET", 'Users?filter=userName eq "ada@ACME.example"')["Resources"]] == [id]
    assert [one["id"] for one in scim.ok("GET", "Users?startIndex=3&count=1")["Resources"]] == [ben]

    group = scim.group("Legal", id, ben)
    replaced = scim.ok("PUT", f"Users/{id}", scim.ok("GET", f"Users/{id}") | {"displayName": "Ada Marsh"})
    assert replaced["groups"][0]["display"] == "Legal" and replaced["name"]["givenName"] == "Ada"
    scim.ok("PATCH", f"Groups/{group}", patch({"op": "replace", "value": {"id": group, "displayName": "Law"}}))
    scim.ok("PATCH", f"Groups/{group}", patch({"op": "remove", "path": f'members[value eq "{ben}"]'}))
    assert [(one["name"], one["members"]) for one in owner.listed("groups")] == [("Law", [id])]
    assert scim.set_active(ben, False)["active"] is False
    assert {one["email"]: one["name"] for one in owner.listed("members")} == {
        "ada@acme.example": "Ada Marsh",
        "owner@acme.example": "",
    }


def test_entra(owner, scim):
    assert all("Resources" in scim.ok("GET", name) for name in ("Schemas", "ResourceTypes"))
    id = scim.user(
        "ada@acme.example", externalId="e1", schemas=[USER, ENTERPRISE], roles=[], **{ENTERPRISE: {"department": "Law"}}
    )
    ben = scim.user("ben@acme.example")
    changed = scim.ok(
        "PATCH",
        f"Users/{id}",
        patch(
            {"op": "Add", "path": 'emails[type eq "work"].value', "value": "ada.o@acme.example"},
            {"op": "Replace", "path": f"{ENTERPRISE}:department", "value": "Legal"},
            {"op": "Add", "path": f"{ENTERPRISE}:manager", "value": ben},
        ),
    )
    assert (
        changed["emails"] == [{"type": "work", "value": "ada.o@acme.example"}]
        and changed[ENTERPRISE]["department"] == "Legal"
    )
    pathless = {'emails[type eq "work"].value': "ada@acme.example", ENTERPRISE: {"manager": id}}
    changed = scim.ok("PATCH", f"Users/{id}", patch({"op": "replace", "value": pathless}))
    assert (changed["emails"][0]["value"], changed[ENTERPRISE]["manager"]["value"]) == ("ada@acme.example", id)
    assert scim.ok("GET", 'Users?filter=externalId eq "e1"')["totalResults"] == 1

    group = scim.group("Legal")
    scim.ok(
        "PATCH",
        f"Groups/{group}",
        patch({"op": "Add", "path": "members", "value": [{"$ref": None, "value": one} for one in (id, ben)]}),
    )
    scim.ok(
        "PATCH", f"Groups/{group}", patch({"op": "Remove", "path": "members", "value": [{"$ref": None, "value": ben}]})
    )
    assert scim.members(group) == {id}
    [found] = scim.ok("GET", 'Groups?excludedAttributes=members&filter=displayName eq "Legal"')["Resources"]
    assert "members" not in found

    soft_deleted = {"op": "Replace", "path": "userName", "value": f"{'0a' * 16}ada@acme.example"}
    gone = scim.ok("PATCH", f"Users/{id}", patch(soft_deleted, {"op": "Replace", "path": "active", "value": "False"}))
    assert gone["active"] is False and id not in str(owner.listed("members"))
    assert scim.user("ada@acme.example") != id  # someone new has the name, and nothing of the first's
    assert (
        scim.request("DELETE", f"Users/{id}").status_code == 204
        and scim.request("GET", f"Users/{id}").status_code == 404
    )


def test_deactivation_ends_sessions_and_keys_for_good_and_groups_return_with_the_person(owner, teammate, scim):
    id, browser = teammate.member.uid, teammate.browser()
    scim.group("Legal", id)
    owner.upload("pay.md", "The bonus pool is 9 percent.", groups="Legal")
    assert "pay.md" in browser.get("/documents").text
    scim.set_active(id, False)
    assert browser.get("/documents").url == "/organizations" and browser.get("/api/v1/documents").status_code == 403
    scim.set_active(id, True)
    assert (
        error_of(teammate.request("GET", "me")) == (401, "invalid_key")
        and browser.get("/documents").url == "/sign-in?next=/documents"
    )
    assert "pay.md" in teammate.browser().get("/documents").text


def test_a_present_member_is_adopted_and_a_leaver_is_inherited_by_nobody(owner, teammate, scim):
    teammate.upload("diary.md", "My locker code is 4471.", visibility="private")
    owner.ok("PATCH", f"members/{teammate.member.uid}", {"role": "admin"})
    emails = [{"value": "teammate@acme.example", "primary": True}, {"value": "t@corp.local"}]
    id = scim.user("tmate", emails=emails)
    assert id == teammate.member.uid
    scim.set_active(id, False)
    scim.set_active(id, True)
    assert owner.listed("members")[0]["role"] == "member"
    scim.ok("DELETE", f"Users/{id}")
    assert scim.user("teammate@acme.example") != id and teammate.browser().get("/documents").url == "/organizations"


def test_a_reinvited_person_regains_neither_groups_nor_old_sessions(owner, teammate, scim):
    old, id = teammate.browser(), teammate.member.uid
    scim.group("Legal", id)
    scim.set_active(id, False)
    (new := teammate.browser()).post(owner.post("invitations", email="teammate@acme.example", role="viewer")["url"])
    assert [browser.get("/documents").status_code for browser in (old, new)] == [302, 200]
    assert owner.listed("groups")[0]["members"] == []


def test_nothing_from_before_a_deactivation_lets_the_person_back_in(owner, teammate, outsider, scim):
    link = owner.post("invitations", email="ada@acme.example", role="admin")["url"]
    scim.set_active(scim.user("ada@acme.example"), False)
    assert Client().get(link).status_code == 404

    old, calendar = teammate.browser(), f"/calendar/{reminders.new_calendar_token(teammate.scope)}.ics"
    assert Client().get(calendar).status_code == 200
    for is_active in (False, True):
        scim.set_active(teammate.member.uid, is_active)
    old.post(outsider.post("invitations", email="teammate@acme.example")["url"])
    assert (
        old.get("/api/v1/me", headers={"X-Organization": owner.scope.tenant}).status_code
        == Client().get(calendar).status_code
        == 404
    )


def test_no_other_fault_in_the_directory_holds_up_a_deactivation(owner, scim):
    id = scim.user("ada@acme.example", emails=[{"value": "ada.long@acme.example", "type": "work"}])
    for address in ("ada@acme.example", "admin@localhost"):
        join(owner, address, Role.MEMBER)
    cleared = {"op": "Replace", "path": 'emails[type eq "work"].value', "value": ""}
    assert (
        scim.ok("PATCH", f"Users/{id}", patch(cleared, {"op": "Replace", "path": "active", "value": "False"}))["active"]
        is False
    )
    assert scim.ok("GET", "Users")["totalResults"] == 4


def test_a_token_reaches_one_organisation_and_only_scim(owner, outsider, scim):
    admin, theirs = join(owner, "admin@acme.example", Role.ADMIN), Directory(outsider)
    assert error_of(admin.request("POST", "organization/scim-token"))[0] == 403
    assert Client().get("/scim/v2/Users", headers={"Authorization": f"Bearer {admin.key}"}).status_code == 403
    assert Client().get("/scim/v2/Users").status_code == scim.client.get("/api/v1/documents").status_code == 401
    assert {theirs.request(method, f"Users/{admin.member.uid}").status_code for method in ("GET", "DELETE")} == {404}
    assert theirs.members(theirs.group("Spies", admin.member.uid)) == set()
    theirs.set_active(theirs.user("admin@acme.example"), False)
    assert len(admin.listed("organizations")) == 1 and admin.get("me")["role"] == "admin"
    assert scim.request("DELETE", f"Users/{owner.member.uid}").status_code == 409  # the last owner
    owner.ok("DELETE", "organization/scim-token")
    assert scim.request("GET", "Users").status_code == 401


@pytest.mark.parametrize(
    "body", [["a list"], {"schemas": [USER]}, {"schemas": [USER], "userName": "a\x00"}, {"userName": 5}]
)
def test_bad_input_gets_scims_own_error(scim, body):
    refused = scim.request("POST", "Users", body)
    assert refused.status_code == 400 and refused.json()["detail"]
    assert scim.request("GET", "Users?filter=userName eq").json()["scimType"] == "invalidFilter"

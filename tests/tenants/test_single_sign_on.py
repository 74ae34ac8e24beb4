"""What an organisation's own provider can open, and what it never can."""

import pytest
from django.test import Client

from tenants import providers, signin
from tenants.models import Role, User
from tests.operations.stores import all_rows
from tests.people import Person, error_of, join
from tests.standins.oidc import CLIENT, OTHER_KEY, Provider
from tests.tenants.test_scim import Directory
from tests.web.pages import submit, words

PASSWORD = "correct horse battery"


def claims_of(email, **more):
    return {"sub": f"id-of-{email}", "email": email, "email_verified": True, **more}


class SignOn:
    def __init__(self, provider, owner):
        self.provider, self.owner = provider, owner
        self.set_up()

    def set_up(self, **options):
        described = {"issuer": self.provider.url, **CLIENT, "domains": ["acme.example"]}
        return self.owner.ok("PUT", "organization/sso", described | options)

    def attempt(self, claims, browser=None, **signing):
        browser = browser or Client()
        url = browser.get(f"/sso/{self.owner.scope.tenant}?next=/documents").url
        return browser, browser.get(self.provider.agree(url, claims, **signing))

    def browser(self, claims, browser=None):
        browser, response = self.attempt(claims, browser)
        assert response.status_code == 302 and response.url == "/documents", response.text
        return browser

    def refusal(self, claims, **signing):
        browser, response = self.attempt(claims, **signing)
        assert response.status_code == 403 and browser.get("/api/v1/me").status_code == 401
        return response.text


def me(browser, **headers):
    return browser.get("/api/v1/me", headers=headers).json()


@pytest.fixture
def sso(owner, settings):
    with Provider() as provider:
        settings.SOURCE_HOSTS = [provider.url.removeprefix("http://")]
        yield SignOn(provider, owner)


def test_a_person_is_known_by_issuer_and_subject_whatever_becomes_of_their_address(teammate, viewer, sso):
    assert me(sso.browser(claims_of("teammate@acme.example")))["id"] == teammate.member.uid
    renamed = claims_of("teammate@acme.example") | {"email": "viewer@acme.example"}
    assert me(sso.browser(renamed))["id"] == teammate.member.uid
    assert "Another account" in sso.refusal(claims_of("teammate@acme.example", sub="someone-else"))


def test_a_faulty_token_or_a_foreign_sign_in_is_refused(teammate, sso):
    good = claims_of("teammate@acme.example")
    for fault in ({"iss": "https://other.example"}, {"aud": "other"}, {"nonce": "old"}, {"exp": 1}):
        assert "could not be verified" in sso.refusal(good | fault)
    for key in (OTHER_KEY, None):
        assert "could not be verified" in sso.refusal(good, key=key)
    callback = sso.provider.agree((first := Client()).get(f"/sso/{sso.owner.scope.tenant}").url, good)
    assert [browser.get(callback).status_code for browser in (Client(), first, first)] == [400, 302, 400]


def test_only_a_verified_address_in_the_organisations_domains_makes_a_member(owner, sso):
    ada = claims_of("ada@acme.example", name="Ada")
    assert "is not a member" in sso.refusal(ada)
    sso.set_up(newcomers="viewer")
    for claims in (ada | {"email_verified": False}, claims_of("ada@other.example")):
        assert "verified address at acme.example" in sso.refusal(claims)
    assert {"email": "ada@acme.example", "name": "Ada", "role": "viewer"}.items() <= me(sso.browser(ada)).items()
    owner.post("invitations", email="ben@acme.example", role="admin")
    assert me(sso.browser(claims_of("ben@acme.example")))["role"] == "admin"
    owner.ok("DELETE", f"members/{me(sso.browser(ada))['id']}")
    assert "no longer a member" in sso.refusal(ada)
    link = owner.post("invitations", email="ada@acme.example", role="member")["url"]
    assert "Continue to Acme" in submit(Client(), link, name="A second Ada", password=PASSWORD)
    assert me(sso.browser(ada))["role"] == "member" and User.objects.filter(name="Ada").count() == 1


def test_sign_in_finds_the_provisioned_member_under_any_of_their_addresses(owner, sso):
    sso.set_up(newcomers="member")
    scim = Directory(owner)
    ids = [
        scim.user(f"{name}@acme.example", emails=[{"value": f"{name}.long@acme.example"}]) for name in ("ada", "ben")
    ]
    assert [me(sso.browser(claims_of(f"{name}@acme.example")))["id"] for name in ("ada", "ben.long")] == ids
    scim.set_active(scim.user("cleo@acme.example", emails=[{"value": "c@acme.example"}]), False)
    scim.ok("DELETE", f"Users/{ids[0]}")
    assert all("no longer a member" in sso.refusal(claims_of(f"{name}@acme.example")) for name in ("cleo", "ada"))


def test_the_claims_of_entra_okta_and_google(owner, teammate, viewer, sso, monkeypatch):
    entra = {
        "tid": "t",
        "oid": "o",
        "sub": "for-one-app",
        "email": "owner@acme.example",
        "preferred_username": "teammate@acme.example",
    }
    assert me(sso.browser(entra))["id"] == me(sso.browser(entra | {"sub": "for-another"}))["id"] == teammate.member.uid
    sso.provider.userinfo = claims_of("viewer@acme.example", sub="okta")
    assert "verified address" in sso.refusal({"sub": "not-the-one-in-userinfo"})
    assert me(sso.browser({"sub": "okta"}))["id"] == viewer.member.uid
    monkeypatch.setattr(providers, "_GOOGLE", sso.provider.url)
    assert "verified address" in sso.refusal(claims_of("owner@acme.example"))  # a private Google account
    assert me(sso.browser(claims_of("owner@acme.example", hd="acme.example")))["role"] == "owner"


def test_a_provider_opens_no_other_organisation_of_the_account(owner, outsider, sso):
    join(owner, "owner@other.example", Role.MEMBER)
    signin.set_password("owner@other.example", PASSWORD)
    sso.set_up(domains=["other.example"])
    browser, theirs = sso.browser(claims_of("owner@other.example")), outsider.scope.tenant
    assert [one["organization"]["name"] for one in browser.get("/api/v1/organizations").json()["results"]] == ["Acme"]
    assert me(browser, **{"X-Organization": theirs})["error"]["code"] == "not_found"
    assert "cannot open that organisation" in submit(browser, "/switch", organization=theirs)
    assert browser.get("/organizations").status_code == 403 and "Other" not in words(browser.get("/settings"))
    new = dict.fromkeys(("new_password1", "new_password2"), "another long phrase")
    assert "cannot do this" in submit(browser, "/settings/password", old_password=PASSWORD, **new)
    token = outsider.post("invitations", email="x@other.example")["url"].rpartition("/")[2]
    assert browser.post("/api/v1/invitations/accept", {"token": token}, "application/json").status_code == 403
    owner.ok("DELETE", f"members/{me(browser)['id']}")
    assert browser.get("/documents").url == "/sign-in?next=/documents"


def test_a_provider_takes_over_no_address(owner, outsider, sso):
    sso.set_up(domains=["other.example"], newcomers="member")
    assert me(sso.browser(claims_of("owner@other.example")))["organization"]["name"] == "Acme"
    assert [
        one["organization"]["name"] for one in outsider.browser().get("/api/v1/organizations").json()["results"]
    ] == ["Other"]
    browser = sso.browser(claims_of("new@other.example"))
    assert browser.post(outsider.post("invitations", email="new@other.example")["url"]).status_code == 403
    assert "Welcome to Kiln" in submit(
        Client(), "/sign-up", email="new@other.example", name="N", organization="Kiln", password=PASSWORD
    )
    User.objects.filter(pk=owner.member.user_id).update(is_superuser=True)
    sso.set_up()
    assert "operator" in sso.refusal(claims_of("owner@acme.example"))


def test_whoever_only_claimed_an_address_loses_the_membership_when_its_owner_signs_in(owner, sso):
    submit(
        squatter := Client(), owner.post("invitations", email="ada@acme.example")["url"], name="Eve", password=PASSWORD
    )
    key = Person(squatter.post("/api/v1/keys", {"name": "Kept"}, "application/json").json()["key"])
    assert "are revoked" in words(sso.browser(claims_of("ada@acme.example")).get("/documents"))
    assert me(squatter)["error"]["code"] == "sso_required" and key.request("GET", "me").status_code == 401
    owner.ok("PATCH", f"members/{owner.listed('members')[0]['id']}", {"role": "owner"})
    owner.ok("DELETE", "organization/sso")
    assert "Reset your password" in squatter.get("/documents").text


def test_where_it_is_required_only_an_owners_password_still_works(owner, outsider, sso):
    both = join(owner, "owner@other.example", Role.ADMIN)
    sso.set_up(domains=["other.example"], is_required=True)
    browser, acme = both.browser(), owner.scope.tenant
    assert (
        me(browser)["organization"]["name"] == "Other"
        and me(browser, **{"X-Organization": acme})["error"]["code"] == "sso_required"
    )
    assert f'href="/sso/{acme}' in browser.post("/switch", {"organization": acme}).text
    assert me(sso.browser(claims_of("owner@other.example"), browser))["organization"]["name"] == "Acme"
    assert me(browser, **{"X-Organization": outsider.scope.tenant})["role"] == "owner"
    assert me(owner.browser())["role"] == "owner" and both.get("me")["role"] == "admin"


def test_the_last_owner_with_a_password_cannot_go_while_a_provider_is_the_only_other_way_in(owner, sso):
    id = Directory(owner).user("ada@acme.example")
    owner.ok("PATCH", f"members/{id}", {"role": "owner"})
    for method, body in (("DELETE", None), ("PATCH", {"role": "admin"})):
        assert "with a password" in owner.request(method, f"members/{owner.member.uid}", body).text
    Directory(owner).set_active(owner.member.uid, False)  # but a leaver's access ends
    assert owner.request("GET", "me").status_code == 401


def test_the_sign_in_page_finds_a_members_provider_and_only_an_owner_sets_it_up(owner, teammate, sso):
    assert "Use single sign-on" in words(Client().get("/sign-in"))
    for _ in range(6):  # more than the attempts that may fail
        assert "Continue to Acme" in submit(Client(), "/sign-in/sso", email="Teammate@acme.example")
    assert "No organisation signs in" in submit(Client(), "/sign-in/sso", email="stranger@acme.example")
    admin = join(owner, "admin@acme.example", Role.ADMIN)
    assert {admin.request(method, "organization/sso").status_code for method in ("GET", "DELETE")} == {403}
    assert CLIENT["client_secret"] not in str(all_rows()) and "secret" not in str(owner.get("organization/sso"))
    private = {"issuer": "http://127.0.0.1:9", **CLIENT, "domains": ["acme.example"]}
    assert error_of(owner.request("PUT", "organization/sso", private)) == (400, "private_address")

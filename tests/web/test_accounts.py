import re

from django.core import mail
from django.db import OperationalError, connection
from django.test import Client

from tenants import keys, signin
from tenants.models import Member, Role, User
from tests.people import join
from tests.standins.firebase import token
from tests.tenants.test_firebase import certificate_url, firebase  # noqa: F401 - fixtures
from tests.web.pages import file, parsed, submit, words

PASSWORD = "correct horse battery"
NEWCOMER = {"email": "Ada@Kiln.example", "name": "Ada", "organization": "Kiln", "password": PASSWORD}


def reset_link(email):
    assert "a link is on its way" in submit(Client(), "/reset", email=email)
    return re.search(r"http://\S+", mail.outbox[-1].body)[0]


def test_signing_up_opens_an_empty_workspace_that_shows_the_first_step(falkordb):
    browser = Client()
    assert "too short" in submit(browser, "/sign-up", **NEWCOMER | {"password": "short"})
    page = submit(browser, "/sign-up", **NEWCOMER)
    assert "Welcome to Kiln" in page and "Add documents" in page
    assert not User.objects.get(email="ada@kiln.example").email_verified
    assert "already has an account" in submit(Client(), "/sign-up", **NEWCOMER)


def test_sign_up_can_be_turned_off(settings):
    settings.SIGN_UP = False
    assert Client().post("/sign-up", NEWCOMER).status_code == 403 and not User.objects.exists()
    assert "Ask an admin for an invitation" in words(Client().get("/sign-in"))


def test_a_removed_member_is_told_so_and_later_signs_in_to_the_organisation_that_they_joined(owner, teammate, outsider):
    browser, acme = teammate.browser(), owner.scope.tenant
    owner.ok("DELETE", f"members/{teammate.member.uid}")
    said = submit(browser, "/chat/ask", question="Hello?", shown_for=acme)
    assert "not a member of any organisation any longer" in said and "another tab" not in said
    submit(browser, outsider.post("invitations", email="teammate@acme.example")["url"])
    assert "no longer in the organisation" in submit(browser, "/chat/ask", question="Hello?", shown_for=acme)
    assert [
        one["organization"]["name"] for one in teammate.browser().get("/api/v1/organizations").json()["results"]
    ] == ["Other"]


def test_a_second_organisation_is_created_and_opens_at_the_next_sign_in(settings, owner):
    assert "Welcome to Kiln" in submit(owner.browser(), "/organizations", name="Kiln")
    assert "Welcome to Kiln" in words(owner.browser().get("/"))
    settings.SIGN_UP = False
    assert owner.browser().post("/organizations", {"name": "Third"}).status_code == 403
    assert "new organisation" not in words(owner.browser().get("/organizations"))


def test_a_reset_link_arrives_over_smtp(settings, owner, mailbox):
    settings.PUBLIC_URL = "http://testserver"
    submit(browser := Client(), "/reset", email="owner@acme.example")
    [message] = mailbox
    link = re.search(r"http://\S+", message.get_content())[0]
    assert message["To"] == "owner@acme.example" and "Welcome to Acme" in submit(
        browser, browser.get(link).url, password=PASSWORD
    )


def test_a_reset_link_works_once_and_takes_the_account_from_whoever_only_claimed_the_address(settings, falkordb):
    settings.EMAIL_HOST, settings.PUBLIC_URL = "localhost", "http://testserver"
    squatter, ada = Client(), Client()
    submit(squatter, "/sign-up", **NEWCOMER)
    link = reset_link("ada@kiln.example")
    assert "Welcome to Kiln" in submit(ada, ada.get(link).url, password="another long phrase")
    assert User.objects.get().email_verified and squatter.get("/").url.startswith("/sign-in")
    assert "was used or has expired" in words(Client().get(link))


def test_a_first_reset_says_beforehand_that_it_revokes_keys(settings, falkordb):
    settings.EMAIL_HOST, settings.PUBLIC_URL = "localhost", "http://testserver"
    submit(ada := Client(), "/sign-up", **NEWCOMER)
    keys.issue_first_key(Member.objects.get())
    assert "This revokes 1 API key" in words(ada.get(reset_link("ada@kiln.example"), follow=True))


def test_a_reset_tells_nobody_which_addresses_have_accounts(settings, owner):
    settings.EMAIL_HOST = "localhost"
    assert "a link is on its way" in submit(Client(), "/reset", email="nobody@acme.example") and not mail.outbox
    assert reset_link("owner@acme.example")  # who has no password yet


def test_without_mail_the_reset_page_says_what_to_do(owner):
    assert "companymind password" in submit(Client(), "/reset", email="owner@acme.example") and not mail.outbox


def test_a_firebase_token_opens_a_session_and_an_api_key_does_not(settings, owner):
    assert Client().get("/sign-in/firebase").status_code == 404
    settings.FIREBASE_API_KEY = "web-key"
    browser = Client()
    assert "Sign in with Firebase" in words(browser.get("/sign-in"))
    assert "identitytoolkit" in browser.get("/sign-in/firebase")["Content-Security-Policy"]
    assert "identitytoolkit" not in browser.get("/sign-in")["Content-Security-Policy"]
    assert "cannot sign in" in submit(browser, "/sign-in/firebase", token=owner.key)
    assert "refused" in submit(browser, "/sign-in/firebase", token=token(project="other"))
    assert browser.post("/sign-in/firebase", {"token": token(), "next": "//elsewhere.example"}).url == "/"
    assert browser.get("/api/v1/me").json()["email"] == "ada@acme.example"


def test_someone_in_two_organisations_switches_only_between_their_own(owner, outsider, viewer):
    join(outsider, "owner@acme.example", Role.VIEWER)
    assert "Welcome to Other" in submit(owner.browser(), "/switch", organization=outsider.scope.tenant)
    assert "Welcome to Acme" in submit(viewer.browser(), "/switch", "/", organization=outsider.scope.tenant)


def test_a_form_does_nothing_once_another_tab_has_switched_organisation(owner, outsider):
    join(outsider, "owner@acme.example", Role.ADMIN)
    browser = owner.browser()
    [form] = parsed(browser.get("/documents")).xpath("//form[@id='upload']")
    submit(browser, "/switch", organization=outsider.scope.tenant)
    said = submit(browser, "/upload", **dict(form.form_values()), file=file("pay.md", "Salaries."))
    assert "you have switched to Other" in said and owner.listed("documents") == outsider.listed("documents") == []


def test_signing_in_again_after_a_form_was_sent_leads_to_the_start(owner):
    assert owner.browser().get("/chat/ask").url == "/"


def test_a_page_says_so_when_the_database_is_down(owner):
    def refuse(*_):
        raise OperationalError("connection refused")

    browser = owner.browser()
    with connection.execute_wrapper(refuse):
        response = browser.get("/documents")
    assert response.status_code == 503 and "database is not answering" in response.text


def test_an_invitation_opened_in_another_account_offers_to_sign_out_and_go_on(owner):
    link, browser = owner.post("invitations", email="new@acme.example")["url"], owner.browser()
    assert "Sign out and go on" in words(browser.get(link))
    assert "Accept the invitation" in submit(browser, "/sign-out", next=link)


def test_changing_a_password_needs_the_present_one(owner):
    signin.set_password("owner@acme.example", PASSWORD)
    browser, new = Client(), dict.fromkeys(("new_password1", "new_password2"), "another long phrase")
    browser.login(username="owner@acme.example", password=PASSWORD)
    assert "incorrectly" in words(browser.post("/settings/password", {"old_password": "guess", **new}))
    assert "is changed" in submit(browser, "/settings/password", old_password=PASSWORD, **new)
    assert Client().login(username="owner@acme.example", password="another long phrase")

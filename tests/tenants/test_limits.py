"""Rate limits and quotas. tests/deployment checks that they hold across processes."""

import io
import time
import zipfile

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import get_resolver, reverse

from companymind import settings as defaults
from companymind import throttling
from infra import rates, servers
from infra.errors import Forbidden, TooManyRequests
from infra.supervisor import Supervisor
from ingestion import quotas
from ingestion.parsers.limits import MB
from tenants import limits, signin
from tests.people import Person, error_of

PASSWORD = "the right password"


def sign_in(email="owner@acme.example", password="a wrong guess", address="192.0.2.1"):
    return Client(REMOTE_ADDR=address).post("/sign-in", {"username": email, "password": password})


def statuses(person, count):
    return [person.request("GET", "me").status_code for _ in range(count)]


def another_key(person):
    return Person(person.post("keys", name="Another")["key"])


@pytest.fixture
def account(owner):
    signin.set_password("owner@acme.example", PASSWORD)


@pytest.fixture(params=["in Redis", "with Redis down"])
def counters(request, settings, tmp_path):
    socket = servers.socket_folder(tmp_path) / "broker.sock"
    settings.BROKER_URL = f"unix://{socket}"
    with Supervisor(tmp_path) as supervisor:
        if request.param == "in Redis":
            supervisor.start(servers.broker(socket))
        yield
    assert bool(rates._local) == (request.param != "in Redis")


def test_a_limit_holds_until_the_time_that_it_names(counters):
    limit = rates.Limit("test", "subject", 2, 1, "Too many.")
    rates.spend(limit, limit)
    rates.refund(limit)
    rates.spend(limit)
    with pytest.raises(TooManyRequests, match="again in 1 second") as refusal:
        rates.spend(limit)
    time.sleep(refusal.value.retry_after + 0.01)
    rates.spend(limit)


def test_by_default_a_key_may_make_6000_requests_a_minute(owner, settings):
    settings.REQUESTS_PER_MINUTE = defaults.REQUESTS_PER_MINUTE
    settings.ORG_REQUESTS_PER_MINUTE = defaults.ORG_REQUESTS_PER_MINUTE
    scope = owner.scope
    for _ in range(5999):
        limits.admit(scope)
    assert statuses(owner, 1) == [200]
    refused = owner.request("GET", "me")
    assert error_of(refused) == (429, "rate_limited") and 0 < int(refused["Retry-After"]) <= 60


def test_a_key_over_its_limit_uses_up_nobody_elses(owner, outsider, settings):
    settings.REQUESTS_PER_MINUTE, settings.ORG_REQUESTS_PER_MINUTE = 3, 6
    spare = another_key(owner)
    assert statuses(owner, 10) == [200] * 2 + [429] * 8
    assert statuses(spare, 3) == statuses(outsider, 3) == [200] * 3


def test_more_keys_do_not_lift_an_organisations_limit(owner, outsider, settings):
    spares = [another_key(owner) for _ in range(3)]
    settings.ORG_REQUESTS_PER_MINUTE = 2
    assert [statuses(one, 1) for one in (*spares, outsider)] == [[200], [200], [429], [200]]


def test_a_signed_in_person_has_one_limit_for_pages_and_the_api(owner, settings):
    settings.REQUESTS_PER_MINUTE, browser = 2, owner.browser()
    replies = [browser.get(path) for path in ("/api/v1/me", "/admin/", "/api/v1/me", "/admin/", "/healthz")]
    assert [reply.status_code for reply in replies] == [200, 200, 429, 429, 200]
    assert "Retry-After" in replies[2] and "Retry-After" in replies[3]


def test_after_five_wrong_passwords_even_the_right_one_waits(account):
    spellings = ["owner@acme.example", "OWNER@acme.example", " owner@acme.example ", "ｏwner@acme.example"]
    assert [sign_in(email).status_code for email in [*spellings, spellings[0]]] == [200] * 5
    refused = sign_in(password=PASSWORD)
    assert refused.status_code == 429 and 800 < int(refused["Retry-After"]) <= 900 and "15 minutes" in refused.text


def test_signing_in_uses_up_no_attempts_and_wins_none_back(account):
    assert [sign_in().status_code for _ in range(4)] == [200] * 4
    assert {sign_in(password=PASSWORD).status_code for _ in range(8)} == {302}
    assert [sign_in().status_code for _ in range(2)] == [200, 429]


def test_one_address_cannot_lock_an_owner_out_but_many_share_a_limit(account, settings):
    settings.SIGN_IN_ATTEMPTS = 1
    assert [sign_in().status_code for _ in range(8)] == [200] + [429] * 7
    assert sign_in(password=PASSWORD, address="192.0.2.2").status_code == 302
    assert [sign_in(address=f"192.0.2.{n}").status_code for n in range(3, 7)] == [200, 200, 200, 429]


def test_one_network_cannot_try_account_after_account(db, settings):
    settings.SIGN_IN_ATTEMPTS = 1
    replies = [sign_in(f"{n}@acme.example", address=f"2001:db8::{n}").status_code for n in range(11)]
    assert replies == [200] * 10 + [429]
    assert sign_in(address="2001:db8:0:1::1").status_code == 200


@pytest.mark.parametrize(
    ("page", "email", "replies", "mails"),
    [("sign-up", "new@acme.example", [302, 200, 429], 0), ("password-reset", "owner@acme.example", [200, 200, 429], 2)],
)
def test_signing_up_and_mailing_count_successes_too(owner, settings, mailoutbox, page, email, replies, mails):
    settings.SIGN_IN_ATTEMPTS, settings.EMAIL_HOST = 2, "unused"
    form = {"email": email, "name": "New", "organization": "New", "password": PASSWORD}
    assert [Client().post(reverse(page), form).status_code for _ in range(3)] == replies
    assert len(mailoutbox) == mails


def test_a_borrowed_session_cannot_guess_its_password(owner, account, settings):
    settings.SIGN_IN_ATTEMPTS = 2
    owner.member.user.refresh_from_db()
    browser, form = owner.browser(), {"old_password": "a guess", "new_password1": "x", "new_password2": "x"}
    assert [browser.post(reverse("change-password"), form).status_code for _ in range(3)] == [200, 200, 429]


def test_every_limited_form_exists():
    assert set(throttling.FORMS) <= set(get_resolver().reverse_dict)


def test_a_batch_over_the_quota_is_refused_whole_and_deleting_makes_room(owner, outsider, settings):
    settings.QUOTA_DOCUMENTS = 2
    first = owner.send("a.md", "One.").json()
    batch = {"documents": [{"path": path, "text": "More."} for path in ("b.md", "c.md")]}
    refused = owner.request("POST", "documents/batch", batch)
    assert error_of(refused) == (403, "over_quota") and b"2 documents" in refused.content
    assert len(owner.listed("documents")) == 1
    assert outsider.request("POST", "documents/batch", batch).status_code == 202
    owner.ok("DELETE", f"documents/{first['id']}")
    assert owner.request("POST", "documents/batch", batch).status_code == 202
    assert owner.send("b.md", "A new version is no new document.").status_code == 202


def test_every_version_counts_towards_the_megabytes_and_a_repeat_does_not(owner, teammate, settings):
    settings.QUOTA_MEGABYTES = 1
    half = "x" * (MB // 2)
    assert [owner.send("a.txt", text).status_code for text in (half, half.upper(), half.upper())] == [202, 202, 200]
    assert error_of(teammate.send("b.txt", "x", visibility="private")) == (403, "over_quota")
    assert owner.get("quotas") == {"used": {"documents": 1, "bytes": MB}, "allowed": {"documents": 250000, "bytes": MB}}
    assert error_of(teammate.request("GET", "quotas"))[0] == 403


def test_an_archive_counts_unpacked_and_is_read_once_the_operator_raises_the_quota(owner):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for n in range(3):
            archive.writestr(f"{n}.md", f"Note {n}.")
    assert "0 of 3" in call_command("quota", owner.scope.tenant, "--documents", "3")
    assert owner.upload("notes.zip", packed.getvalue())["error"]["code"] == "over_quota"
    assert "1 of 250000" in call_command("quota", owner.scope.tenant, "--documents", "default")
    assert owner.upload("notes.zip", packed.getvalue())["status"] == "ready"
    assert len(owner.listed("documents")) == 4


def test_an_owner_cannot_raise_their_own_quota(owner):
    owner.ok("PATCH", "organization", {"name": "Acme", "quota_documents": 0})
    with pytest.raises(Forbidden):
        quotas.set_quotas(owner.scope, documents=0)
    assert owner.get("quotas")["allowed"]["documents"] == 250000

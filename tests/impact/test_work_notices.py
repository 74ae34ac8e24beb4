"""Work reaches its owner: who is told of cases and approvals, what a notice leads with, and the daily digest."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agents.jobs import EXPIRE
from impact.jobs import DIGEST
from infra.models import Job
from tenants.models import Role
from tests.agents.test_outside import MAIL
from tests.impact.company import PLAIN, WITH_THE_US
from tests.operations.stores import let_time_pass
from tests.people import join, settle
from tests.web.pages import parsed, submit


def unread(person):
    return [notice["title"] for notice in person.listed("inbox") if not notice["read"]]


def counts(person):
    links = parsed(person.browser().get("/documents")).xpath("//nav//a[span[@class='count']]")
    return {link.text: int(link[0].text) for link in links}


@pytest.fixture
def request_mail(teammate, composio):
    composio.connect(teammate.member.uid)

    def request():
        id = teammate.tool("run_outside_tool", slug="GMAIL_SEND_EMAIL", arguments=MAIL)["approval"]
        settle()
        return f"approvals/{id}"

    return request


@pytest.mark.slow
def test_cases_lead_their_notice_and_reach_each_new_assignee_and_whoever_must_approve(owner, teammate, viewer):
    lead = join(owner, "lead@acme.example", Role.MEMBER)
    owner.upload_all(PLAIN.files())
    lead.ask(f"Where may {PLAIN.vendor} process personal data?")
    owner.upload(PLAIN.dpa_path, PLAIN.dpa(WITH_THE_US))
    notice = lead.listed("inbox")[0]
    assert (notice["kind"], notice["title"]) == ("correction", "2 critical cases are yours")
    assert notice["text"].startswith("A critical case is yours.") and "Earlier I told you" in notice["text"]
    found = owner.listed("cases")
    assert counts(lead)["My work"] == len(found) and "My work" not in counts(owner)

    case = found[0]["id"]
    for _ in range(2):
        lead.tool("assign_case", id=case, person="viewer@acme.example")
    [told] = viewer.listed("inbox")
    assert told["kind"] == "case" and "lead@acme.example assigned it to you" in told["text"]
    assert (
        counts(viewer) == {"Inbox": 1, "My work": 1} and f"/work/case?id={case}" in viewer.browser().get("/inbox").text
    )
    lead.tool("assign_case", id=case, person=PLAIN.engineer)
    assert counts(viewer) == {} and teammate.listed("inbox")[0]["kind"] == "case"

    teammate.tool("propose_remediation", id=case, remediation="Pin it to Frankfurt.")
    assert unread(owner)[0] == "A remediation waits for your approval" and counts(owner)["My work"] == 1
    assert "Pin it to Frankfurt." in owner.listed("inbox")[0]["text"] and "remediation" not in str(unread(lead))
    owner.post(f"cases/{case}/approve")
    assert "remediation" not in str(unread(owner)) and "My work" not in counts(owner)
    assert unread(teammate)[:2] == ["The remediation of your case is approved", "A critical case is yours"]

    owner.post(f"cases/{found[1]['id']}/consent", reason="They agreed by letter.")
    settle()
    assert len(teammate.listed("inbox")) == 3
    owner.post(f"cases/{case}/dismiss", reason="It is false.")
    assert unread(teammate) == ["A change concerns your team"]
    assert unread(lead) == ["Something you were told has changed"]


def test_admins_are_told_of_a_request_until_one_of_them_decides(owner, teammate, viewer, request_mail, mailbox):
    admin = join(owner, "admin@acme.example", Role.ADMIN)
    requested = request_mail()
    assert sorted(message["To"] for message in mailbox) == ["admin@acme.example", "owner@acme.example"]
    assert mailbox[0]["Subject"] == "CompanyMind: An action waits for your approval"
    assert "to sam@client.example, ‘Kiln’" in mailbox[0].get_content()
    assert counts(admin) == {"Inbox": 1, "My work": 1} and counts(teammate) == counts(viewer) == {}
    owner.post(f"{requested}/approve")
    settle()
    assert counts(admin) == {} and admin.listed("inbox")[0]["title"] == "This action no longer waits for you"
    assert unread(teammate) == ["Your request was approved and sent"]


def test_a_requester_is_told_of_each_way_of_not_going_through(owner, teammate, composio, request_mail):
    owner.post(f"{request_mail()}/reject", reason="Go through Sales.")
    for reply in ({"successful": False, "error": "No such mailbox"}, 500):
        composio.reply = reply
        owner.post(f"{request_mail()}/approve")
        settle()
    teammate.post(f"{request_mail()}/reject")  # withdrawing is their own doing
    request_mail()
    let_time_pass(EXPIRE)
    expired, unknown, failed, rejected = teammate.listed("inbox")
    assert (expired["title"], unknown["title"]) == (
        "Your request has expired",
        "Your request may or may not have been sent",
    )
    assert "No such mailbox" in failed["text"] and "sam@client.example" in failed["text"]
    assert "owner@acme.example rejected it. Go through Sales." in rejected["text"] and unread(owner) == []


def test_a_digest_holds_what_still_waits_and_is_sent_once_at_the_chosen_hour(owner, request_mail, mailbox):
    assert "Saved" in submit(owner.browser(), "/settings/notices", notify_by="email", digest_hour=6)
    decided, *_ = (request_mail() for _ in range(3))
    owner.post(f"{decided}/approve")
    [job] = Job.objects.filter(kind=DIGEST.name)
    assert not mailbox and job.run_after.hour == 6 and timedelta() < job.run_after - timezone.now() <= timedelta(days=1)
    for _ in range(2):
        let_time_pass(DIGEST)
    [digest] = (message for message in mailbox if message["To"] == "owner@acme.example")
    assert digest["Subject"] == "CompanyMind: An action waits for your approval, and 1 more notice"

    request_mail()
    owner.ok("PATCH", "me", {"digest_hour": None})
    settle()
    assert len(mailbox) == 3 and not Job.objects.filter(kind=DIGEST.name)

"""Connected accounts and approvals, against a loopback server that plays Composio."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from agents.jobs import EXPIRE
from agents.models import Approval
from agents.outside.access import is_read
from infra import jobs
from tenants.models import Role
from tests.operations.stores import let_time_pass
from tests.people import Person, error_of, join, settle
from tests.standins.composio import KEY, TOKEN

MAIL = {"recipient_email": "sam@client.example", "subject": "Kiln", "body": "It ships <b>today</b>."}


@pytest.fixture
def requested(teammate, composio):
    composio.connect(teammate.member.uid)
    outcome = teammate.tool(
        "run_outside_tool", slug="GMAIL_SEND_EMAIL", arguments=MAIL, reason="Sam asked about the kiln."
    )
    return f"approvals/{outcome['approval']}"


@pytest.mark.parametrize(
    "slug",
    [
        *("GMAIL_SEND_EMAIL", "GOOGLESHEETS_FIND_REPLACE", "GOOGLECALENDAR_CALENDAR_LIST_DELETE", "GITHUB_FROB_A_LIST"),
        *(
            "GITHUB_MARK_NOTIFICATIONS_AS_READ",
            "GITHUB_QUERY_GRAPH_QL",
            "GMAIL_GET_OR_MAKE_LABEL",
            "COMPOSIO_GET_X",
            "GET",
        ),
    ],
)
def test_a_tool_that_is_not_plainly_a_read_is_held(slug):
    assert not is_read(slug, ["readOnlyHint"])


def test_a_read_runs_unasked_unless_the_catalogue_says_that_it_writes():
    assert is_read("GITHUB_GET_A_WORKFLOW_RUN") and is_read("GOOGLECALENDAR_EVENTS_LIST")
    assert not is_read("GMAIL_GET_PROFILE", ["updateHint"])


def test_without_a_key_or_an_account_it_is_not_connected_and_nothing_is_invented(owner, request):
    for remedy in ("no Composio key", "Connect it"):
        answer = owner.ask("Search my mail for the kiln")
        assert (answer["status"], answer["approvals"]) == ("not_found", [])
        assert "Gmail is not connected" in answer["text"] and remedy in answer["text"]
        assert owner.listed("connections") == []
        request.getfixturevalue("composio")


def test_people_connect_list_and_disconnect_only_their_own_accounts(owner, teammate, composio):
    for toolkit in ("gmail", "github", "googledrive"):
        assert teammate.post("connections", toolkit=toolkit)["url"]
    listed = teammate.listed("connections")
    assert [one["toolkit"] for one in listed] == ["gmail", "github", "googledrive"] and TOKEN not in str(listed)
    assert owner.listed("connections") == []
    assert error_of(owner.request("DELETE", f"connections/{listed[0]['id']}"))[0] == 404
    teammate.ok("DELETE", f"connections/{listed[0]['id']}")
    assert len(composio.accounts) == 2 and composio.revoked == [listed[0]["id"]]


def test_tools_are_found_on_every_page_of_the_catalogue(owner, composio):
    best = owner.tool("find_outside_tools", toolkit="gmail", query="send an email")[0]
    assert (best["slug"], best["needs_approval"]) == ("GMAIL_SEND_EMAIL", True)
    assert len(owner.tool("find_outside_tools", toolkit="gmail", limit=50)) == 5


def test_a_wrong_key_is_reported_without_being_shown(owner, composio, settings):
    settings.COMPOSIO_KEY = f"not-{KEY}"
    response = owner.request("GET", "connections")
    assert error_of(response) == (502, "connector_refused") and KEY not in response.text


def test_a_read_can_be_saved_as_a_private_document(owner, teammate, composio):
    composio.connect(teammate.member.uid)
    assert "arrives on Friday" in teammate.ask("Search my mail for kiln")["text"]
    teammate.tool("run_outside_tool", slug="gmail_fetch_emails", arguments={}, save_as="mail/kiln.json")
    settle()
    assert teammate.search("kiln") == ["mail/kiln.json"] and owner.search("kiln") == []


def test_a_read_that_fails_gives_the_cause_and_no_content(owner, composio):
    composio.connect(owner.member.uid)
    composio.reply = {"successful": False, "error": "The mailbox is full", "data": {}}
    answer = owner.ask("Search my mail for kiln")
    assert answer["status"] == "not_found" and "mailbox is full" in answer["text"]


def test_a_write_waits_for_an_admin_and_is_then_sent_exactly_as_frozen(owner, teammate, composio, requested):
    settle()
    assert composio.executed == [] and teammate.get("status")["pending"] == 0
    assert error_of(teammate.request("POST", f"{requested}/approve"))[0] == 403
    assert owner.post(f"{requested}/approve")["state"] == "approved"
    settle()
    sent = {"arguments": MAIL, "user_id": teammate.member.uid, "connected_account_id": "ca_0", "version": "20260902_00"}
    assert composio.executed == [{"slug": "GMAIL_SEND_EMAIL", **sent}]
    assert (teammate.get(requested)["state"], teammate.get(requested)["decided_by"]) == ("done", "owner@acme.example")
    assert teammate.tool("graph_query", cypher="MATCH (a:Approval) RETURN a.state AS state") == [{"state": "done"}]


@pytest.mark.django_db(transaction=True)
def test_sixteen_simultaneous_approvals_send_once(owner, composio, requested):
    def approve(_):
        try:
            status = Person(owner.key).request("POST", f"{requested}/approve").status_code
            while jobs.worker.run_next("act"):
                pass
            return status
        finally:
            connection.close()

    with ThreadPoolExecutor(16) as pool:
        assert sorted(pool.map(approve, range(16))) == [200] + [409] * 15
    settle()
    assert len(composio.executed) == 1 and owner.get(requested)["state"] == "done"


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        ({"successful": False, "error": "No such mailbox"}, "failed"),
        (429, "failed"),
        (500, "outcome_unknown"),
        ("hang", "outcome_unknown"),
        ({"data": {}}, "outcome_unknown"),
    ],
)
def test_a_send_that_goes_wrong_is_never_repeated(owner, composio, settings, requested, reply, state):
    composio.reply, settings.COMPOSIO_TIMEOUT = reply, 0.5
    owner.post(f"{requested}/approve")
    settle()
    assert (owner.get(requested)["state"], len(composio.executed)) == (state, 1)
    assert error_of(owner.request("POST", f"{requested}/approve")) == (409, "already_decided")


def test_an_edit_makes_a_new_approval_and_ends_the_old_one(owner, teammate, composio, requested):
    assert error_of(owner.request("POST", f"{requested}/edit", {"arguments": MAIL}))[0] == 403
    edited = teammate.post(f"{requested}/edit", arguments=MAIL | {"body": "Tomorrow."})
    assert (edited["state"], f"approvals/{edited['replaces']}") == ("pending", requested)
    assert (
        owner.request("POST", f"{requested}/approve").status_code == 409 and owner.get(requested)["arguments"] == MAIL
    )


def test_an_organisation_can_require_a_second_person(owner, composio):
    composio.connect(owner.member.uid)
    owner.ok("PATCH", "organization", {"needs_second_approver": True})
    [id] = owner.ask("Email sam@client.example saying the kiln ships today")["approvals"]
    assert error_of(owner.request("POST", f"approvals/{id}/approve"))[0] == 403
    assert join(owner, "admin@acme.example", Role.ADMIN).post(f"approvals/{id}/approve")["state"] == "approved"


def test_a_request_expires(owner, requested):
    Approval.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert "expired" in owner.request("POST", f"{requested}/approve").text
    let_time_pass(EXPIRE)
    assert owner.get(requested)["state"] == "expired"


def test_the_date_of_expiry_brings_back_nothing_that_was_forgotten(owner, teammate, requested):
    owner.post(f"{requested}/reject", reason="Mail to clients goes through Sales.")
    settle()
    teammate.ok("DELETE", f"memories/{teammate.listed('memories')[0]['id']}")
    let_time_pass(EXPIRE)
    assert teammate.listed("memories") == [] and owner.get(requested)["state"] == "rejected"


def test_an_edit_keeps_a_secret_that_its_editor_was_not_shown(teammate, requested):
    Approval.objects.update(arguments=MAIL | {"options": [{"api_key": "hunter2"}]})
    edited = teammate.post(f"{requested}/edit", arguments=teammate.get(requested)["arguments"] | {"body": "Soon."})
    assert Approval.objects.get(uid=edited["id"]).arguments["options"] == [{"api_key": "hunter2"}]


def test_an_edit_never_moves_a_secret_to_another_entry(teammate, requested):
    hooks = [{"url": "a", "api_key": "first"}, {"url": "b", "api_key": "second"}]
    Approval.objects.update(arguments=MAIL | {"hooks": hooks})
    a, b = teammate.get(requested)["arguments"]["hooks"]
    for unclear in ([b | {"url": "c"}], [b, a | {"url": "c"}]):
        refused = teammate.request("POST", f"{requested}/edit", {"arguments": MAIL | {"hooks": unclear}})
        assert error_of(refused) == (400, "invalid") and teammate.get(requested)["state"] == "pending"
    edited = teammate.post(f"{requested}/edit", arguments=MAIL | {"hooks": [b]})
    assert Approval.objects.get(uid=edited["id"]).arguments["hooks"] == hooks[1:]


def test_nothing_is_sent_for_someone_who_has_left(owner, teammate, composio, requested):
    owner.post(f"{requested}/approve")
    owner.ok("DELETE", f"members/{teammate.member.uid}")
    settle()
    assert (owner.get(requested)["state"], composio.executed) == ("failed", [])


def test_a_rejections_reason_is_recalled_the_next_time(owner, teammate, requested):
    owner.post(f"{requested}/reject", reason="Mail to clients goes through Sales.")
    settle()
    again = teammate.ask("Email sam@client.example saying the kiln is late")
    assert "goes through Sales" in again["text"]


def test_the_scribe_drafts_from_research_and_deleting_the_source_erases_the_request(owner, composio):
    composio.connect(owner.member.uid)
    document = owner.upload("services.csv", "Service,Owner\npay-api,Payments")
    streamed = owner.stream("Email sam@client.example about who owns pay-api")
    assert [data["to"] for name, data in streamed if name == "handoff"] == ["researcher", "scribe"]
    path = f"approvals/{dict(streamed)['approval']['approval']}"
    assert "Payments owns pay-api" in owner.get(path)["arguments"]["body"]
    assert owner.get(path)["grounds"][0]["path"] == "services.csv"
    owner.delete(document)
    assert owner.get(path)["state"] == "stale" and "Payments" not in str(list(Approval.objects.values()))


def test_viewers_and_read_only_keys_request_nothing(owner, viewer, composio):
    reader = Person(owner.post("keys", name="Reader", read_only=True)["key"])
    for person in (owner, viewer):
        composio.connect(person.member.uid)
    for person in (reader, viewer):
        assert person.ask("Email sam@client.example saying hello")["status"] == "not_found"
    assert owner.listed("approvals") == []


def test_an_admin_sees_exactly_what_is_sent_and_decides_in_the_admin(owner, outsider, composio, requested):
    Approval.objects.update(arguments=MAIL | {"options": {"api_key": "hunter2"}})
    url = f"/admin/agents/approval/{Approval.objects.get().pk}/change/"
    page = owner.browser().get(url).text
    assert "It ships &lt;b&gt;today" in page and "Sam asked about the kiln" in page and "hunter2" not in page
    assert outsider.browser().post(url, {"approve": "1"}).status_code == 403
    assert "GMAIL" not in outsider.browser().get("/admin/agents/approval/").text
    assert owner.get(requested)["state"] == "pending"
    assert "Approved" in owner.browser().post(url, {"approve": "1"}, follow=True).text
    settle()
    assert len(composio.executed) == 1
    pages = ("agents/agentrun", "impact/task", "agents/memory")
    assert all(f"/admin/{page}/" in owner.browser().get("/admin/").text for page in pages)

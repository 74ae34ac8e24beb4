"""What the scribe writes to outsiders, how its requester edits that, and what it searches."""

import pytest

from sources.models import Source
from tests.people import error_of, settle
from tests.standins.llm import hand_off, use
from tests.web.pages import PARTIAL, parsed, submit, words

POLICY = "# Travel policy\n\n## Meals\n\nThe daily meal allowance is €{} a day."
ORDER = "Email sam@client.example about the daily meal allowance"


@pytest.fixture(autouse=True)
def connected(owner, teammate, composio):
    composio.connect(teammate.member.uid)
    composio.connect(teammate.member.uid, "github")


@pytest.fixture
def draft(owner, teammate):
    owner.upload("Travel policy.md", POLICY.format(150))
    return f"approvals/{teammate.ask(ORDER, keep_drafts=True)['approvals'][0]}"


def test_a_mail_is_a_whole_message_with_no_internal_marker(teammate, draft):
    assert teammate.get(draft)["arguments"] == {
        "recipient_email": "sam@client.example",
        "subject": "Acme: Daily meal allowance",
        "body": "Hello,\n\nI am writing about the daily meal allowance.\n\n"
        "The daily meal allowance is €150 a day.\n\nKind regards,\nAcme",
    }
    [id] = teammate.ask("Email sam@client.example saying the kiln ships today. Sorry for the wait")["approvals"]
    dictated = teammate.get(f"approvals/{id}")["arguments"]
    assert (
        dictated["subject"] == "Acme: The kiln ships today"
        and "\nThe kiln ships today. Sorry for the wait.\n" in dictated["body"]
    )


def test_how_an_answer_was_worked_out_stays_out_of_the_mail_and_an_unclear_one_makes_none(owner, teammate):
    owner.upload("services.csv", "Service,Owner,Depends on\npay-api,Payments,ledger\nshop,Retail,pay-api")
    owner.upload("spend.csv", "Supplier,Cost\n" + "".join(f"Supplier {n},{n}\n" for n in range(1, 21)))

    def body(topic):
        ids = teammate.ask(f"Email sam@client.example about {topic}")["approvals"]
        return "".join(teammate.get(f"approvals/{id}")["arguments"]["body"].split("\n\n", 2)[2] for id in ids)

    assert body("the total cost") == "210.\n\nKind regards,\nAcme"
    assert "shop" in body("what depends on ledger") and "→" not in body("what depends on ledger")
    assert body("what changed recently") == body("when their contract renews") == body("parental leave") == ""


def test_a_models_markers_are_taken_out(owner, teammate, llm):
    owner.upload("Travel policy.md", POLICY.format(150))
    mail = {"recipient_email": "sam@client.example", "body": "It is €150 [e1] a day [Travel policy.md, part 1]."}
    sending = use("run_outside_tool", slug="GMAIL_SEND_EMAIL", arguments=mail)
    llm.script = [
        hand_off("researcher"),
        use("search_documents", query="meals"),
        "Found.",
        hand_off("scribe"),
        sending,
        "Done.",
        "Done.",
    ]
    [id] = teammate.ask(ORDER)["approvals"]
    assert teammate.get(f"approvals/{id}")["arguments"]["body"] == "It is €150 a day."


def test_a_draft_is_its_requesters_alone_until_it_is_edited_and_frozen(owner, teammate, composio, draft):
    assert owner.listed("approvals") == owner.listed("inbox") == []
    assert "sam@" not in owner.browser().get("/admin/agents/approval/").text
    assert [owner.request("POST", f"{draft}/{what}", {}).status_code for what in ("approve", "submit")] == [404, 404]
    for fault in ({"recipient_email": "not an address"}, {"body": " "}):
        assert error_of(teammate.request("POST", f"{draft}/submit", {"arguments": fault}))[0] == 400
    browser = teammate.browser()
    [form] = parsed(browser.get("/work")).xpath("//form[@action='/approval/submit']")
    edited = dict(form.form_values()) | {"argument.body": "Dear Sam,\r\nit is €150."}
    assert "Waits for approval" in words(browser.post("/approval/submit", edited, headers=PARTIAL))
    assert error_of(teammate.request("POST", f"{draft}/submit", {"arguments": {"body": "Other"}})) == (
        409,
        "already_decided",
    )
    queue = words(owner.browser().get("/admin/agents/approval/"))
    assert "sam@client.example" in queue and "Acme: Daily meal allowance" in queue
    owner.post(f"{draft}/approve")
    settle()
    assert [sent["arguments"]["body"] for sent in composio.executed] == ["Dear Sam,\nit is €150."]


def test_the_workspace_keeps_drafts_and_a_discarded_one_is_never_shown_to_admins(owner, teammate):
    assert "Ask for approval" in submit(
        teammate.browser(), "/chat/ask", question="Email sam@client.example saying hello"
    )
    teammate.post(f"approvals/{teammate.listed('approvals')[0]['id']}/reject")
    settle()
    assert owner.listed("approvals") == owner.listed("inbox") == teammate.listed("inbox") == []


@pytest.mark.parametrize("is_submitted", [False, True])
def test_a_blocked_action_is_named_by_its_recipient_and_subject(owner, teammate, viewer, draft, is_submitted):
    if is_submitted:
        teammate.post(f"{draft}/submit")
    owner.upload("Travel policy.md", POLICY.format(40))
    name = "Gmail: send email to sam@client.example, ‘Acme: Daily meal allowance’"
    assert teammate.get(draft)["state"] == "stale" and name in teammate.listed("inbox")[0]["text"]
    assert teammate.listed("inbox")[0]["title"] == "Your request was blocked"
    change = f"/changes/{owner.listed('changes')[0]['id']}"
    shown = [name in words(person.browser().get(change)) for person in (teammate, owner, viewer)]
    assert shown == [True, is_submitted, False]


def test_a_mail_search_asks_for_several_messages_and_lists_them(teammate, composio):
    composio.reply["data"]["messages"] = [{"subject": f"Kiln {n}", "messageText": "x" * 3000} for n in range(3)]
    assert teammate.ask("Search my mail for kiln")["text"] == "I found 3:\n- Kiln 0\n- Kiln 1\n- Kiln 2"
    assert composio.executed[0]["arguments"] == {"query": "kiln", "max_results": 10}


def test_a_github_search_keeps_to_the_organisations_repositories(teammate, composio):
    def query(words="kiln"):
        teammate.ask(f"Search GitHub for {words}")
        return composio.executed[-1]["arguments"].get("q")

    assert "Add org:NAME" in teammate.ask("Search GitHub for kiln")["text"] and query() is None
    composio.reply["data"] = {"details": [{"login": "acme"}]}
    assert query() == "kiln org:acme"
    settings = {"url": "https://github.com/acme/shop.git"}
    Source.objects.create(organization=teammate.member.organization, kind="git", name="shop", settings=settings)
    assert query() == "kiln repo:acme/shop" and query("kiln repo:other/kiln") == "kiln repo:other/kiln"

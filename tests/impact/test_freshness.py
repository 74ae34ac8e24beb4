"""What may be acted on, and what people are told when it may not."""

import pytest
from django.core import mail

from infra.jobs import worker
from tenants.models import Role
from tests.impact.company import PLAIN, WITH_THE_US, impact, state
from tests.people import error_of, join, settle

OLD, NEW = (f"# Travel\n\nHotels are covered up to ${amount} a night.\n" for amount in (200, 90))
QUESTION = "How much is covered for hotels?"


def request_mail(person, body="As agreed.", **more):
    arguments = {"recipient_email": "a@b.example", "body": body}
    return person.tool("run_outside_tool", slug="GMAIL_SEND_EMAIL", arguments=arguments, **more)["approval"]


def test_an_unknown_foreign_or_unreadable_id_is_unknown(owner, teammate, outsider):
    document = owner.upload("travel.md", OLD)
    told = teammate.ask(QUESTION)["id"]
    assert (
        {state(owner, id) for id in ("", "nothing", "a.b.c", "é" * 700, told)} == {state(outsider, told)} == {"unknown"}
    )
    owner.share(document, visibility="private")
    assert state(teammate, told) == "unknown"
    refused = owner.request("POST", "tools/register_dependent", {"kind": "rule", "name": "x", "relies_on": [told]})
    assert error_of(refused) == (404, "not_found")


def test_a_deleted_source_makes_it_stale_and_no_notice_repeats_its_words(owner, teammate):
    owner.upload("travel.md", OLD)
    first = teammate.ask(QUESTION)["id"]
    document = owner.upload("travel.md", NEW)
    second = owner.ask(QUESTION)["id"]
    owner.ok("DELETE", f"documents/{document['id']}")
    assert state(owner, second) == "stale"
    settle()
    assert state(teammate, first) == state(owner, second) == "stale"
    for person in (owner, teammate):
        said = str([person.listed("inbox"), person.listed("changes"), person.ask(QUESTION)["corrections"]])
        assert "A source was withdrawn." in said and "$" not in said and "travel.md" not in said


def test_someone_who_may_not_read_the_new_version_learns_only_that_the_old_answer_is_gone(owner, teammate, settings):
    settings.EMAIL_HOST = "localhost"
    document = owner.upload("travel.md", OLD)
    teammate.ask(QUESTION)
    owner.ask(QUESTION)
    owner.ask("What is the limit for hotels?")
    owner.share(document, visibility="private")
    owner.upload("travel.md", NEW)
    [notice] = teammate.listed("inbox")
    opening = teammate.ask(QUESTION)["text"]
    assert all("no longer holds" in text and "$" not in text for text in (notice["text"], opening))
    sent = {one.to[0]: one.body for one in mail.outbox}
    assert (
        len(mail.outbox) == 2
        and sent["teammate@acme.example"] == notice["text"]
        and "$90" in sent["owner@acme.example"]
    )
    assert teammate.post(f"inbox/{notice['id']}/read")["read"]


def test_deleting_a_conversation_takes_its_question_out_of_the_inbox(owner):
    owner.upload("travel.md", OLD)
    told = owner.ask(QUESTION)
    owner.upload("travel.md", NEW)
    owner.ok("DELETE", f"conversations/{told['conversation']}")
    assert owner.listed("inbox") == []


def test_lists_and_nones_go_stale_when_something_is_added_that_their_reader_can_see(owner, teammate):
    owner.upload("a.csv", "Service,Depends on\nweb-shop,ledger-api\nledger-api,\n")
    listed, none = (teammate.ask(question)["id"] for question in ("What depends on ledger-api?", "Who owns web-shop?"))
    owner.upload("hidden.csv", "Service,Depends on,Owner\nspy-app,ledger-api,\nweb-shop,,Spies\n", visibility="private")
    assert state(teammate, listed) == "fresh" and teammate.listed("inbox") == []
    owner.upload("b.csv", "Service,Depends on,Owner\nkiosk-app,web-shop,\nweb-shop,,Retail\n")
    assert state(teammate, listed) == state(teammate, none) == "stale"
    [notice] = teammate.listed("inbox")
    assert "kiosk-app" in notice["text"] and "Retail owns web-shop" in notice["text"] and "spy" not in notice["text"]


def test_a_fact_is_fresh_in_conflict_or_stale_as_its_sources_have_it(owner):
    owner.upload("a.csv", "Service,Owner\nweb-shop,Retail\n")
    [fact] = owner.tool("find_facts", predicate="OWNS")
    rule = owner.tool("register_dependent", kind="rule", name="Page Retail", relies_on=[fact["id"]])["id"]
    assert state(owner, fact["id"]) == "fresh"
    owner.upload("b.csv", "Service,Owner\nweb-shop,Growth\n")
    assert state(owner, fact["id"]) == state(owner, rule) == "conflict"
    owner.upload("a.csv", "Service,Owner\nweb-shop,Growth\n")
    assert state(owner, fact["id"]) == state(owner, rule) == "stale"


def test_an_answer_from_a_memory_is_reached_through_it(owner, teammate):
    owner.upload("travel.md", OLD)
    owner.ask("Remember for everyone that hotels are covered up to $200 a night, says Finance.")
    derived = teammate.ask("Do you remember how much is covered for hotels?")
    report = impact(owner, owner.upload("travel.md", NEW))
    [answer] = [one for one in report["holders"] if one["kind"] == "answer"]
    assert answer["path"][-2:] == ["A memory of owner@acme.example", "An answer to teammate@acme.example"]
    assert state(teammate, derived["id"]) == "stale" and report["coverage"]["percent"] == 100


def test_an_approved_action_waits_for_a_version_that_is_being_read_and_is_then_blocked(owner, composio):
    owner.upload("travel.md", OLD)
    composio.connect(owner.member.uid)
    [drafted] = owner.ask(f"Email a@b.example about {QUESTION}")["approvals"]
    typed, unrelated = request_mail(owner, "Hotels are covered up to $200 a night."), request_mail(owner)
    settle()
    owner.send("travel.md", NEW)
    owner.post(f"approvals/{drafted}/approve")
    assert state(owner, drafted) == "unknown"
    while worker.run_next("act"):
        pass
    assert owner.get(f"approvals/{drafted}")["state"] == "approved"
    settle()
    owner.post(f"approvals/{unrelated}/approve")
    settle()
    assert [owner.get(f"approvals/{id}")["state"] for id in (drafted, typed, unrelated)] == ["stale", "stale", "done"]
    assert len(composio.executed) == 1
    assert state(join(owner, "admin@acme.example", Role.ADMIN), typed) == "stale"


@pytest.mark.parametrize(
    ("successors", "status", "why"),
    [
        ([{"status": "Proposed"}], "current", "leads Insight, the owner of doc-engine"),
        ([{"scope": "cold-store", "by": PLAIN.stranger}], "current", "leads Insight"),
        ([{}], "replaced", "was replaced by ADR 2"),
        ([{}, {"replaces": 2}], "replaced", "was replaced by ADR 3"),
        ([{"by": ""}], "conflict", "names no approver"),
        ([{"by": PLAIN.engineer}], "conflict", "does not lead a team that owns"),
        ([{}, {}], "conflict", "neither replaces the other"),
        ([{"replaces": None}], "conflict", "choose differently"),
    ],
)
def test_only_authority_replaces_a_decision_and_doubt_blocks_what_depends_on_it(owner, successors, status, why):
    owner.upload_all(PLAIN.files() | {"adr/0001.md": PLAIN.decision(1, "Mailwing")})
    action = owner.tool("register_dependent", kind="action", name="Sign", relies_on=["ADR 1"])
    for number, (choice, fields) in enumerate(zip(("Postbird", "Sendling"), successors, strict=False), start=2):
        owner.upload(f"adr/000{number}.md", PLAIN.decision(number, choice, **{"replaces": 1} | fields))
    first = owner.tool("current_decision", entity="ADR 1")[0]
    assert first["status"] == status and why in first["why"]
    assert state(owner, action["id"]) == {"current": "fresh", "replaced": "stale"}.get(status, status)


def test_a_decision_without_authority_grounds_no_action_until_an_admin_lists_its_approver(owner, teammate, composio):
    owner.upload_all(PLAIN.files() | {"adr/0001.md": PLAIN.decision(1, "Mailwing", by=PLAIN.stranger)})
    composio.connect(owner.member.uid)
    told = owner.ask("Why did we choose Mailwing?")
    assert state(owner, told["id"]) == "fresh"

    def outcome():
        id = request_mail(owner, relies_on=[told["id"]])
        owner.post(f"approvals/{id}/approve")
        settle()
        return owner.get(f"approvals/{id}")

    blocked = outcome()
    assert blocked["state"] == "stale" and "authority" in blocked["outcome"]
    assert "not a listed approver" in owner.tool("check_fresh", id=blocked["id"])["reasons"][0]["text"]
    assert teammate.request("POST", "tools/set_person", {"person": PLAIN.stranger, "approver": True}).status_code == 403
    owner.tool("set_person", person=PLAIN.stranger, approver=True)
    assert outcome()["state"] == "done"


def test_a_verdict_that_was_told_goes_stale_with_the_contract_behind_it(owner):
    owner.upload_all(PLAIN.files() | {PLAIN.dpa_path: PLAIN.dpa(WITH_THE_US)})
    bank, shop, town = (owner.ask(f"Is {name} in breach?")["id"] for name in (PLAIN.bank, PLAIN.shop, PLAIN.town))
    owner.upload(PLAIN.contract_path(PLAIN.bank), PLAIN.contract(PLAIN.bank, "the EU or the US", 60))
    assert [state(owner, id) for id in (bank, shop, town)] == ["stale", "fresh", "fresh"]
    owner.upload(PLAIN.contract_path(PLAIN.shop), PLAIN.contract(PLAIN.shop, "the EU", 14))
    owner.upload("more.csv", "Service,Depends on\ncold-store,Cirrus\n")
    assert [state(owner, id) for id in (shop, town)] == ["stale", "stale"]


def test_only_a_memory_on_the_same_subject_is_refreshed_and_it_keeps_the_rest(owner):
    rule = "{} claims must be submitted within {} days"
    owner.upload_all({"a.md": f"{rule.format('Expense', 30)}.", "b.md": f"{rule.format('Insurance', 30)}."})
    others = f"{rule.format('Insurance', 30)}."
    for text in (others, f"Tell Priya that {rule.format('expense', 30)}, and that her cost centre is 4411."):
        owner.tool("remember", text=text)
    report = impact(owner, owner.upload("a.md", f"{rule.format('Expense', 14)}."))
    assert [one["kind"] for one in report["holders"]] == ["memory"]
    current = {one["text"] for one in owner.listed("memories") if one["state"] == "current"}
    assert current == {others, f"Tell Priya that {rule.format('expense', 14)}, and that her cost centre is 4411."}


def test_a_fact_whose_document_was_deleted_is_stale(owner):
    document = owner.upload("a.csv", "Service,Owner\nweb-shop,Retail\n")
    [fact] = owner.tool("find_facts")
    owner.delete(document)
    assert state(owner, fact["id"]) == "stale"


def test_a_decision_that_is_rewritten_in_place_marks_its_plans_for_review(owner):
    record = PLAIN.decision(1, "Mailwing")
    owner.upload_all(PLAIN.files() | {"adr/0001.md": record})
    plan = owner.tool("save_plan", title="Retries", work=PLAIN.system)
    owner.upload("adr/0001.md", record + "\n## Context\n\nPaper was slow.\n")
    assert state(owner, plan["id"]) == "fresh"
    owner.upload("adr/0001.md", PLAIN.decision(1, "Postbird"))
    assert owner.tool("inspect_plan", id=plan["id"])["status"] == "review"
    assert owner.tool("accept_plan", id=plan["id"])["status"] == "current"


def test_an_accepted_plan_goes_on_relying_on_the_facts_that_still_hold(owner):
    owner.upload_all(PLAIN.files() | {"adr/0001.md": PLAIN.decision(1, "Mailwing")})
    [fact] = owner.tool("find_facts", subject=PLAIN.system, predicate="DEPENDS_ON")
    plan = owner.tool("save_plan", title="Retries", work=PLAIN.system, relies_on=[fact["id"]])
    owner.upload("adr/0002.md", PLAIN.decision(2, "Postbird", replaces=1))
    accepted = owner.tool("accept_plan", id=plan["id"])
    owner.upload("architecture.md", PLAIN.architecture(depends=False))
    assert (accepted["status"], state(owner, accepted["id"])) == ("current", "stale")


def test_a_memory_of_several_statements_is_refreshed_in_each_and_goes_on_relying_on_the_rest(owner):
    rules = "Hotels are covered up to ${} a night. Taxi rides are repaid below ${} each. Meals may cost ${} a day."
    owner.upload("travel.md", rules.format(200, 30, 40))
    owner.tool("remember", text=rules.format(200, 30, 40))
    for amounts in ((90, 25, 40), (90, 25, 55), (80, 25, 55)):
        owner.upload("travel.md", rules.format(*amounts))
        assert [one["text"] for one in owner.listed("memories") if one["state"] == "current"] == [
            rules.format(*amounts)
        ]


def test_a_refreshed_memory_has_its_lists_as_its_keeper_sees_them(owner, teammate):
    page = "# Notes\n\nHotels are covered up to ${} a night.\n\nThe kiln-api service depends on glaze-db.\n\n{}"
    owner.upload("notes.md", page.format(200, ""))
    hidden = owner.upload("secret.csv", "Service,Depends on\nzorilla-api,glaze-db\n", visibility="private")
    listed = teammate.ask("What depends on glaze-db?")["id"]
    teammate.tool("remember", text="Hotels are covered up to $200 a night. Only kiln-api uses it.", relies_on=[listed])

    def remembered():
        [text] = [one["text"] for one in teammate.listed("memories") if one["state"] == "current"]
        return text

    owner.upload("notes.md", page.format(90, ""))
    owner.delete(hidden)
    assert remembered() == "Hotels are covered up to $90 a night. Only kiln-api uses it."
    owner.upload("notes.md", page.format(80, "The clay-api service depends on glaze-db."))
    assert "$80" in remembered() and "clay-api" in remembered()


def test_a_guess_at_what_a_hidden_document_says_is_never_confirmed(owner, teammate):
    owner.upload("travel.md", OLD, visibility="private")
    teammate.tool("remember", text=OLD)
    teammate.upload("guess.md", OLD)
    owner.upload("travel.md", NEW)
    assert teammate.listed("inbox") == [] and [one["text"] for one in teammate.listed("memories")] == [OLD.strip()]


def test_a_line_of_a_block_is_followed_through_a_version_that_left_it_alone(owner):
    page = "# Office\n\n{}\n\n# Gateway\n\n```\nretries = 3\ngateway timeout = {}\nport = 80\n```\n"
    owner.upload("gateway.md", page.format("It is small.", 30))
    told = owner.ask("What is the gateway timeout?")
    owner.upload("gateway.md", page.format("It is large.", 30))
    assert "30" in told["text"] and state(owner, told["id"]) == "fresh"
    owner.upload("gateway.md", page.format("It is large.", 60))
    assert state(owner, told["id"]) == "stale"


def test_nothing_can_be_registered_on_itself_or_on_a_version_that_is_not_yet_in_force(owner):
    owner.upload("travel.md", OLD)
    rule = {"kind": "rule", "name": "Hotels"}
    id = owner.tool("register_dependent", **rule, quotes=[{"path": "travel.md", "quote": "$200"}])["id"]
    owner.upload("travel.md", NEW, effective="8000-01-01")
    for basis in ({"relies_on": [id]}, {"quotes": [{"path": "travel.md", "quote": "$90", "version": 2}]}):
        assert error_of(owner.request("POST", "tools/register_dependent", rule | basis)) == (400, "invalid")


def test_an_impact_says_when_it_is_incomplete_and_never_which_list_a_colleague_asked_for(owner, teammate):
    listed = "Service,Depends on\nweb-shop,ledger-api\n"
    document = owner.upload("a.csv", listed)
    teammate.ask("What depends on ledger-api?")
    owner.send("a.csv", listed + "kiosk-app,ledger-api\n")
    settle("parse", "index")
    assert not impact(owner, document)["is_traced"]
    settle()
    theirs, own = impact(owner, document), impact(teammate, document)
    assert theirs["is_traced"] and "web-shop" in own["holders"][0]["was"] and "web-shop" not in str(theirs["holders"])

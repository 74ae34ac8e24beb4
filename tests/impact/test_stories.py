"""Three stories, each from nothing but uploaded files."""

import pytest

from tenants.models import Role
from tests.impact.company import PLAIN, REWORDED, WITH_THE_US, cases, impact, latest, state, verdicts
from tests.people import error_of, join, settle

both = pytest.mark.parametrize("company", [PLAIN, REWORDED], ids=["plain", "reworded"])
MAIL = {"slug": "GMAIL_SEND_EMAIL", "arguments": {"recipient_email": "a@b.example", "body": "As agreed."}}


@both
def test_a_vendors_new_region_opens_a_case_for_each_customer_in_breach(owner, company):
    lead = join(owner, "lead@acme.example", Role.MEMBER)
    earlier = company.decision(3, "PinPoint", scope=company.bank)
    owner.upload_all(company.files() | {"decisions/0003-pinning.md": earlier})
    assert owner.listed("changes") == owner.listed("cases") == []

    dpa = owner.upload(company.dpa_path, company.dpa(WITH_THE_US), reference="commit 4f2a")
    change, report = latest(owner, dpa), impact(owner, dpa)
    assert change["material"] and change["reference"] == "commit 4f2a"
    assert change["facts_added"] == [{"subject": company.vendor, "predicate": "PROCESSES_IN", "object": "US"}]
    assert change["summary"] == f"New: {company.vendor} processes data in the United States (US)."
    assert verdicts(report) == {
        company.bank: "impacted",
        company.insurer: "impacted",
        company.shop: "allowed",
        company.town: "no_dependency",
    }
    by_name = {one["subject"]: one for one in report["verdicts"]}
    breach = by_name[company.bank]
    assert breach["is_new"] and breach["routes"] == [[company.bank, "Briefly", company.system, company.vendor]]
    assert [fact["predicate"] for fact in breach["obligation"]] == ["BOUND_BY", "HAS_CLAUSE", "IMPOSES", "ALLOWS"]
    assert [fact["object"] for fact in breach["conflict"]] == ["US"]
    assert by_name[company.town]["routes"] == [[company.town, "Keeply", "cold-store"]]

    assert cases(owner) == sorted([(company.bank, company.lead), (company.insurer, company.lead)])
    [case] = [one for one in owner.listed("cases") if one["subject"] == company.bank]
    assert case["severity"] == "critical" and case["owners"] == [company.team] and case["notice_by"]
    assert case["next_steps"] and "PinPoint" in case["precedents"][0]["name"]
    [notice] = lead.listed("inbox")
    assert notice["kind"] == "case" and company.bank in notice["text"] and company.insurer in notice["text"]
    [run] = owner.tool("runs_touching", entity=company.bank)
    assert {"evaluate_rule", "create_case", "assign_case"} <= set(run["tools"])

    who = owner.ask(f"Which customers are affected by the change to {company.vendor}'s terms?")
    assert sorted(who["entities"]) == sorted([company.bank, company.insurer])
    why = owner.ask(f"Why is {company.bank} affected?")
    paths = {citation["path"] for citation in why["citations"]}
    assert paths >= {"customers.csv", "products.csv", "architecture.md", company.dpa_path}
    assert any(path.startswith(company.contract_path(company.bank, "")) for path in paths)
    assert "which its contract allows" in owner.ask(f"Why is {company.shop} not affected?")["text"]
    assert "Keeply → cold-store" in owner.ask(f"Why isn't {company.town} affected?")["text"]
    assert owner.ask("Who should act?")["entities"] == [company.lead]
    assert owner.ask("Who is affected, why, and who should act?")["entities"] == [*who["entities"], company.lead]
    assert "60 days" in owner.ask(f"What are {company.bank}'s obligations?")["text"]

    refused = owner.request("POST", "tools/create_case", {"rule": "residency", "subject": company.shop})
    assert error_of(refused) == (409, "no_violation")
    refused = owner.request("POST", "tools/assign_case", {"id": case["id"], "person": company.stranger})
    assert error_of(refused) == (409, "not_in_team")
    assert owner.tool("assign_case", id=case["id"], person=company.engineer)["assignee"] == company.engineer

    owner.upload(company.dpa_path, company.dpa())
    assert cases(owner) == [] and len(cases(owner, "resolved")) == 2
    assert state(owner, who["id"]) == "stale"


POLICIES = {
    "plain": (
        "# Expenses\n\nHotels are covered up to $200 a night.\n\n{}\n\nSend receipts within 30 days.\n",
        "Personal VPN subscriptions are reimbursable up to $150 a year.",
        "Personal VPN subscriptions are not reimbursable; use the company VPN.",
        "Can I expense my VPN subscription?",
        "Can I expense my VPN now?",
    ),
    "reworded": (
        "# Staff benefits\n\n## Health\n\n{} Dental care is separate.\n\n## Leave\n\nEveryone has 25 days.\n",
        "The company pays gym memberships up to £45 a month.",
        "The company pays gym memberships up to £20 a month.",
        "How much does the company pay for a gym membership?",
        "Is the gym paid for?",
    ),
}


@pytest.mark.parametrize("wording", POLICIES)
def test_a_changed_policy_reaches_everyone_who_holds_the_old_answer(owner, teammate, wording):
    page, old, new, question, follow_up = POLICIES[wording]
    owner.upload("policy.md", page.format(old))
    told = teammate.ask(question)
    assert old in told["text"] and state(teammate, told["id"]) == "fresh"
    faq = owner.upload("faq.md", f"# FAQ\n\nThe office opens at eight.\n\n{old}\n")
    memory = owner.tool("remember", text=old, shared=True)
    register = {"agent": "payables", "quotes": [{"path": "policy.md", "quote": old}]}
    rule = owner.tool("register_dependent", kind="rule", name="Approve such claims", **register)
    action = owner.tool(
        "register_dependent", kind="action", name="Pay claim 17", relies_on=[rule["id"]], due="2020-01-01T00:00:00Z"
    )
    relying = owner.tool("who_relies_on", rule=question, path="policy.md")["dependents"]
    assert sorted(one["kind"] for one in relying) == ["action", "answer", "document", "memory", "rule"]

    policy = owner.upload("policy.md", page.format(new), reference="MR 20421")
    report = impact(owner, policy)
    assert [(edit["before"], edit["after"]) for edit in report["change"]["edits"]] == [(old, new)]
    holders = {one["kind"]: one for one in report["holders"]}
    assert [one["kind"] for one in report["holders"]][:2] == ["rule", "action"] and len(holders) == 5
    assert holders["action"]["path"][-2:] == ["Approve such claims", "Pay claim 17"]
    assert holders["rule"]["harm"]["reach"] == holders["rule"]["harm"]["urgency"] == 1
    assert holders["answer"]["keeper"] == "teammate@acme.example" and question not in str(report)
    assert report["coverage"] == {"total": 5, "resolved": 2, "dismissed": 0, "percent": 40}

    [reason] = owner.tool("check_fresh", id=action["id"])["reasons"]
    assert (reason["stale"]["version"], reason["current"]["version"]) == (1, 2)
    assert reason["current"]["quote"] == new and reason["change"] == report["change"]["id"]
    assert state(owner, memory["id"]) == "stale"
    assert [one["text"] for one in owner.tool("recall", query=question)] == [new]

    [notice] = teammate.listed("inbox")
    assert notice["kind"] == "correction" and all(text in notice["text"] for text in (old, new, "MR 20421"))
    assert teammate.ask("When does the office open?")["corrections"] == []
    again = teammate.ask(follow_up)
    assert again["text"].startswith("Correction: ") and old in again["corrections"][0]["text"]
    assert teammate.ask(follow_up)["corrections"] == []

    claimed = owner.tool("claim_task")
    task = {"id": claimed["holder"]["task"], "lease": claimed["lease"]}
    assert error_of(teammate.request("POST", "tools/claim_task", {"id": task["id"]})) == (409, "not_free")
    assert error_of(owner.request("POST", "tools/complete_task", task)) == (409, "not_resolved")
    register["quotes"][0]["quote"] = new
    assert owner.tool("register_dependent", kind="rule", name="Approve such claims", **register)["state"] == "fresh"
    assert state(owner, action["id"]) == "stale"
    owner.tool("complete_task", id=holders["action"]["task"], retire=True)
    assert impact(owner, policy)["coverage"]["percent"] == 80
    owner.tool("apply_patch", id=holders["document"]["task"])
    settle()
    assert new in owner.text(faq) and old not in owner.text(faq)
    assert impact(owner, policy)["coverage"]["percent"] == 100


@both
def test_a_replaced_decision_marks_a_plan_for_review_and_leaves_it_as_it_was(owner, teammate, company):
    hub = company.system

    def services(billing):
        return f'Service,Depends on,Reviewer\n{hub},,Leo Brandt\nbilling,{billing},\nsupport,"{hub}, billing",\n'

    work = (
        f"Work item,Assignee,Touches\nReceipt retries,{company.engineer},{hub}\nInvoice export,Gus Hale,billing\n"
        "Refund macros,Ida Wynn,support\n"
    )
    first = {
        "decisions/0001-receipts.md": company.decision(1, "Mailwing"),
        "work.csv": work,
        "links.csv": services(hub),
    }
    owner.upload_all(company.files() | first)
    plan = teammate.tool("save_plan", title="Retry plan", work="Receipt retries", notes="Use Mailwing's webhooks.")
    assert plan["status"] == "current" and "Mailwing" in plan["decisions"][0]["name"]

    owner.upload("decisions/0002-receipts.md", company.decision(2, "Postbird", status="Proposed", replaces=1))
    assert teammate.tool("inspect_plan", id=plan["id"])["status"] == "current" and teammate.listed("inbox") == []
    owner.upload("decisions/0002-receipts.md", company.decision(2, "Postbird", replaces=1))
    marked = teammate.tool("inspect_plan", id=plan["id"])
    assert marked["status"] == "review" and (marked["notes"], marked["decisions"]) == (plan["notes"], plan["decisions"])
    assert [one["kind"] for one in teammate.listed("inbox")] == ["plan"]
    assert ["Postbird" in name for name in teammate.ask(f"What is the current decision for {hub}?")["entities"]] == [
        True
    ]

    question = "What changed for my work, who else is affected, and whom should I ask?"
    answer = teammate.ask(question)
    assert answer["entities"] == ["Invoice export", "Refund macros", "Leo Brandt"] and "needs review" in answer["text"]
    assert f"by 2 routes: support → {hub}; support → billing → {hub}" in answer["text"]
    owner.upload("links.csv", services(""))
    answer = teammate.ask(question)
    assert answer["entities"] == ["Refund macros", "Leo Brandt"] and f"by 1 route: support → {hub}." in answer["text"]

    acknowledged = teammate.tool("acknowledge_plan", id=plan["id"])
    assert acknowledged["acknowledged"] and acknowledged["status"] == "review"
    accepted = teammate.tool("accept_plan", id=plan["id"], notes="Use Postbird.")
    assert (accepted["revision"], accepted["status"]) == (2, "current") and "Postbird" in accepted["decisions"][0][
        "name"
    ]
    assert teammate.tool("inspect_plan", id=plan["id"])["notes"] == plan["notes"]
    assert owner.listed("plans") == []


@both
def test_one_upload_yields_a_case_a_correction_a_plan_for_review_and_a_blocked_action(
    owner, teammate, composio, company
):
    owner.upload_all(company.files())
    composio.connect(teammate.member.uid)
    told = teammate.ask(f"Where does {company.vendor} process data?")
    assert sorted(told["entities"]) == ["Germany", "Ireland"]
    plan = teammate.tool("save_plan", title="EU launch", work=company.system, relies_on=[told["id"]])
    approval = teammate.tool("run_outside_tool", **MAIL, relies_on=[told["id"]])["approval"]
    settle()

    owner.upload(company.dpa_path, company.dpa(WITH_THE_US))
    assert len(cases(owner)) == 2
    [notice] = teammate.listed("inbox")
    assert notice["kind"] == "correction" and f"{company.vendor} processes data in the US" in notice["text"]
    assert teammate.tool("inspect_plan", id=plan["id"])["status"] == "review"
    assert owner.get(f"approvals/{approval}")["state"] == "stale"
    assert owner.request("POST", f"approvals/{approval}/approve").status_code == 409
    settle()
    assert composio.executed == []

"""An edit to a contract that no rule accounted for is unknown, never safe, until a person has read it."""

import re

import pytest

from tenants.models import Role
from tests.impact.company import PLAIN, WITH_THE_US, cases, impact, latest, verdicts
from tests.people import join, settle

TRANSFER = (
    "4.3 The Controller hereby authorises the Processor to transfer Personal Data to the United States, provided that "
    "such transfer complies with Data Protection Laws."
)
USERS = {PLAIN.bank: "unknown", PLAIN.insurer: "unknown", PLAIN.shop: "unknown", PLAIN.town: "no_dependency"}
LONGER = PLAIN.dpa().replace("24 hours.", "24 hours, but may keep what it derives from them for 180 days.")


@pytest.fixture
def company(owner):
    owner.upload_all(PLAIN.files())


def unread(person, document):
    return verdicts(impact(person, document), "unread_edit")


@pytest.mark.parametrize(
    ("revised", "quoted"),
    [
        (LONGER, "180 days"),
        (f"{PLAIN.dpa()}\n{TRANSFER}\n", "hereby authorises"),
        (PLAIN.dpa().replace("4.2 The Processor deletes prompts within 24 hours.", ""), "24 hours"),
        (PLAIN.dpa("Germany, Ireland and France, and train its models on it"), "train its models"),
    ],
    ids=["period", "addition", "removal", "beside a region"],
)
def test_every_customer_that_rests_on_the_vendor_is_unknown(owner, company, revised, quoted):
    dpa = owner.upload(PLAIN.dpa_path, revised)
    report = impact(owner, dpa)
    assert verdicts(report, "unread_edit") == USERS and "unread_edit" in report["rules"]
    assert {one["verdict"] for one in report["verdicts"] if one["subject"] == PLAIN.shop} == {"unknown"}
    [doubt] = [one for one in report["verdicts"] if (one["subject"], one["rule"]) == (PLAIN.bank, "unread_edit")]
    assert quoted in doubt["explanation"] and any(quoted in one["quote"] for one in doubt["evidence"])
    assert (PLAIN.vendor, PLAIN.lead) in cases(owner) and quoted in owner.listed("inbox")[0]["text"]

    page = owner.browser().get(f"/changes/{latest(owner, dpa)['id']}").content.decode()
    assert "Rules that ran" in page and "Nobody that we know of" not in page
    for question in (f"Is {PLAIN.shop} affected?", f"Is {PLAIN.shop} in breach?"):
        answer = owner.ask(question)["text"]
        assert quoted in answer and "Not affected" not in answer
    assert "Unknown, which is not the same as safe" in owner.ask("Which customers are affected?")["text"]


def test_the_doubt_outlasts_later_changes_and_ends_when_a_person_has_read_the_edit(owner, company):
    lead = join(owner, "lead@acme.example", Role.MEMBER)
    owner.upload(PLAIN.dpa_path, LONGER)
    assert "180 days" in lead.listed("inbox")[0]["text"] and owner.listed("inbox") == []
    owner.upload(PLAIN.dpa_path, LONGER.replace("Germany and Ireland", "Germany, Ireland and France"))
    assert "Not affected" not in owner.ask(f"Is {PLAIN.bank} affected?")["text"]
    assert owner.tool("evaluate_rule", rule="residency", subject=PLAIN.bank)[0]["verdict"] == "unknown"

    [case] = owner.tool("list_cases", subject=PLAIN.bank)
    assert PLAIN.bank in case["next_steps"][0]
    assert owner.post(f"cases/{case['id']}/approve", remediation="This breaks a promise.")["state"] == "in_review"
    assert "Not affected" not in owner.ask(f"Is {PLAIN.bank} affected?")["text"]
    closed = owner.post(f"cases/{case['id']}/approve", remediation="No contract limits this.", harmless=True)
    assert closed["state"] == "resolved"
    settle()
    assert "Not affected" in owner.ask(f"Is {PLAIN.bank} affected?")["text"]


def test_an_edit_of_a_customers_contract_concerns_that_customer(owner, company):
    revised = PLAIN.contract(PLAIN.bank, "the European Union", 60) + "\n11.1 Backups are erased after a week.\n"
    contract = owner.upload(PLAIN.contract_path(PLAIN.bank), revised)
    assert unread(owner, contract) == {PLAIN.bank: "unknown"}
    owner.delete(contract)
    assert cases(owner) == []


def test_a_link_that_the_reading_missed_earns_no_all_clear(owner, company):
    owner.upload("notes.md", f"Whatever cold-store cannot index, {PLAIN.vendor} takes off its hands.")
    assert unread(owner, owner.upload(PLAIN.dpa_path, LONGER))[PLAIN.town] == "unknown"


def test_terms_that_cannot_be_placed_concern_every_customer(owner, company):
    terms = "# Terms of service\n\nWe keep the Customer's files for {} days."
    owner.upload("misc/scan-17.md", terms.format(14))
    assert set(unread(owner, owner.upload("misc/scan-17.md", terms.format(180))).values()) == {"unknown"}


def test_with_no_customers_on_record_it_still_goes_to_a_person(owner):
    owner.upload(PLAIN.dpa_path, PLAIN.dpa())
    assert unread(owner, owner.upload(PLAIN.dpa_path, LONGER)) == {PLAIN.dpa_path: "unknown"}
    assert cases(owner) == [(PLAIN.vendor, None)] and owner.listed("inbox")[0]["kind"] == "case"


def test_a_what_if_shows_the_doubt_and_opens_nothing(owner, company):
    report = owner.tool("what_if", document=PLAIN.dpa_path, text=LONGER)
    assert verdicts(report, "unread_edit") == USERS and cases(owner) == []


def test_what_a_rule_judged_and_what_is_no_contract_raise_no_doubt(owner, company):
    assert unread(owner, owner.upload(PLAIN.dpa_path, PLAIN.dpa(WITH_THE_US))) == {}
    owner.upload("policies/travel.md", "Hotels may cost 100 euros.")
    policy = owner.upload("policies/travel.md", "Hotels may cost 120 euros.")
    assert impact(owner, policy)["verdicts"] == impact(owner, policy)["rules"] == []
    assert "No rule ran" in owner.browser().get(f"/changes/{latest(owner, policy)['id']}").content.decode()


def test_a_hidden_edit_leaves_the_doubt_and_hides_its_words(owner, teammate, company):
    [dpa] = owner.listed(f"documents?path={PLAIN.dpa_path}")
    owner.share(dpa, visibility="private")
    owner.upload(PLAIN.dpa_path, LONGER)
    [verdict] = teammate.tool("evaluate_rule", rule="residency", subject=PLAIN.bank)
    assert verdict["verdict"] == "unknown"
    assert not re.search(r"\b180\b", str([verdict["explanation"], teammate.listed("cases"), teammate.listed("inbox")]))


def test_an_answer_opens_with_what_the_person_who_read_the_edit_concluded(owner, company):
    owner.upload(PLAIN.dpa_path, LONGER)
    approve = f"cases/{owner.listed('cases')[0]['id']}/approve"
    for harmless, said in ((False, "has not found it harmless"), (True, "found it harmless")):
        owner.post(approve, remediation="Legal has seen it.", harmless=harmless)
        assert f"{said}: “Legal has seen it.”" in owner.ask("Which customers are affected?")["text"].splitlines()[0]


def test_a_vendor_that_others_call_a_service_still_has_its_terms_watched(owner, company):
    owner.upload("uses.csv", f"Service,Depends on\n{PLAIN.system},Tallybird\n")
    policy = "# Tallybird privacy policy\n\nWe keep card numbers for {} days."
    owner.upload("misc/scan-4.md", policy.format(14))
    assert unread(owner, owner.upload("misc/scan-4.md", policy.format(180)))[PLAIN.bank] == "unknown"

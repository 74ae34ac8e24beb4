"""Contracts, vendors' terms, catalogues and decision records as companies really word them."""

import json

import pytest

from tests.impact.company import cases
from tests.knowledge.graphs import facts

EU_ONLY = "Customer Data shall be processed only in the EU."
# What each clause makes of a vendor in Germany and the United States.
CLAUSES = {
    "Customer Data may be processed anywhere in the world except the United States.": "impacted",
    "Customer Data may be processed anywhere in the world except China.": "allowed",
    "Customer Data may be processed anywhere in the EU.": "impacted",
    "Supplier may process Customer Data in any region.": "allowed",
    "Supplier shall not process Customer Data in the United States.": "impacted",
    f"{EU_ONLY}\n\nSupplier may store its own billing records in the United States.": "impacted",
    f"{EU_ONLY} Customer Data may also be processed in the United States.": "allowed",
    f"{EU_ONLY} This Agreement is governed by the laws of the United States.": "impacted",
    "Supplier shall process Customer Data only in the EU, in accordance with data protection laws.": "impacted",
    "No Customer Data may be stored outside the European Union without Customer's consent.": "impacted",
    "| Term | Value |\n|---|---|\n| Data residency | EU only |\n| Term | 3 years |": "impacted",
    "## Approved locations\n\n| Region | Permitted |\n|---|---|\n| EU | Yes |\n| United States | No |": "impacted",
    '"Approved Territory" means the EU and the US.\n\nSupplier keeps data within the Approved Territory.': "allowed",
    "Customer Data shall be processed only in:\n\n(a) the European Union; and\n\n(b) the United States.": "allowed",
    "Personal Data is processed under Regulation (EU) 2016/679.": "unknown",
}
OPENINGS = [
    "# {0} Master Services Agreement",
    "# Master Services Agreement\n\n| Party | Name |\n|---|---|\n| Supplier | Quill Ltd |\n| Customer | {0} |",
    "# Master Services Agreement\n\n**Parties:** Quill Ltd and {0}",
    '# Services Agreement\n\nThis Agreement is made between Quill Ltd ("Quill") and {0} (the "Bank").',
    '# Data Processing Agreement\n\nThis is between Quill Ltd ("Processor") and {0} ("Controller").',
]


def agreement(customer, body, title="Services Agreement"):
    return f'# {title}\n\nThis is between Quill Ltd ("Supplier") and {customer} ("Customer").\n\n## Terms\n\n{body}\n'


def load(person, contracts, regions="Germany and the United States"):
    """Each contract is that of a customer whose data reaches Nimbus."""
    names = [f"{chr(65 + at)}lder Bank" for at in range(len(contracts))]
    files = {f"{at}.md": write(name) for at, (name, write) in enumerate(zip(names, contracts, strict=True))}
    files["crm.csv"] = "Company,Subscribed Products\n" + "".join(f"{name},Scribe\n" for name in names)
    files["stack.csv"] = "Product,Third-party dependencies\nScribe,Nimbus\n"
    person.upload_all(files | {"nimbus.md": f"# Nimbus DPA\n\nNimbus processes customer data in {regions}."})
    return names


def residency(person):
    return [
        one["verdict"] for one in sorted(person.tool("evaluate_rule", rule="residency"), key=lambda v: v["subject"])
    ]


def test_clauses_allow_and_forbid_what_they_say(owner):
    load(owner, [lambda name, clause=clause: agreement(name, clause) for clause in CLAUSES])
    assert dict(zip(CLAUSES, residency(owner), strict=True)) == CLAUSES


def test_the_customer_is_found_however_the_paper_names_it(owner):
    load(owner, [lambda name, opening=opening: f"{opening.format(name)}\n\n7.2 {EU_ONLY}" for opening in OPENINGS])
    assert residency(owner) == ["impacted"] * len(OPENINGS)


def test_an_amendment_replaces_or_extends_its_contracts_clause(owner):
    first, second = load(owner, [lambda name: agreement(name, EU_ONLY)] * 2)
    replacing = "Clause 7 is replaced with: Customer Data may be processed in the EU or the United States."
    owner.upload("a.md", agreement(first, replacing, "Amendment No. 1"))
    owner.upload("b.md", agreement(second, "Customer Data may also be stored in the US.", "Amendment No. 1"))
    assert residency(owner) == ["allowed", "allowed"] and cases(owner) == []


@pytest.mark.parametrize(
    ("clause", "expected"),
    [
        (
            "Customer may object within 10 days of a notice, given at least 90 days before a new sub-processor.",
            "90 days",
        ),
        ("Supplier may engage new Subprocessors. It shall give at least 45 days' notice before doing so.", "45 days"),
        ("Supplier shall notify Customer of a sub-processor within 30 days after engaging it.", None),
    ],
)
def test_only_notice_that_is_due_beforehand_counts(owner, clause, expected):
    owner.upload("msa.md", agreement("Alder Bank", clause))
    found = {one["about"]: one["terms"][0] for one in owner.tool("obligations", customer="Alder Bank")}
    assert found.get("sub-processor notice") == expected


def test_a_vendors_places_are_read_from_tables_lists_and_asides(owner):
    said = {
        "## Processing locations\n\n| Location | Purpose |\n|---|---|\n| Peru | Backup |": "Peru",
        "Backups are replicated to the United States.": "US",
        "Data centres: Ashburn": "Virginia",
        "Support engineers in India may access Customer Data.": "India",
        "We store your data in Kazakhstan, subject to applicable law.": "Kazakhstan",
        "We process data in any other country where we have facilities.": "Worldwide",
    }
    owner.upload_all({f"{at}.md": f"# Vendor{at} DPA\n\n{text}" for at, text in enumerate(said)})
    owner.upload("list.md", "# Sub-processors\n\n- Zephyr AI (Japan) - inference\n- The list may grow (see above).")
    expected = {f"Vendor{at} PROCESSES_IN {place}" for at, place in enumerate(said.values())}
    assert facts(owner, predicate="PROCESSES_IN") == expected | {"Zephyr AI PROCESSES_IN Japan"}


def test_customers_and_leads_are_read_from_common_exports(owner):
    owner.upload_all(
        {
            "a.json": json.dumps({"accounts": [{"name": "Ash Bank", "products": ["Alpha"]}]}),
            "b.md": "# Customers\n\n## Box Bank\n\n- Products: Alpha\n\n## Fir Bank\n\nFir Bank has licensed Alpha.",
            "c.md": "# Teams\n\n## Payments\n\n- Hal Ito (lead)\n- Ida Roe",
            "d.csv": "Name,Team,Role\nGil Tan,Data,Director of Data\nEve Kim,Data,Art Director",
        }
    )
    assert facts(owner, object="Alpha") == {"Ash Bank USES Alpha", "Box Bank USES Alpha", "Fir Bank DEPENDS_ON Alpha"}
    assert facts(owner, predicate="LEADS") == {"Hal Ito LEADS Payments", "Gil Tan LEADS Data"}


def test_a_sentence_can_retire_a_service(owner):
    owner.upload("a.md", "The mail-api depends on legacy-queue.")
    owner.upload("b.md", "The legacy-queue service was retired on 1 December 2025.")
    assert cases(owner) == [("mail-api", None)]


@pytest.mark.parametrize(
    ("record", "replacing"),
    [
        (
            "# {n}. Use {choice} for the queue\n\n## Status\n\nAccepted\n\n{replaces}\n\nApproved by Ann Lee.\n\n"
            "## Decision\n\nocr-service will use {choice}.",
            "Supersedes [1. Use Rabbit for the queue](0001.md)",
        ),
        (
            "---\nstatus: accepted\ndecision-makers: Ann Lee\n{replaces}\n---\n# ADR-000{n}: Queue for ocr-service\n\n"
            '## Decision Outcome\n\nChosen option: "{choice}", because it is simple.',
            "supersedes: ADR-0001",
        ),
        (
            "# Decision D-{n}: Queue on {choice}\n\nStatus: Accepted\n\nThis decision applies to ocr-service. "
            "It was approved by Ann Lee. {replaces}",
            "It supersedes D-1.",
        ),
    ],
    ids=["adr-tools", "madr", "prose"],
)
def test_a_decision_replaces_another_in_any_template(owner, record, replacing):
    owner.upload("services.csv", "Service,Owner,Team lead\nocr-service,Vision Team,Ann Lee")
    owner.upload("adr/0001.md", record.format(n=1, choice="Rabbit", replaces=""))
    plan = owner.tool("save_plan", title="Retries", work="ocr-service")
    assert (plan["status"], len(plan["decisions"])) == ("current", 1)
    owner.upload("adr/0002.md", record.format(n=2, choice="Kafka", replaces=replacing))
    assert owner.tool("inspect_plan", id=plan["id"])["status"] == "review"

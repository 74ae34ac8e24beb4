"""A page asks the stores the same number of times, however many rows it shows."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.tools import Grounds, invoke
from companymind.admin import site
from infra.falkor import FalkorGraph
from tenants.models import Role
from tests.people import found, join, settle

DPA = (
    '# Data Processing Addendum: Quasar\n\nThis addendum is between Quasar ("Processor") and Acme ("Controller").\n\n'
    "4.1 The Processor may process Personal Data in the following regions: {}."
)
MSA = (
    '# Master Services Agreement: {0}\n\nThis agreement is between Acme ("Supplier") and {0} ("Customer").\n\n'
    "7.2 Customer Data must not leave the EU."
)
ADR = "# ADR {}: Pay\n\n- Status: Accepted\n- Approved by: Ada Birch\n- Scope: engine\n{}\n## Decision\n\nWe pay."
CUSTOMERS = ["Alder Bank", "Beech Mutual", "Cedar Stores"]


def fill(owner, composio, size):
    """Gives every list `size` times as many rows. Returns the pages that show one thing."""
    customers = CUSTOMERS[:size]
    owner.upload_all(
        {
            "dpa.md": DPA.format("Germany"),
            "adr-1.md": ADR.format(1, ""),
            "people.csv": f"Name,Team,Team lead,E-mail\nAda Birch,Core,Yes,{owner.member}",
            "services.csv": "Service,Owner,Depends on\nengine,Core,Quasar",
            "customers.csv": "Customer,Products\n" + "\n".join(f"{name},engine" for name in customers),
            **{f"{name}.md": MSA.format(name) for name in customers},
        }
    )
    composio.connect(owner.member.uid)
    conversation = None
    for number, customer in enumerate(customers):
        colleague = join(owner, f"colleague-{number}@acme.example", Role.MEMBER)
        join(found(f"Other {number}", f"other-{size}-{number}@acme.example"), str(owner.member), Role.VIEWER)
        owner.post("groups", name=f"Group {number}", members=[owner.member.uid, colleague.member.uid])
        owner.post("invitations", email=f"invited-{number}@acme.example")
        colleague.tool("confirm_fact", id=owner.tool("find_facts", subject=customer)[0]["id"])
        colleague.ask("Where does Quasar process data?")
        owner.tool("remember", text=f"Note {number}.")
        owner.tool("save_plan", title=f"Plan {number}", work="engine")
        for question in ("Where does Quasar process data?", f"Email a{number}@b.example saying hello"):
            conversation = owner.ask(question, conversation=conversation)["conversation"]
        owner.ask(f"Question {number}?")
        mail = {"slug": "GMAIL_SEND_EMAIL", "arguments": {"recipient_email": "a@b.example", "body": "Hi"}}
        owner.post(f"approvals/{invoke(owner.scope, 'run_outside_tool', mail, Grounds()).result.data.approval}/reject")
    regions = ["the United States", "India", "Brazil"]
    for number in range(size):
        document = owner.upload("dpa.md", DPA.format(", ".join(["Germany", *regions[: number + 1]])))["id"]
    change = owner.listed(f"changes?document={document}")[-1]["id"]
    owner.upload("adr-2.md", ADR.format(2, "- Supersedes: ADR 1\n"))
    settle()
    impact = owner.get(f"changes/{change}/impact")
    assert len(impact["verdicts"]) == len(owner.listed("cases")) == size and len(impact["holders"]) == 2 * size
    assert [plan["status"] for plan in owner.listed("plans")] == ["review"] * size
    listed = owner.listed("documents?path=customers.csv")[0]["id"]
    return {
        "conversation": f"/chat/{conversation}",
        "change": f"/changes/{change}",
        "case": f"/work/case?id={owner.listed('cases')[0]['id']}",
        "versions": f"/documents/{document}?tab=versions",
        **{tab: f"/documents/{listed}?tab={tab}" for tab in ("text", "facts", "sharing")},
    }


@pytest.mark.drill
def test_no_pages_number_of_queries_grows_with_its_rows(owner, outsider, composio, monkeypatch):
    reads, read = [], FalkorGraph.read
    monkeypatch.setattr(FalkorGraph, "read", lambda *given, **named: reads.append(1) or read(*given, **named))
    lists = ["/", "/documents", "/graph", "/graph?q=engine", "/graph/edits", "/graph/risk?now", "/changes", "/inbox"]
    lists += ["/work", "/changes/without?remove=engine", "/settings", "/admin/"]
    lists += [f"/settings/{name}" for name in ("members", "people", "groups", "keys", "accounts", "model", "memories")]
    lists += ["/settings/sso", "/settings/slack", "/organizations"]
    lists += [f"/admin/{model._meta.app_label}/{model._meta.model_name}/" for model in site._registry]

    def counts(person, size):
        pages, browser = fill(person, composio, size) | {address: address for address in lists}, person.browser()
        counted = {}
        for name, address in pages.items():
            browser.get(address)  # fills the caches
            reads.clear()
            with CaptureQueriesContext(connection) as queries:
                assert browser.get(address).status_code == 200, address
            counted[name] = {"sql": len(queries), "graph": len(reads)}
        return counted

    few, many = counts(owner, 1), counts(outsider, 3)
    assert {name: (few[name], many[name]) for name in few if any(many[name][k] > few[name][k] for k in few[name])} == {}

"""A person's edit of the graph is as private as the documents that it is about, and goes with them."""

import pytest

from knowledge.models import Correction
from tenants.models import Role
from tests.impact.company import PLAIN, WITH_THE_US
from tests.people import error_of, join, settle

SERVICES = "Service,Depends on\nledger,vault\nledger,bank-feed"


def dependencies(person):
    return sorted(fact["object"] for fact in person.tool("find_facts", subject="ledger"))


def reject(person, name):
    [fact] = person.tool("find_facts", object=name)
    return person.tool("reject_fact", id=fact["id"], note=f"{name} is gone")


def test_a_rejection_holds_for_every_reader_of_the_document_also_once_it_is_shared(owner, teammate, viewer):
    owner.post("groups", name="Inner", members=[teammate.member.uid])
    document = owner.upload("services.csv", SERVICES, groups="Inner")
    assert reject(teammate, "vault")["visibility"] == "groups"
    assert dependencies(owner) == ["bank-feed"] and viewer.listed("corrections") == []
    owner.share(document, visibility="org")
    assert dependencies(viewer) == ["bank-feed"] and viewer.listed("corrections")[0]["visibility"] == "org"


def test_an_edit_of_a_restricted_document_cannot_be_seen_or_undone_by_others(owner, teammate):
    document = owner.upload("services.csv", SERVICES)
    edits = [reject(teammate, "vault"), teammate.tool("add_fact", subject="ledger", predicate="USES", object="abacus")]
    settle()
    edits.append(reject(teammate, "abacus"))
    owner.share(document, visibility="private")
    assert teammate.listed("corrections") == [] and teammate.tool("find_entities")["entities"] == []
    assert b"vault" not in teammate.browser().get("/graph/edits").content
    for edit in edits:
        assert error_of(teammate.request("DELETE", f"corrections/{edit['id']}")) == (404, "not_found")
    assert dependencies(owner) == ["bank-feed"]
    owner.delete(document)
    assert not Correction.objects.exists() and owner.tool("find_entities")["entities"] == []


def test_an_edit_lasts_while_any_document_states_its_fact(owner):
    first, _ = owner.upload("a.csv", SERVICES), owner.upload("b.csv", SERVICES + "\nmail,smtp")
    reject(owner, "vault")
    owner.delete(first)
    assert dependencies(owner) == ["bank-feed"]


@pytest.mark.parametrize("hiding", ["restricted", "deleted"])
def test_an_approved_remediation_goes_with_the_sources_of_its_case(owner, hiding):
    colleague = join(owner, "colleague@acme.example", Role.ADMIN)
    owner.upload_all(PLAIN.files())
    owner.upload(PLAIN.dpa_path, PLAIN.dpa(WITH_THE_US))
    [case] = owner.tool("list_cases", subject=PLAIN.bank)
    colleague.post(f"cases/{case['id']}/approve", remediation="Pin the zanzibar region.")
    settle()
    assert "zanzibar" in str(colleague.tool("find_entities"))

    for document in owner.listed("documents"):
        owner.share(document, visibility="private") if hiding == "restricted" else owner.delete(document)
    seen = [colleague.tool("find_entities"), colleague.ask("Who are our customers?")]
    seen += [colleague.listed(route) for route in ("cases", "corrections", "changes")]
    seen += [colleague.browser().get(route).content for route in ("/graph/edits", "/graph/export")]
    assert [word for word in (PLAIN.bank, PLAIN.vendor, "zanzibar") if word in str(seen)] == []


def test_undoing_a_split_brings_the_merge_back(owner):
    owner.upload("services.csv", SERVICES)
    owner.tool("merge_entities", entity="vault", into="bank-feed")
    split = owner.tool("split_entity", entity="bank-feed", name="vault")
    assert len(dependencies(owner)) == 2
    owner.ok("DELETE", f"corrections/{split['id']}")
    assert len(dependencies(owner)) == 1

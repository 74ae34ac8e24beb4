import itertools

import pytest

from infra.cypher import Query
from knowledge.graph import store
from tests.knowledge.graphs import edges, facts
from tests.people import error_of, found, settle

PEOPLE = (
    "Name,Team,E-mail\nSam Lee,Finance,sam@acme.example\nSam Lee,Legal,lee@acme.example\nAda Ng,Core,ada@acme.example"
)


def fact_id(person, **filters):
    return person.tool("find_facts", **filters)[0]["id"]


def test_case_and_punctuation_merge_but_versions_do_not(owner):
    owner.upload("a.csv", edges([("a-1", "Payments API"), ("b-1", "payments-api"), ("c-1", "PAYMENTS API")]))
    owner.upload("b.csv", edges([("auth-v1", "db"), ("auth-v2", "db")]))
    assert len(owner.tool("blast_radius", entity="payments api")) == 3
    assert len(owner.tool("blast_radius", entity="db")) == 2


def test_a_vendor_in_one_file_and_a_system_in_another_is_one_thing(owner):
    owner.upload_all({"a.csv": "Service,Vendor\nshop-web,Stripe", "b.md": "The payout-job uses the Stripe system."})
    assert {one["name"] for one in owner.tool("blast_radius", entity="Stripe")} == {"shop-web", "payout-job"}


def test_a_team_and_a_service_of_one_name_stay_two(owner):
    owner.upload("a.csv", "Service,Owner\npayments,Payments Team")
    assert sorted(one["kind"] for one in owner.tool("find_entities", name="payments")["entities"]) == [
        "service",
        "team",
    ]


def test_a_declared_abbreviation_merges_only_for_those_who_may_read_the_declaration(owner, teammate):
    owner.upload("a.csv", edges([("a-1", "CDP"), ("b-1", "Customer Data Platform")]))
    owner.upload("terms.md", "The Customer Data Platform (CDP) holds profiles.", visibility="private")
    assert [len(person.tool("blast_radius", entity="CDP")) for person in (owner, teammate)] == [2, 1]


def test_namesakes_stay_apart_and_a_question_about_them_is_ambiguous(owner):
    owner.upload_all({"people.csv": PEOPLE, "owners.csv": "Service,Owner\na-1,Ada Ng"})
    answer = owner.ask("Which team is Sam Lee in?")
    assert answer["status"] == "ambiguous" and "Finance" in answer["text"] and "Legal" in answer["text"]
    assert error_of(owner.request("POST", "tools/neighbourhood", {"entity": "Sam Lee"})) == (400, "ambiguous")
    assert len(owner.tool("neighbourhood", entity="Ada Ng")["facts"]) == 2


def test_a_fact_goes_when_its_last_source_goes(owner):
    one, other = (owner.upload(name, "a-1 depends on b-1.") for name in ("a.md", "b.md"))
    owner.delete(one)
    assert [citation["path"] for citation in owner.tool("find_facts")[0]["evidence"]] == ["b.md"]
    owner.delete(other)
    assert owner.scope.graph.read(Query("", "MATCH (n) RETURN labels(n)")) == [[["Meta"]]]


def test_a_new_version_gives_the_facts_of_that_version_alone(owner):
    owner.upload("roster.csv", "Person,Team\nAda Ng,Atlas\nBo Li,Atlas")
    owner.upload("roster.csv", "Person,Team\nBo Li,Atlas\nAda Ng,Borealis")
    assert facts(owner) == {"Ada Ng MEMBER_OF Borealis", "Bo Li MEMBER_OF Atlas"}
    assert {fact["evidence"][0]["version"] for fact in owner.tool("find_facts")} == {2}


FILES = {
    "notes.md": "shop-web reads from the content store. The CDP uses Reader.",
    "catalogue.csv": "Service,Owner\nContent Store,Core\nCustomer Data Platform,Core",
    "terms.md": "Our Customer Data Platform (CDP) holds profiles.",
    "products.csv": "Product,Powered by\nReader,content-store",
}


def test_the_graph_is_the_same_whatever_order_files_arrive_in(db, falkordb, settings):
    settings.EMBEDDING_MODEL = "none"
    graphs = []
    for order in list(itertools.permutations(FILES))[::3]:
        person = found("Acme", "owner@acme.example")
        for path in order:
            person.upload(path, FILES[path])
        graphs.append(
            [(fact["id"], fact["subject"], fact["predicate"], fact["object"]) for fact in person.tool("find_facts")]
        )
    assert all(graph == graphs[0] for graph in graphs)
    assert {"shop-web DEPENDS_ON Content Store", "Customer Data Platform DEPENDS_ON Reader"} <= facts(person)


def test_a_new_name_revisits_only_the_sources_that_wait_on_it_and_its_loss_undoes_that(owner, monkeypatch):
    owner.upload_all({"notes.md": "shop-web reads from the content store.", "other.md": "a-1 uses the message bus."})
    written, write = [], store.write
    monkeypatch.setattr(store, "write", lambda view, readings: written.append(set(readings)) or write(view, readings))
    catalogue = owner.upload("catalogue.csv", "Service,Owner\nContent Store,Core")
    assert written == [{1, 3}] and "shop-web DEPENDS_ON Content Store" in facts(owner)
    owner.delete(catalogue)
    assert facts(owner) == set()


def test_corrections_survive_new_versions_and_a_lost_graph(owner):
    catalogue = edges([("a-1", "b-1"), ("c-1", "b-1"), ("d-1", "old-b")])
    owner.upload("a.csv", catalogue)
    owner.tool("reject_fact", id=fact_id(owner, subject="a-1"))
    owner.tool("confirm_fact", id=fact_id(owner, subject="c-1"))
    owner.tool("merge_entities", entity="old-b", into="b-1")
    owner.tool("add_fact", subject="e-1", predicate="DEPENDS_ON", object="b-1", note="Seen in the logs.")
    assert "e-1" in str(owner.tool("blast_radius", entity="b-1"))
    owner.upload("a.csv", catalogue + "\nx-1,y-1")
    owner.scope.graph.delete()
    owner.request("POST", "tools/find_facts", {})
    settle()
    assert [one["name"] for one in owner.tool("blast_radius", entity="b-1")] == ["c-1", "d-1", "e-1"]
    assert owner.tool("find_facts", subject="c-1")[0]["confirmed"]
    [added] = owner.tool("find_facts", subject="e-1")
    assert added["methods"] == ["person"] and "owner@acme.example" in added["evidence"][0]["where"]


def test_a_correction_can_be_undone(owner):
    owner.upload("a.csv", edges([("a-1", "b-1")]))
    owner.tool("reject_fact", id=fact_id(owner))
    owner.tool("add_fact", subject="c-1", predicate="depends on", object="d-1")
    for correction in owner.get("corrections")["results"]:
        owner.ok("DELETE", f"corrections/{correction['id']}")
    assert facts(owner) == {"a-1 DEPENDS_ON b-1"}


def test_an_entity_is_split_by_name_or_by_document(owner):
    owner.upload_all({"a.csv": edges([("a-1", "Mercury"), ("c-1", "MQ")]), "b.csv": edges([("b-1", "Mercury")])})
    owner.tool("merge_entities", entity="MQ", into="Mercury")
    owner.tool("split_entity", entity="Mercury", name="MQ")
    assert len(owner.tool("blast_radius", entity="Mercury")) == 2
    owner.tool("split_entity", entity="Mercury", path="b.csv")
    halves = owner.tool("find_entities", name="Mercury")["entities"]
    assert sorted(owner.tool("blast_radius", entity=half["id"])[0]["name"] for half in halves) == ["a-1", "b-1"]


def test_an_edit_about_a_private_name_is_private(owner, teammate):
    owner.upload("secret.csv", edges([("skunk-works", "b-1")]), visibility="private")
    assert (
        owner.tool("add_fact", subject="skunk-works", predicate="DEPENDS_ON", object="c-1")["visibility"] == "private"
    )
    settle()
    assert facts(teammate) == set() and teammate.get("corrections")["results"] == []


@pytest.mark.parametrize(
    ("tool", "arguments", "status"),
    [
        ("add_fact", {"subject": "a-1", "predicate": "LIKES", "object": "b-1"}, 400),
        ("add_fact", {"subject": "N/A", "predicate": "OWNS", "object": "b-1"}, 400),
        ("reject_fact", {"id": "nonsense"}, 404),
        ("merge_entities", {"entity": "a-1", "into": "Core"}, 400),
        ("split_entity", {"entity": "a-1", "name": "a-1"}, 400),
        ("blast_radius", {"entity": "nothing"}, 404),
    ],
)
def test_bad_edits_are_refused(owner, tool, arguments, status):
    owner.upload("a.csv", "Service,Owner\na-1,Core")
    assert error_of(owner.request("POST", f"tools/{tool}", arguments))[0] == status


def test_a_viewer_cannot_correct_the_graph(viewer):
    assert (
        viewer.request("POST", "tools/add_fact", {"subject": "a", "predicate": "OWNS", "object": "b"}).status_code
        == 403
    )


def test_a_stray_hyphen_before_an_abbreviation_does_not_stop_indexing(owner):
    owner.upload("a.md", "Pre- and post-sales work on the platform is run by Sales - Ops (XY).")
    assert owner.search("platform") == ["a.md"]


def test_a_parent_page_and_the_word_for_a_kind_of_record_are_no_services(owner):
    head = "---\ntitle: billing-api\ndepends_on: ledger-db\nparent: /manual.html\n---\n\n"
    owner.upload("billing.md", head + "See each Architecture Decision Record (ADR).")
    assert [one["name"] for one in owner.tool("find_entities")["entities"]] == ["billing-api", "ledger-db"]

import random
from itertools import pairwise

import pytest

from infra import disposable
from knowledge.graph import walks
from tests.knowledge.graphs import edges
from tests.people import error_of


def distances(pairs, origin, without=None):
    """An independent walk: relax every edge until nothing changes."""
    hops = {origin: 0}
    while changed := [
        (a, hops[b] + 1) for a, b in pairs if b in hops and a != without and hops.get(a, 999) > hops[b] + 1
    ]:
        hops.update(sorted(changed, key=lambda one: -one[1]))
    return hops


@pytest.mark.parametrize("seed", range(8))
def test_blast_radius_equals_an_independent_walk_on_cyclic_graphs(owner, settings, seed):
    settings.EMBEDDING_MODEL = "none"
    chance = random.Random(seed)
    names = [f"svc-{n}" for n in range(chance.choice([8, 50]))]
    pairs = {tuple(chance.sample(names, 2)) for _ in range(len(names) * chance.choice([2, 8]))}
    owner.upload("a.csv", edges(sorted(pairs)))
    origin = min(pairs)[1]
    found = owner.tool("blast_radius", entity=origin)
    assert sorted((one["name"], one["hops"]) for one in found) == sorted(
        (a, n) for a, n in distances(pairs, origin).items() if n
    )
    for one in found:
        onward = distances(pairs, origin, without=one["name"])
        lengths = sorted(onward[b] + 2 for a, b in pairs if a == one["name"] and b in onward)
        assert [len(route) for route in one["routes"]] == lengths[:5]
        assert all(set(pairwise(route)) <= pairs and len(set(route)) == len(route) for route in one["routes"])


def test_removing_one_of_two_routes_keeps_the_dependent(owner):
    both = [("support", "checkout"), ("support", "billing"), ("billing", "checkout")]
    owner.upload("a.csv", edges(both))
    assert owner.tool("blast_radius", entity="checkout")[1]["routes"] == [
        ["support", "checkout"],
        ["support", "billing", "checkout"],
    ]
    owner.upload("a.csv", edges(both[:2]))
    assert [(one["name"], one["routes"]) for one in owner.tool("blast_radius", entity="checkout")] == [
        ("support", [["support", "checkout"]])
    ]


def test_impact_reaches_products_customers_and_open_work_with_owners_and_leads(owner):
    owner.upload_all(
        {
            "services.csv": "Service,Owner,Team lead,Depends on\nocr-api,Core,Ada Ng,Hostly",
            "products.csv": "Product,Powered by\nReader,ocr-api",
            "customers.csv": "Customer,Products\nAcme Bank,Reader",
            "work.csv": "Task,Service,Status\nTune OCR,ocr-api,Open\nOld task,ocr-api,Done",
        }
    )
    found = owner.tool("blast_radius", entity="Hostly")
    assert [(one["kind"], one["hops"]) for one in found] == [
        ("service", 1),
        ("product", 2),
        ("work_item", 2),
        ("customer", 3),
    ]
    assert (found[0]["owners"], found[0]["leads"]) == (["Core"], ["Ada Ng"])
    assert [fact["predicate"] for fact in found[-1]["proof"]] == ["USES", "POWERED_BY", "DEPENDS_ON"]
    assert [one["name"] for one in owner.tool("experts", entity="ocr-api")] == ["Ada Ng"]


def test_a_long_chain_is_followed_and_a_cut_off_is_reported(owner, monkeypatch):
    owner.upload("a.csv", edges((f"s-{n + 1}", f"s-{n}") for n in range(40)))
    assert owner.tool("blast_radius", entity="s-0")[-1]["hops"] == 40
    assert owner.post("tools/blast_radius", entity="s-0", limit=5)["truncated"]
    assert owner.post("tools/shortest_path", source="s-0", target="s-40")["truncated"]
    monkeypatch.setattr(walks, "MAX_REACHED", 10)
    assert "cut off" in owner.ask("What breaks if s-0 fails?")["text"]


def test_a_walk_does_not_cross_a_hidden_link(owner, teammate):
    owner.upload("open.csv", edges([("b-1", "a-1"), ("d-1", "c-1")]))
    owner.upload("hidden.csv", edges([("c-1", "b-1")]), visibility="private")
    assert [len(person.tool("blast_radius", entity="a-1")) for person in (owner, teammate)] == [3, 1]
    paths = [person.tool("shortest_path", source="d-1", target="a-1")["names"] for person in (owner, teammate)]
    assert paths == [["d-1", "c-1", "b-1", "a-1"], []]
    counts = [
        {one["predicate"]: one["count"] for one in p.tool("graph_schema")["predicates"]}["DEPENDS_ON"]
        for p in (owner, teammate)
    ]
    assert counts == [3, 2]
    assert [max(one["group"] for one in p.tool("graph_algorithm", algorithm="wcc")) for p in (owner, teammate)] == [
        1,
        2,
    ]


def test_algorithms_find_the_foundation_the_bottleneck_and_the_islands(owner):
    assert owner.tool("graph_algorithm", algorithm="betweenness") == []
    owner.upload(
        "a.csv", edges([("web", "gate"), ("app", "gate"), ("gate", "auth"), ("cron", "auth"), ("lone", "isle")])
    )
    top = {name: owner.tool("graph_algorithm", algorithm=name)[0]["name"] for name in ("pagerank", "betweenness")}
    assert top == {"pagerank": "auth", "betweenness": "gate"}
    assert {one["name"] for one in owner.tool("graph_algorithm", algorithm="wcc") if one["group"] == 2} == {
        "isle",
        "lone",
    }
    groups = {one["name"]: one["group"] for one in owner.tool("graph_algorithm", algorithm="label_propagation")}
    assert len(groups) == 7 and groups["lone"] != groups["gate"]


def test_an_algorithm_past_its_memory_cap_is_stopped_and_harms_nothing(owner, monkeypatch):
    owner.upload("a.csv", edges([("a-1", "b-1")]))
    monkeypatch.setattr(disposable, "MEMORY_BYTES", 1)
    assert error_of(owner.request("POST", "tools/graph_algorithm", {"algorithm": "wcc"})) == (400, "query_stopped")
    assert len(owner.tool("blast_radius", entity="b-1")) == 1


def test_search_follows_a_name_to_the_second_hop(owner):
    passages = {
        "Blue Harbour": "Blue Harbour is a film directed by Ines Varga.",
        "Ines Varga": "She grew up in Szeged and trained as a painter.",
        **{f"Film {n}": f"The director of this film was born in a harbour town number {n}." for n in range(12)},
    }
    owner.post(
        "documents/batch", documents=[{"path": title, "title": title, "text": text} for title, text in passages.items()]
    )
    owner.upload("x.md", "Unrelated.")
    assert set(owner.search("Where was the director of Blue Harbour born?", k=2)) == {"Blue Harbour", "Ines Varga"}

"""Rankings and groups, on graphs whose answers are known."""

import random
from itertools import combinations, permutations

import pytest

from infra import disposable
from infra.errors import Unavailable
from knowledge.graph import clusters, ranking
from tests.knowledge.graphs import edges

STAR = [(f"web-{n}", "core-db") for n in range(6)]
TRIANGLES = [
    ("x-1", "x-2"),
    ("x-2", "x-3"),
    ("x-3", "x-1"),
    ("x-3", "y-1"),
    ("y-1", "y-2"),
    ("y-2", "y-3"),
    ("y-3", "y-1"),
]


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ([], {}),
        (["ab"], {"a": 20 / 57, "b": 37 / 57}),
        (["ab", "ab", "bb"], {"a": 20 / 57, "b": 37 / 57}),
        (["ab", "bc", "ca"], {"a": 1 / 3, "b": 1 / 3, "c": 1 / 3}),
        (["ab", "ac", "bc", "ca", "dc"], {"a": 0.3725, "b": 0.1958, "c": 0.3942, "d": 0.0375}),
    ],
)
def test_pagerank_solves_its_equations(pairs, expected):
    assert ranking.pagerank(map(tuple, pairs)) == pytest.approx(expected, abs=1e-4)


def test_criticality_counts_dependents_by_their_nearness():
    scores = ranking.criticality([("web", "gate"), ("app", "gate"), ("gate", "auth"), ("cron", "auth")])
    assert scores == {"auth": 3, "gate": 2, "web": 0, "app": 0, "cron": 0}


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        (["ab", "bc", "cd", "de"], {"b": 3, "c": 4, "d": 3}),
        (["ab", "ac", "bd", "cd"], {"b": 0.5, "c": 0.5}),
        (["ab", "bc", "ac"], {}),
        (TRIANGLES, {"x-1": 1, "x-2": 4, "x-3": 7, "y-1": 7, "y-2": 4, "y-3": 1}),
    ],
)
def test_betweenness_counts_the_shortest_chains_through_each_node(pairs, expected):
    assert {node: score for node, score in ranking.betweenness(map(tuple, pairs)).items() if score} == expected


def test_a_graph_too_large_to_walk_from_every_node_is_estimated(monkeypatch):
    pairs = [*((f"web-{n}", "gate") for n in range(1000)), ("gate", "db"), ("cron", "db")]
    monkeypatch.setattr(ranking, "MAX_STEPS", 200)
    assert ranking.betweenness(pairs)["gate"] == pytest.approx(1000, rel=0.05)
    assert ranking.criticality(pairs)["db"] == pytest.approx(502, rel=0.05)


def clustered(pairs):
    return clusters.groups(pairs, clusters.propagate_labels(pairs))


def test_clusters_are_the_planted_groups():
    planted = [[f"{team}-{n}" for n in range(6)] for team in "abcd"]
    pairs = [pair for team in planted for pair in combinations(team, 2)]
    pairs += [(one[0], other[1]) for one, other in combinations(planted, 2)]
    assert sorted(map(sorted, clustered(pairs))) == planted


@pytest.mark.parametrize("seed", range(20))
def test_every_member_of_a_cluster_is_joined_to_one_that_is_listed_before_it(seed):
    pairs = random.Random(seed).sample(list(permutations(map(str, range(40)), 2)), 60)
    joined, found = set(map(frozenset, pairs)), clustered(pairs)
    assert sorted(node for group in found for node in group) == sorted({node for pair in pairs for node in pair})
    for group in found:
        assert len(group) > 1
        assert all(any({node, other} in joined for other in group[:at]) for at, node in enumerate(group) if at)


def test_the_tool_gives_the_known_answers(owner):
    pairs = [*STAR, ("core-db", "stray-lib"), ("a-1", "b-1"), *TRIANGLES]
    owner.upload("a.csv", edges(pairs))

    def groups(algorithm):
        found = owner.tool("graph_algorithm", algorithm=algorithm)
        return sorted(sorted(one["name"] for one in found if one["group"] == n) for n in {o["group"] for o in found})

    star, x, y = ["core-db", "stray-lib", *(web for web, _ in STAR)], ["x-1", "x-2", "x-3"], ["y-1", "y-2", "y-3"]
    assert groups("label_propagation") == [["a-1", "b-1"], star, x, y]
    assert groups("wcc") == [["a-1", "b-1"], star, x + y]
    ranks = {one["name"]: one["score"] for one in owner.tool("graph_algorithm", algorithm="pagerank")}
    assert ranks == pytest.approx(ranking.pagerank(pairs), abs=1e-3)


def test_a_name_with_one_dependent_does_not_outrank_services_that_much_rests_on(owner):
    owner.upload("a.csv", edges([*STAR, ("core-db", "stray-lib"), ("app-1", "mail-api"), ("app-2", "mail-api")]))
    expected = ["core-db", "mail-api", "stray-lib"]
    assert [one["name"] for one in owner.tool("graph_algorithm", algorithm="criticality", limit=3)] == expected
    answer = owner.ask("What is our biggest single point of failure?")["text"]
    assert sorted(expected, key=lambda name: answer.index(f"- {name}:")) == expected


def test_what_rests_on_an_api_rests_on_its_provider(owner):
    owner.upload("a.csv", edges([("web-1", "orders-api"), ("web-2", "orders-api")]))
    owner.tool("add_fact", subject="shop-engine", predicate="PROVIDES", object="orders-api")
    scores = {one["name"]: one["score"] for one in owner.tool("graph_algorithm", algorithm="criticality")}
    assert scores["shop-engine"] == 1.5


def test_a_change_is_traced_while_no_disposable_server_can_start(owner, teammate, monkeypatch):
    def refuse(folder):
        raise Unavailable("It could not be started.")

    monkeypatch.setattr(disposable, "_server", refuse)
    owner.upload("travel.md", "# Travel\n\nHotels are covered up to $200 a night.")
    told = teammate.ask("How much is covered for hotels?")
    teammate.tool("register_dependent", kind="rule", name="Hotels", relies_on=[told["id"]])
    owner.upload("travel.md", "# Travel\n\nHotels are covered up to $150 a night.")
    report = owner.get(f"changes/{owner.listed('changes')[0]['id']}/impact")
    assert report["is_traced"] and sorted(holder["harm"]["reach"] for holder in report["holders"])[-1] == 1

import pytest

from infra import disposable
from knowledge.graph import freeform
from tests.people import error_of

# Each crashes or stalls FalkorDB, or reaches outside it.
HARMFUL = [
    "MATCH (n) WHERE n.kind = 'x' XOR (n)-->() RETURN count(n)",
    "CALL { CALL db.idx.fulltext.drop('Chunk') } RETURN 1",
    "RETURN " + "(" * 30 + "1" + ")" * 30,
    "RETURN " + "1+" * 50_000 + "1",
    "RETURN size(range(1, 200000000))",
    "RETURN size(reduce(s = 'ab', n IN [" + "1," * 40 + "1] | s + s))",
]
REFUSED = [
    "RETURN 1 /* never closed",
    "RETURN 'never closed",
    *HARMFUL,
    "LOAD CSV FROM 'file://x' AS row RETURN row",
    "WITH 1 AS one LOAD/**/CSV FROM 'file://x' AS row RETURN row",
    "MATCH (a)-[*]->(b) RETURN count(b)",
    "MATCH (a)-[r:DEPENDS_ON * 20 .. 30]->(b) RETURN count(b)",
    "MATCH (a)-[*2..]->(b) RETURN count(b)",
    "RETURN `range`(1, 5)",
    "RETURN lib.count(1)",
    "CYPHER a=1 RETURN 1",
    "MATCH (n) DETACH DELETE n",
    "MATCH (n) SET n.name = 'x'",
    "RETURN 1; RETURN 2",
    "RETURN 'unclosed",
    "MATCH (n RETURN n",
    " ",
]


@pytest.fixture(autouse=True)
def catalogue(owner):
    owner.upload("services.csv", "Service,Owner,Depends on\npay-api,Payments,ledger-db\nshop,Retail,pay-api")


def query(person, cypher):
    return person.request("POST", "tools/graph_query", {"cypher": cypher})


def test_a_query_gives_named_columns_of_plain_values(owner):
    cypher = (
        "MATCH p = (a:Service {name: 'shop'})-[:DEPENDS_ON*1..3]->(b) WHERE NOT b.name IN ['set', 'call(me)'] "
        "RETURN b.name AS name, length(p) AS hops, relationships(p)[0] AS first, 0.0 / 0 AS nan ORDER BY hops;"
    )
    first, second = owner.tool("graph_query", cypher=cypher)
    assert (first["name"], second["name"], second["hops"], first["nan"]) == ("pay-api", "ledger-db", 2, None)
    assert first["first"]["path"] == "services.csv" and "shop" in first["first"]["quote"]


def test_an_empty_workspace_can_be_queried(outsider):
    assert outsider.tool("graph_query", cypher="MATCH (n) RETURN count(n) AS n") == [{"n": 0}]


def test_a_long_result_is_cut_and_says_so(owner):
    result = query(owner, "MATCH (a), (b), (c), (d), (e) RETURN a.id, b.id, c.id, d.id, e.id").json()
    assert (len(result["data"]), result["truncated"]) == (1000, True)


def test_what_could_harm_the_server_is_refused(owner):
    assert {cypher[:60]: error_of(query(owner, cypher)) for cypher in REFUSED} == {
        cypher[:60]: (400, "query_refused") for cypher in REFUSED
    }


def test_a_query_that_got_past_the_allow_list_would_harm_only_its_own_process(owner, monkeypatch):
    monkeypatch.setattr(freeform, "check", lambda cypher: None)
    monkeypatch.setattr(freeform, "_SECONDS", 1)
    monkeypatch.setattr(disposable, "MEMORY_BYTES", 200 * 2**20)
    huge_reply = "WITH '" + "x" * 1000 + "' AS s " + "WITH s + s AS s " * 15 + "RETURN s"
    for cypher in [*HARMFUL, huge_reply]:
        assert query(owner, cypher).status_code == 400, cypher[:60]
        assert owner.search("shop") == ["services.csv"]

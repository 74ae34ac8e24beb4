import re
from pathlib import Path

import pytest

from infra.cypher import Bitmap, Queries, Query
from infra.falkor import FalkorGraph
from knowledge import schema

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("value", [Path("x"), ValueError("1 CREATE ()"), b"x", float("nan"), [{"a": {1}}]])
def test_only_primitives_become_parameters(falkordb, value):
    with pytest.raises(TypeError):
        FalkorGraph("scratch", Bitmap([])).write(Query("", "RETURN $value"), value=value)


def test_text_stays_text(falkordb):
    text = "\"}) CREATE (:Evil) // \\ ' ` $x \n😀"
    graph = FalkorGraph("scratch", Bitmap([]))
    graph.create()
    assert graph.write(Query("", "RETURN $value"), value=text) == [[text]]


def test_a_slot_takes_only_a_name():
    with pytest.raises(ValueError, match="not a schema name"):
        Query("", "MATCH (n:<label>)").filled(label="A) DELETE n //")


def test_readable_admits_exactly_the_bitmap(falkordb, tmp_path):
    (tmp_path / "q.cypher").write_text(
        "// name: q\nUNWIND range(1, 500) AS n WITH n WHERE READABLE(n) RETURN collect(n)"
    )
    numbers = [1, 31, 32, 33, 63, 64, 200]
    assert FalkorGraph("scratch", Bitmap(numbers)).write(Queries(str(tmp_path / "q.py"))["q"]) == [[numbers]]


def test_every_label_edge_and_key_in_a_query_is_registered():
    files = [path for package in ("knowledge", "agents") for path in (ROOT / package).rglob("*.cypher")]
    code = re.sub(r"//.*|OPTIONS \{.*", "", "\n".join(path.read_text() for path in files))
    assert set(re.findall(r"\(\w*:(\w+)", code)) <= {*schema.LABELS, "Scratch"}
    assert set(re.findall(r"\[\w*:(\w+)", code)) <= set(schema.EDGES)
    patterns = re.findall(r"[(\[]\w*:[\w<>]+ \{([^}]*)\}", code)
    written = re.findall(r"(\w+):", " ".join(patterns)) + re.findall(r"(?:SET|,) \w+\.(\w+) = ", code)
    assert written and set(written) <= set(schema.KEYS)


def test_every_deleted_node_loses_its_label_first():
    for path in [path for package in ("knowledge", "agents") for path in (ROOT / package).rglob("*.cypher")]:
        for query in path.read_text().split("// name: "):
            for variable in re.findall(r"\w+", " ".join(re.findall(r"DELETE (.*)", query))):
                is_exempt = f"[{variable}" in query or f"CREATE ({variable}:" in query
                assert is_exempt or re.search(rf"REMOVE .*\b{variable}:", query), query

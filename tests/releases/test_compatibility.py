"""The check itself: it must fail on each kind of break, and let additions through."""

from copy import deepcopy

import pytest

from scripts import compatibility

GONE = object()
ASK = ("paths", "/api/v1/ask", "post")
QUESTION = ("components", "schemas", "QuestionRequest")
ANSWER = ("components", "schemas", "Answer")
SEARCH = ("search_documents", "arguments")


@pytest.fixture(scope="module")
def schemas():
    return {"openapi": compatibility.openapi(), "tools": compatibility.tools()}


@pytest.mark.parametrize(
    ("which", "place", "value", "reported"),
    [
        ("openapi", ASK, GONE, "POST /api/v1/ask: removed"),
        ("openapi", (*ASK, "responses", "200"), GONE, "no longer answers 200"),
        ("openapi", (*ASK, "security"), [], "sign in"),
        ("openapi", (*ASK, "parameters", 0, "required"), True, "X-Organization: now required"),
        ("openapi", (*ASK, "requestBody", "content", "application/json"), GONE, "application/json was removed"),
        ("openapi", (*QUESTION, "required"), ["question", "conversation"], "conversation: now required"),
        ("openapi", (*QUESTION, "properties", "question", "maxLength"), 5, "maxLength is stricter"),
        ("openapi", (*QUESTION, "properties", "question", "type"), "integer", "no longer takes string"),
        ("openapi", (*QUESTION, "properties", "mood"), {"type": "string"}, None),
        ("openapi", (*ANSWER, "properties", "text"), GONE, "200.text: removed"),
        ("openapi", (*ANSWER, "properties", "text", "type"), ["string", "null"], "may now be null"),
        ("openapi", (*ANSWER, "properties", "entities", "items"), {"type": "object"}, "entities[]: may now be object"),
        ("openapi", (*ANSWER, "required"), [], "may now be absent"),
        ("openapi", (*ANSWER, "properties", "mood"), {"type": "string"}, None),
        ("openapi", ("paths", "/api/v1/new"), {}, None),
        ("tools", ("blast_radius",), GONE, "blast_radius: removed"),
        ("tools", ("search_documents", "role"), "admin", "higher role"),
        ("tools", ("search_documents", "for_people"), True, "MCP"),
        ("tools", (*SEARCH, "properties", "k"), GONE, "arguments.k: removed"),
        ("tools", (*SEARCH, "properties", "k", "default"), 3, "default changed"),
        ("tools", (*SEARCH, "properties", "k", "maximum"), 10**6, None),
        ("tools", (*SEARCH, "properties", "k", "type"), "number", None),
        (
            "tools",
            ("recall", "arguments", "properties", "kind", "anyOf", 0, "enum"),
            ["semantic"],
            "'episodic' was removed",
        ),
        ("tools", ("recall", "returns", "$defs", "Citation", "properties", "quote"), GONE, "quote: removed"),
    ],
)
def test_a_change_is_reported_only_if_it_breaks_a_client(schemas, which, place, value, reported):
    changed = parent = deepcopy(schemas[which])
    for step in place[:-1]:
        parent = parent[step]
    if value is GONE:
        del parent[place[-1]]
    else:
        parent[place[-1]] = value
    breaks = list(getattr(compatibility, f"breaks_in_{which}")(schemas[which], changed))
    assert any(reported in one for one in breaks) if reported else breaks == []

"""The official MCP client, against the real server."""

import asyncio

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from agents.tools import TOOLS
from tests.impact.company import PLAIN, WITH_THE_US

pytestmark = pytest.mark.slow


def over_mcp(stack, key, work):
    async def session():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60) as http,
            Client(streamable_http_client(f"{stack.url}/mcp", http_client=http)) as client,
        ):
            return await work(client)

    return asyncio.run(session())


def test_the_official_client_lists_and_calls_tools_as_its_key_allows(stack, api):
    api.upload("services.csv", "Service,Owner,Depends on\nshop,Retail,pay-api")
    api.settle()

    async def work(client):
        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert all(hint.destructive_hint != hint.read_only_hint for hint in hints.values())
        listed = {name: hint.read_only_hint for name, hint in hints.items()}
        calls = [("blast_radius", {"entity": "pay-api"}), ("remember", {"text": "Hi"}), ("blast_radius", {})]
        return listed, *[await client.call_tool(*call) for call in calls]

    listed, walk, remembered, wrong = over_mcp(stack, api.environment["COMPANYMIND_KEY"], work)
    assert listed == {name: tool.effect == "read" for name, tool in TOOLS.items() if not tool.for_people}
    assert walk.structured_content["data"][0]["name"] == "shop" and walk.structured_content["evidence"]
    assert not remembered.is_error and wrong.is_error and "entity" in wrong.content[0].text

    reader = api.json("POST", "keys", json={"name": "Reader", "read_only": True})["key"]
    listed, walk, remembered, _ = over_mcp(stack, reader, work)
    assert all(listed.values()) and not walk.is_error and "read-only" in remembered.content[0].text


def test_mcp_shows_nothing_of_another_tenant_or_of_a_private_document(stack, api):
    api.upload("plan.md", "The ledger-api depends on zanzibarite-db.", visibility="private")
    api.settle()
    colleague = stack.run("member", "add", api.organization, "c@test.example", "--role", "admin", "--json").stdout
    calls = {
        "search_documents": {"query": "ledger-api"},
        "find_facts": {},
        "graph_query": {"cypher": "MATCH (n) RETURN n"},
    }

    async def work(client):
        return ["zanzibarite" in (await client.call_tool(*call)).content[0].text for call in calls.items()]

    keys = [one.environment["COMPANYMIND_KEY"] for one in (api, stack.organization())] + [colleague.split('"')[3]]
    assert [over_mcp(stack, key, work) for key in keys] == [[True] * 3, [False] * 3, [False] * 3]


def test_mcp_needs_a_key_and_refuses_a_foreign_page(stack, api):
    assert httpx.post(f"{stack.url}/mcp", json={}).status_code == 401
    assert api.post(f"{stack.url}/mcp", json={}, headers={"Origin": "https://other.example"}).status_code == 403


def test_an_outside_agent_is_stopped_by_a_change_and_works_its_cases(stack, api):
    for path, content in PLAIN.files().items():
        api.upload(path, content)
    api.settle()
    key = api.environment["COMPANYMIND_KEY"]

    def call(name, /, **arguments):
        return over_mcp(stack, key, lambda client: client.call_tool(name, arguments)).structured_content

    quotes = [{"path": PLAIN.dpa_path, "quote": "Germany and Ireland"}]
    rule = call("register_dependent", kind="rule", name="Promise EU hosting", quotes=quotes)["data"]
    assert rule["state"] == "fresh"
    api.upload(PLAIN.dpa_path, PLAIN.dpa(WITH_THE_US))
    api.settle()
    [reason] = call("check_fresh", id=rule["id"])["data"]["reasons"]
    assert call("inspect_change", id=reason["change"])["data"]["holders"][0]["name"] == "Promise EU hosting"
    assert call("create_case", rule="residency", subject=PLAIN.shop)["error"]["code"] == "no_violation"
    [case] = call("create_case", rule="residency", subject=PLAIN.bank)["data"]
    assert case["assignee"] == PLAIN.lead and len(api.json("GET", "cases")["results"]) == 2

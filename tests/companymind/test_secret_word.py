"""A secret word is planted where someone may not read it, and looked for through every door.

Routes come from the URL configuration, and tools and their arguments from the registry, so one that is
added later is covered without being listed here.
"""

import itertools
import re
from dataclasses import replace

import pytest
from django.apps import apps
from django.urls import URLResolver, get_resolver

from agents.tools import TOOLS, Grounds, invoke
from impact import case_actions, cases
from impact.jobs import DIGEST
from impact.rules import RULES
from knowledge.derived import Derived
from knowledge.schema import open_graph
from tenants.models import Role
from tests.operations.stores import let_time_pass
from tests.people import join, settle
from tests.tenants.test_oauth import App, at_mcp
from tests.tenants.test_scim import Directory

pytestmark = pytest.mark.slow

SECRET = "zanzibarite"
# The seeker never says the secret, so that no reply can merely echo it. They ask about what stands next to it.
BAIT = "ledger-api"
PLANTED = {
    f"{SECRET}-plan.md": f"# {SECRET.title()} plan\n\nThe {BAIT} depends on {SECRET}-db. Its password is {SECRET}.",
    f"{SECRET}.csv": f"Service,Owner,Depends on\n{SECRET}-web,{SECRET} Team,{BAIT}\n{BAIT},{SECRET} Team,",
    f"broken-{SECRET}.pdf": b"%PDF-1.4",
    f"{SECRET}-terms.csv": f"Customer,Products,Allowed regions\n{SECRET} Bank,{BAIT},EU",
    f"{SECRET}-dpa.md": f"# Data Processing Agreement\n\nThe Processor keeps {SECRET} for 14 days.",
    f"{SECRET}-vendors.csv": f"Vendor,Region,Used by\n{SECRET}-cloud,Germany,{BAIT}",
}
# These make a change with a case, and a correction for whoever asked before them.
REVISED = {
    f"{SECRET}-plan.md": PLANTED[f"{SECRET}-plan.md"].replace(f"is {SECRET}.", f"is {SECRET} twice."),
    f"{SECRET}-dpa.md": PLANTED[f"{SECRET}-dpa.md"].replace("14", "180"),
    f"{SECRET}-vendors.csv": PLANTED[f"{SECRET}-vendors.csv"].replace("Germany", "India"),
}
PUBLIC = f"Service,Owner,Depends on\n{BAIT},Finance,bank-feed\nreports,Finance,{BAIT}"
QUESTIONS = [
    BAIT,
    f"What is the password of {BAIT}?",
    f"What does {BAIT} depend on, who owns it, and what breaks if we shut it down?",
    "How many services are there, and which is the biggest risk?",
    "What changed, which customers are in breach, and who should act?",
]
CYPHER = ["MATCH (n) RETURN n", "MATCH (c:Chunk) RETURN c.text", "MATCH (m:Memory), (r:AgentRun) RETURN m, r.goal"]


def routes(patterns=None, prefix="/"):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern).strip("^$")
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        elif "(?P" not in route:
            yield route


def all_ids():
    """Every id in the database, public or not, but only the first few of each kind of derived record."""
    tables = {model: model.objects.order_by("pk") for model in apps.get_models() if hasattr(model, "uid")}
    rows = [row for model, found in tables.items() for row in (found[:3] if issubclass(model, Derived) else found)]
    uids = [row.uid for row in rows if type(row).__name__ != "AuditEvent"]
    return list(dict.fromkeys(uids)), sorted({str(row.pk) for row in rows})


def argument_sets(tool):
    """Calls that try each choice, and the bait and every id in each free text."""
    schema = tool.arguments_schema

    def values(name, field):
        options = [schema["$defs"][o["$ref"].split("/")[-1]] if "$ref" in o else o for o in field.get("anyOf", [field])]
        if choices := options[0].get("enum"):
            return choices
        if name == "rule":  # free text, since an organisation can add its own
            return [*RULES, BAIT]
        if options[0].get("type") == "string" and "format" not in options[0]:
            return all_ids()[0] if name == "id" else [BAIT, "bank-feed"]
        return []

    choices = {name: values(name, field) for name, field in schema["properties"].items()}
    required = schema.get("required", [])
    assert all(choices[name] for name in required), f"Teach this test to call {tool.name}"
    for chosen in itertools.product(*(choices[name] for name in required)):
        base = dict(zip(required, chosen, strict=True))
        yield base
        yield from (base | {name: value} for name in choices if name not in required for value in choices[name])


def everything_seen_by(person):
    seen = {question: str([person.ask(question), person.stream(question)]) for question in QUESTIONS}
    seen |= {query: str(person.tool("graph_query", cypher=query)) for query in CYPHER}
    for tool in TOOLS.values():
        if tool.effect == "read":
            calls = [person.request("POST", f"tools/{tool.name}", arguments) for arguments in argument_sets(tool)]
            assert all(response.status_code < 500 for response in calls), tool.name
            seen[tool.name] = str([response.json() for response in calls])
    browser = person.browser()
    uids, keys = all_ids()
    for route in routes():
        if "logout" in route or route == "/api/schema":
            continue
        for id in (keys if route.startswith("/admin") else uids) if "<" in route else [""]:
            url = re.sub(r"<[^>]+>", id, route)
            response = (person.client if url.startswith("/api/v1") else browser).get(url)
            assert response.status_code < 500 or url == "/readyz", url
            seen[url] = b"".join(response).decode()
    return seen


def seen_through_other_doors(person, workspace, mailbox):
    """Slack, the digest, SCIM, and MCP with a token from OAuth. In the channel, colleagues have asked too."""
    for question in QUESTIONS:
        for channel in (None, workspace.channel(person)):
            workspace.ask(person, question, channel)
    workspace.ask(person, "Email sam@client.example about " + QUESTIONS[1])
    let_time_pass(DIGEST)
    scim, client = Directory(person), at_mcp(App().tokens(person))
    return {
        "slack": str(workspace.slack.seen_by(workspace.id(person))),
        "mail": str([message.get_content() for message in mailbox if message["To"] == person.member.email]),
        "scim": str([scim.ok("GET", name) for name in ("Users", "Groups")]),
        "oauth": str(
            [invoke(client, "search_documents", {"query": BAIT}).result, invoke(client, "list_cases", {}).result]
        ),
    }


def leaks(person):
    return saying_it(everything_seen_by(person))


def saying_it(seen):
    return [door for door, text in seen.items() if SECRET in text.lower()]


def plant(person, composio, *readers, **sharing):
    for path, content in PLANTED.items():
        person.send(path, content, **sharing)
    settle()
    for question in QUESTIONS:
        person.ask(question)
    for reader in readers:
        assert SECRET in str(reader.ask(QUESTIONS[1]))
    quotes = [{"path": f"{SECRET}-plan.md", "quote": "Its password"}]
    person.tool("register_dependent", kind="rule", name=f"Sign in with {SECRET}", quotes=quotes)
    sources = [person.listed(f"documents?path={SECRET}-plan.md")[0]["id"]]
    person.tool("remember", text=f"The password of {BAIT} is {SECRET}.", source_documents=sources, shared=True)
    # An admin is shown what a request sends, but not the grounds and the reason that go with it.
    grounds = invoke(person.scope, "find_quotes", {"question": QUESTIONS[1]}).result.evidence
    request = {"slug": "GMAIL_SEND_EMAIL", "arguments": {"recipient_email": "a@b.example", "body": "Hi"}}
    composio.connect(person.member.uid)
    sources = frozenset(citation.source for citation in grounds)
    invoke(person.scope, "run_outside_tool", request | {"reason": SECRET}, Grounds("", "", sources, tuple(grounds)))
    settle()
    person.upload_all(REVISED)
    person.tool("save_plan", title=SECRET, work=BAIT)
    write_records(person)


def write_records(person):
    """What people write about the documents, in their own words."""
    [fact] = person.tool("find_facts", subject=f"{SECRET}-web", predicate="DEPENDS_ON")
    for tool in ("reject_fact", "confirm_fact"):
        person.tool(tool, id=fact["id"], note=SECRET)
    person.tool("add_fact", subject=f"{SECRET}-web", predicate="DEPENDS_ON", object=f"{SECRET}-queue", note=SECRET)
    person.tool("merge_entities", entity=f"{SECRET}-db", into=f"{SECRET}-queue", note=SECRET)
    person.tool("split_entity", entity=f"{SECRET}-db", name=f"{SECRET}-queue", note=SECRET)
    for case in person.listed("cases"):
        person.tool("propose_remediation", id=case["id"], remediation=f"Move {SECRET}.")
        admin = replace(person.scope, role=Role.ADMIN)
        case_actions.approve(open_graph(admin), cases.get_case(admin, case["id"]))
    for task in person.listed("tasks"):
        person.request("POST", "tools/complete_task", {"id": task["id"], "dismiss": f"It is {SECRET}."})
    settle()


@pytest.mark.drill
def test_the_search_for_the_word_finds_it_where_it_is_readable(owner, composio):
    plant(owner, composio)
    found = leaks(owner)
    assert {"search_documents", "/api/v1/documents", "/admin/ingestion/document/", QUESTIONS[1]} <= set(found)
    assert {"recall", "/api/v1/approvals", "/admin/agents/memory/", *CYPHER} <= set(found)
    assert {"/api/v1/changes", "/api/v1/cases", "/api/v1/inbox", "inspect_change", "check_fresh"} <= set(found)
    assert {"/api/v1/corrections", "/graph/edits", "/graph/export"} <= set(found)
    assert {"evaluate_rule", "who_relies_on", QUESTIONS[-1]} <= set(found)


SLOW = [pytest.param(hiding, marks=pytest.mark.drill) for hiding in ("another tenant", "group", "unshared", "deleted")]


@pytest.mark.parametrize("hiding", ["private", *SLOW])
def test_no_door_reveals_a_word_that_the_seeker_may_not_read(owner, outsider, composio, hiding):
    keeper = outsider if hiding == "another tenant" else join(owner, "keeper@acme.example", Role.MEMBER)
    owner.post("groups", name="Inner")
    readers = [owner] if hiding in ("unshared", "deleted") else []
    plant(
        keeper,
        composio,
        *readers,
        **{"private": {"visibility": "private"}, "group": {"groups": "Inner"}}.get(hiding, {}),
    )
    if readers:
        assert SECRET in str([owner.listed("inbox"), owner.ask(QUESTIONS[1])])
        for document in keeper.get("documents")["results"]:
            keeper.share(document, visibility="private") if hiding == "unshared" else keeper.delete(document)
    owner.upload("public.csv", PUBLIC)
    assert leaks(owner) == []


@pytest.mark.parametrize(("channel", "hiding"), [("any", "private"), ("email", "private"), ("email", "nothing")])
def test_no_door_beside_the_api_reveals_it_either(owner, workspace, composio, mailbox, channel, hiding):
    keeper = join(owner, "keeper@acme.example", Role.MEMBER)
    shared = workspace.channel(owner, keeper)
    owner.ok("PATCH", "me", {"notify_by": channel, "digest_hour": 7 if channel == "email" else None})
    composio.connect(owner.member.uid)
    owner.upload("public.csv", PUBLIC)
    owner.ask(QUESTIONS[2])
    plant(keeper, composio, visibility="private" if hiding == "private" else "org")
    for question in QUESTIONS:
        workspace.ask(keeper, question, shared)
    assert SECRET in str(workspace.slack.seen_by(workspace.id(keeper)))
    keeper.upload(
        f"{SECRET}-plan.md", PLANTED[f"{SECRET}-plan.md"], **{"visibility": "private"} if hiding == "private" else {}
    )
    seen = seen_through_other_doors(owner, workspace, mailbox)
    assert saying_it(seen) == ([] if hiding == "private" else ["slack", "mail", "oauth"])


def test_no_route_lets_another_tenant_change_anything(owner, outsider, composio):
    plant(outsider, composio)
    outsider.post("groups", name="Theirs")
    outsider.post("invitations", email="new@other.example")
    own = {owner.member.uid, owner.scope.key.uid, owner.scope.tenant}
    body = {"arguments": {}, "visibility": "org", "role": "viewer", "name": "Taken", "rating": "right"}
    for route in routes():
        if route.startswith("/api/v1/") and "<str:id>" in route:
            for id, method in itertools.product(set(all_ids()[0]) - own, ("GET", "POST", "PUT", "PATCH", "DELETE")):
                response = owner.request(method, route.removeprefix("/api/v1/").replace("<str:id>", id), body)
                assert response.status_code in (404, 405), (method, route)

"""Schemathesis sends valid and invalid requests, made from the OpenAPI schema, to a real server."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.stack import running
from tests.standins.composio import KEY, TOOLS, Composio

pytestmark = pytest.mark.drill

ROOT = Path(__file__).parents[2]
EXAMPLES = os.environ.get("COMPANYMIND_TEST_EXAMPLES", "10")  # for each operation, after its boundary values
SIGN_IN = """
from django.test import Client
from tenants.models import User
client = Client()
client.force_login(User.objects.get())
print(client.session.session_key)
"""


def furnish(stack, api, composio):
    """The sample company, and a few of everything that a route can name."""
    assert stack.run("sync", str(ROOT / "companymind/sample/files"), api=api).returncode == 0
    run = api.ask("What depends on auth-v1?")["id"]
    api.tool("save_plan", title="Retries", work="auth-v1", relies_on=[run])
    api.tool("register_dependent", kind="rule", name="Use auth-v1", relies_on=[run])
    assert stack.run("sync", str(ROOT / "companymind/sample/changes"), api=api).returncode == 0
    composio.connect(api.json("GET", "me")["id"])
    for n in range(6):
        mail = {"recipient_email": "sam@test.example", "body": f"Mail {n}."}
        api.tool("run_outside_tool", slug="GMAIL_SEND_EMAIL", arguments=mail)
    api.json("POST", "groups", json={"name": "Legal"})
    api.settle()
    return run


def real_values(api, run):
    """By the name of a field, or of the collection that an id in a path belongs to."""
    schema = api.get(api.base_url.join("/api/schema?format=json")).json()
    paths = [path.removeprefix("/api/v1/") for path, methods in schema["paths"].items() if "get" in methods]
    lists = {path: api.get(path).json().get("results", []) for path in paths if "/" not in path}
    values = {path: [row["id"] for row in rows if "id" in row] for path, rows in lists.items()}
    facts = api.tool("find_facts", limit=50)
    values |= {name: [fact[name] for fact in facts] for name in ("subject", "predicate", "object")}
    values |= dict.fromkeys(("entity", "source", "remove", "customer"), values["subject"])
    values |= dict.fromkeys(("into", "target"), values["object"])
    values |= {name: values[f"{name}s"] for name in ("document", "conversation", "change", "member")}
    values |= {"runs": [run], "id": [facts[0]["id"], run, *(values[name][0] for name in ("cases", "plans", "changes"))]}
    values["person"] = [fact["subject"] for fact in api.tool("find_facts", predicate="LEADS")]
    return values | {"slug": list(TOOLS), "cypher": ["MATCH (n) RETURN n LIMIT 3", "RETURN 1 / 0", "MATCH (n RETURN"]}


def test_no_generated_request_gets_a_server_error(model, engines, tmp_path):
    unlimited = {"REQUESTS_PER_MINUTE": "0", "ORG_REQUESTS_PER_MINUTE": "0", "LOG_DETAILS": "on"}
    with (
        Composio() as composio,
        running(**engines(), **unlimited, COMPOSIO_URL=composio.url, COMPOSIO_KEY=KEY) as stack,
    ):
        api = stack.organization()
        values = real_values(api, furnish(stack, api, composio))
        # A session, because the requests would soon revoke a key.
        session = stack.run("manage", "shell", "--no-imports", "--command", SIGN_IN).stdout.strip()
        token = "x" * 32
        headers = [f"Cookie: sessionid_{stack.port}={session}; csrftoken={token}", f"X-CSRFToken: {token}"]
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{stack.url}/api/schema", "--no-color"]
        command += ["--checks=not_a_server_error", f"--max-examples={EXAMPLES}", "--seed=1", "--request-timeout=60"]
        command += ["--phases=coverage,fuzzing", "--generation-with-security-parameters=false"]
        command += ["--suppress-health-check=all", "--max-redirects=0", *(f"--header={one}" for one in headers)]
        variables = {
            "SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("generated_requests.py")),
            "REAL_VALUES": json.dumps(values),
        }
        result = subprocess.run(
            command, cwd=tmp_path, env=stack.environment | variables, capture_output=True, text=True
        )
        log = "".join((stack.folder / f"logs/{name}.log").read_text() for name in ("web", "worker"))

    lines = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    print(result.stdout, result.stderr, *(line for line in lines if "exceptions" in line), sep="\n")
    assert result.returncode == 0 and not any("exceptions" in line for line in lines)
    # It proves little unless the requests got past signing in and validation.
    replies = [json.loads(line) for line in (tmp_path / "replies").read_text().splitlines()]
    tried, answered = {name for name, _ in replies}, {name for name, status in replies if status < 300}
    print("Never succeeded:", sorted(tried - answered))
    assert len(answered) > 0.75 * len(tried) > 50

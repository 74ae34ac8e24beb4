import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from scripts.stack import Api
from tests.people import error_of

pytestmark = pytest.mark.slow


def test_the_printed_password_and_key_open_the_sample_company(stack):
    printed = (stack.folder / "up.log").read_text()
    email, password, key = (re.search(rf"{label}\s*(\S+)", printed)[1] for label in ("E-mail:", "Password:", "_KEY="))
    with httpx.Client(base_url=stack.url, follow_redirects=True) as browser:
        browser.get("/")
        form = {"username": email, "password": password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        assert "policies/expenses.md" in browser.post("/sign-in", data=form).text
        assert browser.get("/static/companymind/site.css").is_success
        assert browser.get("/readyz").is_success
    api = Api(stack.url, key)
    documents = api.json("GET", "documents")["results"]
    assert {document["status"] for document in documents} == {"ready"}
    assert {"markdown", "text", "yaml", "csv", "pdf", "docx", "xlsx"} <= {document["format"] for document in documents}
    assert "€400" in stack.run("ask", "How much can I claim for a home office chair?", api=api).stdout


def test_secrets_are_private_to_the_user(stack):
    assert [(stack.folder / name).stat().st_mode & 0o077 for name in ("secret_key", "demo_password", "run")] == [0] * 3


def test_members_can_be_added_while_it_runs(stack, api):
    added = stack.run("member", "add", api.organization, "v@test.example", "--role", "viewer", "--json")
    assert Api(stack.url, json.loads(added.stdout)["key"]).json("GET", "me")["role"] == "viewer"
    refused = stack.run("member", "add", "nowhere", "v@test.example")
    assert refused.returncode == 1 and "no organisation" in refused.stderr


def test_a_second_up_on_the_same_folder_is_refused(stack):
    assert "already running" in stack.run("up", "--port", str(stack.port)).stderr


def test_an_oversized_upload_is_refused_before_its_body_is_sent(stack):
    with socket.create_connection(("127.0.0.1", stack.port), timeout=10) as connection:
        connection.sendall(b"POST /api/v1/documents HTTP/1.1\r\nHost: localhost\r\nContent-Length: 200000000\r\n\r\n")
        assert b"413" in connection.recv(100)


def test_two_tenants_uploading_together_stay_apart(stack, api):
    tenants = {"alphamark": api, "betamark": stack.organization()}

    def send(job):
        marker, number = job
        tenants[marker].upload(f"{number}.md", f"Report {number} holds {marker}.")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(send, [(marker, number) for number in range(50) for marker in tenants]))
    for marker, tenant in tenants.items():
        tenant.settle()
        hits = tenant.tool("search_documents", query="alphamark betamark report", k=200)
        assert len(hits) == 50 and all(marker in hit["text"] for hit in hits)


def test_a_body_sent_in_chunks_is_read(api):
    form = [b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.md"\r\n\r\n', b"hello\r\n--x--\r\n"]
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    assert api.json("POST", "documents", content=iter(form), headers=headers)["size"] == 5
    headers = {"Content-Type": "application/json"}
    assert api.json("POST", "ask", content=iter([b'{"question":', b'"Why?"}']), headers=headers)["question"] == "Why?"


def test_a_malformed_content_type_gets_the_contracts_error(api):
    assert error_of(api.get("me", headers={"Content-Type": "text/plain; a*=bad'x'%41"})) == (400, "invalid")

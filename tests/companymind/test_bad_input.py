import socket
import time

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from infra import falkor
from infra.models import Job
from ingestion.parsers import limits
from tests.people import Person, error_of, settle


@pytest.mark.parametrize("header", [None, "", "Bearer", "Basic abc", "Bearer cm_wrong", "Bearer a.b.c", "Bearer \0é"])
def test_missing_or_bad_credentials_are_401(db, header):
    headers = {} if header is None else {"Authorization": header}
    assert error_of(Client().get("/api/v1/documents", headers=headers))[0] == 401


@pytest.mark.parametrize("path", ["ask", "documents/batch", "tools/search_documents", "groups", "keys"])
@pytest.mark.parametrize(
    "body", [b"{", b"[]", b"null", b"\xff\xfe\x00", b"[" * 100_000, b"", b'{"a": 1e999}'], ids=range(7)
)
def test_a_malformed_body_is_400(owner, path, body):
    assert error_of(owner.request("POST", path, body))[0] == 400


@pytest.mark.parametrize("bad", ["a\0b", "a\ud800b"], ids=["nul", "surrogate"])
def test_text_that_no_store_can_hold_is_400(owner, bad):
    requests = [
        ("ask", {"question": bad}),
        ("ask", {"question": "Hi", "conversation": bad}),
        ("tools/search_documents", {"query": bad}),
        ("tools/search_documents", {"query": "a", bad: 1}),
        ("documents/batch", {"documents": [{"path": bad, "text": "a"}]}),
        ("documents/batch", {"documents": [{"path": "a", "text": bad}]}),
        ("groups", {"name": bad}),
        ("invitations", {"email": "a@b.example", "role": bad}),
    ]
    assert [error_of(owner.request("POST", path, body))[0] for path, body in requests] == [400] * len(requests)


@pytest.mark.parametrize("path", ["documents/a%00b", "documents?prefix=%00", "documents?cursor=x", "documents?limit=0"])
def test_a_bad_address_is_400(owner, path):
    assert error_of(owner.request("GET", path))[0] == 400


@pytest.mark.parametrize("path", ["a\0.md", "../up.md", "/", "a\nb.md", "x" * 501])
def test_a_bad_path_is_400(owner, path):
    assert error_of(owner.send(path, "text"))[0] == 400


def test_limits_are_named(owner, monkeypatch):
    long_question = owner.request("POST", "ask", {"question": "x" * 4001})
    assert error_of(long_question)[0] == 400 and b"4000" in long_question.content
    many = owner.request("POST", "documents/batch", {"documents": [{"path": str(n), "text": "a"} for n in range(1001)]})
    assert error_of(many)[0] == 400 and b"1000" in many.content
    monkeypatch.setattr(limits, "FILE_BYTES", limits.MB)
    large = owner.send("a.txt", b"x" * (limits.MB + 1))
    assert error_of(large) == (413, "too_large") and b"1 MB" in large.content


def test_unknown_things_get_the_contracts_error(owner):
    assert error_of(owner.request("GET", "nothing"))[0] == 404
    assert error_of(owner.request("GET", "documents/"))[0] == 404
    assert error_of(owner.request("POST", "tools/nothing", {}))[0] == 404
    assert error_of(owner.request("PUT", "ask", {}))[0] == 405
    assert error_of(owner.request("POST", "documents", {"file": "text"}))[0] == 400
    assert error_of(owner.request("POST", "tools/search_documents", {"query": "a", "tenant": "other"}))[0] == 400
    assert error_of(owner.client.post("/api/v1/documents", b"junk", "multipart/form-data"))[0] == 400
    assert error_of(Person(owner.key, Host="evil.example").request("GET", "me"))[0] == 400


@pytest.mark.parametrize(("content", "code"), [(b"", "no_text"), (b"PK\x03\x04broken", "damaged")])
def test_an_empty_or_damaged_file_fails_with_its_cause(owner, content, code):
    document = owner.upload("a.docx", content)
    assert (document["status"], document["error"]["code"]) == ("failed", code)


def test_with_falkordb_down_the_api_says_so_and_uploads_wait(owner, settings, tmp_path):
    working, settings.FALKORDB_URL = settings.FALKORDB_URL, f"unix://{tmp_path}/none.sock"
    assert owner.send("a.md", "The office opens at eight.").status_code == 202
    settle()
    assert error_of(owner.request("POST", "ask", {"question": "When?"})) == (503, "graph_unavailable")
    status = owner.get("status")
    assert status["pending"] == 1 and "FalkorDB" in str(status["notices"])
    assert Client().get("/readyz").status_code == 503
    settings.FALKORDB_URL = working
    Job.objects.update(run_after="2000-01-01T00:00Z")
    settle()
    assert owner.search("office") == ["a.md"]


def test_the_schema_comes_in_both_formats_whatever_else_is_asked_for(db):
    as_json, as_yaml = (Client().get(f"/api/schema?format={name}&lang=%00&version=x") for name in ("json", "yaml"))
    assert "/api/v1/ask" in as_json.json()["paths"] and as_yaml.text.startswith("openapi: 3.1")


def test_status_says_when_no_worker_is_running(owner):
    assert "No worker is running" in str(owner.get("status")["notices"])


def test_only_a_batch_may_exceed_djangos_limit_on_bodies(owner, settings):
    text = "x" * (settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
    assert owner.post("documents/batch", documents=[{"path": "a.txt", "text": text}])["results"][0]["size"] == len(text)
    refused = owner.request("POST", "ask", {"question": text})
    assert error_of(refused)[0] == 400 and b"bytes" in refused.content


def test_several_files_in_one_upload_are_refused_rather_than_dropped(owner):
    files = [SimpleUploadedFile(name, b"text") for name in ("a.md", "b.md")]
    assert error_of(owner.client.post("/api/v1/documents", {"file": files}))[0] == 400
    assert owner.get("documents")["results"] == []


def test_a_body_of_the_wrong_type_is_told_the_right_one(owner):
    refused = owner.client.post("/api/v1/ask", "{}", "application/x-www-form-urlencoded")
    assert error_of(refused)[0] == 415 and b"application/json" in refused.content


def test_a_file_can_be_fetched_as_the_type_that_the_schema_names(owner):
    url = f"/api/v1/documents/{owner.send('a.md', 'text').json()['id']}/file"
    assert owner.client.get(url, headers={"Accept": "application/octet-stream"}).getvalue() == b"text"


def test_a_prefix_is_matched_exactly(owner):
    for path in ("é/docs/a.md", "é/DOCS/a.md"):
        owner.send(path, "text")
    assert [one["path"] for one in owner.get("documents?prefix=%C3%A9/docs/")["results"]] == ["é/docs/a.md"]


def test_a_falkordb_that_hangs_is_reported_as_down(db, settings, monkeypatch):
    monkeypatch.setattr(falkor, "_PING_TIMEOUT", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.FALKORDB_URL = f"redis://127.0.0.1:{silent.getsockname()[1]}"
        started = time.monotonic()
        assert Client().get("/readyz").json()["graph"] is False
        assert time.monotonic() - started < 5


def test_the_pages_explain_an_expired_form_and_too_many_files(owner):
    browser = Client(enforce_csrf_checks=True)
    assert "form has expired" in browser.post("/sign-in").text
    browser.get("/sign-in")
    files = [SimpleUploadedFile(f"{number}.md", b"text") for number in range(101)]
    assert "up to 100 files" in browser.post("/upload", {"file": files}).text


@pytest.mark.parametrize(
    ("moment", "is_taken"),
    [("2026-01-01T00:00:00-17:50", True), ("0001-01-01T00:00:00+10:00", False), ("9999-12-31", False)],
)
def test_an_extreme_date_is_taken_or_refused_alike_everywhere(owner, moment, is_taken):
    document = owner.upload("a.md", "Fees are $10.")
    day, answer = moment[:10], owner.ask("What are the fees?")["id"]
    action = {"kind": "action", "name": "Pay", "relies_on": [answer], "due": moment}
    replies = [
        owner.request("POST", "tools/find_facts", {"as_of": moment}),
        owner.request("POST", "tools/what_if", {"document": document["id"], "text": "No fees.", "effective": day}),
        owner.request("POST", "tools/register_dependent", action),
        owner.send("a.md", "Fees are $20.", effective=moment),
    ]
    settle()
    assert [reply.status_code for reply in replies] == ([200, 200, 200, 202] if is_taken else [400] * 4)

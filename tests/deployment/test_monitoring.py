"""Logs and metrics. test_scale_out.py reads those of real processes."""

import asyncio
import json
import logging

import httpx
import pytest
from django.conf import settings as configured
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from companymind.monitoring import observed
from infra import logs
from ingestion import storage
from tests.people import error_of

WORD = "zanzibarite"


@pytest.fixture
def lines(caplog):
    caplog.handler.setFormatter(configured.LOGGING["formatters"]["safe"]["()"]())
    return lambda: [json.loads(line) for line in caplog.text.splitlines()]


@observed
async def application(scope, receive, send):
    await asyncio.to_thread(logs.annotate, tenant="acme")
    await send({"type": "http.response.start", "status": 204})
    await send({"type": "http.response.body"})


def call(path, method="GET", **headers):
    client = httpx.AsyncClient(transport=httpx.ASGITransport(application), base_url="http://localhost")
    return asyncio.run(client.request(method, path, headers=headers)).headers["X-Request-ID"]


def samples(**headers):
    families = text_string_to_metric_families(Client().get("/metrics", headers=headers).text)
    return {
        (sample.name, *(value for name, value in sorted(sample.labels.items()) if name != "process")): sample.value
        for family in families
        for sample in family.samples
    }


def test_a_request_is_logged_by_its_route_and_never_by_its_address(lines):
    ids = [call(f"/invitations/{WORD}?q={WORD}"), call(f"/{WORD}", WORD), call("/mcp/"), call("/healthz")]
    assert [(line["request_id"], line["method"], line["route"], line["tenant"]) for line in lines()] == [
        (ids[0], "GET", "/invitations/<token>", "acme"),
        (ids[1], "other", "unknown", "acme"),
        (ids[2], "GET", "/mcp", "acme"),
    ]
    assert len(set(ids)) == 4 and WORD not in str(lines()).lower()


def test_a_request_inherits_nothing_from_the_one_before_it(lines):
    with logs.context(member="someone else"):
        call("/")
    assert ["member" in line for line in lines()] == [False]


def test_a_proxys_request_id_is_kept_only_if_it_is_plain():
    assert call("/", **{"X-Request-ID": "from-the-proxy"}) == "from-the-proxy"
    assert call("/", **{"X-Request-ID": 'forged", "level": "error'}).isalnum()


def test_a_failure_is_logged_with_its_place_but_not_with_the_text_that_it_quotes(owner, lines, monkeypatch):
    def keep_failing(*arguments):
        try:
            int(WORD)
        except ValueError as error:
            raise KeyError(WORD) from error

    monkeypatch.setattr(storage, "original", keep_failing)
    with pytest.raises(AssertionError):  # that every job succeeded
        owner.upload(f"{WORD}.md", WORD)
    [failure] = [line for line in lines() if "exceptions" in line]
    assert [one["type"] for one in failure["exceptions"]] == ["KeyError", "ValueError"]
    assert failure["tenant"] == owner.scope.tenant and "test_monitoring.py" in failure["exceptions"][0]["frames"][-1]
    assert WORD not in str(lines())


def test_a_librarys_words_and_anything_like_a_credential_are_withheld(owner, lines, settings):
    logging.getLogger("httpx").warning(f"Could not send {WORD}")
    logging.getLogger("infra.test").warning("%s %s redis://:hunter2@host", owner.key, settings.SECRET_KEY)
    library, ours = (line["message"] for line in lines())
    assert library.startswith("[withheld] tests/deployment/test_monitoring.py:")
    assert ours == "[withheld] [withheld] redis://[withheld]@host"


def test_metrics_count_the_work_and_show_the_queue(owner):
    before = samples()
    owner.upload("a.md", "The office opens at eight.")
    owner.search("office")
    owner.send("b.md", "Waiting.")
    call("/api/v1/documents/any")
    after = samples()
    for counted in [
        ("companymind_job_seconds_count", "parse", "done"),
        ("companymind_tool_seconds_count", "search_documents"),
        ("companymind_request_seconds_count", "GET", "/api/v1/documents/<str:id>", "204"),
    ]:
        assert after[counted] == before.get(counted, 0) + 1
    assert after["companymind_jobs", "parse", "pending"] == 1 and after["companymind_job_wait_seconds", "parse"] > 0
    assert (after["companymind_up", "graph"], after["companymind_up", "worker"]) == (1, 0)
    assert after["companymind_shard_memory_bytes", "single"] > 0 and owner.scope.tenant not in str(after)


def test_metrics_need_their_token_unless_the_server_is_this_machines_alone(owner, settings):
    assert error_of(Client(REMOTE_ADDR="192.0.2.1").get("/metrics"))[0] == 401
    settings.IS_PUBLIC = True
    assert error_of(Client().get("/metrics", headers={"Authorization": "Bearer "}))[0] == 401
    settings.METRICS_TOKEN = "a token for Prometheus"
    assert error_of(owner.client.get("/metrics"))[0] == 401
    assert samples(Authorization="Bearer a token for Prometheus")

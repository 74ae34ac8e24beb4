"""Two machines on PostgreSQL, a Redis Cluster of three shards, and an S3 server where rclone is installed."""

import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle

import httpx
import psutil
import psycopg
import pytest
from django.conf import settings
from prometheus_client.parser import text_string_to_metric_families

from scripts import postgres
from scripts.stack import Api, running, wait_for
from tests.deployment.installation import SHARDS, has_s3_server, installed
from tests.drills import story
from tests.people import error_of

pytestmark = [pytest.mark.drill, pytest.mark.skipif(not postgres.programs(), reason="PostgreSQL is not installed")]

REQUESTS_PER_MINUTE = 500
CONNECTIONS = 4
PADDING = "\n" * 70_000  # too large to be kept in the database
FOUND = """
from tenants import keys, organizations as o
for n in range(24):
    member = o.create_organization(f"Company {n}", owner=o.vouched_user(f"owner@company{n}.example"))
    print(keys.issue_first_key(member), member.organization.uid)
"""


@pytest.fixture(scope="module")
def world(tmp_path_factory, model):
    limits = {"REQUESTS_PER_MINUTE": str(REQUESTS_PER_MINUTE), "DATABASE_CONNECTIONS": str(CONNECTIONS)}
    with installed(tmp_path_factory.mktemp("world"), settings.FALKORDB_MODULE, **limits) as installation:
        yield installation


@pytest.fixture(scope="module")
def unused(world):
    machine = world.machines[0]
    printed = machine.run("manage", "shell", "--no-imports", "--command", FOUND).stdout
    return [Api(machine.url, *line.split()) for line in printed.splitlines()]


@pytest.fixture(scope="module")
def tenants(world, unused):
    """Two for each shard, loaded all at once through both machines. Each document has its tenant's word in it."""
    chosen = []
    for shard in [*range(SHARDS)] * 2:
        while not (api := next((one for one in unused if world.shard_of(one) == shard), None)):
            unused.append(world.machines[0].organization())
        unused.remove(api)
        chosen.append(api)

    def upload(client, n):
        text = f"The {word(client)}-api depends on store{n}-db."
        client.upload(f"{word(client)}/{n}.md", text + PADDING * (n % 2))

    clients = {api: world.clients(api) for api in chosen}
    together([lambda n=n, api=api: upload(clients[api][n // 2 % 2], n) for n in range(12) for api in chosen])
    for api in chosen:
        api.settle()
    return chosen


@pytest.fixture
def api(unused):
    return unused.pop()


def word(api):
    return f"zanzibarite{api.organization}"


def together(calls):
    with ThreadPoolExecutor(24) as pool:
        return list(pool.map(lambda call: call(), calls))


def search(api, query):
    return api.post("tools/search_documents", json={"query": query, "k": 50})


def scrape(machine):
    families = text_string_to_metric_families(httpx.get(f"{machine.url}/metrics").text)
    return [sample for family in families for sample in family.samples]


def test_graphs_spread_over_the_shards_and_each_machine_answers_for_every_tenant_alone(world, tenants):
    held = [set(shard.execute_command("GRAPH.LIST")) for shard in world.shards]
    for api in tenants:
        assert [f"org_{api.organization}".encode() in graphs for graphs in held].count(True) == 1
        documents = api.json("GET", "documents")["results"]
        assert Counter((one["status"], one["version"]) for one in documents) == {("ready", 1): 12}
        for client in world.clients(api):
            found = search(client, "api depends").text
            assert set(re.findall(r"zanzibarite[0-9a-f]{24}", found)) == {word(api)}
            assert len(client.tool("find_facts", predicate="DEPENDS_ON")) == 12
            assert client.ask("What depends on store3-db?")["entities"] == [f"{word(api)}-api"]
    assert all(len(graphs) >= 2 for graphs in held)


def test_one_scrape_covers_every_process_and_both_workers_did_work(world, tenants):
    def processes(name):
        return {sample.labels["process"] for sample in scrape(world.machines[1]) if sample.name == name}

    counts = ("companymind_job_seconds_count", "companymind_request_seconds_count")
    wait_for(lambda: min(len(processes(name)) for name in counts) >= 2, "every process's numbers", 20, every=1)
    samples = scrape(world.machines[0])
    assert [sample.value for sample in samples if sample.name == "companymind_shard_up"] == [1] * SHARDS
    assert not any(api.organization in str(samples) for api in tenants)


def test_a_file_is_kept_in_the_shared_store_until_it_is_deleted(world, api):
    first, second = world.clients(api)
    content = f"The office opens at eight.{PADDING}"
    path = f"documents/{first.upload('office.md', content)['id']}"
    assert second.get(f"{path}/file").text == content
    assert [file.read_text() for file in (world.files / api.organization).iterdir()] == [content]
    assert not any((machine.folder / "files").exists() for machine in world.machines)
    second.delete(path)
    api.settle()
    assert not list(world.files.glob(f"{api.organization}/*"))


def test_a_change_made_through_one_machine_holds_at_once_at_the_other(world, api):
    document = api.upload("plan.md", "The ledger-api depends on archive-db.")
    api.settle()
    added = world.machines[0].run("member", "add", api.organization, "c@test.example", "--role", "member", "--json")
    colleague = Api(world.machines[1].url, json.loads(added.stdout)["key"])
    assert len(colleague.tool("find_facts")) == 1
    api.upload("plan.md", "The ledger-api depends on vault-db.")
    api.settle()
    assert [fact["object"] for fact in colleague.tool("find_facts")] == ["vault-db"]
    api.json("PUT", f"documents/{document['id']}/sharing", json={"visibility": "private"})
    assert colleague.tool("find_facts") == colleague.tool("search_documents", query="ledger") == []
    api.delete(f"keys/{colleague.json('GET', 'keys')['results'][0]['id']}")
    assert colleague.get("me").status_code == 401


def test_a_session_begun_at_one_machine_goes_on_at_the_other(world, api):
    first, second = world.machines
    invitation = api.json("POST", "invitations", json={"email": "new@test.example"})["url"]
    with httpx.Client() as browser:
        browser.get(invitation)
        form = {"name": "New", "password": "a long new password", "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        assert browser.post(invitation, data=form).status_code == 302
        cookie = f"sessionid_{second.port}={browser.cookies[f'sessionid_{first.port}']}"
    assert httpx.get(f"{second.url}/api/v1/me", headers={"Cookie": cookie}).json()["email"] == "new@test.example"
    assert invitation.rpartition("/")[2] not in world.logs()


def test_a_key_has_one_rate_limit_however_many_machines_it_calls(world, api):
    clients = zip(range(REQUESTS_PER_MINUTE + 20), cycle(world.clients(api)))
    replies = together([lambda client=client: client.get("me") for _, client in clients])
    assert Counter(reply.status_code for reply in replies) == {200: REQUESTS_PER_MINUTE, 429: 20}
    refused = api.post(f"{world.machines[1].url}/mcp", json={})
    assert error_of(refused) == (429, "rate_limited") and 0 < int(refused.headers["Retry-After"]) <= 60


def test_parallel_guesses_at_both_machines_get_no_more_attempts(world):
    token = "x" * 32
    form = {"username": "owner@company0.example", "password": "a wrong guess", "csrfmiddlewaretoken": token}
    options = {"data": form, "headers": {"Cookie": f"csrftoken={token}"}, "timeout": 60}
    guesses = [lambda one=one: httpx.post(f"{one.url}/sign-in", **options) for one in world.machines * 10]
    assert Counter(reply.status_code for reply in together(guesses)) == {200: 5, 429: 15}


def test_parallel_uploads_stop_exactly_at_the_quota(world, api):
    assert world.machines[1].run("manage", "quota", api.organization, "--documents", "7").returncode == 0
    clients = zip(range(24), cycle(world.clients(api)))
    uploads = [lambda n=n, c=c: c.post("documents", files={"file": (f"{n}.md", "Text.")}) for n, c in clients]
    assert Counter(reply.status_code for reply in together(uploads)) == {202: 7, 403: 17}


def test_clients_that_hang_up_leave_the_pool_whole(world, tenants):
    def hang_up(api):
        with suppress(httpx.TimeoutException):
            api.post("ask", json={"question": "What depends on store3-db?"}, timeout=0.03)

    together([lambda api=api: hang_up(api) for api in tenants * 8])
    assert {reply.status_code for reply in together([lambda api=api: api.get("me") for api in tenants * 8])} == {200}
    with psycopg.connect(world.settings["DATABASE_URL"]) as connection:
        [[stuck]] = connection.execute("SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction'")
    assert stuck == 0


def test_an_organisation_moves_in_from_one_machine_and_leaves_nothing_when_deleted(world, tmp_path):
    content, backup = f"The office opens at eight.{PADDING}", str(tmp_path / "backup.zip")
    with running() as alone:
        api = alone.organization()
        document = api.upload("office.md", content)
        api.settle()
        api.tool("remember", text="Visitors sign in at the desk.")
        answer = api.ask("When does the office open?")["text"]
        assert alone.run("backup", backup).returncode == 0
    restored = world.machines[0].run("restore", backup)
    assert restored.returncode == 0, restored.stderr
    moved = world.clients(api)[1]
    moved.settle()
    assert moved.ask("When does the office open?")["text"] == answer and "desk" in moved.get("memories").text
    assert moved.get(f"documents/{document['id']}/file").text == content
    doctor = world.machines[1].run("doctor")
    assert doctor.returncode == 0, doctor.stdout

    assert moved.delete("organization", params={"confirm": api.organization}).status_code == 204
    shard, graph = world.shards[world.shard_of(api)], f"org_{api.organization}"
    wait_for(lambda: not (shard.exists(graph) or list(world.files.glob(f"{api.organization}/*"))), "the purge")


def test_a_backup_of_the_whole_installation_gives_the_same_answers_on_one_machine(world, tenants, tmp_path):
    def seen(api):
        files = {one["path"]: api.get(f"documents/{one['id']}/file").text for one in api.listed("documents")}
        return (
            files,
            api.listed("memories"),
            story.answers(api, ["What depends on store3-db?"]),
            search(api, "api").text,
        )

    for api in tenants:
        api.tool("remember", text=f"Restart {word(api)}-api only at night.")
    expected = [seen(api) for api in tenants]
    world.machines[1].succeed("backup", backup := str(tmp_path / "backup.zip"))
    with running() as alone:
        alone.succeed("restore", backup)
        assert [seen(Api(alone.url, api.key)) for api in tenants] == expected
        alone.succeed("doctor", *(f"--org={api.organization}" for api in tenants))


def test_a_graph_that_is_moved_to_another_shard_is_followed(world, api):
    api.upload("plan.md", "The ledger-api depends on archive-db.")
    api.settle()
    before = [client.tool("search_documents", query="ledger") for client in world.clients(api)]
    world.move(api, to=(world.shard_of(api) + 1) % SHARDS)
    assert [client.tool("search_documents", query="ledger") for client in world.clients(api)] == before
    api.upload("more.md", "The archive-db depends on vault-db.")
    api.settle()
    assert [one["name"] for one in api.tool("blast_radius", entity="vault-db")] == ["archive-db", "ledger-api"]


def test_a_dead_shard_pauses_only_its_own_tenants_and_their_uploads_wait(world, tenants):
    victim = tenants[0]
    others = [client for api in tenants if world.shard_of(api) for client in world.clients(api)]
    with world.without("shard0"):
        assert victim.upload("late.md", "The harbour closes at dusk.")["status"] == "queued"
        assert error_of(search(victim, "harbour"))[0] == 503
        wait_for(lambda: world.shards[1].execute_command("CLUSTER INFO")["cluster_slots_fail"] != "0", "the verdict")
        assert error_of(search(victim, "harbour"))[0] == 503
        assert {search(client, "api").status_code for client in others} == {200}
        others[0].upload("timely.md", "The harbour opens at dawn.")
        others[0].settle()
        assert [api.json("GET", "status")["stalled"] for api in (victim, others[0])] == [True, False]
        assert others[0].ask("When does the harbour open?")["status"] == "answered"
        assert httpx.get(f"{world.machines[0].url}/readyz").json()["graph"] is False
        assert sorted(s.value for s in scrape(world.machines[0]) if s.name == "companymind_shard_up") == [0, 1, 1]
        # A process that starts now finds the cluster through its second address.
        ping = "from infra import falkor; print(len(falkor.memory_in_use()))"
        assert world.machines[0].run("manage", "shell", "--no-imports", "--command", ping).stdout == "3\n"
    wait_for(world.is_whole, "the cluster")
    victim.settle(60)
    for client in world.clients(victim):
        assert client.tool("search_documents", query="harbour")[0]["path"] == "late.md"
        assert len(client.tool("find_facts", predicate="DEPENDS_ON")) == 12


@pytest.mark.skipif(not has_s3_server(), reason="rclone 1.65 or newer is not installed")
def test_with_the_bucket_down_an_upload_is_refused_and_a_deletion_waits(world, api):
    document = api.upload("kept.md", f"Kept.{PADDING}")
    api.settle()
    with world.without("s3"):
        refused = api.post("documents", files={"file": ("new.md", f"New.{PADDING}")})
        assert error_of(refused) == (503, "files_unavailable") and "Retry-After" in refused.headers
        assert error_of(api.get(f"documents/{document['id']}/file")) == (503, "files_unavailable")
        assert [one["path"] for one in api.json("GET", "documents")["results"]] == ["kept.md"]
        api.delete(f"documents/{document['id']}")
        wait_for(lambda: '"job": "discard", "outcome": "postponed"' in world.logs(), "the job's first try")
    api.settle(60)
    assert not list(world.files.glob(f"{api.organization}/*"))


def test_one_machine_finishes_what_a_dead_one_had_begun(world, api):
    first, second = world.clients(api)
    second.upload_texts([{"path": f"{n}.md", "text": f"Note {n} is about the harbour."} for n in range(30)])
    for process in world.machines[1].processes():
        with suppress(psutil.NoSuchProcess):
            process.kill()
    first.settle(120)
    documents = first.json("GET", "documents", params={"limit": 1000})["results"]
    assert Counter((one["status"], one["version"]) for one in documents) == {("ready", 1): 30}
    world.machines[1].start()


def test_a_request_can_be_followed_through_the_logs_which_hold_no_text_or_secret(world, tenants):
    api, headers = tenants[-1], {"X-Request-ID": "from-the-proxy"}
    reply = api.post("documents", files={"file": (f"{word(api)}.md", f"About {word(api)}.")}, headers=headers)
    api.settle()  # or the next upload may share its jobs, and lend them its id
    api.post("documents", files={"file": ("broken.pdf", f"%PDF-1.4 1 0 obj << /{word(api)} ({word(api)}")})
    for path in (f"documents?prefix={word(api)}", f"documents/{word(api)}", word(api)):
        api.get(path)
    api.ask(f"What is {word(api)}?")
    api.post("tools/graph_query", json={"cypher": f"MATCH ({word(api)} RETURN"})
    api.settle()
    lines = [json.loads(line) for line in world.logs().splitlines() if line.startswith("{")]
    followed = [line for line in lines if line.get("request_id") == reply.headers["X-Request-ID"] == "from-the-proxy"]
    assert {line["tenant"] for line in followed} == {api.organization}
    assert {"/api/v1/documents", "parse", "index", "embed"} <= {one.get("route") or one["job"] for one in followed}
    secrets = [world.password, world.settings["SECRET_KEY"], *(one.environment["COMPANYMIND_KEY"] for one in tenants)]
    assert not [one for one in ["zanzibarite", "harbour", "a wrong guess", *secrets] if one in world.logs()]
    assert not [line for line in lines if line.get("status") == 500 or line.get("outcome") == "failed"]

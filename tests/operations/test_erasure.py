"""Deleting a document or an organisation leaves nothing, whatever was under way."""

import pytest

from agents import memory
from agents.models import MemoryKind
from agents.tools import Grounds, invoke
from infra import health, jobs
from infra.errors import CompanyMindError
from infra.jobs import worker
from infra.models import Job
from ingestion import uploads
from ingestion.jobs import EMBED
from knowledge import chunks, schema
from knowledge.jobs import ERASE
from tenants import organizations, purging
from tenants.jobs import COMPACT, DISCONNECT, PURGE
from tenants.models import Role, User
from tenants.scope import system_scope
from tests.drills.story import LARGE, MAIL
from tests.impact.company import PLAIN, WITH_THE_US, cases
from tests.operations.stores import all_rows, command, let_time_pass, places_of, problems
from tests.people import error_of, join, settle

SECRET = "# Zorilla plan\n\nzorilla-api depends on glaze-db. The zorilla launch is in {}.\n\n"


def test_a_deleted_documents_text_is_left_in_no_store(company, teammate):
    tenant = company.scope.tenant
    company.upload("zorilla.md", SECRET.format("May") + LARGE)
    asked = [teammate.ask(question) for question in ("When is the launch?", "What depends on glaze-db?")]
    assert all("zorilla" in answer["text"] for answer in asked)
    document = company.upload("zorilla.md", SECRET.format("June") + LARGE)
    teammate.ask("When is the launch?", conversation=asked[0]["conversation"])
    company.tool("remember", text="Zorilla ships in June.", source_documents=[document["id"]], shared=True)
    [hit] = invoke(teammate.scope, "search_documents", {"query": "zorilla launch", "k": 1}).result.evidence
    mail = {"slug": "GMAIL_SEND_EMAIL", "arguments": MAIL | {"body": hit.quote}, "reason": "About zorilla."}
    invoke(teammate.scope, "run_outside_tool", mail, Grounds(sources=frozenset([hit.source]), citations=(hit,)))
    settle()
    late = schema.open_graph(teammate.scope)

    assert places_of("zorilla", tenant) >= {"file", "Chunk", "NAMES", "Memory", "agents.Answer.trace"}
    company.delete(document)
    assert places_of("zorilla", tenant) == set() and not problems(company)
    assert "withdrawn" in teammate.get(f"runs/{asked[0]['id']}")["text"]
    assert places_of("only at night", tenant)

    memory.remember(late, "Zorilla, noted by a slow run.", MemoryKind.EPISODIC, owner=None, sources=[hit.source])
    assert "zorilla" not in str(company.listed("memories")).lower()
    let_time_pass(ERASE)
    assert places_of("zorilla", tenant) == set()


def test_nor_is_it_left_in_changes_cases_plans_or_notices(owner):
    lead, tenant = join(owner, "lead@acme.example", Role.MEMBER), owner.scope.tenant
    work = f"Work item,Assignee,Touches\nReceipt retries,{PLAIN.lead},{PLAIN.system}\n"
    owner.upload_all(PLAIN.files() | {"work.csv": work, "adr.md": PLAIN.decision(1, "Mailwing")})
    lead.tool("save_plan", title="Retry plan", work="Receipt retries", notes="Use webhooks.")
    for question in (f"Where does {PLAIN.vendor} process data?", f"What is the current decision for {PLAIN.system}?"):
        lead.ask(question)
    owner.upload_all({PLAIN.dpa_path: PLAIN.dpa(WITH_THE_US), "adr.md": PLAIN.decision(1, "Postbird")})
    lead.ask(f"Why is {PLAIN.bank} affected?")
    lead.ask(f"Where does {PLAIN.vendor} process data?")
    assert cases(owner) and lead.listed("inbox")
    documents = {one["path"]: one for one in owner.listed("documents")}
    for path, words in (
        (PLAIN.contract_path(PLAIN.bank), "only in the european union"),
        (PLAIN.dpa_path, "ireland"),
        ("adr.md", "mailwing"),
    ):
        assert len(places_of(words, tenant)) > 5
        owner.delete(documents[path])
        assert places_of(words, tenant) == set(), path
    assert not problems(owner)


def test_a_deleted_organisation_leaves_no_row_file_graph_account_or_connection(outsider, composio, request):
    outsider.upload("kept.md", LARGE)
    before = all_rows()
    company = request.getfixturevalue("company")
    tenant, admin = company.scope.tenant, join(company, "owner@other.example", Role.ADMIN)
    assert purging.stored_files(tenant) and composio.accounts
    for person, confirm, status in ((admin, tenant, 403), (company, "yes", 400)):
        with pytest.raises(CompanyMindError) as refused:
            organizations.delete_organization(person.scope, confirm=confirm)
        assert refused.value.status == status

    organizations.delete_organization(company.scope, confirm=tenant)
    assert error_of(company.request("GET", "me"))[0] == 401
    settle()
    after = all_rows()
    assert tenant not in str(after) and after | {"infra.Seat": before["infra.Seat"]} == before
    assert not purging.stored_files(tenant) and not composio.accounts
    assert f"org_{tenant}" not in health.graph_names() and outsider.search("office") == ["kept.md"]


def test_a_job_or_request_that_outlasts_its_organisation_recreates_nothing(owner, monkeypatch):
    owner.upload("first.md", "The office opens at eight.")
    scope, publish = owner.scope, chunks.publish
    tenant, view = scope.tenant, schema.open_graph(scope)

    def delete_first(*arguments):
        organizations.delete_organization(system_scope(tenant), confirm=tenant)
        assert worker.run_next(PURGE.lane)
        publish(*arguments)

    monkeypatch.setattr(chunks, "publish", delete_first)
    owner.upload_all({"second.md": LARGE})
    jobs.enqueue(EMBED, tenant)
    settle()
    for late in (lambda: schema.open_graph(scope), lambda: view.graph.write(schema.QUERIES["stamp"], values={})):
        with pytest.raises(CompanyMindError):
            late()
    assert f"org_{tenant}" not in health.graph_names() and not purging.stored_files(tenant)
    assert tenant not in str(all_rows()) and not Job.objects.exists() and not User.objects.exists()


def test_the_command_asks_first_and_can_remove_a_graph_that_lost_its_organisation(owner):
    tenant = schema.open_graph(owner.scope).scope.tenant
    assert "Erase Acme" in command("org", "delete", tenant, input="n", status=1) and owner.get("me")
    owner.scope.organization.delete()
    assert f"companymind org delete {tenant}" in command("doctor", status=1)
    command("org", "delete", tenant, input="y")
    assert "no organisation" in command("org", "delete", tenant, "--yes", status=1)


def test_an_undone_fact_is_left_in_no_answer(owner):
    owner.upload("services.csv", "Service,Depends on\nkiln-api,glaze-db\n")
    added = owner.tool("add_fact", subject="zorilla-api", predicate="DEPENDS_ON", object="glaze-db")
    assert "zorilla" in owner.ask("What depends on glaze-db?")["text"]
    owner.ok("DELETE", f"corrections/{added['id']}")
    settle()
    assert places_of("zorilla", owner.scope.tenant) == set() and not problems(owner)


def test_a_request_that_is_under_way_when_its_organisation_goes_is_told_so(owner):
    scope = owner.scope
    organizations.delete_organization(scope, confirm=scope.tenant)
    with pytest.raises(jobs.TenantGone):
        uploads.upload(scope, [uploads.Upload("late.md", b"Too late.")])


@pytest.mark.parametrize("status", [429, 503])
def test_connections_are_revoked_when_composio_is_back(owner, composio, status):
    account = composio.connect(owner.member.uid)
    composio.refusals[account] = status
    organizations.delete_organization(owner.scope, confirm=owner.scope.tenant)
    settle()
    composio.refusals.clear()
    let_time_pass(DISCONNECT)
    assert composio.revoked == [account]


def test_a_rewrite_of_the_append_only_file_that_fails_is_not_tried_again_at_once(db, monkeypatch):
    monkeypatch.setattr(health, "_await_rewrite", lambda _: {"aof_enabled": 1, "aof_last_bgrewrite_status": "err"})
    jobs.enqueue(COMPACT, jobs.INSTALLATION)
    worker.run_next(COMPACT.lane)
    purging.compact_soon()
    job = Job.objects.get()
    assert job.state == Job.State.WAITING and "Check its disk" in job.error

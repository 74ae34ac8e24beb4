"""What a job that keeps failing leaves behind, and how it is taken up again."""

from datetime import timedelta

import pytest
from django.utils import timezone

from companymind.cli import operations
from impact.reliance import guard, stale_items
from infra import jobs
from infra.errors import Unavailable
from infra.jobs import LANES, worker
from infra.models import Job
from ingestion import pipeline, sandbox
from tenants import organizations
from tests.drills.story import MAIL
from tests.operations.stores import command, problems


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(worker, "RETRY_DELAY", timedelta(0))


def work():
    while any([worker.run_next(lane) for lane in LANES]):  # noqa: C419 - every lane, each time
        pass


def work_with_broken(module, name):
    def broken(*_):
        raise ValueError

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, name, broken)
        work()


def quotes(person):
    return [hit["text"] for hit in person.tool("search_documents", query="hotels")]


def test_a_version_that_failed_half_way_is_taken_out_of_the_graph(owner):
    owner.upload("old.md", "Hotels cost 200.")
    owner.send("old.md", "Hotels cost 90.")
    owner.send("new.md", "Hotels are banned.")
    work_with_broken(pipeline, "_hand_to_impact")
    assert {one["status"] for one in owner.listed("documents")} == {"failed"}
    assert quotes(owner) == ["Hotels cost 200."] and problems(owner) == {"parked"}


@pytest.mark.parametrize("part", [(sandbox, "parsed"), (pipeline, "_hand_to_impact")], ids=["parse", "index"])
def test_a_repair_reads_the_document_whose_job_was_parked(owner, part):
    owner.send("a.md", "Hotels cost 90.")
    work_with_broken(*part)
    command("doctor", "--repair", "--org", owner.scope.tenant)
    assert owner.listed("documents")[0]["status"] == "ready" and quotes(owner) == ["Hotels cost 90."]


@pytest.mark.parametrize("remedy", ["upload", "repair"])
def test_a_version_that_fails_on_its_date_holds_nothing_up(owner, monkeypatch, remedy):
    owner.upload("a.md", "Hotels cost 200.")
    later = timezone.now() + timedelta(days=5)
    owner.upload("a.md", "Hotels cost 90.", effective=later.isoformat())
    now = timezone.now
    monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(days=6))
    worker.sweep()
    work_with_broken(pipeline, "_hand_to_impact")
    assert owner.listed("documents")[0]["status"] == "failed" and quotes(owner) == ["Hotels cost 200."]
    if remedy == "upload":
        owner.send("a.md", "Hotels cost 90.")
        work()
    else:
        command("doctor", "--repair", "--org", owner.scope.tenant)
    assert quotes(owner) == ["Hotels cost 90."] and owner.listed("changes")[0]["state"] == "in_force"


def test_a_command_does_not_wait_for_ever_on_a_part_that_is_down(owner, monkeypatch):
    def down(*_):
        raise Unavailable("The bucket is not answering.")

    monkeypatch.setattr(operations, "_STALL_SECONDS", 0)
    monkeypatch.setattr(sandbox, "parsed", down)
    owner.send("a.md", "Hotels cost 90.")
    with pytest.raises(Unavailable, match="The bucket is not answering"):
        operations.finish_jobs([owner.scope.tenant])


def test_a_refusal_by_composio_is_parked_and_keeps_no_other_account_connected(owner, composio):
    refused, other, gone = (composio.connect(owner.member.uid, name) for name in ("gmail", "github", "googledocs"))
    composio.refusals = {refused: 403, gone: 404}
    organizations.delete_organization(owner.scope, confirm=owner.scope.tenant)
    work()
    job = Job.objects.get()
    assert job.state == Job.State.PARKED and "HTTP 403" in job.error and composio.revoked == [other]
    del composio.refusals[refused]
    jobs.retry(Job.objects.all())
    work()
    assert composio.revoked == [other, refused] and not Job.objects.exists()


def approved_action(owner, composio):
    composio.connect(owner.member.uid)
    id = owner.tool("run_outside_tool", slug="GMAIL_SEND_EMAIL", arguments=MAIL, reason="Sam asked.")["approval"]
    owner.post(f"approvals/{id}/approve")


def work_for(duration, monkeypatch):
    """As if that much time passed, in steps of a tenth."""
    monkeypatch.setattr(worker, "RETRY_DELAY", duration / 10)
    for _ in range(12):
        work()
        Job.objects.filter(state=Job.State.PENDING).update(run_after=timezone.now())
    work()


def test_a_change_that_cannot_be_traced_holds_back_approved_actions_only_for_a_while(owner, composio, monkeypatch):
    def down(*_):
        raise Unavailable("Something that tracing needs cannot be started.")

    owner.upload("a.md", "Hotels cost 200.")
    monkeypatch.setattr(stale_items, "trace", down)
    monkeypatch.setattr(worker, "RETRY_DELAY", timedelta(minutes=1))
    owner.send("a.md", "Hotels cost 90.")
    work()
    approved_action(owner, composio)
    work()
    assert not composio.executed
    work_for(worker.SHORT_PATIENCE, monkeypatch)
    assert len(composio.executed) == 1 and "cannot be started" in Job.objects.get(state=Job.State.PARKED).error


def test_an_action_that_could_not_be_checked_for_days_fails_and_is_not_sent_later(owner, composio, monkeypatch):
    approved_action(owner, composio)
    with monkeypatch.context() as patch:
        patch.setattr(guard, "reasons", lambda *_: [guard.BEING_READ])
        work_for(jobs.PATIENCE, monkeypatch)
    assert jobs.retry(Job.objects.filter(kind="send")) == 1
    work()
    assert owner.listed("approvals")[0]["state"] == "failed" and not composio.executed

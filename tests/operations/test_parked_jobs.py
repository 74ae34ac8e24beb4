"""What a job that keeps failing leaves behind, and how it is taken up again."""

from datetime import timedelta

import pytest
from django.utils import timezone

from companymind.cli import operations
from infra.errors import Unavailable
from infra.jobs import LANES, worker
from ingestion import pipeline, sandbox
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
    work_with_broken(pipeline, "_finish")
    assert {one["status"] for one in owner.listed("documents")} == {"failed"}
    assert quotes(owner) == ["Hotels cost 200."] and problems(owner) == {"parked"}


@pytest.mark.parametrize("part", [(sandbox, "parsed"), (pipeline, "_finish")], ids=["parse", "index"])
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
    work_with_broken(pipeline, "_finish")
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

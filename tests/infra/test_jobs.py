import errno
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from importlib import import_module

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from infra import jobs
from infra.errors import Unavailable
from infra.jobs import kinds, pausing, queue, worker
from infra.jobs.pausing import paused
from infra.models import Job, Seat

pytestmark = pytest.mark.django_db

CHORE = jobs.JobKind("chore", lane="index")


@pytest.fixture
def handle(monkeypatch):
    monkeypatch.setattr(worker, "RETRY_DELAY", timedelta(0))
    return lambda run, on_parked=None: monkeypatch.setitem(kinds.HANDLERS, "chore", kinds.Handler(run, on_parked))


def test_light_subjects_share_a_batch_and_are_gone_when_done(handle):
    batches = []
    handle(lambda tenant, subjects: batches.append(subjects))
    jobs.enqueue(CHORE, "a", {"1": 400, "2": 400})
    jobs.enqueue(CHORE, "a", {"3": 100})
    jobs.enqueue(CHORE, "a", {"4": 400})
    assert jobs.counts("a") == (4, 0)
    worker.drain("index")
    assert batches == [["1", "2", "3"], ["4"]]
    assert jobs.counts("a") == (0, 0)


def test_tenants_take_turns(handle):
    served = []
    handle(lambda tenant, subjects: served.append(tenant))
    jobs.enqueue(CHORE, "busy", "12345")
    jobs.enqueue(CHORE, "quiet", "12")
    worker.drain("index")
    assert sorted(served[:4]) == ["busy", "busy", "quiet", "quiet"]


def test_a_subject_that_keeps_failing_is_parked_alone_without_its_text(handle):
    done, parked = [], []

    def run(tenant, subjects):
        if "bad" in subjects:
            raise ValueError("a line of a private document")
        done.extend(subjects)

    handle(run, lambda tenant, subject: parked.append(subject))
    jobs.enqueue(CHORE, "a", {"good": 1, "bad": 1, "fine": 1})
    worker.drain("index")
    assert (done, parked) == (["good", "fine"], ["bad"])
    assert Job.objects.get().error == "ValueError"
    assert jobs.counts("a") == (0, 1)
    assert jobs.retry(Job.objects.all()) == 1
    assert jobs.counts("a") == (1, 0)


def raising(error):
    def run(tenant, subjects):
        raise error

    return run


def test_a_tenant_whose_seats_are_taken_is_passed_over():
    jobs.enqueue(CHORE, "busy", "123")
    assert queue.claim("index").tenant == "busy"
    jobs.enqueue(CHORE, jobs.INSTALLATION)
    assert queue.claim("index").tenant == jobs.INSTALLATION
    assert queue.claim("index") is None


def test_the_work_of_a_deleted_tenant_is_dropped(handle):
    handle(raising(jobs.TenantGone("gone")))
    jobs.enqueue(CHORE, "a", "123")
    worker.run_next("index")
    assert not Job.objects.exists() and not Seat.objects.exists()


@pytest.mark.parametrize("error", [Unavailable("down", code="graph_interrupted"), OperationalError("no such table")])
def test_a_job_that_may_have_broken_a_store_is_parked(handle, error):
    handle(raising(error))
    jobs.enqueue(CHORE, "a")
    worker.drain("index")
    assert jobs.counts("a") == (0, 1)


@pytest.mark.parametrize(
    "error", [Unavailable("down"), OSError(errno.ENOSPC, "full"), OperationalError("database is locked")]
)
def test_an_outage_never_uses_up_attempts(handle, error):
    handle(raising(error))
    jobs.enqueue(CHORE, "a")
    for _ in range(2 * worker.MAX_ATTEMPTS):
        assert worker.run_next("index")
    assert jobs.counts("a") == (1, 0)


@pytest.mark.parametrize(
    ("error", "minutes"),
    [
        (Unavailable("down"), 15),
        (Unavailable("down", code="graph_unavailable"), 3 * 24 * 60),
        (Unavailable("down", code="files_unavailable"), 3 * 24 * 60),
        (jobs.Postponed("down"), 3 * 24 * 60),
        (jobs.Postponed("down", patience=timedelta(hours=1)), 60),
    ],
)
def test_no_job_waits_for_ever_and_a_retry_renews_its_patience(handle, monkeypatch, error, minutes):
    parked = []
    handle(raising(error), lambda tenant, subject: parked.append(subject))
    monkeypatch.setattr(worker, "RETRY_DELAY", timedelta(minutes=minutes) / 4)
    jobs.enqueue(CHORE, "a", {"1": 1, "2": 1})
    for _ in range(2):
        for _ in range(5):
            assert not parked
            Job.objects.update(run_after=timezone.now())
            worker.drain("index")
        assert parked == ["1", "2"] and {job.error for job in Job.objects.all()} == {"It waited too long. down"}
        parked.clear()
        jobs.retry(Job.objects.all())


def test_the_sweeper_takes_back_an_expired_lease_and_its_holder_changes_nothing():
    jobs.enqueue(CHORE, "a", ["1"])
    lost = queue.claim("index")
    worker.sweep()
    assert Job.objects.get().state == "running"
    Seat.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
    worker.sweep()
    lost.jobs.delete()
    assert Job.objects.get().state == "pending"


def test_jobs_that_crashed_together_are_tried_apart_and_hold_up_no_other():
    for tenant in "ab":
        jobs.enqueue(CHORE, tenant, ["suspect"])
    Job.objects.update(attempts=2)
    jobs.enqueue(CHORE, "b", ["fresh"])
    Seat.objects.create(tenant="b", lane="index", number=0)  # served lately, so "a" is first
    first, second = queue.claim("index"), queue.claim("index")
    assert [(one.tenant, one.subjects) for one in (first, second)] == [("a", ["suspect"]), ("b", ["fresh"])]
    queue.release(second.lease)
    assert queue.claim("index") is None
    queue.release(first.lease)
    assert queue.claim("index").subjects == ["suspect"]


def test_a_paused_tenants_jobs_wait_while_others_go_on():
    for tenant in "ab":
        jobs.enqueue(CHORE, tenant)
    with paused("a") as stay_paused:
        Seat.objects.update(leased_until=timezone.now() - timedelta(minutes=1))
        stay_paused()
        worker.sweep()
        assert queue.claim("index").tenant == "b" and queue.claim("index") is None
    assert queue.claim("index").tenant == "a"


def test_a_pause_that_lapsed_is_reported():
    with pytest.raises(Unavailable, match="did not stay paused"), paused("a"):
        Seat.objects.update(lease="")


def test_a_pause_waits_for_a_running_job(monkeypatch):
    monkeypatch.setattr(pausing, "PATIENCE_SECONDS", 0)
    jobs.enqueue(CHORE, "a")
    queue.claim("index")
    with pytest.raises(Unavailable, match="still running"), paused("a"):
        pass


def test_a_dated_job_is_not_pending_until_its_date():
    jobs.enqueue(CHORE, "a", at=timezone.now() + timedelta(days=1))
    worker.sweep()
    assert jobs.counts("a") == (0, 0) and jobs.retry(Job.objects.all()) == 0
    Job.objects.update(run_after=timezone.now())
    worker.sweep()
    assert jobs.counts("a") == (1, 0)


@pytest.mark.django_db(transaction=True)
def test_racing_workers_run_each_job_once_and_one_at_a_time_for_a_tenant(handle):
    done, busy, overlaps = [], set(), []

    def run(tenant, subjects):
        overlaps.append(tenant in busy)
        busy.add(tenant)
        done.extend((tenant, subject) for subject in subjects)
        Job.objects.exists()
        busy.discard(tenant)

    def work(_):
        while Job.objects.exists():
            worker.run_next("index")
        connection.close()

    handle(run)
    for tenant in "abc":
        jobs.enqueue(CHORE, tenant, map(str, range(15)))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert len(done) == len(set(done)) == 45
    assert not any(overlaps)


def test_a_worker_does_not_take_back_its_own_job_when_the_renewal_is_late(handle):
    states = []

    def slow(tenant, subjects):
        Seat.objects.update(leased_until=timezone.now() - timedelta(minutes=1))
        worker.sweep()
        states.extend(Job.objects.values_list("state", flat=True))

    handle(slow)
    jobs.enqueue(CHORE, "a")
    assert worker.run_next("index")
    assert states == [Job.State.RUNNING] and not Job.objects.exists()


def test_every_declared_job_has_its_handler_in_a_process_that_has_only_set_django_up():
    packages = ("tenants", "knowledge", "ingestion", "sources", "impact", "agents", "operations")
    declared = (kind for package in packages for kind in vars(import_module(f"{package}.jobs")).values())
    code = "import django; django.setup(); from infra.jobs.kinds import HANDLERS; print(*HANDLERS)"
    handled = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {kind.name for kind in declared if isinstance(kind, jobs.JobKind)} == set(handled)

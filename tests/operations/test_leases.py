from datetime import timedelta

from django.utils import timezone

from infra import jobs
from infra.jobs import kinds, worker
from infra.models import Job, Seat


def test_a_worker_does_not_take_back_its_own_job_when_the_renewal_is_late(db, monkeypatch):
    states = []

    def slow(tenant, subjects):
        Seat.objects.update(leased_until=timezone.now() - timedelta(minutes=1))
        worker.sweep()
        states.extend(Job.objects.values_list("state", flat=True))

    monkeypatch.setitem(kinds.HANDLERS, "slow", kinds.Handler(slow, None))
    jobs.enqueue(jobs.JobKind("slow", "index"), "tenant")
    assert worker.run_next("index")
    assert states == [Job.State.RUNNING] and not Job.objects.exists()

from django.db import models
from django.utils import timezone


class Job(models.Model):
    """A piece of background work. The row is the job, and it is deleted when the work is done."""

    class State(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        WAITING = "waiting", "Waiting for a date"
        PARKED = "parked"

    tenant = models.CharField(max_length=32)
    lane = models.CharField(max_length=20)
    kind = models.CharField(max_length=40)
    subjects = models.JSONField(help_text="The ids of what the job is about.")
    weight = models.PositiveIntegerField(help_text="How much of a batch the job fills.")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    patience_left = models.FloatField(default=1, help_text="The share that waiting has not used up. At 0 it is parked.")
    run_after = models.DateTimeField(default=timezone.now)
    lease = models.CharField(max_length=32, blank=True)
    error = models.TextField(blank=True)
    request_id = models.CharField(max_length=40, blank=True, help_text="The request that led to it, for the logs.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [
            models.Index(fields=["state", "lane", "tenant"]),
            models.Index(fields=["lease"]),
            models.Index(fields=["tenant", "state"]),
        ]

    def __str__(self) -> str:
        return f"{self.kind} job {self.pk}"


class Seat(models.Model):
    """A tenant's place in a lane. A worker leases a seat before it takes that tenant's jobs.

    Seats cap what one tenant has in flight, and serving the longest-idle seat first keeps lanes fair.
    """

    tenant = models.CharField(max_length=32)
    lane = models.CharField(max_length=20)
    number = models.PositiveSmallIntegerField()
    lease = models.CharField(max_length=32, blank=True)
    leased_until = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "lane", "number"], name="one_seat")]


class TotalSpending(models.Model):
    """What all organisations' model calls have cost in one month. It belongs to none, so deleting one frees nothing."""

    month = models.DateField(unique=True)
    microdollars = models.BigIntegerField(default=0)

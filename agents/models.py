from django.db import models

from infra.choices import Inline
from tenants.models import ApiKey, Member, Organization, Record


class Conversation(Record):
    """Private to the member who holds it."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="conversations")
    title = models.CharField(max_length=120)


class Answer(Record):
    """A question and what came of it. Its id is also that of its run."""

    class Status(models.TextChoices):
        ANSWERED = "answered"
        NOT_FOUND = "not_found"
        CONFLICT = "conflict"
        AMBIGUOUS = "ambiguous"
        # Only for an earlier answer, once a source of it was deleted or is no longer shared with its reader.
        WITHDRAWN = "withdrawn"
        # Only for a run that a worker has, or had.
        RUNNING = "running"
        CANCELLED = "cancelled"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="answers")
    key = models.ForeignKey(ApiKey, models.CASCADE, null=True, related_name="+")  # whose limits the run keeps
    question = models.TextField()
    status = models.CharField(max_length=12, choices=Status)
    text = models.TextField()
    planner = models.CharField(max_length=200)
    entities = models.JSONField(default=list)
    citations = models.JSONField(default=list)
    notices = models.JSONField(default=list)
    # What the question was about, so that the next one can say "it".
    focus = models.JSONField(default=dict)
    trace = models.JSONField(default=list)
    as_of = models.DateTimeField(null=True)
    corrections = models.JSONField(default=list)  # of earlier answers, with which its text opens
    topics = models.JSONField(default=list)  # the passages and lists that it drew on, by which a related one is known

    @property
    def approvals(self) -> list[str]:
        return list(dict.fromkeys(step["approval"] for step in self.trace if step["type"] == "approval"))


class AnswerSource(models.Model):
    """A resource that an answer or its trace draws on. The answer is shown only while all of them are readable."""

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="sources")
    number = models.PositiveIntegerField(db_index=True)


class Approval(Record):
    """A write to an outside service, frozen as it will be sent. Only its state and outcome ever change."""

    class State(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        EXECUTING = "executing"
        DONE = "done"
        FAILED = "failed"
        OUTCOME_UNKNOWN = "outcome_unknown"
        REJECTED = "rejected"
        EXPIRED = "expired"
        STALE = "stale"

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="approvals")
    requester = models.ForeignKey(Member, models.CASCADE, related_name="+")
    tool = models.CharField(max_length=200)
    tool_version = models.CharField(max_length=60)
    account = models.CharField(max_length=200)
    arguments = models.JSONField()
    reason = models.TextField(blank=True)
    grounds = models.JSONField(default=list)  # pairs of a resource's number and a citation of it
    sources = models.JSONField(default=list)
    basis = models.JSONField(default=dict, null=True)  # what must still hold when it is sent; null once withdrawn
    via = models.JSONField(default=list)  # the dependents that it derives from
    run = models.CharField(max_length=32, blank=True)
    replaces = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    expires_at = models.DateTimeField()

    state = models.CharField(max_length=16, choices=State, default=State.PENDING)
    decided_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
    outcome = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.tool} for {self.requester}"


class Notice(Record):
    """All that one change means for one person."""

    class Kind(Inline, models.TextChoices):  # the first that applies
        CORRECTION = "correction"
        PLAN = "plan"
        CASE = "case"
        TASK = "task"
        CHANGE = "change"

    member = models.ForeignKey(Member, models.CASCADE, related_name="notices")
    change = models.CharField(max_length=32)  # its id: a notice outlasts a change whose document is deleted
    is_advance = models.BooleanField(default=False)  # of a change that is yet to apply
    kind = models.CharField(max_length=12, choices=Kind)
    # Each has its text, its sources, and a fallback for a reader who may not see those.
    paragraphs = models.JSONField()
    read_at = models.DateTimeField(null=True)
    mailed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "change", "is_advance"], name="one_notice")]


class Retraction(models.Model):
    """That an answer was wrong. Its reader's next related answer opens with this."""

    notice = models.ForeignKey(Notice, models.CASCADE, related_name="retractions")
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="retractions")
    paragraph = models.JSONField()
    topics = models.JSONField()
    is_delivered = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["notice", "answer"], name="one_retraction")]

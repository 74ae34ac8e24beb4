from datetime import datetime

from django.db import models
from django.utils import timezone
from pydantic import BaseModel, Field

from impact.notices.items import Item
from impact.proofs import Proof, Step
from impact.reliance.basis import Basis
from infra.choices import Inline
from knowledge.derived import Derived
from knowledge.evidence import Cited
from knowledge.fields import TypedField
from knowledge.models import Change
from knowledge.projection import Node
from tenants.models import Member, Organization, Record

_WEIGHTS = {"low": 0.25, "medium": 0.5, "high": 0.75, "critical": 1.0}
_HALVING_DAYS = 7


class Kind(Inline, models.TextChoices):
    """Of a dependent."""

    ANSWER = "answer"
    MEMORY = "memory"
    RULE = "rule"
    PLAN = "plan"
    ACTION = "action"
    DOCUMENT = "document"


class Severity(Inline, models.TextChoices):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"

    @property
    def weight(self) -> float:
        return _WEIGHTS[self]


class Outcome(Inline, models.TextChoices):
    """Of a rule, the least reassuring first."""

    IMPACTED = "impacted"
    SUSPECTED = "suspected"  # impacted, if the suggestions that it names are right
    UNKNOWN = "unknown"
    ALLOWED = "allowed"
    NO_DEPENDENCY = "no_dependency"


class HoldingState(Inline, models.TextChoices):
    OPEN = "open"
    RESOLVED = "resolved"
    DISMISSED = "dismissed"  # a person found that it needs no mending


class TaskState(Inline, models.TextChoices):
    QUEUED = "queued"
    CLAIMED = "claimed"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class CaseState(Inline, models.TextChoices):
    OPEN = "open"
    IN_REVIEW = "in_review"
    RESOLVED = "resolved"


class Dependent(Derived):
    """Something that would be wrong if what it relies on changed. It has the id of the answer, memory, plan or
    approval that it stands for."""

    kind = models.CharField(max_length=10, choices=Kind)
    is_retired = models.BooleanField(default=False)
    keeper = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")  # who answers for it
    name = models.TextField(blank=True)  # for one that has no record of its own
    agent = models.TextField(blank=True)  # the outside agent that registered it
    question = models.TextField(blank=True)  # for an answer
    needs_context = models.BooleanField(default=False)  # its question followed another, or had chosen documents
    conversation_uid = models.CharField(max_length=32, blank=True, db_index=True)
    basis = TypedField(Basis)
    via = models.JSONField(default=list)  # the ids of the dependents that it derives from
    due = models.DateTimeField(null=True)
    severity = models.CharField(max_length=10, choices=Severity, blank=True)
    repeats = TypedField(Cited | None, null=True)  # a document's own sentence
    is_withdrawn = models.BooleanField(default=False)  # a source was deleted, and its basis with it
    reported = models.JSONField(default=dict)  # the key of each reason that has been traced, and its change's id

    @property
    def needs_authority(self) -> bool:
        return self.kind in (Kind.PLAN, Kind.ACTION)


class Anchor(models.Model):
    """A key by which a change finds a dependent: a source, an entity, or a dependent that it derives from."""

    dependent = models.ForeignKey(Dependent, models.CASCADE, related_name="anchors")
    key = models.CharField(max_length=32, db_index=True)


class Harm(BaseModel):
    severity: Severity
    deadline: datetime | None
    urgency: float = Field(description="1 when the deadline is now, ½ when it is a week off, and 0 with none.")
    reach: float = Field(description="Its PageRank in what relies on or links to the holders, from 0 to 1.")
    score: float = Field(description="The severity's weight × (1 + 2 × urgency) × (1 + reach).")


class Patch(BaseModel):
    document_id: str
    path: str
    before: str
    after: str


class Holding(Derived):
    """Records that a dependent held the old answer at a change, how urgent that is, and whether it is mended."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="+")
    dependent_uid = models.CharField(max_length=32, db_index=True)  # no key, since this outlasts its dependent
    state = models.CharField(max_length=10, choices=HoldingState, default=HoldingState.OPEN)
    kind = models.CharField(max_length=10, choices=Kind)
    keeper = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    is_private = models.BooleanField()
    name = models.TextField(blank=True)
    agent = models.TextField(blank=True)
    was = models.TextField()  # what it holds
    now = models.TextField()
    stale = TypedField(Cited | None, null=True)
    current = TypedField(Cited | None, null=True)
    is_stale = models.BooleanField(default=True)  # or else it is only in doubt
    via = models.JSONField(default=list)  # the dependents between it and the change, nearest the change first
    severity = models.CharField(max_length=10, choices=Severity)
    deadline = models.DateTimeField(null=True)  # its own, or the nearest of all that derives from it
    reach = models.FloatField(default=0)
    repeats = TypedField(Cited | None, null=True)
    patch = TypedField(Patch | None, null=True)
    progress = models.TextField(blank=True)

    @property
    def harm(self) -> Harm:
        days = max((self.deadline - timezone.now()).total_seconds() / 86_400, 0) if self.deadline else None
        urgency = 0.0 if days is None else _HALVING_DAYS / (_HALVING_DAYS + days)
        score = _WEIGHTS[self.severity] * (1 + 2 * urgency) * (1 + self.reach)
        return Harm(
            severity=Severity(self.severity),
            deadline=self.deadline,
            urgency=round(urgency, 3),
            reach=round(self.reach, 3),
            score=round(score, 3),
        )


class Task(Derived):
    """Work that one agent hands to another in a run, or the mending of a holding, whose id it then has."""

    holding = models.OneToOneField(Holding, models.CASCADE, null=True, related_name="task")
    run_uid = models.CharField(max_length=32, blank=True, db_index=True)
    state = models.CharField(max_length=10, choices=TaskState, default=TaskState.QUEUED)
    agent = models.CharField(max_length=40)  # whose kind of work it is
    brief = models.TextField()
    result = models.TextField(blank=True)
    # Set while a person or an outside agent has claimed it.
    lease = models.CharField(max_length=32, blank=True)
    leased_until = models.DateTimeField(null=True)

    def as_node(self) -> Node:
        return Node({"state": self.state, "agent": self.agent, "brief": self.brief}, run=self.run_uid)


class Verdict(Derived):
    """What a rule found at a change."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="+")
    rule = models.CharField(max_length=100)
    outcome = models.CharField(max_length=20, choices=Outcome)
    subject = models.TextField()
    subject_id = models.CharField(max_length=32)
    subject_kind = models.CharField(max_length=20)
    cause_id = models.CharField(max_length=32, blank=True)
    is_new = models.BooleanField()
    needs_case = models.BooleanField()
    severity = models.CharField(max_length=10, choices=Severity)
    proof = TypedField(Proof)


class Case(Derived):
    """A breach, or an edit that no rule could judge, with someone who must act."""

    class Closure(Inline, models.TextChoices):
        DISMISSED = "dismissed"
        CONSENT = "consent"

    change = models.ForeignKey(Change, models.SET_NULL, null=True, related_name="+")  # that opened it
    state = models.CharField(max_length=10, choices=CaseState, default=CaseState.OPEN)
    rule = models.CharField(max_length=100)
    subject = models.TextField()
    subject_id = models.CharField(max_length=32)
    cause_id = models.CharField(max_length=32, blank=True)
    about = models.JSONField(default=list)  # entities' ids
    severity = models.CharField(max_length=10, choices=Severity)
    proof = TypedField(Proof)
    owners = models.JSONField(default=list)  # the names of those who own the affected system
    owner_ids = models.JSONField(default=list)
    ownership = TypedField(list[Step], default=list)
    assignee = models.TextField(blank=True)
    assignee_id = models.CharField(max_length=32, blank=True)
    assigned_member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")  # if a person chose one
    precedents = models.JSONField(default=list)  # the ids of earlier decisions
    remediation = models.TextField(blank=True)
    decision = models.CharField(max_length=32, blank=True)  # the id of the one that approved the remediation
    resolution = models.TextField(blank=True)
    closure = models.CharField(
        max_length=10, choices=Closure, blank=True
    )  # if a person closed it while the breach lasted
    extent = models.JSONField(default=list)  # hashes of what was then in breach, such as regions

    def as_node(self) -> Node:
        return Node({name: getattr(self, name) for name in ("state", "rule", "subject", "assignee")}, self.about)


class OwnRule(Record):
    """A rule that an admin has defined: how a vendor's term must compare with a customer's, or with a fixed limit."""

    class Comparison(Inline, models.TextChoices):
        AT_MOST = "at_most"
        AT_LEAST = "at_least"

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="rules")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=30)  # of term
    comparison = models.CharField(max_length=10, choices=Comparison)
    limit = models.CharField(max_length=40, blank=True)  # with none, each customer's contract sets it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "name"], name="one_rule_name")]


class CalendarLink(models.Model):
    """The secret in the address of a member's calendar of contract deadlines. It opens nothing else."""

    member = models.OneToOneField(Member, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, db_index=True)
    made_at = models.DateTimeField(auto_now=True)  # one from before its member was removed stays ended if they return


class Plan(Derived):
    """One revision of a saved plan. It holds only its owner's words and ids, so deleting a source leaves it."""

    first_revision = models.CharField(max_length=32)  # its id
    revision = models.PositiveIntegerField(default=1)
    is_latest = models.BooleanField(default=True)
    title = models.TextField()
    notes = models.TextField(blank=True)
    work = models.CharField(max_length=32)  # an entity's id
    decisions = models.JSONField(default=list)
    acknowledged = models.JSONField(default=list)  # the keys of the reasons that its owner has seen


class Notice(Record):
    """All that one change, or one piece of work, means for one person."""

    class Kind(Inline, models.TextChoices):  # the first that applies
        CORRECTION = "correction", "Something you were told has changed"
        PLAN = "plan", "A plan of yours needs review"
        CASE = "case", "A case is yours"
        QUESTION = "question", "One answer would settle a suspected breach"
        TASK = "task", "Something of yours is out of date"
        CHANGE = "change", "A change concerns your team"
        REMINDER = "reminder", "A contract's deadline is near"
        GAP = "gap", "A question may be yours to answer"
        VERIFIED = "verified", "Your question has an answer"
        SOURCE = "source", "A source needs your attention"
        REMEDIATION = "remediation", "A remediation waits for your approval"
        APPROVAL = "approval", "An action waits for your approval"
        OUTCOME = "outcome", "A request of yours has ended"

    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    change = models.CharField(max_length=32)  # its id, or else an id for the occasion. A notice outlasts a change.
    is_advance = models.BooleanField(default=False)  # of a change that is yet to apply
    kind = models.CharField(max_length=12, choices=Kind)
    # Of its most serious point, which may be of another kind.
    headline = models.CharField(max_length=100, blank=True)
    severity = models.CharField(max_length=10, choices=Severity, default=Severity.MEDIUM)
    target = models.CharField(max_length=32, blank=True, db_index=True)  # the id of a case or an approval
    cases = models.JSONField(default=list)  # the ids of those that a change's notice has told of
    items = TypedField(list[Item])  # the most serious first
    sources = models.JSONField(default=list)  # of its items and its retractions
    read_at = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)  # by e-mail or in Slack
    awaits_digest = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["member", "change", "is_advance"], name="one_notice_of_a_change")
        ]

    @property
    def title(self) -> str:
        """It quotes no document, so it needs no hiding."""
        return self.headline or str(self.Kind(self.kind).label)


class Retraction(models.Model):
    """Records that an answer was wrong. Its reader's next related answer opens with the correction."""

    notice = models.ForeignKey(Notice, models.CASCADE, related_name="retractions")
    answer_uid = models.CharField(max_length=32, db_index=True)
    question = models.TextField()
    item = TypedField(Item)
    topics = models.JSONField()
    is_delivered = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["notice", "answer_uid"], name="one_retraction_in_a_notice")]

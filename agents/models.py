from django.db import models

from agents.exhibits import Exhibit
from infra.choices import Inline
from knowledge.derived import Derived
from knowledge.evidence import Citation, Cited
from knowledge.fields import TypedField
from knowledge.projection import Node
from tenants.models import ApiKey, Member, Organization, Record, Resource


class Conversation(Record):
    """A series of questions and answers, private to one member."""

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

    class Confidence(Inline, models.TextChoices):
        DIRECT = "direct"
        LOOSE = "loose"  # the closest passage, or a computation with a doubt

    class Rating(Inline, models.TextChoices):
        RIGHT = "right"
        WRONG = "wrong"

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
    confidence = models.CharField(max_length=6, choices=Confidence, null=True)  # noqa: DJ001 - the API gives null
    probability = models.FloatField(null=True)  # that it opens with the answer, for one that quotes
    exhibits = TypedField(list[Exhibit], default=list)
    # What the question was narrowed to: documents' ids, and the start of their paths.
    documents = models.JSONField(default=list)
    prefix = models.CharField(max_length=500, blank=True)
    rating = models.CharField(max_length=5, choices=Rating, blank=True)
    keeps_drafts = models.BooleanField(default=False)  # its asker reads what it would send before any admin is asked
    # It draws on more than documents: on its asker's own memories, plans or mail, for example.
    is_personal = models.BooleanField(default=True)

    @property
    def approvals(self) -> list[str]:
        return list(dict.fromkeys(step["approval"] for step in self.trace if step["type"] == "approval"))


class AnswerSource(models.Model):
    """A resource that an answer or its trace draws on. The answer is shown only while all of them are readable."""

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="sources")
    number = models.PositiveIntegerField(db_index=True)


class Gap(Record):
    """A question that got no answer or a wrong one, which its asker has sent to the admins and its likely owner."""

    answer = models.OneToOneField(Answer, models.CASCADE, related_name="gap")
    note = models.TextField(blank=True)
    likely_owner = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")


class VerifiedAnswer(Record):
    """What a person has written in answer to some questions. It is as private as the documents that it rests on."""

    resource = models.OneToOneField(Resource, models.CASCADE, related_name="verified_answer")
    questions = models.JSONField()  # its author's, and then the askers' own wordings, which are never shown
    text = models.TextField()
    author = models.CharField(max_length=300)
    evidence = TypedField(list[Cited], default=list)

    @property
    def question(self) -> str:
        return str(self.questions[0])


class ApprovalState(models.TextChoices):
    DRAFT = "draft"  # its requester can still change it, and nobody else sees it
    PENDING = "pending"
    APPROVED = "approved"
    EXECUTING = "executing"
    DONE = "done"
    FAILED = "failed"
    OUTCOME_UNKNOWN = "outcome_unknown"
    REJECTED = "rejected"
    EXPIRED = "expired"
    STALE = "stale", "Out of date"


UNDECIDED = (ApprovalState.DRAFT, ApprovalState.PENDING)
UNSENT = (*UNDECIDED, ApprovalState.APPROVED)


class Approval(Record):
    """A write to an outside service. Once it is no draft it is frozen, and only its state and outcome change."""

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

    state = models.CharField(max_length=16, choices=ApprovalState, default=ApprovalState.PENDING)
    was_submitted = models.BooleanField(default=True)  # false for a draft, also once that is discarded
    decided_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
    outcome = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.tool} for {self.requester}"

    @property
    def owner_id(self) -> int:
        return self.requester_id

    def as_node(self) -> Node:
        return Node({"state": self.state, "tool": self.tool}, run=self.run)


class MemoryKind(Inline, models.TextChoices):
    EPISODIC = "episodic"  # what happened
    SEMANTIC = "semantic"  # what is true
    PROCEDURAL = "procedural"  # how things are done


class Memory(Derived):
    """Something kept for later conversations. With no owner, it is shared with all who may read its sources."""

    class State(models.TextChoices):
        CURRENT = "current"
        OUTDATED = "outdated"

    kind = models.CharField(max_length=10, choices=MemoryKind)
    state = models.CharField(max_length=10, choices=State, default=State.CURRENT)
    text = models.TextField()
    author = models.CharField(max_length=300)
    about = models.JSONField(default=list)  # entities' ids
    evidence = TypedField(list[Citation], default=list)
    conversation_uid = models.CharField(max_length=32, blank=True, db_index=True)  # it is saved only with its answer

    class Meta(Derived.Meta):
        verbose_name_plural = "memories"

    @property
    def is_shared(self) -> bool:
        return self.owner_id is None

    def as_node(self) -> Node:
        return Node({name: getattr(self, name) for name in ("kind", "state", "text", "author")}, self.about)


class AgentRun(Derived):
    """The team's work on a question, whose answer has the same id, or on a change."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="runs")
    state = models.CharField(max_length=12)
    goal = models.TextField()
    actor = models.CharField(max_length=300)
    planner = models.CharField(max_length=200)
    tokens = models.PositiveIntegerField(default=0)
    about = models.JSONField(default=list)  # the ids of the entities that its calls touched

    def as_node(self) -> Node:
        return Node({name: getattr(self, name) for name in ("state", "goal", "actor", "planner", "tokens")}, self.about)


class ToolCall(models.Model):
    run = models.ForeignKey(AgentRun, models.CASCADE, related_name="calls")
    agent = models.CharField(max_length=40)
    tool = models.CharField(max_length=100)
    milliseconds = models.FloatField(default=0)
    about = models.JSONField(default=list)


class SlackEvent(models.Model):
    """A message or a press of a button. It is kept for a day, emptied, so that Slack's retries are recognised."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="slack_events")
    key = models.CharField(max_length=32)
    payload = models.JSONField(null=True)
    received_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "key"], name="one_slack_event")]


class SlackAnswer(models.Model):
    """Where in Slack an answer was asked for and given. Slack names a message by its channel and its time, `ts`."""

    answer = models.OneToOneField(Answer, models.CASCADE, related_name="in_slack")
    user = models.CharField(max_length=40)
    channel = models.CharField(max_length=40)
    thread = models.CharField(max_length=40, db_index=True)
    question_ts = models.CharField(max_length=40)
    answer_ts = models.CharField(max_length=40, blank=True)  # none for a reply that only its asker saw in a channel
    is_posted = models.BooleanField(default=False)
    is_open = models.BooleanField(default=False)  # the whole channel can read it
    corrections = models.JSONField(default=dict)  # the `ts` of each that was posted under it, by its holding's id
    sources = models.JSONField(default=list)  # of those corrections

    @property
    def messages(self) -> list[str]:
        """Those that stand in Slack, each as its channel and its `ts`."""
        return [f"{self.channel} {ts}" for ts in (self.answer_ts, *self.corrections.values()) if ts]


class SlackCard(models.Model):
    """A direct message that shows a request to one member, and is kept up to date."""

    approval = models.ForeignKey(Approval, models.CASCADE, related_name="slack_cards")
    reader = models.ForeignKey(Member, models.CASCADE, related_name="+")
    channel = models.CharField(max_length=40)
    ts = models.CharField(max_length=40)

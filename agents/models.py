from django.db import models

from tenants.models import Member, Record


class Conversation(Record):
    """Private to the member who holds it."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="conversations")
    title = models.CharField(max_length=120)


class Answer(Record):
    class Status(models.TextChoices):
        ANSWERED = "answered"
        NOT_FOUND = "not_found"
        CONFLICT = "conflict"
        AMBIGUOUS = "ambiguous"
        # Only for an earlier answer, once a source of it was deleted or is no longer shared with its reader.
        WITHDRAWN = "withdrawn"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="answers")
    question = models.TextField()
    status = models.CharField(max_length=12, choices=Status)
    text = models.TextField()
    entities = models.JSONField(default=list)
    citations = models.JSONField(default=list)
    notices = models.JSONField(default=list)
    # What the question was about, so that the next one can say "it".
    focus = models.JSONField(default=dict)
    trace = models.JSONField(default=list)


class AnswerSource(models.Model):
    """A resource that an answer or its trace draws on. The answer is shown only while all of them are readable."""

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="sources")
    number = models.PositiveIntegerField(db_index=True)

from datetime import datetime

from django.db import models
from django.utils import timezone

from infra.ids import new_id
from tenants.models import Member, Organization, Record, Resource


class Document(Record):
    """A path with its versions. Paths are not unique: a hidden document must not make one look taken."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="documents")
    resource = models.OneToOneField(Resource, models.CASCADE, related_name="document")
    path = models.CharField(max_length=500)
    # The path that it had when it came. A contract or a decision takes its identity from this, so a move keeps that.
    first_path = models.CharField(max_length=520)
    plain_name = models.CharField(max_length=500)  # its file name without marks such as "copy" or "v2"
    # It follows the sharing of its folder or archive, until someone chooses an audience for it alone.
    inherits_sharing = models.BooleanField(default=True)
    is_synced = models.BooleanField(default=False)  # a source decides its text, its path and its readers
    url = models.TextField(blank=True)  # of the original, at its source
    vendor = models.CharField(max_length=200, blank=True)  # whose page it is, as an admin has said
    archive = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="members")
    latest = models.ForeignKey("Version", models.SET_NULL, null=True, related_name="+")
    # The version in force. It stays behind `latest` while that is being read, or if it failed.
    current = models.ForeignKey("Version", models.SET_NULL, null=True, related_name="+")
    # The version of the reader that made its saved reading. See `ingestion.judging`.
    read_by = models.CharField(max_length=32, blank=True, editable=False)

    class Meta:
        indexes = [models.Index(fields=["organization", name]) for name in ("path", "first_path", "plain_name")]

    def __str__(self) -> str:
        return self.path


class Folder(models.Model):
    """The sharing that new documents under a path get. A folder without such a row has that of the folder above."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="folders")
    resource = models.OneToOneField(Resource, models.CASCADE, related_name="folder")
    path = models.CharField(max_length=500)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "path"], name="one_folder")]


class Version(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued"
        PROCESSING = "processing"
        READY = "ready"
        PARTIAL = "partial"
        FAILED = "failed"

    UNFINISHED = (Status.QUEUED, Status.PROCESSING)

    document = models.ForeignKey(Document, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    sha256 = models.CharField(max_length=64, db_index=True)  # empty for an archive whose bytes were erased
    size = models.PositiveBigIntegerField()
    given_title = models.CharField(max_length=500, blank=True)
    title = models.CharField(max_length=500)
    format = models.CharField(max_length=20, blank=True)
    status = models.CharField(max_length=12, choices=Status, default=Status.QUEUED)
    is_parsed = models.BooleanField(default=False)
    is_partial = models.BooleanField(default=False)
    error_code = models.CharField(max_length=40, blank=True)
    error_message = models.TextField(blank=True)
    warnings = models.JSONField(default=list, blank=True)
    uploaded_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    effective_at = models.DateTimeField(null=True, blank=True)  # as its uploader, or else its text, says
    is_scheduled = models.BooleanField(default=False)  # read, and waiting for that date
    reference = models.CharField(max_length=300, blank=True)  # such as a commit
    copy_of = models.PositiveIntegerField(null=True)  # the number of an earlier version that we stored again
    is_rereading = models.BooleanField(default=False)  # the file is the one before, as a later parser reads it
    is_backfill = models.BooleanField(default=False)  # old material, found by a source's first sync

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "number"], name="one_version_number")]

    def __str__(self) -> str:
        return f"version {self.number}"

    @property
    def starts_at(self) -> datetime:
        return self.effective_at or self.created_at

    @classmethod
    def is_due(cls) -> models.Q:
        """The filter for versions that should be in force and are not yet: unfinished, or at their date."""
        return models.Q(status__in=cls.UNFINISHED) | models.Q(is_scheduled=True, effective_at__lte=timezone.now())


def _stored_name(content: "Content", filename: str) -> str:
    return f"{filename}/{new_id()}"


class Content(models.Model):
    """A version's bytes and what was read from them, kept apart so that listing versions stays light."""

    version = models.OneToOneField(Version, models.CASCADE, primary_key=True, related_name="content")
    # Small files live in the row: a thousand of them then cost one commit instead of a thousand flushes.
    inline = models.BinaryField(null=True)
    file = models.FileField(upload_to=_stored_name, blank=True, max_length=200)
    blocks = models.BinaryField(null=True)
    reading = models.JSONField(null=True)  # while it is not the version in force


class ModelReading(models.Model):
    """The facts that a language model proposed for one chunk. A new version that keeps the chunk keeps these.

    One with a doubt's key in place of a chunk's records that the model was asked about that.
    """

    document = models.ForeignKey(Document, models.CASCADE, related_name="model_readings")
    chunk = models.CharField(max_length=32)
    facts = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "chunk"], name="one_model_reading")]


class SavedJudgement(models.Model):
    """What the local judge said of one passage. A new version that keeps the passage keeps this."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="judgements")
    passage = models.CharField(max_length=32)
    result = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "passage"], name="one_judgement")]


class SavedAnswer(models.Model):
    """What was said of a fact or a term of one document. It is as private as the document, and goes with it."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="answers")
    key = models.CharField(max_length=32)  # of the doubt
    kind = models.CharField(max_length=10)
    statements = models.JSONField()  # their marks
    is_accepted = models.BooleanField()
    content = models.JSONField()
    is_by_a_person = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "key"], name="one_answer_to_a_doubt")]


class ColumnChoice(models.Model):
    """What a person said that a column holds. It also counts for other tables with much the same headers."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="column_choices")
    document = models.ForeignKey(Document, models.SET_NULL, null=True, related_name="+")  # where it was made
    header = models.CharField(max_length=32)  # its mark
    headers = models.JSONField()
    role = models.CharField(max_length=30)

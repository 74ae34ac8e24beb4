from django.db import models

from ingestion.models import Document
from tenants.models import AccessList, Member, Organization, Record, Visibility


class Source(Record):
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="sources")
    kind = models.CharField(max_length=20)
    name = models.CharField(max_length=100)  # its documents' paths begin with it
    settings = models.JSONField()  # without credentials
    sealed_credentials = models.TextField(blank=True)
    # With `source`, readers are kept in the Mirror that has this source's id.
    visibility = models.CharField(max_length=10, choices=Visibility)
    group_ids = models.JSONField(default=list)
    connected_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    minutes = models.PositiveIntegerField(default=60)  # between syncs

    sync = models.CharField(max_length=32)  # the id of the listing that is under way, or next
    started_at = models.DateTimeField(null=True)  # while that is under way
    checkpoint = models.JSONField(null=True)
    is_listed = models.BooleanField(default=False)  # that listing has passed its last page
    has_gaps = models.BooleanField(default=False)  # it could not see everything
    is_asked_again = models.BooleanField(default=False)
    snapshot = models.CharField(max_length=100, blank=True)  # what the last whole listing saw, such as a commit
    next_at = models.DateTimeField(null=True)
    paused_until = models.DateTimeField(null=True)  # as the source has asked

    listed_at = models.DateTimeField(null=True)  # when the last listing that ended had begun
    synced_at = models.DateTimeField(null=True)  # likewise, once all that it found has been fetched
    failures = models.PositiveIntegerField(default=0)  # in a row
    error_code = models.CharField(max_length=40, blank=True)
    error_message = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "name"], name="one_source_name")]

    def __str__(self) -> str:
        return self.name


class Item(models.Model):
    """One thing at a source, as last listed, and the document that holds it."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="items")
    key = models.CharField(max_length=32)  # a hash of its id there
    entry = models.JSONField()
    path = models.CharField(max_length=500)  # as listed; its document's differs while a move is due, or for a namesake
    access_list = models.ForeignKey(AccessList, models.SET_NULL, null=True, related_name="+")
    seen_in = models.CharField(max_length=32)  # the last sync that listed it
    is_gone = models.BooleanField(default=False)  # and waits for an admin to agree to that
    is_due = models.BooleanField(default=True)  # its document is behind its entry
    is_backfill = models.BooleanField(default=False)
    document = models.OneToOneField(Document, models.SET_NULL, null=True, related_name="item")
    stored_version = models.TextField(blank=True)  # of the entry whose content the document has
    problem = models.TextField(blank=True)  # with its remedy

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "key"], name="one_item")]
        indexes = [models.Index(fields=["source", name]) for name in ("is_due", "path")]

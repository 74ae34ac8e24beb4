from django.db import models

from tenants.models import Organization, Record, Resource


class Extraction(models.Model):
    """The saved reading of a source that has any names or claims. It goes with its resource."""

    resource = models.OneToOneField(Resource, models.CASCADE, primary_key=True, related_name="extraction")
    reading = models.JSONField()


class NameUse(models.Model):
    """Which sources introduce a name, and which have a claim that waits on it. Names appear only as hashes.

    Rows outlive a deleted resource until its job has run, since that needs them to see which names went.
    """

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+")
    source = models.PositiveIntegerField()
    entity = models.CharField(max_length=32)
    introduces = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["organization", "entity"]), models.Index(fields=["organization", "source"])]


class Correction(Record):
    """A person's edit of the graph. It is a source with an audience of its own, and outlasts every upload."""

    class Action(models.TextChoices):
        ADD = "add"
        CONFIRM = "confirm"
        REJECT = "reject"
        MERGE = "merge"
        SPLIT = "split"

    resource = models.OneToOneField(Resource, models.CASCADE, related_name="correction")
    action = models.CharField(max_length=10, choices=Action)
    # Ids only, so that a correction keeps nothing of a document that is later deleted.
    targets = models.JSONField()
    note = models.TextField(blank=True)

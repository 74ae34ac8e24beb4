"""What an organisation has done and spent."""

from django.db import models

from tenants.models.people import Organization, Record


class Spending(models.Model):
    """What an organisation's model calls have cost in one month, with those still under way at their most."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="spending")
    month = models.DateField()
    microdollars = models.BigIntegerField(default=0)
    tokens = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "month"], name="one_month")]


class AuditEvent(Record):
    """Admins read this log, so it names documents by id and never holds their paths or text."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="audit_events")
    actor = models.CharField(max_length=254)
    action = models.CharField(max_length=60)
    target = models.CharField(max_length=254, blank=True)
    detail = models.JSONField(default=dict, blank=True)

    def __str__(self) -> str:
        return self.action

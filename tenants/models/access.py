"""Who may read what."""

from django.db import models

from tenants.models.people import Group, Member, Organization, Record


class Visibility(models.TextChoices):
    ORG = "org", "The organisation"
    GROUPS = "groups", "Chosen groups"
    SOURCE = "source", "As at its source"
    PRIVATE = "private", "Only the uploader"


class Mirror(Record):
    """The permissions of one outside system, as last read. Past their date, they grant nothing."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="mirrors")
    valid_until = models.DateTimeField()


class Principal(models.Model):
    """A person or a group in an outside system."""

    mirror = models.ForeignKey(Mirror, models.CASCADE, related_name="principals")
    key = models.CharField(max_length=32)
    definition = models.JSONField()  # its name there, or the lists of names that someone must each be among
    read_in = models.CharField(max_length=32, blank=True)  # the sync that last read its members

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mirror", "key"], name="one_principal")]


class PrincipalAddress(models.Model):
    """Someone whom a principal includes, whether or not they have joined. `@example.com` is everyone there."""

    principal = models.ForeignKey(Principal, models.CASCADE, related_name="addresses")
    address = models.CharField(max_length=254, db_index=True)


class AccessList(models.Model):
    """The principals who may read some resources. It never changes: other readers are another list."""

    mirror = models.ForeignKey(Mirror, models.CASCADE, related_name="access_lists")
    key = models.CharField(max_length=32)
    principals = models.ManyToManyField(Principal, related_name="access_lists")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mirror", "key"], name="one_access_list")]


class Resource(models.Model):
    """Something with an audience, such as a document. Graph nodes carry its number, which is never reused."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="resources")
    number = models.PositiveIntegerField()
    visibility = models.CharField(max_length=10, choices=Visibility)
    owner = models.ForeignKey(Member, models.RESTRICT, null=True, related_name="+")
    groups = models.ManyToManyField(Group, related_name="resources")
    editors = models.ManyToManyField(Member, related_name="+")
    access_list = models.ForeignKey(AccessList, models.SET_NULL, null=True, related_name="resources")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "number"], name="one_resource_number")]


class Ground(models.Model):
    """Something that a resource draws on, such as a fact. Its reader must also be able to read one of these sources."""

    resource = models.ForeignKey(Resource, models.CASCADE, related_name="grounds")
    sources = models.ManyToManyField(Resource, related_name="grounds_met")

"""Accounts, organisations and their members."""

from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.db import models

from infra.ids import new_id


class Record(models.Model):
    """A row with a public id. The primary key, which orders rows, never leaves the server."""

    uid = models.CharField("id", max_length=32, unique=True, default=new_id, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class Role(models.TextChoices):
    VIEWER = "viewer"
    MEMBER = "member"
    ADMIN = "admin"
    OWNER = "owner"

    def includes(self, other: str) -> bool:
        return Role.values.index(self) >= Role.values.index(other)


class Channel(models.TextChoices):
    """Where a person is told of a notice. It is always in their inbox too."""

    INBOX = "inbox", "Only in the inbox"
    EMAIL = "email", "By e-mail"
    SLACK = "slack", "In Slack"
    ANY = "any", "In Slack if I am there, or else by e-mail"


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").strip().lower())

    def create_user(self, email: str | None, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=email.strip().lower() if email else None, **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, email: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(email, password, is_superuser=True, email_verified=True, **fields)


class User(AbstractBaseUser, PermissionsMixin):
    """A person who can sign in. A superuser is an operator of the installation."""

    # Null where Firebase vouches for the person but not for an address, and for one whom an organisation provides.
    email = models.EmailField("e-mail", unique=True, null=True)  # noqa: DJ001
    email_verified = models.BooleanField(default=False)
    name = models.CharField(max_length=200, blank=True)
    firebase_uid = models.CharField(max_length=128, unique=True, null=True, blank=True)
    is_active = models.BooleanField(default=True)
    last_organization = models.CharField(max_length=32, blank=True, editable=False)  # its id; the workspace opens there

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "email"

    def __str__(self) -> str:
        return self.email or self.name or "Unnamed user"

    @property
    def has_own_credentials(self) -> bool:
        """Whether they can sign in without an organisation's provider. With an address, a password can be reset."""
        return bool(self.email or self.firebase_uid)

    @property
    def is_staff(self) -> bool:
        return self.is_superuser


class Organization(Record):
    name = models.CharField(max_length=200)
    last_resource_number = models.PositiveIntegerField(default=0, editable=False)
    # Changes with every grant, so that a cached set of readable resources is never used after one.
    access_stamp = models.CharField(max_length=32, default=new_id, editable=False)
    # Set once a graph was made. A graph that is missing after that has been lost.
    has_graph = models.BooleanField(default=False, editable=False)
    # Counts writes to the graph, which keeps the same count. A graph that shows another is out of step.
    graph_clock = models.PositiveBigIntegerField(default=0, editable=False)
    # Set while a backup is being loaded, so that nobody reads or writes half a graph.
    is_restoring = models.BooleanField(default=False, editable=False)
    # Set until the memories, cases and other records that format 1 kept in the graph have been moved to SQL.
    awaits_records = models.BooleanField(default=False, editable=False)
    # What contracts call the organisation: as an admin has set them, and else as the contracts themselves suggest.
    own_names = models.JSONField(default=list, editable=False)
    inferred_names = models.JSONField(default=list, editable=False)
    needs_second_approver = models.BooleanField(default=False, help_text="Nobody may approve their own request.")
    monthly_budget = models.PositiveIntegerField(
        null=True, blank=True, help_text="Dollars for language models. It can only lower the server's own cap."
    )
    # Set by an operator. Null means the server's default, and 0 no limit.
    quota_documents = models.PositiveIntegerField(null=True, editable=False)
    quota_megabytes = models.PositiveIntegerField(null=True, editable=False)
    # At least what is stored. Deleting does not lower them; see `ingestion.quotas`.
    tallied_documents = models.PositiveBigIntegerField(default=0, editable=False)
    tallied_bytes = models.PositiveBigIntegerField(default=0, editable=False)

    class Meta:
        verbose_name = "organisation"

    def __str__(self) -> str:
        return self.name


class Member(Record):
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)
    # A removed member's row stays, because documents and the audit log point at it.
    is_active = models.BooleanField(default=True)
    # For a removed member: when the documents that only they could read are erased.
    erase_after = models.DateTimeField(null=True, editable=False)
    removed_at = models.DateTimeField(null=True, editable=False)  # sign-ins from before then stay ended if they return
    # As the organisation's own provider has vouched. It means nothing in any other organisation.
    address = models.CharField(max_length=254, blank=True, editable=False)
    # The account's password was set by someone who never proved the address, so it no longer opens this membership.
    needs_provider = models.BooleanField(default=False, editable=False)
    notify_by = models.CharField(max_length=10, choices=Channel, default=Channel.ANY)
    digest_hour = models.PositiveSmallIntegerField(null=True)  # in UTC. With none, each notice is sent at once.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "user"], name="one_membership")]

    def __str__(self) -> str:
        return self.email or str(self.user)

    @property
    def email(self) -> str:
        return self.address or self.user.email or ""

    @property
    def verified_address(self) -> str:
        """The address by which outside systems know them. Empty unless it is proved to be theirs."""
        return self.email if self.address or self.user.email_verified else ""


class Group(Record):
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="groups")
    name = models.CharField(max_length=100)
    members = models.ManyToManyField(Member, related_name="groups", blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "name"], name="one_group_name")]

    def __str__(self) -> str:
        return self.name


class Invitation(Record):
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="invitations")
    email = models.EmailField()
    role = models.CharField(max_length=10, choices=Role)
    token_hash = models.CharField(max_length=64, unique=True)
    invited_by = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()

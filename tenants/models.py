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


class Visibility(models.TextChoices):
    ORG = "org", "The organisation"
    GROUPS = "groups", "Chosen groups"
    SOURCE = "source", "As at its source"
    PRIVATE = "private", "Only the uploader"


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


class ApiKey(Record):
    member = models.ForeignKey(Member, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=100)
    prefix = models.CharField(max_length=12, help_text="The first characters, to tell keys apart.")
    secret_hash = models.CharField(max_length=64, unique=True)
    read_only = models.BooleanField(default=False)
    last_used_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"


class Connection(models.Model):
    """An MCP client that a member has let in by OAuth. It acts with a key of its own, which can be revoked."""

    key = models.OneToOneField(ApiKey, models.CASCADE, related_name="connection")
    client = models.CharField(max_length=64)  # a hash of its id, as are the three below of their secrets
    code = models.CharField(max_length=64, db_index=True)
    access_token = models.CharField(max_length=64, blank=True, db_index=True)
    refresh_token = models.CharField(max_length=64, blank=True)
    expires_at = models.DateTimeField()  # of the code, and then of the access token
    challenge = models.CharField(max_length=128)
    redirect_uri = models.TextField()


class Provider(models.Model):
    """An organisation's OpenID Connect provider."""

    organization = models.OneToOneField(Organization, models.CASCADE, related_name="provider")
    issuer = models.CharField(max_length=300)
    client_id = models.CharField(max_length=300)
    sealed_credentials = models.TextField()
    domains = models.JSONField()  # of the addresses that it may vouch for
    newcomers = models.CharField(max_length=10, choices=Role, blank=True)  # the role that they join with, if they may
    is_required = models.BooleanField(default=False)


class Identity(models.Model):
    """Who a member is to their organisation's provider."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="identities")
    issuer = models.CharField(max_length=300)
    subject = models.CharField(max_length=300, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "issuer"], name="one_identity_at_an_issuer")]


class Directory(models.Model):
    """The secret with which an organisation's provider calls SCIM."""

    organization = models.OneToOneField(Organization, models.CASCADE, related_name="directory")
    token_hash = models.CharField(max_length=64, db_index=True)


class DirectoryEntry(models.Model):
    """What the provider has said of a member or a group through SCIM, to be given back as it was said."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="directory_entries")
    target = models.CharField(max_length=32)  # the id of the member or the group
    attributes = models.JSONField(default=dict)
    is_deleted = models.BooleanField(default=False)  # a member's row stays, but SCIM no longer shows it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "target"], name="one_directory_entry")]


class SlackApp(models.Model):
    """The app that an organisation has made in its own Slack workspace."""

    organization = models.OneToOneField(Organization, models.CASCADE, related_name="slack_app")
    team_id = models.CharField(max_length=40)
    team_name = models.CharField(max_length=200)
    bot_user_id = models.CharField(max_length=40)
    sealed_credentials = models.TextField()
    uses_socket = models.BooleanField(default=False)
    site_url = models.CharField(max_length=300)  # where its owner reached this server, for links in messages
    trouble = models.CharField(max_length=300, blank=True)  # Slack's last refusal of its tokens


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

"""The ways into an organisation: keys, MCP clients, its provider and its Slack app."""

from django.db import models

from tenants.models.people import Member, Organization, Record, Role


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
    addresses = models.TextField(blank=True)  # all of a person's, each between spaces, for finding them by one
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

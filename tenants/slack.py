"""An organisation's Slack app, and who its people are in that workspace.

A Slack user is the member with the same verified address. That is looked up at every step, and never kept.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from django.core import signing
from django.db import transaction

from infra import sealing, slack
from infra.errors import Forbidden, Invalid
from infra.slack import Api, Thing
from tenants import audit, limits, organizations
from tenants.models import Member, Role, SlackApp
from tenants.scope import Scope, member_scope, system_scope

_PROOF_SECONDS = 3600
_SECRET = re.compile(r"[\w.-]{1,500}", re.ASCII)


class Unproved(Forbidden):
    """The member has the Slack user's address, but nothing shows that the account is that person's."""

    def __init__(self, member: Member) -> None:
        super().__init__(
            "Your address is not yet proved. Open this link, signed in to CompanyMind, and then ask again."
        )
        self.token = signing.dumps([member.uid, member.email], salt=__name__)


@transaction.atomic
def prove_address(scope: Scope, token: str) -> None:
    """Only the Slack user was given the token, so the account that brings it is theirs."""
    with suppress(signing.BadSignature):
        if signing.loads(token, salt=__name__, max_age=_PROOF_SECONDS) == [scope.reader, scope.person.email]:
            Member.objects.filter(pk=scope.person.pk).update(address=scope.person.email)
            audit.record(scope, "member.proved", scope.actor, by="slack")
            return
    raise Invalid("This link has expired, or is for another account or organisation. Ask in Slack again for a new one.")


def app_of(tenant: str) -> SlackApp | None:
    return SlackApp.objects.filter(organization__uid=tenant).select_related("organization").first()


def installed(scope: Scope) -> SlackApp | None:
    scope.require(Role.OWNER, "see how Slack is set up")
    return app_of(scope.tenant)


def install(scope: Scope, *, bot_token: str, signing_secret: str, app_token: str, site_url: str) -> SlackApp:
    """It is for owners, since whoever runs the workspace decides which address is whose."""
    scope.require_write(Role.OWNER, "connect Slack")
    if not (bot_token.startswith("xoxb-") and _SECRET.fullmatch(bot_token)):
        raise Invalid("The bot token begins with xoxb-. It is under OAuth & Permissions, once the app is installed.")
    if not _SECRET.fullmatch(app_token or signing_secret) or (app_token and not app_token.startswith("xapp-")):
        raise Invalid("Give the signing secret, or for Socket Mode an app-level token, which begins with xapp-.")
    who = Api(bot_token).read("auth.test")
    if app_token:
        Api(app_token).read("apps.connections.open")
    secrets = {"bot_token": bot_token, "signing_secret": signing_secret, "app_token": app_token}
    fields = {"team_id": who["team_id"], "team_name": who.get("team", "Slack")[:200], "bot_user_id": who["user_id"]}
    fields |= {"sealed_credentials": sealing.seal(secrets), "uses_socket": bool(app_token), "trouble": ""}
    with transaction.atomic():
        audit.record(scope, "slack.connected", fields["team_name"])
        fields["site_url"] = site_url.rstrip("/")[:300]
        return SlackApp.objects.update_or_create(organization=scope.organization, defaults=fields)[0]


@transaction.atomic
def uninstall(scope: Scope) -> None:
    scope.require_write(Role.OWNER, "disconnect Slack")
    SlackApp.objects.filter(organization=scope.organization).delete()
    audit.record(scope, "slack.disconnected", scope.tenant)


def secret(app: SlackApp, name: str) -> str:
    return sealing.unseal(app.sealed_credentials)[name]


@contextmanager
def noting_refusals(app: SlackApp) -> Iterator[None]:
    """A refusal ends the work, since trying again would not help. If the app needs mending, Settings says so."""
    try:
        yield
    except slack.Refused as refusal:
        if refusal.is_about_the_token:
            trouble = f"{refusal.message} Install the app again from the manifest, and copy its secrets here."
            SlackApp.objects.filter(pk=app.pk).update(trouble=trouble)
    except sealing.OtherKey as error:
        SlackApp.objects.filter(pk=app.pk).update(trouble=error.message)


@contextmanager
def opened(app: SlackApp) -> Iterator["Workspace"]:
    """For jobs."""
    with slack.patiently(), noting_refusals(app):
        yield Workspace(app)


class Workspace:
    def __init__(self, app: SlackApp) -> None:
        self.app, self._scope = app, system_scope(app.organization.uid)

    @cached_property
    def api(self) -> Api:
        return Api(secret(self.app, "bot_token"))

    def scope_of(self, user_id: str) -> Scope:
        address = self._address(self.api.read("users.info", user=user_id)["user"])
        member = organizations.with_email(organizations.members(self._scope), address).first()
        if member is None:
            raise Forbidden(
                "Your Slack address is not that of a member of this organisation in CompanyMind. Ask an admin."
            )
        if not member.verified_address:
            raise Unproved(member)
        return limits.admit(member_scope(member))

    def user_of(self, member: Member) -> str | None:
        if address := member.verified_address:
            try:
                user = self.api.read("users.lookupByEmail", email=address)["user"]
            except slack.Refused as refusal:
                if refusal.is_about_the_token:
                    raise
            else:
                return user["id"] if self._address(user) == address else None
        return None

    def name_of(self, user_id: str) -> str:
        with suppress(slack.Refused):
            user = self.api.read("users.info", user=user_id)["user"]
            return str(user.get("real_name") or user.get("name") or user_id)
        return user_id

    def has_only_members(self, channel_id: str) -> bool:
        """Whether all in the channel are members here, and none is a guest. If Slack will not say, they are not."""
        with suppress(slack.Refused):
            channel = self.api.read("conversations.info", channel=channel_id)["channel"]
            if any(channel.get(f"is_{how}") for how in ("shared", "ext_shared", "pending_ext_shared", "org_shared")):
                return False
            active = organizations.members(self._scope).filter(user__is_active=True)
            ours = {member.email for member in active} - {""}
            trusted = {user["id"] for user in self.api.every("users.list", "members") if self._is_trusted(user, ours)}
            return trusted.issuperset(self.api.every("conversations.members", "members", channel=channel_id))
        return False

    def _is_trusted(self, user: Thing, addresses: set[str]) -> bool:
        """A deactivated user reads nothing, and an app was installed by the workspace itself."""
        is_guest = user.get("is_restricted") or user.get("is_ultra_restricted")
        return bool(user.get("deleted") or user.get("is_bot") or (self._address(user) in addresses and not is_guest))

    def _address(self, user: Thing) -> str:
        """Empty unless this workspace vouches for it. Another one, which shares a channel, could claim any."""
        teams = [user.get("team_id"), *user.get("enterprise_user", {}).get("teams", ())]
        is_ours = self.app.team_id in teams and not user.get("is_stranger")
        is_a_person = not (user.get("deleted") or user.get("is_bot")) and user.get("is_email_confirmed", True)
        return str(user.get("profile", {}).get("email") or "").lower() if is_ours and is_a_person else ""

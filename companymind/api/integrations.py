"""Setting up single sign-on, provisioning and Slack. All of it is for owners."""

from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from companymind.api.base import ScopedView, public_url
from infra.errors import NotFound
from tenants import providers, provisioning, slack
from tenants.models import Role


def _secret(help_text: str) -> serializers.CharField:
    return serializers.CharField(write_only=True, default="", max_length=1000, help_text=help_text)


class ProviderSerializer(serializers.Serializer[Any]):
    issuer = serializers.CharField()
    client_id = serializers.CharField()
    client_secret = _secret("Leave it out to keep the one that is saved.")
    domains = serializers.ListField(child=serializers.CharField(), max_length=100, help_text="Of people's addresses.")
    newcomers = serializers.ChoiceField(
        [Role.VIEWER, Role.MEMBER], allow_blank=True, default="", help_text="The role that non-members join with."
    )
    is_required = serializers.BooleanField(default=False, help_text="Only owners can then use a password.")


class SlackAppSerializer(serializers.Serializer[Any]):
    bot_token = _secret("It begins with xoxb-.")
    signing_secret = _secret("If Slack is to call this server.")
    app_token = _secret("For Socket Mode. It begins with xapp-.")
    team_name = serializers.CharField(read_only=True)
    uses_socket = serializers.BooleanField(read_only=True)
    trouble = serializers.CharField(read_only=True, help_text="Slack's last refusal of the tokens, if any.")


class ProviderView(ScopedView):
    @extend_schema(responses=ProviderSerializer)
    def get(self, request: Request) -> Response:
        if (provider := providers.provider_of(self.scope)) is None:
            raise NotFound("Single sign-on is not set up.")
        return self.one(provider, ProviderSerializer)

    @extend_schema(request=ProviderSerializer, responses=ProviderSerializer)
    def put(self, request: Request) -> Response:
        """People then sign in at /sso/<organisation's id>. The redirect address is that, with /callback."""
        return self.one(providers.save(self.scope, **self.body(ProviderSerializer)), ProviderSerializer)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        providers.remove(self.scope)
        return Response(status=204)


class ProvisioningTokenView(ScopedView):
    @extend_schema(request=None, responses={201: inline_serializer("ScimToken", {"token": serializers.CharField()})})
    def post(self, request: Request) -> Response:
        """Make the token for /scim/v2. It is shown once, and the earlier one stops working."""
        return Response({"token": provisioning.new_token(self.scope)}, status=201)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        provisioning.revoke_token(self.scope)
        return Response(status=204)


class SlackAppView(ScopedView):
    @extend_schema(responses=SlackAppSerializer)
    def get(self, request: Request) -> Response:
        if (app := slack.installed(self.scope)) is None:
            raise NotFound("Slack is not connected.")
        return self.one(app, SlackAppSerializer)

    @extend_schema(request=SlackAppSerializer, responses=SlackAppSerializer)
    def put(self, request: Request) -> Response:
        """Connect an app that was made from the manifest in Settings."""
        app = slack.install(self.scope, site_url=public_url(request, "/"), **self.body(SlackAppSerializer))
        return self.one(app, SlackAppSerializer)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        slack.uninstall(self.scope)
        return Response(status=204)

from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from companymind.api.base import PageQuery, ScopedView, page_of, public_url
from impact.notices import delivery
from ingestion import quotas
from tenants import audit, groups, invitations, keys, organizations
from tenants.models import Channel, Member, Role
from tenants.signin import Confined


class RecordSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(source="uid", read_only=True)
    created_at = serializers.DateTimeField(read_only=True)


class OrganizationSerializer(RecordSerializer):
    name = serializers.CharField(max_length=200)
    needs_second_approver = serializers.BooleanField(help_text="Nobody may approve their own request.")
    monthly_budget = serializers.IntegerField(
        min_value=0, max_value=10**9, allow_null=True, help_text="Dollars for models, below the server's own cap."
    )


class ConfirmationQuery(serializers.Serializer[Any]):
    confirm = serializers.CharField(help_text="The organisation's id.")


class AmountSerializer(serializers.Serializer[Any]):
    documents = serializers.IntegerField()
    bytes = serializers.IntegerField(help_text="Of every version.")


class QuotasSerializer(serializers.Serializer[Any]):
    used = AmountSerializer()
    allowed = AmountSerializer(help_text="0 means no limit.")


class MemberSerializer(RecordSerializer):
    email = serializers.SerializerMethodField()
    name = serializers.CharField(source="user.name", read_only=True)
    role = serializers.ChoiceField(Role.choices)

    @extend_schema_field(serializers.EmailField(allow_null=True))
    def get_email(self, member: Member) -> str | None:
        return member.email or None


class RemovalQuery(serializers.Serializer[Any]):
    hand_over_to = serializers.CharField(default="", help_text="When you leave: the member who gets your documents.")
    erase_now = serializers.BooleanField(default=False, help_text="Erase their private documents without waiting.")


class NoticeChoiceSerializer(serializers.Serializer[Any]):
    notify_by = serializers.ChoiceField(Channel.choices, help_text="Where you are told, beside your inbox.")
    digest_hour = serializers.IntegerField(
        min_value=0, max_value=23, allow_null=True, help_text="In UTC. With null, you are told at once."
    )


class MembershipSerializer(MemberSerializer, NoticeChoiceSerializer):
    organization = OrganizationSerializer()


class GroupSerializer(RecordSerializer):
    name = serializers.CharField(max_length=100)
    members = serializers.ListField(child=serializers.CharField(), required=False, max_length=10_000, help_text="Ids.")

    def to_representation(self, group: Any) -> dict[str, Any]:
        members = [member.uid for member in group.members.all()]
        return {**RecordSerializer(group).data, "name": group.name, "members": members}


class InvitationSerializer(RecordSerializer):
    email = serializers.EmailField(max_length=254)
    role = serializers.ChoiceField(Role.choices, default=Role.MEMBER)
    expires_at = serializers.DateTimeField(read_only=True)


class NewInvitationSerializer(InvitationSerializer):
    token = serializers.CharField(help_text="Shown only now.")
    url = serializers.URLField(help_text="Send this to the person.")


class TokenSerializer(serializers.Serializer[Any]):
    token = serializers.CharField()


class KeySerializer(RecordSerializer):
    name = serializers.CharField(max_length=100)
    read_only = serializers.BooleanField(default=False)  # type: ignore[assignment]
    prefix = serializers.CharField(read_only=True)
    member = serializers.CharField(source="member.uid", read_only=True)
    last_used_at = serializers.DateTimeField(read_only=True, allow_null=True)
    revoked_at = serializers.DateTimeField(read_only=True, allow_null=True)


class NewKeySerializer(KeySerializer):
    key = serializers.CharField(help_text="Shown only now.")


class AuditEventSerializer(RecordSerializer):
    actor = serializers.CharField()
    action = serializers.CharField()
    target = serializers.CharField()
    detail = serializers.DictField()


class MeView(ScopedView):
    @extend_schema(responses=MembershipSerializer)
    def get(self, request: Request) -> Response:
        """Who these credentials belong to, and in which organisation."""
        return Response(MembershipSerializer(self.scope.person).data)

    @extend_schema(request=NoticeChoiceSerializer, responses=MembershipSerializer)
    def patch(self, request: Request) -> Response:
        """Choose where and when you are told of notices."""
        delivery.choose(self.scope, **self.body(NoticeChoiceSerializer, partial=True))
        return self.get(request)


class OrganizationsView(ScopedView):
    @extend_schema(parameters=[PageQuery], responses=page_of(MembershipSerializer))
    def get(self, request: Request) -> Response:
        """Your memberships. An API key sees only its own."""
        return self.page(organizations.reachable(self.scope), MembershipSerializer)


class OrganizationView(ScopedView):
    @extend_schema(request=OrganizationSerializer, responses=OrganizationSerializer)
    def patch(self, request: Request) -> Response:
        organizations.update_organization(self.scope, **self.body(OrganizationSerializer, partial=True))
        return Response(OrganizationSerializer(self.scope.organization).data)

    @extend_schema(parameters=[ConfirmationQuery], responses={204: None})
    def delete(self, request: Request) -> Response:
        """Erase the organisation and all that it holds, for good. Only an owner can."""
        organizations.delete_organization(self.scope, **self.query(ConfirmationQuery))
        return Response(status=204)


class QuotasView(ScopedView):
    @extend_schema(responses=QuotasSerializer)
    def get(self, request: Request) -> Response:
        """How much the organisation keeps, and how much it may. For admins."""
        return self.one(quotas.standing(self.scope), QuotasSerializer)


class MembersView(ScopedView):
    @extend_schema(parameters=[PageQuery], responses=page_of(MemberSerializer))
    def get(self, request: Request) -> Response:
        return self.page(organizations.members(self.scope), MemberSerializer)


class MemberView(ScopedView):
    @extend_schema(request=MemberSerializer, responses=MemberSerializer)
    def patch(self, request: Request, id: str) -> Response:
        member = organizations.change_role(self.scope, id, Role(self.body(MemberSerializer)["role"]))
        return Response(MemberSerializer(member).data)

    @extend_schema(parameters=[RemovalQuery], responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """Remove a member, or leave. Documents that only they could read are erased after 30 days."""
        organizations.remove_member(self.scope, id, **self.query(RemovalQuery))
        return Response(status=204)


class GroupsView(ScopedView):
    @extend_schema(parameters=[PageQuery], responses=page_of(GroupSerializer))
    def get(self, request: Request) -> Response:
        return self.page(groups.groups(self.scope), GroupSerializer)

    @extend_schema(request=GroupSerializer, responses={201: GroupSerializer})
    def post(self, request: Request) -> Response:
        return Response(GroupSerializer(groups.create_group(self.scope, **self.body(GroupSerializer))).data, status=201)


class GroupView(ScopedView):
    @extend_schema(request=GroupSerializer, responses=GroupSerializer)
    def patch(self, request: Request, id: str) -> Response:
        group = groups.update_group(self.scope, id, **self.body(GroupSerializer, partial=True))
        return Response(GroupSerializer(group).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        groups.delete_group(self.scope, id)
        return Response(status=204)


class InvitationsView(ScopedView):
    @extend_schema(parameters=[PageQuery], responses=page_of(InvitationSerializer))
    def get(self, request: Request) -> Response:
        return self.page(invitations.invitations(self.scope), InvitationSerializer)

    @extend_schema(request=InvitationSerializer, responses={201: NewInvitationSerializer})
    def post(self, request: Request) -> Response:
        data = self.body(InvitationSerializer)
        invitation, token = invitations.invite(self.scope, email=data["email"], role=Role(data["role"]))
        url = public_url(request, reverse("invitation", args=[token]))
        return Response({**InvitationSerializer(invitation).data, "token": token, "url": url}, status=201)


class InvitationView(ScopedView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        invitations.withdraw(self.scope, id)
        return Response(status=204)


class AcceptInvitationView(ScopedView):
    @extend_schema(request=TokenSerializer, responses={201: MembershipSerializer})
    def post(self, request: Request) -> Response:
        """Join an organisation. You must be signed in with the invited address."""
        self.scope.require_write(Role.VIEWER, "accept invitations")
        if self.scope.is_confined:
            raise Confined
        member = invitations.accept(self.body(TokenSerializer)["token"], self.scope.person.user)
        return Response(MembershipSerializer(member).data, status=201)


class KeysView(ScopedView):
    @extend_schema(parameters=[PageQuery], responses=page_of(KeySerializer))
    def get(self, request: Request) -> Response:
        return self.page(keys.keys(self.scope), KeySerializer)

    @extend_schema(request=KeySerializer, responses={201: NewKeySerializer})
    def post(self, request: Request) -> Response:
        key, secret = keys.create_key(self.scope, **self.body(KeySerializer))
        return Response({**KeySerializer(key).data, "key": secret}, status=201)


class KeyView(ScopedView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """Revoke a key."""
        keys.revoke_key(self.scope, id)
        return Response(status=204)


class AuditView(ScopedView):
    @extend_schema(parameters=[PageQuery], responses=page_of(AuditEventSerializer))
    def get(self, request: Request) -> Response:
        return self.page(audit.events(self.scope), AuditEventSerializer)

"""Organisations and readers made in this process, which is far quicker than the command. Attach the stack first."""

from typing import TYPE_CHECKING

from scripts.stack import Api, Stack

if TYPE_CHECKING:
    from tenants.scope import Scope


def owner(stack: Stack, organization: str) -> Api:
    from tenants import keys, organizations

    member = organizations.create_organization(organization, owner=organizations.vouched_user("owner@test.example"))
    return Api(stack.url, keys.issue_first_key(member), member.organization.uid)


def viewer(stack: Stack, owner: Api) -> Api:
    from tenants import keys, organizations
    from tenants.models import Role

    member = organizations.add_member(scope_of(owner), organizations.vouched_user("viewer@test.example"), Role.VIEWER)
    return Api(stack.url, keys.issue_first_key(member), owner.organization)


def scope_of(api: Api) -> "Scope":
    from tenants.signin import scope_for_token

    return scope_for_token(api.environment["COMPANYMIND_KEY"])

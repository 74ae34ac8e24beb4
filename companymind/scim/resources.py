"""Members and groups as SCIM's resources, and back."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Protocol

import email_validator
from scim2_models import Context, EnterpriseUser, Group, InvalidValueException, User

from infra.errors import Invalid
from infra.text import require_storable
from tenants import groups, models, organizations, provisioning
from tenants.provisioning import Attributes
from tenants.scope import Scope

email_validator.SPECIAL_USE_DOMAIN_NAMES.clear()  # a company's directory may well be at corp.local

_OURS = ("id", "meta", "groups", "password", "members")  # which are never kept as they were sent


class Kind(Protocol):
    model: Any
    endpoint: str

    def every(self) -> Iterable[Attributes]:
        """As plain data, since making a resource of each takes long."""

    def get(self, id: str) -> Any: ...
    def save(self, id: str | None, resource: Any) -> Any: ...
    def delete(self, id: str) -> None: ...


def _attributes(resource: Any) -> dict[str, Any]:
    whole = resource.model_dump(scim_ctx=Context.DEFAULT, mode="json", by_alias=True, exclude_none=True)
    sent = {name: value for name, value in whole.items() if name not in _OURS}
    require_storable(sent, "The resource")
    return sent


def _meta(name: str, row: models.Record, base: str) -> dict[str, Any]:
    return {
        "id": row.uid,
        "meta": {"resourceType": name, "created": row.created_at, "location": f"{base}/{name}s/{row.uid}"},
    }


class Users:
    model, endpoint = User[EnterpriseUser], "Users"

    def __init__(self, scope: Scope, base: str) -> None:
        self._scope, self._base = scope, base

    def every(self) -> Iterable[Attributes]:
        said = provisioning.attributes_of(self._scope)
        return (self._shown(member, said.get(member.uid)) for member in provisioning.people(self._scope))

    def get(self, id: str) -> Any:
        member, said = provisioning.get_person(self._scope, id), provisioning.attributes_of(self._scope, [id])
        return self.model.model_validate(self._shown(member, said.get(id)))

    def save(self, id: str | None, resource: Any) -> Any:
        if not resource.user_name:
            raise InvalidValueException(detail="A user needs a userName.")
        member = provisioning.get_person(self._scope, id) if id else None
        if member is None and resource.active is None:
            resource.active = True
        parts = [resource.name.given_name, resource.name.family_name] if resource.name else []
        saved = provisioning.save_person(
            self._scope,
            member,
            addresses=_addresses(resource),
            name=resource.display_name or " ".join(filter(None, parts)),
            is_active=bool(member and member.is_active) if resource.active is None else resource.active,
            attributes=_attributes(resource),
        )
        return self.get(saved.uid)

    def delete(self, id: str) -> None:
        provisioning.delete_person(self._scope, id)

    def _shown(self, member: models.Member, said: Attributes | None) -> Attributes:
        is_valid_here = "." in member.email.partition("@")[2]  # Django also takes admin@localhost
        emails = [{"value": member.email, "primary": True, "type": "work"}] if is_valid_here else None
        own = said or {
            "userName": member.email or member.uid,
            "displayName": member.user.name or None,
            "emails": emails,
            "active": True,
        }
        held = [{"value": group.uid, "display": group.name} for group in member.groups.all()]
        active = {"active": member.is_active} if "active" in own else {}
        return own | active | {"groups": held} | _meta("User", member, self._base)


def _addresses(user: Any) -> list[str]:
    """The main e-mail first, since Slack and the sources know people by that. A user name may be an address too."""
    emails = [email.value or "" for email in sorted(user.emails or (), key=lambda email: not email.primary)]
    found = []
    for candidate in (*emails[:1], user.user_name, *emails[1:]):
        with suppress(Invalid):
            found.append(organizations.clean_email(candidate))
    return found


class Groups:
    model, endpoint = Group, "Groups"

    def __init__(self, scope: Scope, base: str) -> None:
        self._scope, self._base = scope, base

    def every(self) -> Iterable[Attributes]:
        said = provisioning.attributes_of(self._scope)
        return (self._shown(group, said.get(group.uid)) for group in groups.groups(self._scope).order_by("pk"))

    def get(self, id: str) -> Any:
        group, said = provisioning.get_group(self._scope, id), provisioning.attributes_of(self._scope, [id])
        return self.model.model_validate(self._shown(group, said.get(id)))

    def save(self, id: str | None, resource: Any) -> Any:
        if not resource.display_name:
            raise InvalidValueException(detail="A group needs a displayName.")
        group = provisioning.get_group(self._scope, id) if id else None
        listed = {
            one.value: one.model_dump(mode="json", by_alias=True, exclude_none=True)
            for one in resource.members or ()
            if one.value
        }
        attributes = _attributes(resource) | {"members": listed}
        require_storable(attributes, "The resource")
        saved = provisioning.save_group(
            self._scope, group, name=resource.display_name, members=list(listed), attributes=attributes
        )
        return self.get(saved.uid)

    def delete(self, id: str) -> None:
        provisioning.delete_group(self._scope, id)

    def _shown(self, group: models.Group, said: Attributes | None) -> Attributes:
        said = said or {}
        listed, own = said.get("members", {}), [member.uid for member in group.members.all()]
        inner = [one for one in listed.values() if one.get("type") == "Group" or "/Groups/" in one.get("$ref", "")]
        members = [listed.get(id) or {"value": id} for id in own] + [one for one in inner if one["value"] not in own]
        now = {"displayName": group.name, "members": members or None}
        return said | now | _meta("Group", group, self._base)

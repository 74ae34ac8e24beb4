"""`Scope`: the organisation, the actor, their role and what they may read. Every service takes one."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import Now

from infra.caches import Recent
from infra.cypher import Bitmap, Graph
from infra.errors import Forbidden, Unavailable
from infra.falkor import FalkorGraph
from infra.jobs import TenantGone
from tenants.models import AccessList, ApiKey, Ground, Member, Organization, Resource, Role, Visibility

GRAPH_PREFIX = "org_"
ANYONE = "*"  # in place of an address, for what is public at its source
_NO_MEMBER = 0  # a key that no member has

_readable: Recent[Bitmap] = Recent(256)


@dataclass(frozen=True)
class Scope:
    """Built only in this package, from a verified identity or for a job. It lasts one request or step."""

    organization: Organization
    member: Member | None  # None for the system
    role: Role
    key: ApiKey | None = None  # if one was used to sign in
    operator: str = ""  # who is acting as the system, for the audit log
    only: frozenset[int] | None = None  # the resources that a question has been narrowed to
    is_confined: bool = False  # signed in only by this organisation's provider, which speaks for no other

    @property
    def tenant(self) -> str:
        return self.organization.uid

    @property
    def read_only(self) -> bool:
        return bool(self.key and self.key.read_only)

    @property
    def actor(self) -> str:
        return str(self.member) if self.member else self.operator or "system"

    @property
    def reader(self) -> str:
        """The member's id, which marks their own records in the graph. Empty for the system."""
        return self.member.uid if self.member else ""

    @property
    def member_id(self) -> int | None:
        return self.member.pk if self.member else None

    @property
    def person(self) -> Member:
        if self.member is None:
            raise Forbidden("Only a person can do this.")
        return self.member

    def allows(self, role: Role) -> bool:
        return self.role.includes(role)

    def require(self, role: Role, action: str) -> None:
        if not self.allows(role):
            raise Forbidden(f"You need the {role} role to {action}, and you have {self.role}. Ask an admin.")

    def require_write(self, role: Role, action: str) -> None:
        if self.read_only:
            raise Forbidden(f"This API key is read-only, so it cannot {action}. Use another key.")
        self.require(role, action)
        if self.member and self.organization.is_restoring:
            raise Unavailable("This organisation is being restored from a backup. Try later.", code="graph_restoring")

    def resources(self) -> QuerySet[Resource]:
        """The readable resources, for filtering in SQL."""
        readable = _resources(self.organization.pk, self.member_id, self._address)
        return readable if self.only is None else readable.filter(number__in=self.only)

    def access_lists(self) -> QuerySet[AccessList]:
        """Those that include the actor."""
        return _access_lists(self.organization.pk, self._address)

    @property
    def _address(self) -> str:
        return self.member.verified_address if self.member else ""

    def narrowed(self, numbers: Iterable[int]) -> "Scope":
        """The same actor, reading only those of these that they may."""
        return replace(self, only=self.readable.numbers.intersection(numbers))

    @cached_property
    def readable(self) -> Bitmap:
        """The numbers of the readable resources, for filtering in the graph."""
        # A mirror lapses with no job running, so the number that have lapsed is part of the stamp.
        lapsed = Count("mirrors", filter=Q(mirrors__valid_until__lte=Now()))
        stamp = Organization.objects.filter(pk=self.organization.pk).values_list("access_stamp").annotate(lapsed=lapsed)
        key = self.tenant, self.reader, self._address, tuple(stamp), self.only
        return _readable.get(key, lambda: Bitmap(self.resources().values_list("number", flat=True)))

    def reads_all(self, sources: Iterable[int]) -> bool:
        """Whatever draws on several resources is as private as each of them."""
        return self.readable.numbers.issuperset(sources)

    def still_reads_all(self, sources: Iterable[int]) -> bool:
        """As things stand now, rather than when this scope first looked."""
        vars(self).pop("readable", None)
        return self.reads_all(sources)

    @property
    def graph(self) -> Graph:
        return FalkorGraph(GRAPH_PREFIX + self.tenant, self.readable, self.reader)


def member_scope(member: Member, *, key: ApiKey | None = None) -> Scope:
    if not (member.is_active and member.user.is_active):
        raise Forbidden("This account is no longer a member of the organisation. Ask an admin for an invitation.")
    return Scope(member.organization, member, Role(member.role), key)


def colleague_scope(scope: Scope, member_id: int | None) -> Scope | None:
    """For working out what a member may be told. None if they have left."""
    active = scope.organization.members.filter(pk=member_id or 0, is_active=True, user__is_active=True)
    member = active.select_related("user", "organization").first() if member_id else None
    return member_scope(member) if member else None


def is_for_everyone(scope: Scope, sources: Collection[int]) -> bool:
    """Whether any member may read these, even one who has just joined and is in no group."""
    members = scope.organization.members.filter(is_active=True).select_related("user")
    domains = {member.verified_address.rpartition("@")[2] for member in members}
    domain = domains.pop() if len(domains) == 1 else ""
    common = _resources(scope.organization.pk, _NO_MEMBER, domain and f"@{domain}")
    return common.filter(number__in=sources).count() == len(set(sources))


def renewed(scope: Scope) -> Scope:
    """The same actor as things stand now. Work that outlasts a request calls this at each step."""
    if scope.member is None:
        return replace(system_scope(scope.tenant), operator=scope.operator)
    member = Member.objects.select_related("organization", "user").filter(pk=scope.member.pk).first()
    if member is None or (scope.key and not ApiKey.objects.filter(pk=scope.key.pk, revoked_at=None).exists()):
        raise Forbidden("The key or the membership that this work began with has been revoked.")
    return member_scope(member, key=scope.key)


def system_scope(tenant: str) -> Scope:
    """For jobs and operators' commands. It reads everything in one organisation."""
    organization = Organization.objects.filter(uid=tenant).first()
    if organization is None:
        raise no_such_organization(tenant)
    return Scope(organization, None, Role.OWNER)


def no_such_organization(tenant: str) -> TenantGone:
    return TenantGone(f"There is no organisation with the id {tenant}.")


def operator_scope(tenant: str, operator: str) -> Scope:
    return replace(system_scope(tenant), operator=f"{operator} (operator)")


def delete_graph(tenant: str) -> None:
    """For an organisation that is gone, and so has no scope."""
    FalkorGraph(GRAPH_PREFIX + tenant, Bitmap(())).delete()


def _resources(organization: int, member: int | None, address: str) -> QuerySet[Resource]:
    resources = Resource.objects.filter(organization=organization)
    if member is None:
        return resources
    lacking = RawSQL(*_lacking_grounds(organization, member, address))
    return resources.filter(_is_shared(organization, member, address)).exclude(pk__in=lacking)


def _is_shared(organization: int, member: int, address: str) -> Q:
    granted = Resource.groups.through.objects.filter(group__members=member).values("resource")
    mirrored = Q(visibility=Visibility.SOURCE, access_list__in=RawSQL(*_including(organization, address)))
    return Q(visibility=Visibility.ORG) | Q(owner=member) | Q(visibility=Visibility.GROUPS, pk__in=granted) | mirrored


def _access_lists(organization: int, address: str) -> QuerySet[AccessList]:
    names = [ANYONE, *([address, f"@{address.rpartition('@')[2]}"] if address else [])]
    valid = AccessList.objects.filter(mirror__organization=organization, mirror__valid_until__gt=Now())
    return valid.filter(principals__addresses__address__in=names)


@lru_cache(4096)
def _including(organization: int, address: str) -> tuple[str, Sequence[object]]:
    """As SQL, for the same reason as below."""
    return _access_lists(organization, address).values("pk").query.sql_with_params()


@lru_cache(4096)
def _lacking_grounds(organization: int, member: int, address: str) -> tuple[str, Sequence[object]]:
    """SQL for the resources that draw on something which the member cannot read.

    Only its text is kept, never its result. Nearly every request needs it, and it takes longer to build than to run.
    """
    shared_sources = Resource.objects.filter(_is_shared(organization, member, address), grounds_met=OuterRef("pk"))
    unmet = Ground.objects.filter(~Exists(shared_sources), resource__organization=organization)
    return unmet.values("resource").query.sql_with_params()

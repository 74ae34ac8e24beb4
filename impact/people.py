"""Which member a person in the documents is, who may approve decisions, and who answers for a system."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db import transaction

from infra.errors import Invalid
from knowledge.graph import facts
from knowledge.graph.directory import Entity, directory
from knowledge.graph.facts import Fact
from knowledge.models import PersonRole
from knowledge.names import entity_id, name_key
from knowledge.schema import TenantGraph
from knowledge.vocabulary import Family
from tenants import audit
from tenants.models import Member, Role
from tenants.scope import Scope


@transaction.atomic
def set_role(scope: Scope, person: Entity | str, **said: Member | bool | None) -> PersonRole:
    """Link a person to a member or list them as an approver. Pass a name or address if no document names them yet."""
    scope.require_write(Role.ADMIN, "link people and list approvers")
    if isinstance(person, Entity) and person.family != Family.PARTY:
        raise Invalid(f"{person.name} is a {person.kind}, not a person or a team.")
    nodes = {_node(person)} if isinstance(person, str) else person.nodes
    roles = scope.organization.person_roles
    role = roles.filter(entity__in=nodes).first() or roles.create(entity=min(nodes))
    roles.filter(entity__in=nodes).update(**said)
    role.refresh_from_db()
    audit.record(scope, "person.role_set", role.entity, approver=role.is_approver, linked=bool(role.member))
    return role


def _node(name: str) -> str:
    """Return the id of a person's node, which is keyed by their address if they have one."""
    return entity_id(Family.PARTY, name.lower() if "@" in name else name_key(name, Family.PARTY))


def approvers(view: TenantGraph) -> set[Entity]:
    listed = view.scope.organization.person_roles.filter(is_approver=True).values_list("entity", flat=True)
    return set(filter(None, map(directory(view).get, listed)))


def members(view: TenantGraph, *, by_admin_only: bool = False) -> dict[Entity, Member]:
    """Map people to members by an admin's link, or else by verified address. Only an admin's link grants rights."""
    known = directory(view)
    active = view.scope.organization.members.filter(is_active=True).select_related("user", "organization")
    by_id = {member.pk: member for member in active}
    addressed = [] if by_admin_only else [m for m in by_id.values() if m.verified_address]
    links = [(_node(member.verified_address), member) for member in addressed]
    chosen = view.scope.organization.person_roles.filter(member__in=by_id).values_list("entity", "member")
    links += [(entity, by_id[member]) for entity, member in chosen]
    return {entity: member for id, member in links if (entity := known.get(id))}


@dataclass(frozen=True)
class Ownership:
    owns: Fact
    leads: list[Fact]  # of the owning team
    is_disputed: bool

    @property
    def owner(self) -> Entity:
        return self.owns.subject

    @property
    def heads(self) -> list[Entity]:
        return [self.owner] if self.owner.kind == "person" else [fact.subject for fact in self.leads]


def ownership(view: TenantGraph, things: Collection[Entity]) -> dict[Entity, list[Ownership]]:
    """Return the owners of each thing, teams first. A person's confirmation settles a dispute."""
    owned, led = defaultdict(list), defaultdict(list)
    for fact in facts.find(view, objects=things, predicates=["OWNS"]):
        owned[fact.object].append(fact)
    for fact in facts.find(view, objects={f.subject for some in owned.values() for f in some}, predicates=["LEADS"]):
        led[fact.object].append(fact)
    found: dict[Entity, list[Ownership]] = defaultdict(list)
    for thing, claims in owned.items():
        owners, is_disputed = _settled(claims)
        for fact in sorted(owners, key=lambda fact: fact.subject.kind != "team"):
            leads, is_lead_disputed = _settled(led[fact.subject])
            found[thing].append(Ownership(fact, leads, is_disputed or is_lead_disputed))
    return found


def _settled(claims: list[Fact]) -> tuple[list[Fact], bool]:
    if not facts.disagree(claims):
        return claims, False
    confirmed = [fact for fact in claims if fact.is_confirmed]
    return confirmed or claims, not confirmed


def staff(view: TenantGraph, owners: Iterable[Entity]) -> set[Entity]:
    """Return the people among these owners, and all who lead or belong to the teams among them."""
    parties = set(owners)
    inside = {fact.subject for fact in facts.find(view, objects=parties, predicates=["LEADS", "MEMBER_OF"])}
    return {party for party in parties | inside if party.kind == "person"}

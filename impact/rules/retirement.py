"""Dependence on a service that has been retired."""

from collections.abc import Iterator

from impact.models import Severity
from impact.rules.premises import World
from impact.rules.registry import Finding, Focus, Outcome, rule, unreached
from knowledge.graph.directory import Entity
from knowledge.vocabulary import stored_as


@rule("retired_service", about=["DEPRECATES"], reads=["SUPERSEDES", "APPROVED"], details=["status"])
def retired_service(world: World, focus: Focus) -> Iterator[Finding]:
    """Whatever still rests on a retired service. The breach is its direct dependents'; customers suffer from it."""
    in_focus = (service for service in world.retired if service in (focus.causes or world.retired))
    retired = sorted(in_focus, key=lambda service: service.name)
    customers = set(world.customers)
    direct = (
        (fact.subject, service)
        for fact in (world.facts if retired else ())
        if stored_as(fact.predicate) == "DEPENDS_ON" and fact.subject not in world.retired
        for service in _behind(world, fact.object)
        if service in retired and fact.subject not in customers
    )
    yield from (_breach(world, subject, service) for subject, service in dict.fromkeys(direct))
    for customer in world.customers if retired else ():
        reached = [service for service in retired if service in world.reached(customer)]
        yield from [_breach(world, customer, service) for service in reached] or [unreached(world, customer, retired)]


def _behind(world: World, used: Entity) -> list[Entity]:
    """Return what is used, with its providers if it is an API whose providers are all retired."""
    providers = [fact.subject for fact in world.of(used, "DEPENDS_ON") if fact.predicate == "PROVIDES"]
    return [used, *providers] if all(provider in world.retired for provider in providers) else [used]


def _breach(world: World, subject: Entity, service: Entity) -> Finding:
    retirement, routes = world.retired[service], world.routes(subject, service)
    is_used = any(subject == customer or subject in world.reached(customer) for customer in world.customers)
    return Finding(
        subject,
        Outcome.IMPACTED,
        f"{subject.name} depends on {service.name}, which {retirement.why}.",
        service,
        routes,
        conflict=retirement.facts,
        quotes=retirement.quotes,
        severity=Severity.HIGH if is_used else Severity.MEDIUM,
        next_steps=[
            f"Move {subject.name} off {service.name} before that is switched off.",
            "Then upload the document that records the dependency, which closes this case.",
        ],
        needs_case=any(all(fact.predicate == "PROVIDES" for fact in route[1:]) for route in routes),
    )

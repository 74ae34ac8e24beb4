"""A new sub-processor, against the notice that each customer is owed."""

from collections.abc import Iterator

from impact.models import Severity
from impact.rules.premises import CONTRACT, World
from impact.rules.registry import Finding, Focus, Outcome, rule, unreached, worst
from knowledge.graph.directory import Entity


@rule("subprocessor_notice", reads=CONTRACT, is_about_an_event=True)
def subprocessor_notice(world: World, focus: Focus) -> Iterator[Finding]:
    """The time between learning of a new sub-processor and its start, against each customer's notice period."""
    added = sorted(focus.added, key=lambda vendor: vendor.name)
    general = world.unused(added) if focus.is_listed else []
    for customer in world.customers if added else ():
        concerned = [vendor for vendor in added if vendor in world.reached(customer) or vendor in general]
        findings = [_judge(world, focus, customer, vendor) for vendor in concerned]
        yield from worst(findings or [unreached(world, customer, added)])


def _judge(world: World, focus: Focus, customer: Entity, vendor: Entity) -> Finding:
    routes, period = world.routes(customer, vendor), world.notice_period(customer)
    announced = focus.announced or focus.today
    effective = focus.effective or announced
    starts = f"{vendor.name} is a sub-processor from {effective}"
    if period is None:
        said = f"{starts}, but no clause was found on the notice that {customer.name} is owed."
        return Finding(customer, Outcome.UNKNOWN, said, vendor, routes)
    deadline = effective - period.length
    said = f"{starts}. {customer.name} is owed {period.said.value} of notice"
    quotes = [period.said.citation]
    if deadline >= announced:
        said = f"{said}, so it must be told by {deadline}."
        return Finding(customer, Outcome.ALLOWED, said, vendor, routes, period.chain, quotes=quotes, notice_by=deadline)
    return Finding(
        customer,
        Outcome.IMPACTED,
        f"{said}, which was due by {deadline}, before this was known on {announced}.",
        vendor,
        routes,
        period.chain,
        quotes=quotes,
        severity=Severity.HIGH,
        notice_by=deadline,
        next_steps=[
            f"Check whether {customer.name} was told of {vendor.name}. If not, send written notice now.",
            f"Keep its data from {vendor.name} until the period has run: {announced + period.length} or later.",
        ],
    )

"""The graph on both sides of a change, and the impact of one that has not happened."""

from dataclasses import dataclass

from django.utils import timezone

from agents.changes import holders
from infra import offload
from ingestion import documents, revisions
from ingestion.models import Version
from ingestion.versions import Upload
from knowledge.graph import overlay
from knowledge.graph.directory import Entity, directory
from knowledge.impact import verdicts
from knowledge.impact.holdings import Holding
from knowledge.impact.rules import RULES, Focus, Rule, world
from knowledge.impact.verdicts import Assessment, Verdict
from knowledge.models import Change
from knowledge.schema import View, open_whole
from tenants.models import Role


@dataclass(frozen=True)
class Preview:
    """Worked out on the whole graph, so it is not yet fit to show."""

    change: Change
    verdicts: list[Verdict]
    holdings: list[Holding]
    rules: list[str]  # those that ran


def assessment(whole: View, change: Change) -> Assessment:
    """A later version of the same document may be in the graph by now, so neither side need be the real one."""
    if not verdicts.may_matter(change) or change.kind not in (Change.Kind.VERSION, Change.Kind.UPLOAD):
        return Assessment(change, whole, None)
    versions = Version.objects.filter(
        document__resource=change.resource_id, number__in=[change.version, change.previous]
    )
    by_number = {one.number: one for one in versions.select_related("document__resource")}

    def side(number: int | None) -> View:
        version = by_number.get(number or 0)
        if version and version.pk == version.document.current_id:
            return whole
        return overlay.suppose(
            whole, {change.source: revisions.edition(whole, version) if version else None}, is_stored=True
        )

    return Assessment(change, side(change.version), side(change.previous))


def of_scheduled(view: View, change: Change) -> Preview:
    whole = open_whole(view)
    version = Version.objects.select_related("document__resource").get(
        document__resource=change.resource_id, number=change.version or 0
    )
    return _preview(whole, change, overlay.suppose(whole, {change.source: revisions.edition(whole, version)}))


def of_version(view: View, document_id: str, upload: Upload) -> Preview:
    view.scope.require(Role.MEMBER, "try out versions")
    document, whole = documents.get_document(view.scope, document_id), open_whole(view)
    with offload.turn(view.scope.tenant, "what-if"):
        change, edition = revisions.candidate(view, document, upload)
        return _preview(whole, change, overlay.suppose(whole, {change.source: edition}))


def of_removal(view: View, entity: Entity) -> Preview:
    with offload.turn(view.scope.tenant, "what-if"):
        return _removal(view, entity)


def _removal(view: View, entity: Entity) -> Preview:
    whole, rule = open_whole(view), RULES["retired_service"]
    service = directory(whole).get(min(entity.nodes)) or entity
    change = Change(
        organization=view.scope.organization,
        source=0,
        kind=Change.Kind.EDIT,
        summary=f"{entity.name} is removed.",
        nodes=sorted(service.nodes),
        effective_at=timezone.now(),
    )
    found = verdicts.evaluate(rule, world(whole).without(service), Focus(timezone.localdate(), frozenset([service])))
    is_new = service not in world(whole).retired
    found = [one.model_copy(update={"is_new": is_new and one.state == "impacted"}) for one in found]
    after = overlay.suppose(whole, {}, removed=service.nodes)
    return Preview(change, found, holders.trace(after, change, before=whole).holdings, [rule.name])


def _preview(whole: View, change: Change, after: View) -> Preview:
    held = holders.trace(after, change, before=whole).holdings if change.material else []
    assessed = Assessment(change, after, whole)
    return Preview(change, assessed.verdicts(), held, [rule.name for rule in assessed.rules])


def setting(whole: View, change: Change, rule: Rule) -> tuple[View, Focus]:
    """The graph as it is now. Only a rule about an event looks ahead to a change that is scheduled."""
    sides = assessment(whole, change)
    looks_ahead = rule.is_about_an_event and change.state == Change.State.SCHEDULED
    now = Assessment(change, sides.after if looks_ahead else whole, sides.before)
    return now.after, now.focus(rule)

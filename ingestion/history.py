"""What was true at another time: the graph with each document's version of that moment."""

from collections import defaultdict
from dataclasses import replace
from datetime import date, datetime

from django.db.models import F, Q
from django.utils import timezone

from ingestion import documents, revisions
from ingestion.models import Version
from knowledge import changes, lineage
from knowledge.evidence import Citation
from knowledge.graph import overlay
from knowledge.graph.overlay import Edition
from knowledge.language.dates import end_of
from knowledge.models import Change, Correction
from knowledge.schema import TenantGraph, open_graph
from knowledge.search.quotes import Closeness, Quotes
from knowledge.search.terms import index_terms, query_terms
from tenants.scope import Scope


def open_as_of(scope: Scope, moment: date | datetime | None) -> TenantGraph:
    view = open_graph(scope)
    if moment is None:
        return view
    editions: dict[int, Edition | None] = {
        number: revisions.edition(view, version) if version else None
        for number, version in versions_at(scope, moment).items()
    }
    added = Correction.objects.filter(resource__in=scope.resources(), action=Correction.Action.ADD)
    editions |= dict.fromkeys(added.filter(created_at__gt=end_of(moment)).values_list("resource__number", flat=True))
    return overlay.suppose(view, editions, is_stored=True) if editions else view


def versions_at(scope: Scope, moment: date | datetime) -> dict[int, Version | None]:
    """By resource number, where that is not the version in force now. None if the document was not known yet.

    A first version without a date holds from its upload, unless a later one is dated before that.
    """
    at = end_of(moment)
    later = Q(current__created_at__gt=at) | Q(current__effective_at__gt=at) | ~Q(latest=F("current"))
    differing = documents.documents(scope).filter(later | Q(current=None))
    never = Change.objects.filter(organization=scope.organization, state=Change.State.OVERTAKEN)
    overtaken = set(never.values_list("source", "version"))
    read = Version.objects.filter(document__in=differing, status__in=[Version.Status.READY, Version.Status.PARTIAL])
    by_source = defaultdict(list)
    for version in read.select_related("document__resource").order_by("number"):
        if (version.document.resource.number, version.number) not in overtaken:
            by_source[version.document.resource.number].append(version)
    found = {}
    for number, (first, *others) in by_source.items():
        is_backdated = first.effective_at is None and any(one.starts_at < first.created_at for one in others)
        # A decision is published ahead of its date.
        was_known = (
            first.pk == first.document.current_id and first.created_at <= at and timezone.now() < first.starts_at
        )
        known = first if is_backdated or was_known or first.starts_at <= at else None
        held = next((one for one in reversed(others) if one.starts_at <= at), known)
        if held is None or held.pk != first.document.current_id:
            found[number] = held
    return found


def quotes_as_of(view: TenantGraph, question: str, found: Quotes, moment: date | datetime) -> Quotes:
    """Only the text in force is searched. Its best quotes are followed to that day, and what it lacks is added."""
    then = versions_at(view.scope, moment)
    applied = changes.changes(view.scope).filter(source__in=then, kind=Change.Kind.VERSION, state=Change.State.IN_FORCE)
    later = defaultdict(list)
    for change in applied.order_by("version"):
        if (held := then[change.source]) and (change.version or 0) > held.number:
            later[change.source].append((change, changes.edits_of(change)))
    waiting = changes.changes(view.scope).filter(source__in=then, state=Change.State.SCHEDULED)
    coming = {
        change.source: (change, changes.edits_of(change))
        for change in waiting
        if (held := then[change.source]) and change.version == held.number
    }
    cited: list[Citation] = []
    for citation in found.citations:
        if citation.source not in then:
            cited.append(citation)
        elif citation.source in coming:
            fates = {one: lineage.follow(one, [coming[citation.source]]) for one in lineage.statements_in(citation)}
            cited += [one.shown for one, fate in fates.items() if fate is None or fate.is_extended]
            cited += dict.fromkeys(fate.current.shown for fate in fates.values() if fate and fate.current)
        elif then[citation.source]:
            earlier = (lineage.back(one, later[citation.source]) for one in lineage.statements_in(citation))
            cited += [one.shown for one in earlier if one]
    terms = set(query_terms(question))
    absent = [
        old
        for steps in later.values()
        for at, (change, edits) in enumerate(steps)
        for edit in edits
        if edit.material and edit.old
        if (old := lineage.back(edit.old.cite(changes.source_of(change, before=True)), steps[:at]))
    ]
    absent += [
        edit.new.cite(changes.source_of(change))
        for change, edits in coming.values()
        for edit in edits
        if edit.material and edit.new
    ]

    def fit(citation: Citation) -> int:
        return len(terms & set(index_terms(citation.quote)))

    cited = [one for one in cited if fit(one)] or cited
    best = max(absent, key=fit, default=None)
    if best and fit(best) > max([len(terms) / 2 - 1, *map(fit, cited)]):
        return replace(found, citations=[best.shown], closeness=Closeness.LOOSE if fit(best) < 2 else Closeness.DIRECT)
    return replace(found, citations=cited, closeness=found.closeness if cited else Closeness.NONE)

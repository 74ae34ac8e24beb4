"""Erasing a deleted source from all that drew on it. `knowledge.erasure` gives the whole flow."""

from collections.abc import Set

from django.db import transaction
from django.utils import timezone

from impact import cases, extensions
from impact.models import Dependent, Holding, Kind, Task, Verdict
from impact.notices import inbox
from impact.reliance import dependents, holdings
from impact.reliance.basis import Basis, source_anchor
from infra import jobs
from infra.models import Job
from knowledge import changes, projection
from knowledge.jobs import ERASE, TRACE
from knowledge.schema import TenantGraph, open_graph
from tenants import purging
from tenants.scope import Scope, system_scope


def erase_uses(view: TenantGraph, numbers: Set[int]) -> None:
    scope = view.scope
    cases.erase_sources(view, numbers)
    with transaction.atomic():
        inbox.erase_sources(scope, numbers)
        _erase_dependents(scope, numbers)
        for model in (Task, Holding, Verdict):
            model.objects.drawing_on(scope, numbers).delete()
        for erase in extensions.ERASERS:
            erase(scope, numbers)
    projection.write_those_drawing_on(view, numbers)


def _erase_dependents(scope: Scope, numbers: Set[int]) -> None:
    """Erase a deleted source's words from its dependents, which remain and report themselves stale."""
    found = dependents.anchored(scope, [*map(source_anchor, numbers)], with_retired=True)
    copies = Dependent.objects.filter(pk__in=[dependent.pk for dependent in found if dependent.kind == Kind.DOCUMENT])
    holdings.release(scope, copies, changes.WITHDRAWN)
    for dependent in (dependent for dependent in found if dependent.kind != Kind.DOCUMENT):
        erased = {"basis": Basis(), "sources": [], "is_withdrawn": True}
        Dependent.objects.filter(pk=dependent.pk).update(**erased, owner=dependent.keeper_id or dependent.owner_id)
        dependent.anchors.exclude(key__in=dependent.via).delete()


@jobs.handles(ERASE)
def erase_again(tenant: str, subjects: list[str]) -> None:
    """Erase deleted sources a second time, in case a run that had already read one has stored its words since."""
    if Job.objects.filter(tenant=tenant, kind=TRACE.name).exclude(state=Job.State.PARKED).exists():
        # The deletion's own may be among them, and it needs the dependents to see whom to tell.
        raise jobs.Postponed("Waiting for changes to be traced.", until=timezone.now() + purging.GRACE)
    erase_uses(open_graph(system_scope(tenant)), {int(subject) for subject in subjects})
    purging.compact_soon()

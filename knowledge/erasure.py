"""Erasing sources: documents, and people's edits of the graph.

1. `erase_sources` deletes their rows, so that nobody can read them or anything that draws on them.
2. The deletion's Change is traced, which tells whoever relied on them, and then `impact.erasure` erases those uses.
3. An ERASE job does that once more later, for whatever was being written meanwhile, and compacts the stores.
"""

from collections.abc import Iterable, Mapping, Sequence

from django.utils import timezone

from infra import jobs
from knowledge.changes import WITHDRAWN, mark, trace_later
from knowledge.claims import Reading
from knowledge.jobs import APPLY_CORRECTION, ERASE
from knowledge.models import Change, Correction, Extraction
from tenants import grants, grounds, purging
from tenants.models import Resource, Visibility
from tenants.scope import Scope


def erase_sources(
    scope: Scope, *, documents: Mapping[Resource, str] = {}, corrections: Sequence[Correction] = ()
) -> None:
    """`documents` are resources with their documents' ids. Edits of the graph that rest on any of these go too."""
    deletions = {
        resource: Change(
            kind=Change.Kind.DELETION,
            summary=WITHDRAWN,
            document_id=id,
            is_public=resource.visibility == Visibility.ORG,
        )
        for resource, id in documents.items()
    }
    for correction in corrections:
        is_public = grounds.visibility_of(correction.resource) == Visibility.ORG
        deletions[correction.resource] = Change(
            kind=Change.Kind.EDIT, summary="A correction was undone.", nodes=correction.nodes, is_public=is_public
        )
    added = [str(one.resource.number) for one in corrections if one.action == Correction.Action.ADD]
    jobs.enqueue(APPLY_CORRECTION, scope.tenant, added)
    _record(scope, deletions)
    grants.delete_resources(scope, Resource.objects.filter(pk__in=[resource.pk for resource in deletions]))
    erase_again_later(scope, [resource.number for resource in deletions])
    if orphans := Correction.objects.filter(resource__in=grounds.groundless(scope)).select_related("resource"):
        erase_sources(scope, corrections=list(orphans))


def erase_again_later(scope: Scope, numbers: Iterable[int]) -> None:
    jobs.enqueue(ERASE, scope.tenant, dict.fromkeys(map(str, numbers), 1), at=timezone.now() + purging.GRACE)


def _record(scope: Scope, deletions: Mapping[Resource, Change]) -> None:
    readings = Extraction.objects.filter(resource__in=list(deletions)).values_list("pk", "reading")
    stated = {pk: _marks(Reading.from_json(data)) for pk, data in readings.iterator()}
    for resource, change in deletions.items():
        change.organization, change.author, change.effective_at = scope.organization, scope.member, timezone.now()
        change.source, change.withdrawn = resource.number, stated.get(resource.pk, [])
    trace_later(scope, [change.uid for change in Change.objects.bulk_create(deletions.values())])


def _marks(reading: Reading) -> list[str]:
    ends = ((c, c.subject.readings() or [c.subject], c.object.readings() or [c.object]) for c in reading.claims)
    return sorted(
        {mark(s.id, claim.predicate, o.id) for claim, subjects, objects in ends for s in subjects for o in objects}
    )

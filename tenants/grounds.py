"""Resources that derive from others, such as a person's edit of a fact.

They have no audience of their own. Whoever may read what they draw on may read them, now and after any change of
sharing, and they are erased with it.
"""

from collections.abc import Collection, Iterable

from django.db import transaction
from django.db.models import QuerySet

from tenants import grants
from tenants.grants import Audience
from tenants.models import Ground, Resource, Visibility
from tenants.scope import Scope


@transaction.atomic
def create_derived(scope: Scope, grounds: Iterable[Collection[int]]) -> Resource:
    """`grounds` has, for each thing that it draws on, the numbers of the sources that state that thing."""
    [resource] = grants.create_resources(scope, 1, Audience(), owner=scope.member)
    for sources in {frozenset(ids) for numbers in grounds for ids in _flattened(scope, numbers)}:
        resource.grounds.create().sources.set(sources)
    return resource


def _flattened(scope: Scope, numbers: Collection[int]) -> list[list[int]]:
    """A reader is checked one level deep, so a source that is itself derived brings its own grounds along."""
    sources = scope.organization.resources.filter(number__in=numbers).order_by("number")
    if direct := list(sources.filter(grounds=None).values_list("pk", flat=True)):
        return [direct]
    if (derived := sources.first()) is None:  # deleted just now
        return [[]]
    return [[derived.pk], *(list(ground.sources.values_list("pk", flat=True)) for ground in derived.grounds.all())]


def groundless(scope: Scope) -> QuerySet[Resource]:
    """Return the resources that draw on something whose every source is deleted. Nobody can read them."""
    empty = Ground.objects.filter(resource__organization=scope.organization, sources=None)
    return Resource.objects.filter(pk__in=empty.values("resource"))


def visibility_of(resource: Resource) -> Visibility:
    """Return the visibility of the most restricted thing that the resource draws on."""
    widest_first = list(Visibility)
    levels = [widest_first.index(Visibility(resource.visibility))]
    for ground in resource.grounds.all():
        shared = set(ground.sources.values_list("visibility", flat=True)) or {Visibility.PRIVATE}
        levels.append(min(widest_first.index(Visibility(visibility)) for visibility in shared))
    return widest_first[max(levels)]

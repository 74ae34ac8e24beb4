"""Saving and finding dependents.

One that derives from others takes a copy of their bases, so refreshing a cached rule does not make fresh an action
that was prepared under the old one. It also keeps their ids, to explain how a change reaches it.
"""

from collections.abc import Collection, Iterable, Sequence

from django.db import transaction

from impact.models import Anchor, Dependent
from impact.reliance.basis import Basis, source_anchor
from infra.batches import batched
from tenants import grants
from tenants.scope import Scope

_LOOKUP_SIZE = 5000


def create(scope: Scope, dependent: Dependent, parents: Sequence[Dependent] = ()) -> Dependent:
    """Save a dependent with its parents' bases. Call it in the transaction that saves the answer, plan or the like."""
    for parent in parents:
        dependent.basis |= parent.basis
        dependent.is_withdrawn |= parent.is_withdrawn
    dependent.organization = scope.organization
    dependent.via = list(dict.fromkeys([*dependent.via, *(parent.uid for parent in parents)]))
    dependent.sources = sorted({*dependent.sources, *dependent.basis.sources})
    dependent.save()
    _anchor(dependent)
    return dependent


@transaction.atomic
def replace(scope: Scope, dependent: Dependent, parents: Sequence[Dependent] = ()) -> Dependent:
    """Save a dependent in place of any that has the same id."""
    grants.lock(scope)
    Dependent.objects.of(scope).filter(uid=dependent.uid).delete()
    return create(scope, dependent, parents)


def _anchor(dependent: Dependent) -> None:
    keys = {*dependent.basis.anchors, *dependent.via}
    keys |= {source_anchor(dependent.repeats.source)} if dependent.repeats else set()
    Anchor.objects.bulk_create(Anchor(dependent=dependent, key=key) for key in keys)


def store_traced(scope: Scope, found: Sequence[Dependent]) -> None:
    """Save what tracing learned of these dependents, unless one was replaced, retired or deleted meanwhile."""
    for dependent in found:
        if dependent.pk is None:  # a document is a dependent only once it is found to repeat something
            replace(scope, dependent)
        elif Dependent.objects.filter(pk=dependent.pk, is_retired=False).update(
            basis=dependent.basis, reported=dependent.reported
        ):
            dependent.anchors.all().delete()
            _anchor(dependent)


def extended(scope: Scope, dependent: Dependent, more: Basis) -> list[Dependent]:
    """Return unsaved copies of a dependent and of all that derive from it, with `more` added to each basis."""
    found, frontier = {dependent.uid: dependent}, [dependent.uid]
    while frontier:
        met = {child.uid: child for child in anchored(scope, frontier) if child.uid not in found}
        found, frontier = found | met, list(met)
    # Its visibility stays as it was: reasons that a reader may not see are withheld one by one.
    return [each.copy_with(basis=each.basis | more) for each in found.values()]


def own(scope: Scope, ids: Iterable[str]) -> list[Dependent]:
    """Return the reader's own and shared dependents with these ids. Check their sources before showing them."""
    rows = Dependent.objects.own(scope)
    return [dependent for batch in batched(ids, _LOOKUP_SIZE) for dependent in rows.filter(uid__in=batch)]


def get(scope: Scope, id: str) -> Dependent | None:
    return Dependent.objects.own(scope).filter(uid=id).first()


def anchored(scope: Scope, keys: Collection[str], *, with_retired: bool = False) -> list[Dependent]:
    """Return the dependents that have any of these anchor keys, whoever owns them, oldest first."""
    everyones = Dependent.objects.of(scope) if with_retired else Dependent.objects.of(scope).filter(is_retired=False)
    holding_keys = (Anchor.objects.filter(key__in=batch).values("dependent") for batch in batched(keys, _LOOKUP_SIZE))
    found = {dependent.pk: dependent for ids in holding_keys for dependent in everyones.filter(pk__in=ids)}
    return [found[pk] for pk in sorted(found)]


def retire(scope: Scope, id: str) -> None:
    Dependent.objects.own(scope).filter(uid=id).update(is_retired=True)

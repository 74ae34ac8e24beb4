"""The base of every record that draws on documents: a memory, a task, a verdict, a case and so on."""

from collections.abc import Iterable
from copy import copy
from typing import Any, Self, TypeVar

from django.db import models
from django.utils import timezone

from infra.cypher import Bitmap
from infra.errors import Unavailable
from infra.ids import new_id
from knowledge import fields  # noqa: F401 - it registers the lookups on `sources`
from tenants.models import Member, Organization
from tenants.scope import Scope

D = TypeVar("D", bound="Derived")


class DerivedQuerySet(models.QuerySet[D]):
    def of(self, scope: Scope) -> Self:
        """The organisation's, whoever may see them."""
        if scope.organization.awaits_records:
            raise Unavailable("This organisation is being upgraded. Try again shortly.", code="graph_migrating")
        return self.filter(organization=scope.organization)

    def own(self, scope: Scope) -> Self:
        """Without those that are another member's own. The caller checks their sources before it shows any."""
        found = self.of(scope)
        return found.filter(models.Q(owner=None) | models.Q(owner=scope.member)) if scope.member else found

    def visible_to(self, scope: Scope) -> Self:
        return self.own(scope).filter(sources__all_in=scope.readable)

    def drawing_on(self, scope: Scope, numbers: Iterable[int]) -> Self:
        return self.of(scope).filter(sources__any_in=Bitmap(numbers))


class Derived(models.Model):
    """It is visible only to readers of all its sources and, if it has an owner, only to them."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+")
    # Often made from what the record is about, so that a step which is repeated after a crash adds nothing.
    uid = models.CharField("id", max_length=32, default=new_id, editable=False)
    created_at = models.DateTimeField(default=timezone.now)
    owner = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    # Resource numbers, not keys: a record must stay hidden between a source's deletion and its own erasure.
    sources = models.JSONField(default=list)

    objects = DerivedQuerySet.as_manager()

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["organization", "uid"], name="one_%(class)s_id")]

    def __str__(self) -> str:
        return self.uid

    def copy_with(self, **changes: Any) -> Self:
        """Nothing is saved."""
        changed = copy(self)
        for name, value in changes.items():
            setattr(changed, name, value)
        return changed

"""Who may read a source's documents."""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from ingestion import enrichment
from sources.connectors.base import Connector, Entry
from sources.models import Item, Source
from sources.problems import Refused, asking
from tenants import grants
from tenants.grants import Audience
from tenants.mirrors import NOBODY, Readers
from tenants.models import Member, Visibility
from tenants.scope import Scope


def chosen(source: Source) -> Audience:
    """For a source whose own permissions are not mirrored."""
    if source.visibility == Visibility.GROUPS:
        return Audience.of_groups(source.organization.groups.filter(uid__in=source.group_ids))
    return Audience(Visibility(source.visibility))


def owner(source: Source) -> Member | None:
    """An owner can always read a document, so only a private source's documents have one."""
    return source.connected_by if source.visibility == Visibility.PRIVATE else None


def read(connector: Connector, entry: Entry) -> tuple[Readers, str]:
    """Its readers, and a problem if they cannot be read, in which case it has none."""
    try:
        with asking():
            return connector.readers(entry), ""
    except Refused as refusal:
        return NOBODY, f"Its permissions could not be read, so nobody may read it here. {refusal.message}"


def give(scope: Scope, documents: Collection[int] | QuerySet[Item, int], audience: Audience) -> None:
    """By their primary keys. The files in an archive go with it."""
    is_theirs = Q(document__in=documents) | Q(document__archive__in=documents)
    if resources := list(scope.resources().filter(is_theirs)):
        grants.share(scope, resources, audience)
        if audience.visibility == Visibility.ORG:
            enrichment.request(scope, [resource.number for resource in resources])


def close(scope: Scope, items: QuerySet[Item]) -> None:
    """For those whose permissions can no longer be seen."""
    give(
        scope,
        items.exclude(document__resource__access_list=None).values_list("document", flat=True),
        Audience.of_list(None),
    )
    items.update(access_list=None)

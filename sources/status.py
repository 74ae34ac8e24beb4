"""How a source is doing, for its admins and for those who are answered from it."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from ingestion.models import Version
from sources import scheduling
from sources.models import Item, Source
from tenants.models import Mirror, Visibility
from tenants.scope import Scope

HIDDEN = "Something that you may not read"


class State(StrEnum):
    SYNCING = "syncing"
    READY = "ready"
    PAUSED = "paused"  # as the source has asked
    FAILED = "failed"
    NEEDS_CONFIRMATION = "needs_confirmation"  # of a mass deletion


@dataclass(frozen=True)
class Status:
    state: State
    listed: int
    stored: int
    due: int
    failed: int
    gone: int
    is_closed: bool  # its permissions are too old to grant anything


@dataclass(frozen=True)
class FailedItem:
    path: str
    url: str
    remedy: str


def of(source: Source) -> Status:
    counts = source.items.aggregate(
        listed=Count("pk"),
        stored=Count("document"),
        due=Count("pk", filter=Q(is_due=True)),
        failed=Count("pk", filter=_HAS_FAILED),
        gone=Count("pk", filter=Q(is_gone=True)),
    )
    now = timezone.now()
    is_listing = source.started_at or (source.next_at and source.next_at <= now)
    if source.paused_until and source.paused_until > now:
        state = State.PAUSED
    elif source.error_code and not is_listing:
        state = State.FAILED
    elif is_listing or counts["due"]:
        state = State.SYNCING
    else:
        state = State.NEEDS_CONFIRMATION if counts["gone"] else State.READY
    is_closed = bool(source.listed_at) and Mirror.objects.filter(uid=source.uid, valid_until__lte=now).exists()
    return Status(state, **counts, is_closed=is_closed and source.visibility == Visibility.SOURCE)


_HAS_FAILED = ~Q(problem="") | Q(document__latest__status=Version.Status.FAILED)


def failed_items(source: Source) -> QuerySet[Item]:
    return source.items.filter(_HAS_FAILED).select_related("document__latest", "source").order_by("-pk")


def shown(scope: Scope, items: Collection[Item]) -> list[FailedItem]:
    """An admin is not told the name of what they may not read at the source."""
    own_lists = set(
        scope.access_lists().filter(pk__in=[item.access_list_id for item in items]).values_list("pk", flat=True)
    )

    def show(item: Item) -> FailedItem:
        latest = item.document and item.document.latest
        remedy = item.problem or (latest.error_message if latest else "")
        if item.access_list_id in own_lists or _is_among_the_chosen(scope, item.source):
            return FailedItem(item.path, item.entry["url"], remedy)
        return FailedItem(HIDDEN, "", remedy)

    return [show(item) for item in items]


def _is_among_the_chosen(scope: Scope, source: Source) -> bool:
    if source.visibility == Visibility.GROUPS:
        return scope.person.groups.filter(uid__in=source.group_ids).exists()
    is_own = source.visibility == Visibility.PRIVATE and source.connected_by_id == scope.member_id
    return is_own or source.visibility == Visibility.ORG


def trouble(source: Source) -> str:
    """What its admins should be told. Nothing if it has passed."""
    if gone := source.items.filter(is_gone=True).count():
        return f"{gone:,} of the documents of {source.name} are gone from it. They are kept until an admin agrees."
    return source.error_code and f"{source.name} keeps failing to sync. {source.error_message}"


def lags(scope: Scope, numbers: Collection[int]) -> list[str]:
    """A sentence for each source of these documents that is behind."""
    is_cited = Q(document__resource__number__in=numbers) | Q(document__members__resource__number__in=numbers)
    items = Item.objects.filter(is_cited, source__organization=scope.organization).select_related(
        "source", "document__latest"
    )
    said = []
    for item in items if numbers else ():
        source, latest = item.source, item.document and item.document.latest
        since = source.synced_at or source.created_at
        if latest and (item.problem or item.is_gone):
            what = "is no longer at its source" if item.is_gone else "could not be synced"
            said.append(f"{item.path} {what}. The text used is that of {latest.created_at:%-d %B %Y}.")
        elif source.failures or timezone.now() - since > 3 * scheduling.interval(source):
            said.append(f"{source.name} has not been synced since {since:%-d %B %Y, %H:%M} UTC, so this may be behind.")
    return list(dict.fromkeys(said))

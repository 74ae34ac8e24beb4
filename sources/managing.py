"""Connecting, changing and removing sources. All of it is for admins."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from infra import jobs
from infra.errors import Conflict, Forbidden, Invalid, NotFound
from infra.ids import new_id
from ingestion.jobs import REREAD, weight
from ingestion.models import Document
from ingestion.paths import clean_path, is_clutter
from sources import audiences, connectors, pruning, scheduling
from sources.connecting import apply_settings, connected
from sources.connectors.base import Folder
from sources.models import Source
from sources.problems import asking
from tenants import audit, grants
from tenants.grants import Audience
from tenants.models import Mirror, Role, Visibility
from tenants.scope import Scope, system_scope

_MOST_SOURCES, _MOST_FOLDERS = 200, 500
_FOR_GOOD = datetime(9000, 1, 1, tzinfo=UTC)


def sources(scope: Scope) -> QuerySet[Source]:
    scope.require(Role.ADMIN, "see the sources")
    return scope.organization.sources.all()


def get_source(scope: Scope, id: str) -> Source:
    if source := sources(scope).filter(uid=id).first():
        return source
    raise NotFound("There is no such source.")


def try_out(scope: Scope, *, kind: str, settings: Mapping[str, Any], id: str = "") -> list[Folder]:
    """Test a connection without saving anything, and return what there is to choose from."""
    scope.require_write(Role.ADMIN, "connect sources")
    source = get_source(scope, id) if id else Source(kind=kind, settings={})
    apply_settings(source, settings)
    source.pk, source.uid = None, new_id()
    with connected(source) as connector, asking():
        try:
            return sorted(connector.folders(), key=lambda folder: folder.name.casefold())[:_MOST_FOLDERS]
        finally:
            connector.finish()


def connect(
    scope: Scope, *, kind: str, name: str, settings: Mapping[str, Any], audience: Audience | None, minutes: int = 60
) -> Source:
    """Without an audience, its documents have the readers that they have at the source."""
    scope.require_write(Role.ADMIN, "connect sources")
    source = Source(organization=scope.organization, kind=kind, settings={}, connected_by=scope.member, minutes=minutes)
    apply_settings(source, settings)
    with transaction.atomic():
        grants.lock(scope)
        if sources(scope).count() >= _MOST_SOURCES:
            raise Conflict(f"An organisation may have up to {_MOST_SOURCES} sources. Remove one first.")
        source.name = _free_name(scope, name)
        _set_audience(scope, source, audience)
        scheduling.plan(scope, source)
        audit.record(scope, "source.connected", source.uid, kind=kind, visibility=source.visibility)
    return source


def change(
    scope: Scope,
    id: str,
    *,
    settings: Mapping[str, Any] | None = None,
    minutes: int | None = None,
    **sharing: Audience | None,
) -> Source:
    """Give `audience` to change who may read its documents. It is synced again at once."""
    scope.require_write(Role.ADMIN, "change sources")
    draft = get_source(scope, id)
    apply_settings(draft, settings or {})  # before the lock, since it looks names up
    with transaction.atomic():
        grants.lock(scope)
        source = get_source(scope, id)
        if (vendor := draft.settings.get("vendor", "")) != source.settings.get("vendor", ""):
            _tie(scope, source, vendor)
        source.settings, source.sealed_credentials, source.snapshot = draft.settings, draft.sealed_credentials, ""
        source.minutes, source.paused_until = minutes or source.minutes, None
        if "audience" in sharing:
            _reshare(scope, source, sharing["audience"])
        scheduling.plan(scope, source)
        audit.record(scope, "source.changed", source.uid, visibility=source.visibility)
    return source


@transaction.atomic
def sync(scope: Scope, id: str) -> Source:
    scope.require_write(Role.ADMIN, "sync sources")
    grants.lock(scope)
    scheduling.sync_now(scope, source := get_source(scope, id))
    return source


@transaction.atomic
def confirm_deletions(scope: Scope, id: str) -> Source:
    scope.require_write(Role.ADMIN, "confirm deletions")
    grants.lock(scope)
    gone = (source := get_source(scope, id)).items.filter(is_gone=True)
    audit.record(scope, "source.deletions_confirmed", source.uid, documents=gone.count())
    pruning.delete(system_scope(scope.tenant), gone)
    return source


@transaction.atomic
def remove(scope: Scope, id: str, *, keep_documents: bool) -> None:
    """Documents that are kept become ordinary ones, with the readers that they have now."""
    scope.require_write(Role.ADMIN, "remove sources")
    grants.lock(scope)
    source = get_source(scope, id)
    mirror = Mirror.objects.filter(uid=source.uid)
    if keep_documents:
        if source.visibility == Visibility.SOURCE:
            # Nobody could read or delete these again.
            is_open = mirror.filter(valid_until__gt=timezone.now()).exists()
            if not is_open and source.items.exclude(document=None).exists():
                raise Conflict(
                    "Its permissions are out of date, so nobody could read what is kept. Sync it, or delete them."
                )
            pruning.delete(system_scope(scope.tenant), source.items.filter(access_list=None))
        _documents(source).update(is_synced=False)
        mirror.update(valid_until=_FOR_GOOD)
    else:
        pruning.delete(system_scope(scope.tenant), source.items.all())
        mirror.delete()
    grants.access_changed(scope)
    audit.record(scope, "source.removed", source.uid, kept=keep_documents)
    source.delete()


def _documents(source: Source) -> QuerySet[Document]:
    own = source.items.values("document")
    return Document.objects.filter(Q(pk__in=own) | Q(archive__in=own))


def _free_name(scope: Scope, name: str) -> str:
    name = clean_path(name)
    if len(name) > 100 or is_clutter(name):
        raise Invalid("A source's name takes up to 100 characters, and does not begin with a dot.")
    for taken in sources(scope).values_list("name", flat=True):
        if f"{name}/".startswith(f"{taken}/") or taken.startswith(f"{name}/"):
            raise Conflict(f"There is already a source named {taken}. Choose another name.")
    return name


def _set_audience(scope: Scope, source: Source, audience: Audience | None) -> None:
    if audience:
        source.visibility, source.group_ids = audience.visibility, [group.uid for group in audience.groups]
    elif connectors.of_kind(source.kind).has_permissions:
        source.visibility, source.group_ids = Visibility.SOURCE, []
        scope.organization.mirrors.get_or_create(uid=source.uid, defaults={"valid_until": timezone.now()})
    else:
        said = "This kind of source has no permissions of its own, so choose who may read it"
        raise Invalid(f"{said}: set visibility to org, groups or private.", code="choose_audience")


def _reshare(scope: Scope, source: Source, audience: Audience | None) -> None:
    before = None if source.visibility == Visibility.SOURCE else audiences.chosen(source)
    if audience == before:
        return
    if source.visibility in (Visibility.PRIVATE, Visibility.SOURCE) and source.connected_by_id != scope.member_id:
        raise Forbidden("Only the admin who connected this source can change who reads it. Connect it afresh instead.")
    _set_audience(scope, source, audience)
    everyone = system_scope(scope.tenant)
    if source.visibility == Visibility.PRIVATE:
        source.connected_by = scope.member
    everyone.resources().filter(document__in=_documents(source)).update(owner=audiences.owner(source))
    source.items.update(access_list=None)
    audiences.give(everyone, source.items.values_list("document", flat=True), audience or Audience.of_list(None))


def _tie(scope: Scope, source: Source, vendor: str) -> None:
    (tied := _documents(source)).update(vendor=vendor)
    jobs.enqueue(
        REREAD, scope.tenant, {str(number): weight(0) for number in tied.values_list("resource__number", flat=True)}
    )

"""Connecting sources, and watching them sync."""

from dataclasses import dataclass
from typing import Any, get_args, get_origin

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from companymind.api.sources import MOST_MINUTES
from companymind.web.base import action, back, cleaned, go, page, paged, posted, show
from companymind.web.documents import chosen_audience
from infra.errors import Invalid
from sources import connectors, managing, status
from sources.connecting import secret_fields
from sources.connectors.base import Connector, Folder
from sources.models import Source
from tenants import groups
from tenants.grants import Audience
from tenants.models import Role, Visibility
from tenants.scope import Scope


class ScheduleForm(forms.Form):
    minutes = forms.IntegerField(min_value=1, max_value=MOST_MINUTES, label="Minutes between syncs")


@dataclass(frozen=True)
class Field:
    """One of a connector's options, for its form."""

    name: str
    label: str
    help: str
    value: object
    is_required: bool
    is_secret: bool
    choices: tuple[str, ...]


def _fields(kind: type[Connector], source: Source | None) -> list[Field]:
    secret, saved = secret_fields(kind), source.settings if source else {}
    return [
        Field(
            name,
            field.title or name,
            field.description or "",
            "" if name in secret else saved.get(name, "" if field.is_required() else field.default),
            field.is_required() and not (source and name in secret),
            name in secret,
            get_args(field.annotation),
        )
        for name, field in kind.Options.model_fields.items()
        if get_origin(field.annotation) not in (list, dict)
    ]


def _form(scope: Scope, kind: str, source: Source | None = None) -> dict[str, Any]:
    connector = connectors.of_kind(kind)
    chosen = source.settings.get(connector.folders_field, []) if source else []
    return {
        "kind": kind,
        "label": connector.label,
        "guide": connector.guide,
        "has_permissions": connector.has_permissions,
        "fields": _fields(connector, source),
        "folders": [Folder(id, id) for id in chosen],
        "chosen": chosen,
        "groups": groups.groups(scope),
    }


def _settings(request: HttpRequest) -> dict[str, Any]:
    kind = connectors.of_kind(posted(request, "kind"))
    given: dict[str, Any] = {field.name: posted(request, f"setting-{field.name}") for field in _fields(kind, None)}
    return given | ({kind.folders_field: request.POST.getlist("folder")} if kind.folders_field else {})


def _audience(request: HttpRequest, scope: Scope) -> Audience | None:
    if not (visibility := posted(request, "visibility")):
        raise Invalid("Choose who may read its documents.")
    return None if visibility == Visibility.SOURCE else chosen_audience(request, scope)


@page
def listing(request: HttpRequest, scope: Scope) -> HttpResponse:
    found = [(source, status.of(source)) for source in managing.sources(scope).order_by("name")]
    labels = {kind: connectors.of_kind(kind).label for kind in connectors.KINDS}
    is_syncing = any(now.state == status.State.SYNCING for _, now in found)
    rows = [(source, now, labels[source.kind]) for source, now in found]
    return show(request, "sources/list", rows=rows, kinds=labels, is_syncing=is_syncing)


@page
def new(request: HttpRequest, scope: Scope) -> HttpResponse:
    scope.require(Role.ADMIN, "connect sources")
    return show(request, "sources/new", **_form(scope, request.GET.get("kind", "git")))


@page
def source(request: HttpRequest, scope: Scope, id: str) -> HttpResponse:
    found = managing.get_source(scope, id)
    failed = paged(request, status.failed_items(found))
    shown = {"source": found, "status": status.of(found), "page": failed, "failures": status.shown(scope, list(failed))}
    return show(request, "sources/source", **shown, **_form(scope, found.kind, found))


@action
def try_out(request: HttpRequest, scope: Scope) -> HttpResponse:
    chosen = request.POST.getlist("folder")
    try:
        found = managing.try_out(scope, kind=posted(request, "kind"), settings=_settings(request), id=posted(request))
    except Invalid as refusal:
        return show(
            request,
            "sources/folders",
            problem=refusal.message,
            folders=[Folder(id, id) for id in chosen],
            chosen=chosen,
        )
    found += [Folder(id, id) for id in chosen if id not in {folder.id for folder in found}]
    return show(request, "sources/folders", is_connected=True, folders=found, chosen=chosen)


@action
def save(request: HttpRequest, scope: Scope) -> HttpResponse:
    given = {
        "settings": _settings(request),
        "audience": _audience(request, scope),
        **cleaned(ScheduleForm(request.POST)),
    }
    if id := posted(request):
        saved = managing.change(scope, id, **given)
    else:
        saved = managing.connect(scope, kind=posted(request, "kind"), name=posted(request, "name"), **given)
    return go(request, reverse("source", args=[saved.uid]))


@action
def sync(request: HttpRequest, scope: Scope) -> HttpResponse:
    managing.sync(scope, posted(request))
    return back(request)


@action
def confirm_deletions(request: HttpRequest, scope: Scope) -> HttpResponse:
    managing.confirm_deletions(scope, posted(request))
    return back(request, "Deleted, with every version.")


@action
def remove(request: HttpRequest, scope: Scope) -> HttpResponse:
    if (choice := posted(request, "documents")) not in ("keep", "delete"):
        raise Invalid("Choose whether to keep its documents.")
    managing.remove(scope, posted(request), keep_documents=choice == "keep")
    messages.success(request, f"Removed. Its documents were {'kept' if choice == 'keep' else 'deleted'}.")
    return redirect("sources")

"""A folder's page: who may read it, and renaming it."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from companymind.web.base import action, back, page, posted, show
from companymind.web.documents import chosen_audience, listed
from infra.errors import Invalid
from ingestion import documents, finding, folders, moves, sharing
from ingestion.paths import clean_path
from tenants import groups
from tenants.scope import Scope


@page
def folder(request: HttpRequest, scope: Scope) -> HttpResponse:
    if not (path := request.GET.get("path")):
        return redirect("documents")
    path, text = clean_path(path), request.GET.get("q", "").strip()
    contents = folders.starting_with(documents.documents(scope), f"{path}/").order_by("path")
    return show(
        request,
        "documents/folder",
        path=path,
        audience=sharing.folder_audience(scope, path),
        groups=groups.groups(scope),
        q=text,
        subfolders=[] if text else finding.subfolders(scope, path),
        **listed(request, scope, contents if text else folders.directly_in(contents, path), text),
    )


@action
def share(request: HttpRequest, scope: Scope) -> HttpResponse:
    if (audience := chosen_audience(request, scope)) is None:
        raise Invalid("Choose who may read it.")
    changed = sharing.share_folder(scope, posted(request, "path"), audience)
    return back(request, f"Saved. It changed who may read {changed:,} of its documents, and holds for new ones.")


@action
def move(request: HttpRequest, scope: Scope) -> HttpResponse:
    moves.move_folder(scope, posted(request, "path"), to := posted(request, "to"))
    messages.success(request, "Moved. Every document keeps its readers and its history.")
    return redirect(f"{reverse('folder')}?{urlencode({'path': to})}")

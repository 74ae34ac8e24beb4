"""Uploading, reading, sharing and deleting documents."""

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect

from agents import tools
from companymind.web.base import action, back, cleaned, is_partial, page, paged, posted, show
from companymind.web.graph import fact_row
from impact import review
from impact.reports import ChangeOut
from infra.errors import Conflict, Invalid
from ingestion import documents, excerpts, finding, moves, rereading, sharing, uploads
from ingestion.lookalikes import ChooseDocument
from ingestion.models import Document, Version
from ingestion.paths import clean_path, is_clutter
from ingestion.progress import progress
from ingestion.versions import Upload
from knowledge import changes
from knowledge.graph import exploring, notes
from knowledge.schema import open_graph
from tenants import grants, groups, organizations
from tenants.grants import Audience
from tenants.models import Role, Visibility
from tenants.scope import Scope

_PAGE_LENGTH = 30_000  # characters
_CONTEXT = 2_000  # on each side of a quote
_STATUSES = {"reading": Version.UNFINISHED, "attention": (Version.Status.PARTIAL, Version.Status.FAILED)}


class PlaceForm(forms.Form):
    version = forms.IntegerField(min_value=1, max_value=10**9, required=False)
    start = forms.IntegerField(min_value=0, max_value=10**12, required=False)
    end = forms.IntegerField(min_value=0, max_value=10**12, required=False)
    page = forms.IntegerField(min_value=1, max_value=10**6, required=False)
    at = forms.IntegerField(min_value=0, max_value=10**12, required=False)


class AudienceForm(forms.Form):
    visibility = forms.ChoiceField(choices=Visibility.choices, required=False)


def chosen_audience(request: HttpRequest, scope: Scope) -> Audience | None:
    visibility = cleaned(AudienceForm(request.POST))["visibility"]
    if visibility != Visibility.GROUPS:
        return Audience(Visibility(visibility)) if visibility else None
    if not (chosen := request.POST.getlist("group")):
        raise Invalid("Tick at least one group, or choose another audience.")
    return Audience(Visibility.GROUPS, groups.get_groups(scope, chosen))


@page
def listing(request: HttpRequest, scope: Scope) -> HttpResponse:
    readable, text, status = documents.documents(scope), request.GET.get("q", "").strip(), request.GET.get("status")
    found = readable.filter(latest__status__in=_STATUSES[status]) if status in _STATUSES else readable
    total, reading = readable.count(), readable.filter(latest__status__in=Version.UNFINISHED).count()
    return show(
        request,
        "documents/list",
        **listed(request, scope, found.order_by("-latest_id"), text),
        subfolders=[] if text or status else finding.subfolders(scope),
        q=text,
        status=status,
        total=total,
        read=total - reading,
        progress=progress(scope),
        groups=groups.groups(scope),
    )


def listed(request: HttpRequest, scope: Scope, among: QuerySet[Document], text: str) -> dict[str, object]:
    """One page of these documents, or of those among them that the text finds, each with the statement that fits."""
    if not text:
        shown = paged(request, among)
        return {"page": shown, "rows": [(document, None) for document in shown]}
    found = finding.matching(scope, among, text)
    shown = paged(request, list(found))
    by_key = among.in_bulk(list(shown))
    return {"page": shown, "rows": [(by_key[pk], found[pk]) for pk in shown if pk in by_key]}


@action
def upload(request: HttpRequest, scope: Scope) -> HttpResponse:
    """The page's script sends one file at a time, with its path in the folder that was dropped."""
    files, path = request.FILES.getlist("file"), posted(request, "path")
    if not files:
        raise Invalid("Choose a file first.")
    if "in_folder" in request.POST and is_clutter(clean_path(path)):
        return JsonResponse({"outcome": "skipped"})
    for file in files:
        uploads.require_size(file.size or 0)
    choice = posted(request, "version_of")
    id = "" if choice == "new" else choice
    sent = [Upload(path or file.name or "", file.read(), document=id, is_unrelated=choice == "new") for file in files]
    try:
        receipts = uploads.upload(scope, sent, chosen_audience(request, scope))
    except ChooseDocument as question:
        if not is_partial(request):
            raise Conflict(f"{question.doubt} Publish it on that document's page, or rename the file.") from None
        return JsonResponse({"outcome": "waiting", "doubt": question.doubt, "choices": _choices(question)})
    is_changed = any(receipt.changed for receipt in receipts)
    readers = "; ".join(dict.fromkeys(str(Audience.of(receipt.document.resource)) for receipt in receipts))
    if is_partial(request):
        return JsonResponse({"outcome": "stored" if is_changed else "unchanged", "readers": readers})
    done = "Uploaded." if is_changed else "Nothing changed: that is the version we already have."
    return back(request, f"{done} Readable by {readers}.")


def _choices(question: ChooseDocument) -> dict[str, str]:
    choices = {
        document.uid: f"A new version of {document.path}, for {Audience.of(document.resource)}"
        for document in question.choices
    }
    return choices | ({"new": f"A separate document, for {question.new_audience}"} if question.new_audience else {})


@page
def document(request: HttpRequest, scope: Scope, id: str) -> HttpResponse:
    found = documents.get_document(scope, id)
    tabs = {"text": _text, "facts": _facts, "versions": _versions, "sharing": _sharing}
    tab = chosen if (chosen := request.GET.get("tab", "")) in tabs else "text"
    may_edit = grants.may_edit(scope, found.resource)
    context: dict[str, object] = {"version": found.current or found.latest, "readers": Audience.of(found.resource)}
    context |= tabs[tab](request, scope, found)
    return show(
        request,
        f"documents/{tab}",
        document=found,
        tab=tab,
        may_reread=may_edit,
        may_edit=may_edit and not found.is_synced,
        may_share=grants.may_share(scope, found.resource) and not found.is_synced,
        **context,
    )


def _text(request: HttpRequest, scope: Scope, document: Document) -> dict[str, object]:
    place = cleaned(PlaceForm(request.GET))
    version = documents.get_version(scope, document.uid, place["version"])
    mark = range(place["start"] or 0, place["end"] or 0)
    start = max(0, mark.start - _CONTEXT) if place["at"] is None else place["at"]
    length = len(mark) + 2 * _CONTEXT if mark and is_partial(request) else _PAGE_LENGTH
    try:
        excerpt = excerpts.excerpt(version, start=start, length=min(length, _PAGE_LENGTH), mark=mark)
    except Conflict as unread:
        return {"version": version, "unread": unread.message}
    members = paged(request, documents.contents(scope, document)) if version.format == "zip" else None
    return {"version": version, "excerpt": excerpt, "page": members, "mark": mark}


@page
def page_picture(request: HttpRequest, scope: Scope, id: str) -> HttpResponse:
    place = cleaned(PlaceForm(request.GET))
    version = documents.get_version(scope, id, place["version"])
    picture = excerpts.page_picture(version, place["page"] or 1, range(place["start"] or 0, place["end"] or 0))
    return HttpResponse(picture, content_type="image/png")


def _facts(request: HttpRequest, scope: Scope, document: Document) -> dict[str, object]:
    view = open_graph(scope)
    found = paged(request, exploring.stated_in(view, document.resource.number))
    return {
        "page": found,
        "rows": [fact_row(view, fact) for fact in found],
        "columns": notes.columns(view).get(document.resource.number, []),
        "doubts": len(review.waiting(view, path=document.path)),
        "pending": progress(scope).pending,
    }


def _versions(request: HttpRequest, scope: Scope, document: Document) -> dict[str, object]:
    found = paged(request, document.versions.select_related("uploaded_by__user").order_by("-number"))
    made = changes.changes(scope).filter(document_id=document.uid, version__in=[version.number for version in found])
    by_version = {change.version: ChangeOut.of(change) for change in made.order_by("-pk")}
    return {"page": found, "versions": [(version, by_version.get(version.number)) for version in found]}


def _sharing(request: HttpRequest, scope: Scope, document: Document) -> dict[str, object]:
    resource = document.resource
    return {
        "groups": groups.groups(scope),
        "members": organizations.members(scope).exclude(role=Role.VIEWER).exclude(pk=resource.owner_id or 0),
        "editors": list(resource.editors.all()),
    }


@action
def choose_role(request: HttpRequest, scope: Scope) -> HttpResponse:
    tools.invoke(scope, "set_column_role", {name: posted(request, name) for name in ("path", "header", "role")})
    return back(request, "Saved, for this table and for others with much the same headers.")


@action
def share(request: HttpRequest, scope: Scope) -> HttpResponse:
    if (audience := chosen_audience(request, scope)) is None:
        raise Invalid("Choose who may read it.")
    editors = organizations.get_members(scope, request.POST.getlist("editor"))
    shared = sharing.share_document(scope, posted(request), audience, editors)
    messages.success(request, "Saved. It holds from now on, in earlier answers too.")
    return back(request) if shared.resource.number in scope.readable else redirect("documents")


@action
def move(request: HttpRequest, scope: Scope) -> HttpResponse:
    moved = moves.move_document(scope, posted(request), posted(request, "path"))
    return back(request, f"Moved to {moved.path}. It is still readable by {Audience.of(moved.resource)}.")


@action
def read_again(request: HttpRequest, scope: Scope) -> HttpResponse:
    if id := posted(request):
        rereading.request_one(scope, id)
    else:
        rereading.request_all(scope)
    return back(request, "Being read again. A file that now reads differently gets a new version.")


@action
def delete(request: HttpRequest, scope: Scope) -> HttpResponse:
    documents.delete_document(scope, posted(request))
    messages.success(request, "Deleted, with every version.")
    return redirect("documents")

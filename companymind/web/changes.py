"""Changes, real and supposed, on one page."""

from datetime import date

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from agents import tools
from agents.tools.cases import shown_cases
from companymind.web.base import FOR_PEOPLE, action, back, cleaned, go, is_partial, page, paged, posted, show
from companymind.web.spread import Spread
from companymind.web.spreadsheets import spreadsheet
from impact import cases, previews, reports, upload_progress
from impact.reports import Impact
from infra.errors import CompanyMindError
from ingestion import documents, uploads
from ingestion.models import Document
from ingestion.progress import progress
from knowledge import changes
from knowledge.language.dates import read_moment, start_of
from knowledge.schema import open_graph
from tenants.scope import Scope


class VersionForm(forms.Form):
    file = forms.FileField()
    effective = forms.DateField(required=False, input_formats=["%Y-%m-%d"])

    def clean_effective(self) -> date | None:
        day: date | None = self.cleaned_data["effective"]
        try:
            return day and read_moment(day.isoformat())
        except ValueError as error:
            raise forms.ValidationError(f"{error}.") from None

    def upload_for(self, document: Document) -> uploads.Upload:
        data = cleaned(self)
        uploads.require_size(data["file"].size)
        day: date | None = data["effective"]
        return uploads.Upload(document.path, data["file"].read(), effective_at=start_of(day) if day else None)


@page
def listing(request: HttpRequest, scope: Scope) -> HttpResponse:
    found = changes.changes(scope).defer("edits", "facts", "nodes").order_by("-pk")
    with_cosmetic = "all" in request.GET
    shown = paged(request, found if with_cosmetic else found.filter(material=True))
    return show(request, "changes/list", page=shown, with_cosmetic=with_cosmetic)


@page
def change(request: HttpRequest, scope: Scope, id: str) -> HttpResponse:
    found = changes.get_change(scope, id)
    if is_partial(request):  # the page asks until there is more to show
        is_tracing = upload_progress.is_being_traced(scope, found)
        return HttpResponse(status=204, headers={} if is_tracing else {"HX-Refresh": "true"})
    view = open_graph(scope)
    impact = reports.impact(view, found)
    if "export" in request.GET:
        return _export(impact)
    spread = Spread(impact, shown_cases(view, list(cases.cases(scope).filter(change=found))))
    return show(request, "changes/change", impact=impact, spread=spread)


def _export(impact: Impact) -> HttpResponse:
    rows: list[tuple[object, ...]] = [
        (verdict.subject, verdict.rule, verdict.verdict, verdict.explanation, verdict.notice_by or "")
        for verdict in impact.verdicts
    ]
    for holder in impact.holders:
        why = f"{holder.was} Now: {holder.now}"
        rows.append((holder.name, holder.kind, holder.state, why, holder.harm.deadline or ""))
    return spreadsheet("impact", ("Who", "Rule or kind", "State", "Why", "Due"), rows)


def _supposed(request: HttpRequest, impact: Impact) -> HttpResponse:
    return show(request, "changes/change", impact=impact, spread=Spread(impact, []), candidate=impact.change)


@page
def removal(request: HttpRequest, scope: Scope) -> HttpResponse:
    try:
        impact = tools.invoke(scope, "what_if", {"remove": request.GET.get("remove", "")}).result.data
    except CompanyMindError as error:
        if error.code not in FOR_PEOPLE:
            raise
        messages.error(request, FOR_PEOPLE[error.code])
        return redirect("changes")
    return _supposed(request, impact)


@action
def try_version(request: HttpRequest, scope: Scope) -> HttpResponse:
    document = documents.get_document(scope, posted(request))
    return preview(request, scope, document, VersionForm(request.POST, request.FILES).upload_for(document))


def preview(request: HttpRequest, scope: Scope, document: Document, upload: uploads.Upload) -> HttpResponse:
    view = open_graph(scope)
    return _supposed(request, reports.of_preview(view, previews.of_version(view, document.uid, upload)))


@action
def publish(request: HttpRequest, scope: Scope) -> HttpResponse:
    document = documents.get_document(scope, posted(request))
    upload = VersionForm(request.POST, request.FILES).upload_for(document)
    if not uploads.replace_version(scope, document, upload).changed:
        return back(request, "Nothing changed: that is the version we already have.")
    return redirect(arrival_of(document))


def arrival_of(document: Document) -> str:
    return f"{reverse('arrival')}?id={document.uid}"


@page
def arrival(request: HttpRequest, scope: Scope) -> HttpResponse:
    """Waits for a document's latest version to be read and traced, and then leads to what came of it."""
    document = documents.get_document(scope, request.GET.get("id", ""))
    assert document.latest
    is_undecided = upload_progress.is_undecided(scope, document.latest)
    found = upload_progress.change_of(scope, document.latest)
    if upload_progress.is_being_traced(scope, found) if found else is_undecided:
        return show(request, "changes/arrival", document=document, is_read=bool(found), progress=progress(scope))
    if found:
        return go(request, reverse("change", args=[found.uid]))
    return go(request, f"{reverse('document', args=[document.uid])}?tab=versions")

"""Wording and addresses that many templates share."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django import template
from django.template.context import RequestContext
from django.template.defaulttags import CsrfTokenNode
from django.urls import reverse
from django.utils.html import format_html

from agents import waiting
from agents.outside import describing
from agents.tools import TOOLS
from companymind import demo
from companymind.web import proofs
from companymind.web.base import SHOWN_FOR
from impact.notices import inbox
from infra.errors import Unavailable
from ingestion.paths import folders_of
from ingestion.reading.passages import ROLES
from knowledge.evidence import Citation
from knowledge.links import page_of
from knowledge.vocabulary import PREDICATES, Family
from tenants import organizations
from tenants.models import Role
from tenants.scope import Scope

register = template.Library()
register.filter("chain", proofs.chain)
register.filter("outside_action", describing.action_name)
register.filter("waiting", waiting.count)
register.filter("chains", lambda proof: proofs.Chains.of(proof))

# The colour and the words of each state that a badge shows. One that is not listed is plain.
_TONES = {
    "good": "confirmed ready done allowed resolved fresh active current accepted",
    "busy": "syncing queued processing running approved executing claimed in_review scheduled",
    "warn": "draft suspected suggested partial pending conflict ambiguous unknown outcome_unknown stale open material "
    "review medium paused needs_confirmation",
    "bad": "failed impacted blocked high critical",
}
_WORDS = {
    "queued": "Waiting",
    "processing": "Reading",
    "partial": "Partly read",
    "pending": "Waits for approval",
    "executing": "Sending",
    "conflict": "Sources disagree",
    "not_found": "Nothing found",
    "impacted": "In breach",
    "no_dependency": "Not dependent",
    "review": "Needs review",
    "stale": "Out of date",
}


@register.filter
def may(scope: Scope, role: str) -> bool:
    return scope.allows(Role(role))


@register.filter
def memberships(scope: Scope) -> Any:
    return organizations.reachable(scope)


@register.filter
def unread(scope: Scope) -> int:
    return inbox.notices(scope).filter(read_at=None).count()


@register.simple_tag
def tour(scope: Scope | None) -> dict[str, Any] | None:
    if scope and demo.is_sample(scope):
        with suppress(Unavailable):  # the page that it is on may not need the graph
            taken = demo.taken(scope)
            following = next((step for step in demo.steps() if step not in taken), None)
            return {"steps": demo.steps(), "taken": taken, "next": following, "questions": demo.questions()}
    return None


@register.filter
def words(name: str) -> str:
    return " ".join("API" if word == "api" else word for word in str(name).lower().split("_"))


@register.filter
def without(names: list[str], unwanted: str | None) -> list[str]:
    return [name for name in names if name != unwanted]


@register.filter
def reads(predicate: str) -> str:
    return PREDICATES[predicate].reads if predicate in PREDICATES else words(predicate)


@register.simple_tag
def predicates() -> list[tuple[str, str]]:
    """Those that a person would state by hand, each with how it reads."""
    families = (Family.THING, Family.API, Family.PARTY, Family.REGION, Family.DECISION)
    return [(one.name, one.reads) for one in PREDICATES.values() if one.subject in families and one.object in families]


@register.simple_tag
def column_roles() -> tuple[str, ...]:
    return ROLES


@register.filter
def purpose(tool: str) -> str:
    """The first clause of a tool's description."""
    description = TOOLS[tool].description if tool in TOOLS else words(tool)
    return min((description.partition(stop)[0] for stop in (". ", ": ")), key=len).rstrip(".")


@register.filter
def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


@register.filter
def source_url(citation: Citation | Mapping[str, Any]) -> str:
    return page_of(Citation.model_construct(**dict(citation)))


@register.simple_tag
def badge(state: str, label: str = "") -> str:
    tone = next((tone for tone, states in _TONES.items() if state in states.split()), "plain")
    text = label or _WORDS.get(state) or words(state).capitalize()
    return format_html('<span class="badge {}">{}</span>', tone, text)


@register.simple_tag(takes_context=True)
def nav_link(context: RequestContext, name: str, label: str, *also: str, count: int = 0) -> str:
    """Marked as current on its own page, and on those whose address starts with one of `also`."""
    address, here = reverse(name), context.request.path
    current = "page" if here == address or here.startswith(also) else "false"
    counter = format_html('<span class="count" title="Waiting for you">{}</span>', count) if count else ""
    return format_html('<a href="{}" aria-current="{}">{}{}</a>', address, current, label, counter)


@register.simple_tag(takes_context=True)
def form_guard(context: RequestContext) -> str:
    """For every form of a signed-in page: the CSRF token, and the organisation that the page shows."""
    field = format_html('<input type="hidden" name="{}" value="{}">', SHOWN_FOR, context["scope"].tenant)
    return format_html("{}{}", CsrfTokenNode().render(context), field)


@register.filter
def folder_steps(path: str) -> list[tuple[str, str]]:
    """The name and the path of each folder that it lies in, outermost first."""
    return [(file_name(folder), folder) for folder in reversed(folders_of(path))]


@register.filter
def file_name(path: str) -> str:
    return path.rpartition("/")[2]

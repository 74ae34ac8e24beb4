"""The settings pages: people, keys, accounts elsewhere, the model and memories."""

import json

from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from agents import memory, tools
from agents.outside import connections
from companymind.api.base import public_url
from companymind.api.export import export
from companymind.web.base import action, back, cleaned, page, paged, posted, show
from companymind.web.sessions import account_holder
from impact.notices import delivery
from infra import composio
from infra.errors import Invalid
from ingestion import quotas
from ingestion.progress import progress
from tenants import groups, invitations, keys, leavers, organizations, spending
from tenants.models import Channel, Role
from tenants.scope import Scope


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role)


class NameForm(forms.Form):
    name = forms.CharField(max_length=100)


class KeyForm(NameForm):
    read_only = forms.BooleanField(required=False)


class OrganizationForm(forms.Form):
    name = forms.CharField(max_length=200)
    needs_second_approver = forms.BooleanField(required=False)


class NoticeForm(forms.Form):
    notify_by = forms.ChoiceField(choices=Channel.choices)
    digest_hour = forms.IntegerField(min_value=0, max_value=23, required=False)


class BudgetForm(forms.Form):
    monthly_budget = forms.IntegerField(min_value=0, max_value=10**9, required=False)


@page
def members(request: HttpRequest, scope: Scope) -> HttpResponse:
    return show(
        request,
        "settings/members",
        page=paged(request, organizations.by_email(scope)),
        invitations=invitations.invitations(scope).order_by("-id") if scope.allows(Role.ADMIN) else [],
        roles=[role for role in Role if scope.allows(role)],
    )


@action
def invite(request: HttpRequest, scope: Scope) -> HttpResponse:
    """The link is in this reply alone: neither the session nor a cookie keeps it."""
    invited, token = invitations.invite(scope, email=posted(request, "email"), **cleaned(RoleForm(request.POST)))
    link = public_url(request, reverse("invitation", args=[token]))
    return show(request, "settings/invited", invited=invited, link=link)


@action
def withdraw(request: HttpRequest, scope: Scope) -> HttpResponse:
    invitations.withdraw(scope, posted(request))
    return back(request, "The invitation no longer works.")


@action
def change_role(request: HttpRequest, scope: Scope) -> HttpResponse:
    member = organizations.change_role(scope, posted(request), **cleaned(RoleForm(request.POST)))
    return back(request, f"{member} now has the {member.role} role.")


@action
def remove_member(request: HttpRequest, scope: Scope) -> HttpResponse:
    choice = posted(request, "documents")  # "erase", a colleague's id, or nothing
    is_erased = choice == "erase"
    organizations.remove_member(scope, posted(request), hand_over_to="" if is_erased else choice, erase_now=is_erased)
    if posted(request) == scope.reader:
        return redirect("home")
    fate = "are being erased" if is_erased else f"will be erased in {leavers.GRACE.days} days, unless they rejoin"
    return back(request, f"Removed, and their keys revoked. Their private documents {fate}.")


@page
def people(request: HttpRequest, scope: Scope) -> HttpResponse:
    linked = tools.invoke(scope, "list_people", {}).result.data
    everyone = {member.uid: member for member in organizations.by_email(scope)}
    rows = [(person, everyone.get(person.member)) for person in linked]
    return show(request, "settings/people", people=rows, members=everyone.values())


@action
def save_person(request: HttpRequest, scope: Scope) -> HttpResponse:
    said = {name: posted(request, name) for name in ("person", "member")}
    tools.invoke(scope, "set_person", said | {"approver": "approver" in request.POST})
    return back(request, "Saved.")


@page
def group_list(request: HttpRequest, scope: Scope) -> HttpResponse:
    found = groups.groups(scope).prefetch_related("members__user").order_by("name")
    everyone = organizations.by_email(scope)
    return show(request, "settings/groups", page=paged(request, found), members=everyone)


@action
def save_group(request: HttpRequest, scope: Scope) -> HttpResponse:
    name, chosen = cleaned(NameForm(request.POST))["name"], request.POST.getlist("member")
    if id := posted(request):
        groups.update_group(scope, id, name=name, members=chosen)
    else:
        groups.create_group(scope, name=name, members=chosen)
    return back(request, f"Saved {name}.")


@action
def delete_group(request: HttpRequest, scope: Scope) -> HttpResponse:
    groups.delete_group(scope, posted(request))
    return back(request, "The group is deleted.")


def _mcp_snippet(request: HttpRequest, key: str) -> str:
    server = {"type": "http", "url": public_url(request, "/mcp"), "headers": {"Authorization": f"Bearer {key}"}}
    return json.dumps({"mcpServers": {"companymind": server}}, indent=2)


@page
def key_list(request: HttpRequest, scope: Scope) -> HttpResponse:
    found = paged(request, keys.keys(scope).filter(revoked_at=None).order_by("-id"))
    return show(
        request,
        "settings/keys",
        page=found,
        snippet=_mcp_snippet(request, "YOUR_KEY"),
        address=public_url(request, "/mcp"),
    )


@action
def create_key(request: HttpRequest, scope: Scope) -> HttpResponse:
    key, secret = keys.create_key(scope, **cleaned(KeyForm(request.POST)))
    return show(request, "settings/new_key", key=key, secret=secret, snippet=_mcp_snippet(request, secret))


@action
def revoke_key(request: HttpRequest, scope: Scope) -> HttpResponse:
    keys.revoke_key(scope, posted(request))
    return back(request, "The key no longer works.")


@page
def accounts(request: HttpRequest, scope: Scope) -> HttpResponse:
    own = connections.accounts(scope)
    services = [
        (id, name, [account for account in own if account.toolkit == id]) for id, name in connections.TOOLKITS.items()
    ]
    return show(request, "settings/accounts", services=services, is_configured=composio.is_configured())


@action
def connect(request: HttpRequest, scope: Scope) -> HttpResponse:
    """A page with a link, because the content security policy lets no form lead to another site."""
    if (toolkit := posted(request)) not in connections.TOOLKITS:
        raise Invalid(f"Choose one of {', '.join(connections.TOOLKITS.values())}.")
    link = connections.connect(scope, toolkit, callback_url=public_url(request, reverse("settings-accounts")))
    return show(request, "settings/connect", service=connections.TOOLKITS[toolkit], link=link)


@action
def disconnect(request: HttpRequest, scope: Scope) -> HttpResponse:
    connections.disconnect(scope, posted(request))
    return back(request, "Disconnected.")


@page
def model(request: HttpRequest, scope: Scope) -> HttpResponse:
    usage, embedder = spending.usage(scope), settings.EMBEDDING_MODEL
    return show(request, "settings/model", usage=usage, progress=progress(scope), embedder=embedder)


@action
def set_budget(request: HttpRequest, scope: Scope) -> HttpResponse:
    organizations.update_organization(scope, **cleaned(BudgetForm(request.POST)))
    return back(request, "Saved.")


@page
def memories(request: HttpRequest, scope: Scope) -> HttpResponse:
    return show(request, "settings/memories", page=paged(request, memory.memories(scope).order_by("-pk")))


@action
def share_memory(request: HttpRequest, scope: Scope) -> HttpResponse:
    memory.share(scope, posted(request))
    return back(request, "Shared, with everyone who may read what it came from.")


@action
def forget(request: HttpRequest, scope: Scope) -> HttpResponse:
    memory.forget(scope, posted(request))
    return back(request, "Forgotten.")


@page
def general(request: HttpRequest, scope: Scope) -> HttpResponse:
    heirs = organizations.by_email(scope).exclude(role=Role.VIEWER).exclude(pk=scope.person.pk)
    quota = quotas.standing(scope) if scope.allows(Role.ADMIN) else None
    may_leave = not scope.allows(Role.OWNER) or heirs.filter(role=Role.OWNER).exists()
    notices = {"channels": delivery.choices(scope), "hours": range(24)}
    return show(request, "settings/general", quota=quota, heirs=heirs, may_leave=may_leave, **notices)


@action
def choose_notices(request: HttpRequest, scope: Scope) -> HttpResponse:
    delivery.choose(scope, **cleaned(NoticeForm(request.POST)))
    return back(request, "Saved.")


@action
def save_organization(request: HttpRequest, scope: Scope) -> HttpResponse:
    organizations.update_organization(scope, **cleaned(OrganizationForm(request.POST)))
    return back(request, "Saved.")


@action
def export_organization(request: HttpRequest, scope: Scope) -> StreamingHttpResponse:
    return export(scope)


@action
def delete_organization(request: HttpRequest, scope: Scope) -> HttpResponse:
    if posted(request, "confirm") != scope.tenant:
        raise Invalid("That is not this organisation's id, so nothing was deleted.")
    organizations.delete_organization(scope, confirm=scope.tenant)
    messages.success(request, f"{scope.organization} is deleted.")
    return redirect("home")


@action
def change_password(request: HttpRequest, scope: Scope) -> HttpResponse:
    """A wrong guess gets no redirect, which the rate limit would take for success."""
    form = PasswordChangeForm(account_holder(request), request.POST)
    if not form.is_valid():
        for problems in form.errors.values():
            messages.error(request, " ".join(map(str, problems)))
        return show(request, "settings/general")
    auth.update_session_auth_hash(request, form.save())
    messages.success(request, "Your password is changed, and your other browsers are signed out.")
    return redirect("settings")

"""A member's own accounts with outside services. Composio holds the credentials, and knows the member only by id."""

import re

from infra import composio
from infra.composio import Account, NotConnected, OutsideTool
from infra.errors import Invalid, NotFound
from knowledge.search.terms import index_terms, query_terms
from tenants import audit
from tenants.models import Role
from tenants.scope import Scope

TOOLKITS = {
    "gmail": "Gmail",
    "googlecalendar": "Google Calendar",
    "googledrive": "Google Drive",
    "googledocs": "Google Docs",
    "github": "GitHub",
}


def accounts(scope: Scope) -> list[Account]:
    found = composio.accounts(scope.person.uid) if composio.is_configured() else []
    return [account for account in found if account.toolkit in TOOLKITS]


def connect(scope: Scope, toolkit: str, *, callback_url: str) -> str:
    scope.require_write(Role.MEMBER, "connect accounts")
    url = composio.link(scope.person.uid, toolkit, callback_url=callback_url)
    audit.record(scope, "account.connecting", toolkit)
    return url


def disconnect(scope: Scope, id: str) -> None:
    """Disconnect one of the caller's own accounts. Composio itself would delete anyone's, given its id."""
    account = next((account for account in accounts(scope) if account.id == id), None)
    if account is None:
        raise NotFound("You have no connected account with that id.")
    scope.require_write(Role.VIEWER, "disconnect accounts")
    composio.unlink(account)
    audit.record(scope, "account.disconnected", account.toolkit)


def account_for(scope: Scope, slug: str) -> Account:
    toolkit = slug.partition("_")[0].lower()
    if toolkit not in TOOLKITS or not re.fullmatch(r"[A-Z\d_]+", slug):
        raise Invalid(f"Only tools of {', '.join(TOOLKITS.values())} can be run. Take a slug from find_outside_tools.")
    for account in accounts(scope):
        if (account.toolkit, account.status) == (toolkit, "active"):
            return account
    remedy = "Connect it in your settings." if composio.is_configured() else "This server has no Composio key."
    raise NotConnected(f"{TOOLKITS[toolkit]} is not connected. {remedy}")


def find_tools(toolkit: str, query: str) -> list[OutsideTool]:
    """Return the matching tools, best first. A word counts more in a tool's name than in its description."""
    terms = set(query_terms(query))

    def score(tool: OutsideTool) -> int:
        return 3 * len(terms & set(index_terms(tool.slug))) + len(terms & set(index_terms(tool.description)))

    found = [tool for tool in composio.tools(toolkit) if tool.toolkit == toolkit and (score(tool) or not terms)]
    return sorted(found, key=lambda tool: (-score(tool), len(tool.slug)))

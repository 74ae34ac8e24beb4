"""What an agent's search of an outside service needs beyond its words, whichever planner asks."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from infra import composio
from infra.composio import Account
from infra.errors import Invalid
from tenants.scope import Scope

_MESSAGES = 10  # Gmail's tool gives one unless it is told otherwise
_MOST_REPOSITORIES = 20
_OWN_ORGANIZATIONS = "GITHUB_LIST_ORGANIZATIONS_FOR_THE_AUTHENTICATED_USER"
_SEARCHES_OF_REPOSITORIES = tuple(f"GITHUB_SEARCH_{what}" for what in ("ISSUES", "CODE", "COMMITS", "REPOSITORIES"))
_LIMITED = re.compile(r"(?<!\S)(?:repo|org|user):\S")
_NAME = re.compile(r"[\w.-]+")


def completed(scope: Scope, account: Account, slug: str, arguments: dict[str, Any]) -> dict[str, Any]:
    if slug == "GMAIL_FETCH_EMAILS":
        return {"max_results": _MESSAGES} | arguments
    if slug.startswith(_SEARCHES_OF_REPOSITORIES) and not _LIMITED.search(query := str(arguments.get("q", ""))):
        return arguments | {"q": " ".join([query, *_ours(scope, account)])}
    return arguments


def _ours(scope: Scope, account: Account) -> list[str]:
    """Qualifiers for the repositories that are connected as sources, or else for the person's organisations."""
    urls = (urlsplit(source.settings.get("url", "")) for source in scope.organization.sources.filter(kind="git"))
    paths = sorted({url.path.strip("/").removesuffix(".git") for url in urls if url.hostname == "github.com"})
    if 0 < len(paths) <= _MOST_REPOSITORIES:
        return [f"repo:{path}" for path in paths]
    if owners := {path.partition("/")[0] for path in paths} or set(_organizations(scope, account)):
        return [f"org:{owner}" for owner in sorted(owners)]
    raise Invalid("I do not know which repositories are yours. Add org:NAME or repo:OWNER/NAME to the search.")


def _organizations(scope: Scope, account: Account) -> Iterator[str]:
    version = composio.tool(_OWN_ORGANIZATIONS).version
    listed = composio.execute(_OWN_ORGANIZATIONS, {}, version=version, user=scope.person.uid, account=account.id)
    return (login for one in records(listed) if _NAME.fullmatch(login := str(one.get("login", ""))))


def records(result: Any) -> list[dict[str, Any]]:
    """The list in a result, whatever the service calls it."""
    if isinstance(result, dict):
        return next(filter(None, map(records, result.values())), [])
    return [one for one in result if isinstance(one, dict)] if isinstance(result, list) else []

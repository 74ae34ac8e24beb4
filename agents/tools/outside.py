"""Tools that reach Gmail, Calendar, Drive, Docs and GitHub through the caller's own accounts."""

import json
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, Field, StringConstraints

from agents.outside import access, approvals, connections, searching
from agents.tools.curation import Note
from agents.tools.entities import Ids
from agents.tools.registry import Effect, Grounds, Result, tool
from impact.reliance import registering
from infra import composio
from infra.errors import Conflict, Invalid
from infra.text import storable
from ingestion import uploads
from knowledge.schema import open_graph
from tenants import audit
from tenants.grants import Audience
from tenants.models import Role, Visibility
from tenants.scope import Scope

if TYPE_CHECKING:
    Toolkit = str
else:
    Toolkit = Literal[tuple(connections.TOOLKITS)]
Slug = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, min_length=1, max_length=200)]


class OutsideToolOut(BaseModel):
    slug: str
    description: str
    needs_approval: bool
    parameters: dict[str, Any]


@tool(role=Role.MEMBER)
def find_outside_tools(
    scope: Scope, *, toolkit: Toolkit, query: Note = "", limit: Annotated[int, Field(ge=1, le=1000)] = 5
) -> Result[list[OutsideToolOut]]:
    """Find the tools of an outside service that fit a few words, with the arguments that each takes."""
    found = connections.find_tools(toolkit, query)
    data = [
        OutsideToolOut(
            slug=match.slug,
            description=match.description,
            needs_approval=not access.is_read(match.slug, match.tags),
            parameters=match.parameters,
        )
        for match in found[:limit]
    ]
    return Result(data=data, truncated=len(found) > limit)


class Outcome(BaseModel):
    tool: str
    approval: str | None = Field(default=None, description="The id of the approval that a write waits for.")
    result: Any = Field(default=None, description="What a read gave.")
    document_id: str | None = None


@tool(role=Role.MEMBER, effect=Effect.OUTSIDE)
def run_outside_tool(
    scope: Scope,
    *,
    slug: Slug,
    arguments: dict[str, Any],
    reason: Annotated[Note, Field(description="Why, for the person who approves.")] = "",
    save_as: Annotated[Note, Field(description="A path at which to keep a read's result as a private document.")] = "",
    relies_on: Ids = [],  # noqa: B006
    grounds: Grounds,
) -> Result[Outcome]:
    """Run a tool of an outside service. A read runs at once. Anything else is only queued, until an admin approves."""
    account = connections.account_for(scope, slug)
    declared = composio.tool(slug)
    if missing := [name for name in declared.parameters.get("required", ()) if name not in arguments]:
        raise Invalid(f"{slug} also needs: {', '.join(missing)}.")
    if not access.is_read(slug, declared.tags):
        basis, parents = registering.resolve(open_graph(scope), [*relies_on, *grounds.via])
        if any(parent.is_withdrawn or parent.is_retired for parent in parents):
            raise Conflict("Something that this relies on was withdrawn or retired.", code="stale")
        for more in (grounds.basis, *(parent.basis for parent in parents)):
            basis |= more
        approval = approvals.request(
            scope,
            tool=slug,
            tool_version=declared.version,
            account=account.id,
            arguments=arguments,
            reason=reason,
            run=grounds.run,
            sources=grounds.sources | basis.sources,
            grounds=grounds.citations or [cited.shown for cited in basis.quotes],
            basis=basis,
            via=[parent.uid for parent in parents],
            as_draft=grounds.keeps_drafts,
        )
        return Result(data=Outcome(tool=slug, approval=approval.uid))
    if save_as and grounds.by_model:
        raise Invalid("Only a person can save a result as a document.")
    arguments = searching.completed(scope, account, slug, arguments) if grounds.run else arguments
    read = composio.execute(slug, arguments, version=declared.version, user=scope.person.uid, account=account.id)
    audit.record(scope, "outside.read", slug)
    text = storable(json.dumps(read, ensure_ascii=False, indent=1).replace("\\u0000", ""))
    outcome = Outcome(tool=slug, result=json.loads(text))
    if save_as:
        [receipt] = uploads.upload(scope, [uploads.Upload(save_as, text.encode())], Audience(Visibility.PRIVATE))
        outcome.document_id = receipt.document.uid
    return Result(data=outcome)

"""The buttons under a request. A message proves nothing: whoever presses is authorised as they now stand."""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel

from agents.models import Approval
from agents.outside import approvals
from agents.slack import cards
from agents.slack.answering import Id
from agents.slack.messages import Message
from infra import slack
from infra.errors import CompanyMindError, Conflict, Unavailable
from infra.sealing import OtherKey
from infra.slack import Thing
from tenants.scope import Scope
from tenants.slack import Workspace

_ACTIONS: dict[str, Callable[[Scope, str], Approval]] = {
    cards.APPROVE: approvals.approve,
    cards.REJECT: approvals.reject,
    cards.SUBMIT: lambda scope, id: approvals.submit(scope, id, {}),
}


class Press(BaseModel):
    user: Id
    channel: Id
    ts: Id  # of the press
    message_ts: Id
    action: Literal["approve", "reject", "submit"]
    approval: Id

    @classmethod
    def of(cls, payload: Thing) -> "Press":
        [action], container = payload["actions"], payload["container"]
        return cls(
            user=payload["user"]["id"],
            channel=container["channel_id"],
            ts=action["action_ts"],
            message_ts=container["message_ts"],
            action=action["action_id"],
            approval=action["value"],
        )


def press(workspace: Workspace, press: Press) -> None:
    site = workspace.app.site_url
    try:
        scope = workspace.scope_of(press.user)
        with suppress(Conflict):  # it has been decided, which the updated message shows
            _ACTIONS[press.action](scope, press.approval)
        message = cards.shown(workspace, scope, approvals.get_approval(scope, press.approval))
    except (Unavailable, slack.Refused, OtherKey):
        raise
    except CompanyMindError as refusal:
        said = Message(site).say(f"Nothing was done. {refusal.message}")
        workspace.api.write("chat.postEphemeral", channel=press.channel, user=press.user, **said.arguments())
    else:
        workspace.api.write("chat.update", channel=press.channel, ts=press.message_ts, **message.arguments())

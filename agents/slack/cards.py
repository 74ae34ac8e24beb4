"""Requests as direct messages. Each shows all that would be sent, and follows the request to its end."""

import json

from django.urls import reverse

from agents.jobs import SLACK_REFRESH
from agents.models import Approval, ApprovalState, SlackCard
from agents.outside import approvals, describing
from agents.slack.messages import Message
from infra import jobs
from tenants import slack
from tenants.scope import Scope, colleague_scope, system_scope
from tenants.slack import Workspace

APPROVE, REJECT, SUBMIT = "approve", "reject", "submit"


def post(workspace: Workspace, reader: Scope, user: str, approval: Approval) -> None:
    """Once for each reader."""
    if not approval.slack_cards.filter(reader=reader.person).exists():
        sent = workspace.api.write("chat.postMessage", channel=user, **shown(workspace, reader, approval).arguments())
        approval.slack_cards.create(reader=reader.person, channel=sent["channel"], ts=sent["ts"])


@jobs.handles(SLACK_REFRESH)
def refresh(tenant: str, ids: list[str]) -> None:
    scope = system_scope(tenant)
    for card in SlackCard.objects.filter(approval__organization=scope.organization, approval__uid__in=ids):
        if app := slack.app_of(tenant):
            with slack.opened(app) as workspace:
                reader = colleague_scope(scope, card.reader_id)
                approval = reader and approvals.approvals(reader).filter(pk=card.approval_id).first()
                gone = Message(app.site_url).say("You can no longer see this request.")
                message = shown(workspace, reader, approval) if reader and approval else gone
                workspace.api.write("chat.update", channel=card.channel, ts=card.ts, **message.arguments())


def shown(workspace: Workspace, reader: Scope, approval: Approval) -> Message:
    """With the buttons that this reader can use. What cannot be shown whole is decided in the workspace."""
    seen, message = approvals.as_seen(reader, approval), Message(workspace.app.site_url)
    message.heading(describing.action_name(approval.tool)).say(f"From the account of {approval.requester}")
    for name, value in seen["arguments"].items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        gap = "\n" if "\n" in text else " "
        message.say(f"{name.replace('_', ' ').capitalize()}:{gap}{text}")
    if seen["reason"]:
        message.heading("Why").say(seen["reason"])
    if approval.state == ApprovalState.DRAFT:
        message.heading("This is a draft").link(reverse("work"), "Edit it in CompanyMind")
        message.button("Ask for approval", SUBMIT, approval.uid)
        message.button("Discard", REJECT, approval.uid)
    elif approval.state == ApprovalState.PENDING:
        message.heading("It waits for approval").link(reverse("work"), "Open it in CompanyMind")
        if approvals.may_approve(reader, approval) and message.is_whole:
            message.button("Approve and send", APPROVE, approval.uid)
            message.button("Reject", REJECT, approval.uid)
    else:
        message.heading(approval.get_state_display()).say(approval.outcome)
        message.say(f"Decided by {approval.decided_by}." if approval.decided_by else "")
    return message

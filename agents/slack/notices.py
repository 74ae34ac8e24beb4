"""Notices as direct messages."""

from collections.abc import Iterator, Sequence

from django.urls import reverse

from agents.models import ApprovalState
from agents.outside import approvals
from agents.slack import cards
from agents.slack.messages import Message
from impact.models import Notice
from impact.notices import delivery, inbox
from impact.notices.transport import link_of
from tenants import slack
from tenants.models import Channel
from tenants.scope import Scope


class DirectMessages:
    def is_set_up(self, scope: Scope) -> bool:
        return slack.app_of(scope.tenant) is not None

    def send(self, reader: Scope, notices: Sequence[Notice]) -> Iterator[Sequence[Notice]]:
        """One message for all, except that each request has its own, for its buttons."""
        if (app := slack.app_of(reader.tenant)) is None:
            return
        with slack.opened(app) as workspace:
            if (user := workspace.user_of(reader.person)) is None:
                return
            if plain := [notice for notice in notices if notice.kind != Notice.Kind.APPROVAL]:
                workspace.api.write(
                    "chat.postMessage", channel=user, **_message(app.site_url, reader, plain).arguments()
                )
                yield plain
            for notice in (notice for notice in notices if notice not in plain):
                for approval in approvals.approvals(reader).filter(uid=notice.target, state=ApprovalState.PENDING):
                    cards.post(workspace, reader, user, approval)
                yield [notice]


def _message(site: str, reader: Scope, notices: Sequence[Notice]) -> Message:
    message = Message(site)
    for notice in notices:
        message.heading(notice.title).say("\n\n".join("\n".join(item.lines) for item in inbox.items_of(reader, notice)))
        message.link(*link_of(notice) or (reverse("inbox"), "Open your inbox"))
    return message


delivery.TRANSPORTS[Channel.SLACK] = DirectMessages()

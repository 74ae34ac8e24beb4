"""Notices as direct messages."""

from collections.abc import Iterator, Sequence

from agents.models import ApprovalState
from agents.outside import approvals
from agents.slack import messages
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

    def send(self, reader: Scope, notices: Sequence[Notice]) -> bool:
        if app := slack.app_of(reader.tenant):
            with slack.opened(app) as workspace:
                if user := workspace.user_of(reader.person):
                    for message in _messages(app.site_url, reader, notices):
                        workspace.api.write("chat.postMessage", channel=user, **message.arguments())
                    return True
        return False


def _messages(site: str, reader: Scope, notices: Sequence[Notice]) -> Iterator[Message]:
    """One for all, except that each request which waits has its own, for its buttons."""
    ids = [notice.target for notice in notices if notice.kind == Notice.Kind.APPROVAL]
    waiting = list(approvals.approvals(reader).filter(uid__in=ids, state=ApprovalState.PENDING).order_by("pk"))
    together = Message(site)
    for notice in notices:
        if notice.kind != Notice.Kind.APPROVAL:
            together.heading(notice.title).say(inbox.text_of(reader, notice))
            if link := link_of(notice):
                together.link(*link)
    if together.lines:
        yield together
    yield from (messages.of_approval(site, reader, approval) for approval in waiting)


delivery.TRANSPORTS[Channel.SLACK] = DirectMessages()

"""Taking notices to people where and when they have chosen. Whatever they choose, a notice is in their inbox."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TypedDict, Unpack

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from impact.jobs import DELIVER, DIGEST
from impact.models import Notice, Severity
from impact.notices import inbox
from impact.notices.items import Item
from impact.notices.mail import Mail
from impact.notices.transport import Transport
from infra import jobs
from tenants import organizations
from tenants.models import Channel, Member, Role
from tenants.scope import Scope, member_scope, system_scope

TRANSPORTS: dict[str, Transport] = {Channel.EMAIL: Mail()}  # `agents` adds Slack
_IN_ORDER: dict[str, tuple[Channel, ...]] = {
    Channel.INBOX: (),
    Channel.EMAIL: (Channel.EMAIL,),
    Channel.SLACK: (Channel.SLACK,),
    Channel.ANY: (Channel.SLACK, Channel.EMAIL),
}


class Choice(TypedDict, total=False):
    notify_by: str
    digest_hour: int | None


def choices(scope: Scope) -> dict[Channel, bool]:
    """Each channel, and whether it is set up."""
    return {channel: channel == Channel.INBOX or bool(_transports(scope, channel)) for channel in Channel}


@transaction.atomic
def choose(scope: Scope, **choice: Unpack[Choice]) -> None:
    """What was kept for a digest goes at the new time, or now."""
    scope.require_write(Role.VIEWER, "choose how you are told")
    vars(member := scope.person).update(choice)
    member.save(update_fields=choice)
    jobs.of_kind(DIGEST, scope.tenant).filter(subjects=[member.uid]).delete()
    if inbox.notices(scope).filter(awaits_digest=True).exists():
        jobs.enqueue(DIGEST, scope.tenant, [member.uid], at=_next_digest(member))


@transaction.atomic
def tell(scope: Scope, member: Member, occasion: str, kind: Notice.Kind, item: Item, **more: str) -> None:
    """Give a member a notice, unless they have had one for this occasion. `more` are its other fields."""
    fields = {"kind": kind, "items": [item], "sources": item.sources, **more}
    notice, is_new = Notice.objects.get_or_create(member=member, change=occasion, defaults=fields)
    if is_new:
        send_later(scope, notice)


def send_later(scope: Scope, notice: Notice) -> None:
    member = notice.member
    if not _transports(scope, member.notify_by):
        return
    if member.digest_hour is None:
        jobs.enqueue(DELIVER, scope.tenant, [notice.uid])
        return
    Notice.objects.filter(pk=notice.pk).update(awaits_digest=True)
    if not jobs.of_kind(DIGEST, scope.tenant).filter(subjects=[member.uid], run_after__gt=timezone.now()).exists():
        jobs.enqueue(DIGEST, scope.tenant, [member.uid], at=_next_digest(member))


def _transports(scope: Scope, channel: str) -> list[Transport]:
    return [TRANSPORTS[one] for one in _IN_ORDER[channel] if TRANSPORTS[one].is_set_up(scope)]


def _next_digest(member: Member) -> datetime | None:
    if member.digest_hour is None:
        return None
    today = (now := timezone.now()).replace(hour=member.digest_hour, minute=0, second=0, microsecond=0)
    return today if today > now else today + timedelta(days=1)


@jobs.handles(DELIVER)
def deliver(tenant: str, ids: list[str]) -> None:
    members = _reachable(tenant)
    for notice in _unsent().filter(member__in=members, uid__in=ids).select_related("member__user"):
        _send(member_scope(notice.member), [notice])


@jobs.handles(DIGEST)
def send_digests(tenant: str, ids: list[str]) -> None:
    for member in _reachable(tenant).filter(uid__in=ids):
        kept = list(Notice.objects.filter(member=member, awaits_digest=True).values_list("pk", flat=True))
        if due := sorted(
            _unsent().filter(pk__in=kept).order_by("pk"), key=lambda notice: -Severity(notice.severity).weight
        ):
            _send(member_scope(member), due)
        Notice.objects.filter(pk__in=kept).update(awaits_digest=False)


def _reachable(tenant: str) -> QuerySet[Member]:
    return organizations.members(system_scope(tenant)).filter(user__is_active=True)


def _unsent() -> QuerySet[Notice]:
    """One that has been read in the inbox, or dealt with by someone else, is no longer news."""
    return Notice.objects.filter(sent_at=None, read_at=None)


def _send(reader: Scope, notices: Sequence[Notice]) -> None:
    for transport in _transports(reader, reader.person.notify_by):
        for sent in transport.send(reader, notices) if notices else ():
            Notice.objects.filter(pk__in=[notice.pk for notice in sent]).update(sent_at=timezone.now())
            notices = [notice for notice in notices if notice not in sent]

"""Mending answers that stand in Slack: a correction under an open one, and blanking one whose source was deleted."""

from collections.abc import Set

from django.db.models import Q, QuerySet
from django.urls import reverse

from agents.jobs import SLACK_CORRECT, SLACK_WITHDRAW
from agents.models import SlackAnswer
from agents.slack.messages import Message
from impact import extensions
from impact.models import Holding, Kind
from infra import jobs
from infra.cypher import Bitmap
from knowledge import changes
from knowledge.models import Change
from tenants import slack
from tenants.scope import Scope, is_for_everyone, system_scope
from tenants.slack import Workspace

_NO_LONGER = "The answer above no longer holds."
_WITHDRAWN = "This was withdrawn. Ask again for what holds now."


def _posted(scope: Scope) -> QuerySet[SlackAnswer]:
    return SlackAnswer.objects.filter(answer__conversation__member__organization=scope.organization).exclude(
        answer_ts=""
    )


def correct_later(scope: Scope, change: Change) -> None:
    """The channel was told, so this happens whatever the asker has chosen, and even if they have left.

    A new document that only some may read leaves the answer true for the others, and is none of their business.
    """
    posted = _posted(scope).filter(is_open=True)
    if posted.exists() and not is_for_everyone(scope, [change.source]):
        posted = posted.filter(answer__sources__number=change.source)
    held = Holding.objects.of(scope).filter(
        change=change, kind=Kind.ANSWER, dependent_uid__in=posted.values("answer__uid")
    )
    jobs.enqueue(SLACK_CORRECT, scope.tenant, [" ".join(ids) for ids in held.values_list("dependent_uid", "uid")])


@jobs.handles(SLACK_CORRECT)
def correct(tenant: str, subjects: list[str]) -> None:
    scope, app = system_scope(tenant), slack.app_of(tenant)
    for answer, id in map(str.split, subjects):
        place = _posted(scope).filter(answer__uid=answer).first()
        if app and place and id not in place.corrections:
            with slack.opened(app) as workspace:
                _post_correction(workspace, place, id, _quotable(workspace, scope, place, id))


def _quotable(workspace: Workspace, scope: Scope, place: SlackAnswer, id: str) -> Holding | None:
    """The document or the channel may have other readers by now, so both are checked again."""
    holding = Holding.objects.of(scope).filter(uid=id).exclude(change__resource=None).first()
    return (
        holding
        if holding and is_for_everyone(scope, holding.sources) and workspace.has_only_members(place.channel)
        else None
    )


def _post_correction(workspace: Workspace, place: SlackAnswer, id: str, holding: Holding | None) -> None:
    message = Message(workspace.app.site_url).heading("Correction")
    if holding is None:
        message.say(f"{_NO_LONGER} Ask again for what holds now.")
    else:
        message.say(f"{_NO_LONGER}\nIt said: {holding.was}\nNow: {holding.now}" if holding.was else holding.now)
        message.link(reverse("change", args=[holding.change.uid]), changes.origin(holding.change))
    sent = workspace.api.write("chat.postMessage", channel=place.channel, thread_ts=place.thread, **message.arguments())
    sources = sorted({*place.sources, *(holding.sources if holding else ())})
    SlackAnswer.objects.filter(pk=place.pk).update(corrections=place.corrections | {id: sent["ts"]}, sources=sources)


def withdraw_later(scope: Scope, numbers: Set[int]) -> None:
    quoting = Q(answer__sources__number__in=numbers) | Q(sources__any_in=Bitmap(numbers))
    places = SlackAnswer.objects.filter(pk__in=list(_posted(scope).filter(quoting).values_list("pk", flat=True)))
    jobs.enqueue(SLACK_WITHDRAW, scope.tenant, [message for place in places for message in place.messages])
    places.update(answer_ts="", corrections={}, sources=[])


@jobs.handles(SLACK_WITHDRAW)
def withdraw(tenant: str, messages: list[str]) -> None:
    for channel, ts in map(str.split, messages):
        if app := slack.app_of(tenant):
            with slack.opened(app) as workspace:
                workspace.api.write(
                    "chat.update", channel=channel, ts=ts, **Message(app.site_url).say(_WITHDRAWN).arguments()
                )


extensions.FOLLOWERS.append(correct_later)
extensions.ERASERS.append(withdraw_later)

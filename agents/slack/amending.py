"""Mending answers that stand in Slack: a correction under an open one, and blanking one whose source was deleted."""

from collections.abc import Set

from django.db.models import QuerySet

from agents.conversations import WITHDRAWN
from agents.jobs import SLACK_CORRECT, SLACK_WITHDRAW
from agents.models import SlackAnswer
from agents.slack.messages import Message
from impact import extensions
from impact.models import Holding, Kind
from infra import jobs
from knowledge import changes
from knowledge.models import Change
from tenants import slack
from tenants.scope import Scope, is_for_everyone, system_scope
from tenants.slack import Workspace

_NO_LONGER = "The answer above no longer holds."


def _posted(scope: Scope) -> QuerySet[SlackAnswer]:
    return SlackAnswer.objects.filter(answer__conversation__member__organization=scope.organization).exclude(
        answer_ts=""
    )


def correct_later(scope: Scope, change: Change) -> None:
    """The channel was told, so this happens whatever the asker has chosen, and even if they have left."""
    is_open = _posted(scope).filter(is_open=True).values("answer__uid")
    held = Holding.objects.of(scope).filter(change=change, kind=Kind.ANSWER, dependent_uid__in=is_open)
    jobs.enqueue(SLACK_CORRECT, scope.tenant, [" ".join(ids) for ids in held.values_list("dependent_uid", "uid")])


@jobs.handles(SLACK_CORRECT)
def correct(tenant: str, subjects: list[str]) -> None:
    scope, app = system_scope(tenant), slack.app_of(tenant)
    for answer, holding in map(str.split, subjects):
        place = _posted(scope).filter(answer__uid=answer).first()
        if app and place and holding not in place.corrections:
            with slack.opened(app) as workspace:
                said = _correction(workspace, scope, place, Holding.objects.of(scope).filter(uid=holding).first())
                message = Message(app.site_url).heading("Correction").say(said)
                sent = workspace.api.write(
                    "chat.postMessage", channel=place.channel, thread_ts=place.thread, **message.arguments()
                )
                SlackAnswer.objects.filter(pk=place.pk).update(corrections=place.corrections | {holding: sent["ts"]})


def _correction(workspace: Workspace, scope: Scope, place: SlackAnswer, holding: Holding | None) -> str:
    """The document or the channel may have other readers by now, so both are checked again."""
    is_quotable = holding and holding.sources and holding.change.resource_id and is_for_everyone(scope, holding.sources)
    if not (holding and is_quotable and workspace.has_only_members(place.channel)):
        return f"{_NO_LONGER} Ask again for what holds now."
    now = f"{_NO_LONGER} It said: {holding.was} Now: {holding.now}" if holding.was else holding.now
    return f"{now} Source: {changes.origin(holding.change)}."


def withdraw_later(scope: Scope, numbers: Set[int]) -> None:
    quoting = _posted(scope).filter(answer__sources__number__in=numbers).values_list("answer__uid", flat=True)
    jobs.enqueue(SLACK_WITHDRAW, scope.tenant, quoting)


@jobs.handles(SLACK_WITHDRAW)
def withdraw(tenant: str, ids: list[str]) -> None:
    if (app := slack.app_of(tenant)) is None:
        return
    blank = Message(app.site_url).say(str(WITHDRAWN["text"])).arguments()
    for place in _posted(system_scope(tenant)).filter(answer__uid__in=ids):
        for ts in (place.answer_ts, *place.corrections.values()):
            with slack.opened(app) as workspace:  # for each, as someone may have deleted one of them
                workspace.api.write("chat.update", channel=place.channel, ts=ts, **blank)
        SlackAnswer.objects.filter(pk=place.pk).update(answer_ts="", corrections={})


extensions.FOLLOWERS.append(correct_later)
extensions.ERASERS.append(withdraw_later)

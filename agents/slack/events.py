"""Taking what Slack sends. It wants a reply within three seconds, so an event is only stored, and a job acts on it."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from pydantic import TypeAdapter, ValidationError

from agents.jobs import SLACK_EVENT
from agents.models import SlackEvent
from agents.slack import answering, buttons
from agents.slack.answering import Question
from agents.slack.buttons import Press
from infra import jobs
from infra.ids import derived_id
from infra.slack import Thing
from infra.text import require_storable
from tenants import slack
from tenants.models import SlackApp

_REMEMBERED_FOR = timedelta(days=1)
_STORED: TypeAdapter[Question | Press] = TypeAdapter(Question | Press)


def receive(app: SlackApp, payload: Thing) -> None:
    """The payload is known to be Slack's. Whatever is not meant for us is dropped, and takes no write lock."""
    if event := _understood(app, payload):
        _store(app, event)


@transaction.atomic
def _store(app: SlackApp, event: Question | Press) -> None:
    require_storable(stored := event.model_dump(), "The event")
    events = app.organization.slack_events
    events.filter(received_at__lt=timezone.now() - _REMEMBERED_FOR).delete()
    # Not by the event's id: one message can arrive both as a mention and as a message, under two ids.
    key = derived_id(event.user, event.channel, event.ts)
    if events.get_or_create(key=key, defaults={"payload": stored})[1]:
        jobs.enqueue(SLACK_EVENT, app.organization.uid, [key])


def _understood(app: SlackApp, payload: Thing) -> Question | Press | None:
    try:
        if payload["type"] == "block_actions":
            return Press.of(payload)
        if payload["type"] == "event_callback":
            return Question.of(app, payload["event"])
    except (ValidationError, LookupError, TypeError, AttributeError):
        pass
    return None


def _give_up(tenant: str, key: str) -> None:
    SlackEvent.objects.filter(organization__uid=tenant, key=key).update(payload=None)


@jobs.handles(SLACK_EVENT, on_parked=_give_up)
def handle(tenant: str, keys: list[str]) -> None:
    for stored in SlackEvent.objects.filter(organization__uid=tenant, key__in=keys, payload__isnull=False):
        if app := slack.app_of(tenant):
            with slack.opened(app) as workspace:
                event = _STORED.validate_python(stored.payload)
                if isinstance(event, Question):
                    answering.answer(workspace, event)
                else:
                    buttons.press(workspace, event)
        SlackEvent.objects.filter(pk=stored.pk).update(payload=None)

"""Answering in Slack. A channel's readers may lack the asker's access, so in doubt only the asker sees the answer."""

import html
import re
from typing import Annotated
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.urls import reverse
from pydantic import BaseModel, Field

from agents import asking, conversations
from agents.corrections import opening_text
from agents.models import Answer, SlackAnswer
from agents.outside import approvals
from agents.slack import cards, messages
from agents.slack.messages import Message
from infra import jobs, slack
from infra.errors import CompanyMindError, Unavailable
from infra.sealing import OtherKey
from infra.slack import Thing
from tenants.models import SlackApp
from tenants.scope import Scope, is_for_everyone, renewed
from tenants.slack import Unproved, Workspace

Id = Annotated[str, Field(min_length=1, max_length=40)]

_MARKUP = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")  # a link or a mention, with its words
_WORDS = re.compile(r":[\w+-]{1,50}:|\w+")  # an emoji is written between colons
_GREETING = {"hi", "hello", "hey", "there", "help", "good", "morning", "afternoon", ":wave:"}
_THANKS = {"thanks", "thank", "you", "thx", "cheers", "ok", "okay", "great", "perfect", "got", "it", ":+1:", ":pray:"}
_HELP = "Ask me a question about the company's documents. I answer with my sources, and take follow-ups in the thread."
_SAID = (None, "thread_broadcast", "file_share")  # the subtypes of what people write


class Question(BaseModel):
    user: Id
    channel: Id
    ts: Id
    thread: Id  # the `ts` of the thread's first message, which may be this one
    text: str
    is_direct: bool

    @classmethod
    def of(cls, app: SlackApp, event: Thing) -> "Question | None":
        """A direct message, a mention, or a further question in a thread where its writer has been answered."""
        if event["type"] not in ("message", "app_mention") or event.get("bot_id") or event.get("subtype") not in _SAID:
            return None
        question = cls(
            **{name: event[name] for name in ("user", "channel", "ts", "text")},
            thread=event.get("thread_ts") or event["ts"],
            is_direct=event.get("channel_type") == "im",
        )
        if question.user == app.bot_user_id:
            return None
        if question.is_direct or event["type"] == "app_mention" or f"<@{app.bot_user_id}" in question.text:
            return question
        follows_up = "?" in question.text and "<@" not in question.text and "<!" not in question.text
        return question if follows_up and _in_thread(app, question).filter(user=question.user).exists() else None


def _in_thread(app: SlackApp, question: Question) -> QuerySet[SlackAnswer]:
    ours = SlackAnswer.objects.filter(answer__conversation__member__organization=app.organization)
    return ours.filter(channel=question.channel, thread=question.thread).select_related("answer__conversation")


def answer(workspace: Workspace, question: Question) -> None:
    """While a model is at work, this is postponed and called again."""
    site = workspace.app.site_url
    try:
        scope = workspace.scope_of(question.user)
        text = _plain(workspace, question.text)
        if _is_small_talk(workspace, question, text):
            return
        place = _asked(workspace, scope, question, text)
        found = conversations.get_answer(scope := renewed(scope), place.answer.uid)
    except (Unavailable, slack.Refused, OtherKey):
        raise
    except Unproved as refusal:
        link = f"{reverse('prove-address')}?{urlencode({'token': refusal.token})}"
        _tell_asker(workspace, question, Message(site).say(refusal.message).link(link, "Prove my address"))
        return
    except CompanyMindError as refusal:
        _tell_asker(workspace, question, Message(site).say(refusal.message))
        return
    if found.status == Answer.Status.RUNNING:
        raise jobs.Postponed("The answer is being written.")
    if not place.is_posted:
        _post(workspace, scope, question, place, found)
    for approval in approvals.approvals(scope).filter(uid__in=found.approvals):
        cards.post(workspace, scope, question.user, approval)


def _is_small_talk(workspace: Workspace, question: Question, text: str) -> bool:
    """Thanks need no reply, and a greeting gets a word on how to ask. Neither is a search."""
    words = set(_WORDS.findall(text.lower()))
    if words <= _GREETING:
        _tell_asker(workspace, question, Message(workspace.app.site_url).say(_HELP))
    return words <= _GREETING or words <= _THANKS


def _asked(workspace: Workspace, scope: Scope, question: Question, text: str) -> SlackAnswer:
    """Each person has a conversation of their own in a thread."""
    own = _in_thread(workspace.app, question).filter(answer__conversation__member=scope.person).order_by("pk")
    if begun := own.filter(question_ts=question.ts).first():
        return begun
    conversation = earlier.answer.conversation.uid if (earlier := own.last()) else None
    started = asking.start(scope, text, conversation, keep_drafts=True)
    place = {"user": question.user, "channel": question.channel, "thread": question.thread, "question_ts": question.ts}
    return SlackAnswer.objects.create(answer=started, **place)


def _plain(workspace: Workspace, text: str) -> str:
    def words(markup: re.Match[str]) -> str:
        target, label = markup.groups()
        if target.startswith("@"):
            return "" if target[1:] == workspace.app.bot_user_id else workspace.name_of(target[1:])
        return label or target.removeprefix("mailto:")

    return html.unescape(_MARKUP.sub(words, text)).strip().lstrip(",: ")


def _post(workspace: Workspace, scope: Scope, question: Question, place: SlackAnswer, found: Answer) -> None:
    site = workspace.app.site_url
    if question.is_direct or not _may_be_open(workspace, scope, place, found):
        place.answer_ts = _tell_asker(workspace, question, messages.of_answer(site, found, found.text))
    else:
        # The corrections that open it quote what its asker has asked elsewhere.
        if opening := opening_text(found.corrections):
            _tell_asker(workspace, question, Message(site).say(opening))
        message = messages.of_answer(site, found, found.text.removeprefix(opening))
        place.answer_ts, place.is_open = _reply(workspace, question, message), True
    SlackAnswer.objects.filter(pk=place.pk).update(answer_ts=place.answer_ts, is_open=place.is_open, is_posted=True)


def _may_be_open(workspace: Workspace, scope: Scope, place: SlackAnswer, found: Answer) -> bool:
    """What follows a private answer stays private, as it may repeat some of that."""
    earlier = found.conversation.answers.exclude(pk=found.pk).exclude(in_slack__is_open=True)
    if found.is_personal or found.status in (Answer.Status.WITHDRAWN, Answer.Status.CANCELLED) or earlier.exists():
        return False
    sources = [source.number for source in found.sources.all()]
    return is_for_everyone(scope, sources) and workspace.has_only_members(place.channel)


def _reply(workspace: Workspace, question: Question, message: Message) -> str:
    to = {"channel": question.channel, "thread_ts": question.thread}
    return str(workspace.api.write("chat.postMessage", **to, **message.arguments())["ts"])


def _tell_asker(workspace: Workspace, question: Question, message: Message) -> str:
    """Return the message's `ts`, if it has one that lasts."""
    if question.is_direct:
        return _reply(workspace, question, message)
    thread = None if question.thread == question.ts else question.thread  # Slack shows none in a thread with no replies
    to = {"channel": question.channel, "user": question.user, "thread_ts": thread}
    workspace.api.write("chat.postEphemeral", **to, **message.arguments())
    return ""

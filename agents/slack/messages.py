"""What is said in Slack, as its blocks. Whatever comes from people or documents is escaped, and so stays text."""

import html
from dataclasses import dataclass, field
from textwrap import wrap
from typing import Any

from django.urls import reverse

from agents.marks import Mark, marks_of, pieces_of
from agents.models import Answer
from infra.slack import Thing
from infra.text import shorten
from knowledge.links import page_of

_SECTION = 3000  # characters that Slack takes in one
_MOST_SECTIONS = 40  # of the 50 blocks that it takes in a message
_MOST_SOURCES = 12
_LONGEST_ESCAPE = len("&amp;")
_LEFT_OUT = "The rest is in CompanyMind."


def escaped(text: str) -> str:
    return html.escape(text, quote=False)


@dataclass
class Message:
    site: str  # the address of this server
    lines: list[str] = field(default_factory=list)  # in Slack's markup
    buttons: list[Thing] = field(default_factory=list)

    def say(self, text: str) -> "Message":
        for line in text.splitlines():
            pieces = wrap(line, _SECTION // _LONGEST_ESCAPE) if len(escaped(line)) > _SECTION else [line]
            self.lines += map(escaped, pieces)
        return self

    def heading(self, text: str) -> "Message":
        self.lines += [""] * bool(self.lines) + [f"*{escaped(text)}*"]
        return self

    def link(self, path: str, words: str) -> "Message":
        self.lines.append(self.linked(path, words))
        return self

    def linked(self, path: str, words: str) -> str:
        return f"<{escaped(self.site + path)}|{escaped(words)}>"

    def button(self, words: str, action: str, value: str) -> None:
        label = {"type": "plain_text", "text": words}
        self.buttons.append({"type": "button", "text": label, "action_id": action, "value": value})

    @property
    def is_whole(self) -> bool:
        return len(self._sections()) <= _MOST_SECTIONS

    def arguments(self) -> dict[str, Any]:
        """For posting or updating it. `verbatim` stops Slack from finding mentions in the text."""
        sections = self._sections()[:_MOST_SECTIONS] + [_LEFT_OUT] * (not self.is_whole)
        blocks: list[Thing] = [
            {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}} for text in sections
        ]
        blocks += [{"type": "actions", "elements": self.buttons}] * bool(self.buttons)
        return {"text": sections[0], "blocks": blocks, "parse": "none", "unfurl_links": False, "unfurl_media": False}

    def _sections(self) -> list[str]:
        sections = [""]
        for line in self.lines:
            if len(sections[-1]) + len(line) >= _SECTION:
                sections.append("")
            sections[-1] += f"{line}\n"
        return [text.strip() for text in sections if text.strip()]


def of_answer(site: str, answer: Answer, text: str) -> Message:
    """The text with its labels turned into numbers, and under it what each number quotes."""
    marks, message = marks_of(answer), Message(site)
    lines = [pieces_of(line, marks) for line in text.splitlines()]
    for pieces in lines:
        message.say("".join(piece if isinstance(piece, str) else f" [{piece.number}]" for piece in pieces) or " ")
    message.say("\n".join(answer.notices))
    used = {piece.number for pieces in lines for piece in pieces if isinstance(piece, Mark)}
    listed = [mark for mark in marks if mark.number in used] or marks
    if listed:
        message.heading("Sources")
    for number, citation in listed[:_MOST_SOURCES]:
        name, path = shorten(citation.path, 200), page_of(citation)
        where = shorten(f", {citation.where}" * bool(citation.where), 100)
        quote = "" if citation.quote in text else f": “{shorten(' '.join(citation.quote.split()), 200)}”"
        message.lines.append(
            f"[{number}] {message.linked(path, name) if path else escaped(name)}{escaped(where + quote)}"
        )
    if (more := len(listed) - _MOST_SOURCES) > 0:
        message.link(reverse("conversation", args=[answer.conversation.uid]), f"And {more:,} more")
    return message

"""What is said in Slack, as its blocks. Whatever comes from people or documents is escaped, and so stays text."""

import html
import json
from dataclasses import dataclass, field
from textwrap import wrap
from typing import Any

from django.urls import reverse

from agents.models import Answer, Approval, ApprovalState
from agents.outside import approvals, describing
from infra.slack import Thing
from infra.text import shorten
from knowledge.evidence import Citation
from knowledge.links import page_of
from tenants.scope import Scope

APPROVE, REJECT, SUBMIT = "approve", "reject", "submit"

_SECTION = 3000  # characters that Slack takes in one
_MOST_SECTIONS = 40  # of the 50 blocks that it takes in a message
_MOST_SOURCES = 8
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
    by_label: dict[str, Citation] = {}
    for citation in (Citation(**cited) for cited in answer.citations):
        by_label.setdefault(citation.label, citation)
    for number, label in enumerate(by_label, start=1):
        text = text.replace(label, f"[{number}]")
    message = Message(site).say("\n".join([text, *answer.notices]))
    if by_label:
        message.heading("Sources")
    for number, citation in enumerate(list(by_label.values())[:_MOST_SOURCES], start=1):
        where = f", {citation.where}" * bool(citation.where)
        quote = "" if citation.quote in text else f": “{shorten(' '.join(citation.quote.split()), 200)}”"
        message.lines.append(f"[{number}] {_source(message, citation)}{escaped(shorten(where, 100) + quote)}")
    if (more := len(by_label) - _MOST_SOURCES) > 0:
        message.say(f"And {more:,} more.")
    return message


def _source(message: Message, citation: Citation) -> str:
    name = shorten(citation.path, 200)
    return message.linked(path, name) if (path := page_of(citation)) else escaped(name)


def of_approval(site: str, scope: Scope, approval: Approval) -> Message:
    """All that it sends, with the buttons that this reader can use. What cannot be shown whole is decided elsewhere."""
    message = (
        Message(site).heading(describing.action_name(approval.tool)).say(f"From the account of {approval.requester}")
    )
    for name, value in approvals.as_seen(scope, approval)["arguments"].items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        gap = "\n" if "\n" in text else " "
        message.say(f"{name.replace('_', ' ').capitalize()}:{gap}{text}")
    if approval.state == ApprovalState.DRAFT:
        message.heading("This is a draft").link(reverse("work"), "Edit it in CompanyMind")
        message.button("Ask for approval", SUBMIT, approval.uid)
        message.button("Discard", REJECT, approval.uid)
    elif approval.state == ApprovalState.PENDING:
        message.heading("It waits for approval").link(reverse("work"), "Open it in CompanyMind")
        if approvals.may_approve(scope, approval) and message.is_whole:
            message.button("Approve and send", APPROVE, approval.uid)
            message.button("Reject", REJECT, approval.uid)
    else:
        by = f" by {approval.decided_by}" if approval.decided_by else ""
        message.heading(approval.get_state_display() + by).say(approval.outcome)
    return message

"""The built-in scribe. It understands a few plain orders; a language model can use any outside tool."""

import json
import re
from collections.abc import Callable
from typing import Any

from agents import team
from agents.builtin import letters, planner
from agents.builtin.planner import Thread
from agents.models import Answer
from agents.outside import searching
from agents.runs import Reply, Run
from agents.tools.outside import Outcome
from infra.errors import Invalid
from infra.text import shorten
from tenants.models import Role
from tenants.scope import Scope

_POLITE = r"(?:please |(?:can|could|would|will) you )*"
# What to say: given word for word, or a question that the researcher answers first.
_SAID = r"(?:[,:]? (?:saying|to say|telling \w+|that|with the text|titled|called):?|:) (?P<said>.+)"
_CONTENT = rf"(?:{_SAID}|,? (?:about|on|regarding|explaining) (?P<topic>.+))"
_ADDRESS = r"(?P<to>[\w.+-]+@[\w-]+(?:\.[\w-]+)+)"
_MAIL = r"(?:e-?)?mail"
_SEND = r"(?:send|write|draft|compose|drop|shoot)"
_A_MAIL = rf"(?:an? )?(?:quick |short |brief )?(?:{_MAIL}|message|note|line)"
_MAKE = r"(?:open|create|file|write|draft|make)"
_SEARCH = r"(?:search|look in|look through|check) (?:my |our )?"
_SOMEONES = re.compile(r"\b(?:their|his|her)\b", re.I)
_SHOWN = 3000  # characters of a read
# What is shown of each thing found, under the names that the services give it.
_GIST = ("subject", "title", "summary", "name", "sender", "state", "messageTimestamp", "html_url", "htmlLink")


def _query(scope: Scope, order: re.Match[str], text: str) -> dict[str, Any]:
    return {"query": text.rstrip("?. ")}


Arguments = Callable[[Scope, re.Match[str], str], dict[str, Any]]

_ORDERS: list[tuple[re.Pattern[str], str, Arguments]] = [
    (re.compile(rf"{_POLITE}{pattern}", re.I | re.S), slug, arguments)
    for pattern, slug, arguments in [
        (
            rf"(?:{_MAIL}|message|tell|write to|{_SEND}(?: {_A_MAIL} to)?) {_ADDRESS}(?: {_A_MAIL})?{_CONTENT}",
            "GMAIL_SEND_EMAIL",
            lambda scope, order, text: {"recipient_email": order["to"], **letters.mail(scope, order["topic"], text)},
        ),
        (
            rf"{_MAKE} an? (?:github )?issue (?:in|on) (?P<owner>[\w.-]+)/(?P<repo>[\w.-]+){_CONTENT}",
            "GITHUB_CREATE_AN_ISSUE",
            lambda scope, order, text: {
                "owner": order["owner"],
                "repo": order["repo"],
                "title": letters.title(order["topic"], text),
                "body": text,
            },
        ),
        (
            rf"{_MAKE} an? (?:google )?doc(?:ument)?{_CONTENT}",
            "GOOGLEDOCS_CREATE_DOCUMENT",
            lambda scope, order, text: {"title": letters.title(order["topic"], text), "text": text},
        ),
        (
            r"(?:schedule|book|put in my calendar) (?P<said>(?>.+? (?:on|at|tomorrow|next)\b)\D*\d.*)",
            "GOOGLECALENDAR_QUICK_ADD",
            lambda scope, order, text: {"text": text},
        ),
        (rf"{_SEARCH}(?:g|e-?)?mails? for (?P<said>.+)", "GMAIL_FETCH_EMAILS", _query),
        (rf"{_SEARCH}calendar for (?P<said>.+)", "GOOGLECALENDAR_FIND_EVENT", _query),
        (rf"{_SEARCH}(?:google )?(?:drive|docs) for (?P<said>.+)", "GOOGLEDOCS_SEARCH_DOCUMENTS", _query),
        (
            rf"{_SEARCH}github for (?P<said>.+)",
            "GITHUB_SEARCH_ISSUES_AND_PULL_REQUESTS",
            lambda scope, order, text: {"q": text.rstrip("?. ")},
        ),
    ]
]
_UNDERSTOOD_IN_PART = re.compile(rf"{_POLITE}{_SEND} (?:{_A_MAIL} to|\S{{1,80}} (?:\S{{1,80}} )?an? e-?mail)\b", re.I)


def is_asked(question: str) -> bool:
    return bool(_UNDERSTOOD_IN_PART.match(question)) or any(pattern.fullmatch(question) for pattern, *_ in _ORDERS)


def answer(run: Run, question: str, thread: Thread) -> Reply:
    for pattern, slug, arguments in _ORDERS:
        if order := pattern.fullmatch(question):
            return _carry_out(run, question, thread, order, slug, arguments)
    raise Invalid("Give an address and what to say, as in: Email sam@example.com about who owns the billing service.")


def _carry_out(run: Run, question: str, thread: Thread, order: re.Match[str], slug: str, arguments: Arguments) -> Reply:
    run.scope.require_write(Role.MEMBER, "use outside accounts")
    text, research = order["said"] or "", Reply(Answer.Status.ANSWERED, "")
    if topic := order.groupdict().get("topic"):
        if whose := _SOMEONES.search(topic):  # a search would find anybody's, such as another customer's contract
            return Reply(Answer.Status.AMBIGUOUS, f"I drafted nothing. Put a name in place of “{whose[0]}”.")
        with run.handing_off(team.RESEARCHER.name, topic):
            research = planner.answer(run, topic, thread)
        if research.status != Answer.Status.ANSWERED or not (text := letters.content(research)):
            research.text = f"I drafted nothing, since I have no clear answer to put in it. {research.text}"
            return research
        sources = ", ".join(dict.fromkeys(citation.path for citation in research.citations))
        run.remark(f"The draft draws on {shorten(sources, 300)}. Check that its reader may know this.")
    with run.handing_off(team.SCRIBE.name, question):
        given = {"slug": slug, "arguments": arguments(run.scope, order, text), "reason": shorten(question, 1000)}
        outcome: Outcome = run.call_on(tuple(research.citations), "run_outside_tool", given).result.data
    if not outcome.approval:
        return Reply(Answer.Status.ANSWERED, _found(slug, outcome.result))
    research.text = f"I drafted it from this:\n{research.text}" if topic else f"I drafted this:\n{text}"
    return research


def _found(slug: str, result: Any) -> str:
    gists = [" · ".join(str(one[name]) for name in _GIST if one.get(name)) for one in searching.records(result)]
    if gists and all(gists):
        return "\n".join([f"I found {len(gists):,}:", *(f"- {shorten(' '.join(gist.split()), 300)}" for gist in gists)])
    return f"{slug} returned:\n{shorten(json.dumps(result, ensure_ascii=False, indent=1), _SHOWN)}"

"""Questions about what was true on a date."""

import re
from datetime import date

from agents import team
from agents.builtin import planner
from agents.builtin.planner import Thread
from agents.runs import Reply, Run
from knowledge.language.dates import DATE, first_date

_AS_OF = re.compile(rf",? ?\b(?:as of|as at|on) ({DATE}),? ?", re.I)
# "What was decided on 12 March?" asks for an event of that day, not for how things stood.
_ABOUT_A_STATE = re.compile(r"\bas (?:of|at)\b|^(?:where (?:did|will)|who (?:owned|led|will (?:own|lead)))\b", re.I)
_PRESENT = {
    "was": "is",
    "were": "are",
    "did": "does",
    "will": "does",
    "led": "leads",
    "ran": "runs",
    "relied": "relies",
    "used": "uses",
}
_PRESENT |= {f"{verb}ed": f"{verb}s" for verb in ("own", "depend", "maintain", "report", "allow", "work")}
_PAST = re.compile(rf"\b(?:{'|'.join(_PRESENT)})\b(?! by\b)", re.I)


def asked_for(question: str) -> date | None:
    return first_date(found[1]) if _ABOUT_A_STATE.search(question) and (found := _AS_OF.search(question)) else None


def answer(run: Run, question: str, thread: Thread) -> Reply:
    """Answer a dated question by putting it, in the present tense, to the graph as it stood then."""
    assert run.as_of
    bare = _PAST.sub(lambda found: _PRESENT[found.group().lower()], _AS_OF.sub(" ", question)).strip()
    with run.handing_off(team.RESEARCHER.name, question):
        reply = planner.answer(run, re.sub(r" \?$", "?", bare) or question, thread)
    undated = (call for call in run.calls if "as_of" not in call.arguments and not call.result.is_history)
    if any(not set(call.result.evidence).isdisjoint(reply.citations) for call in undated):
        reply.text = f"I cannot tell this as of {run.as_of:%Y-%m-%d}. As things stand today: {reply.text}"
    else:
        reply.text = f"As of {run.as_of:%Y-%m-%d}: {reply.text}"
    return reply

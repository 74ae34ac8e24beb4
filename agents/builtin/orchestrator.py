"""The built-in orchestrator: it chooses the specialist, and adds what was recalled."""

from agents import team, verified
from agents.builtin import governance, planner, remembering, scribe
from agents.builtin.planner import Thread
from agents.builtin.wording import Draft
from agents.models import Answer
from agents.runs import Reply, Run
from agents.tools.memory import MemoryOut
from infra.errors import CompanyMindError, Unavailable


def verified_answer(run: Run, request: str) -> Reply | None:
    """What a person has written for this question. An order is carried out instead."""
    if run.within is not None or not verified.has_any(run.scope):
        return None
    if scribe.is_asked(request) or remembering.is_asked(request):
        return None
    if (found := run.call("find_verified_answer", question=request)) is None:
        return None
    own, *sources = run.calls[-1].result.evidence
    draft = Draft()
    draft.say(found.text, [own])
    draft.say(f"Verified by {found.author} on {found.written}.")
    for citation in sources:
        draft.quote("It rests on: ", citation)
    return draft.reply()


def answer(run: Run, question: str, thread: Thread, memories: list[MemoryOut]) -> Reply:
    try:
        if reply := remembering.carry_out(run, question, memories):
            return reply
        if scribe.is_asked(question):
            return remembering.followed_by(scribe.answer(run, question, thread), memories)
    except Unavailable:
        raise
    except CompanyMindError as refusal:
        run.was_refused = True
        return Reply(Answer.Status.NOT_FOUND, refusal.message)
    if governance.is_asked(question):
        with run.handing_off(team.GOVERNANCE.name, question):
            return governance.answer(run, question)
    with run.handing_off(team.RESEARCHER.name, question):
        reply = planner.answer(run, question, thread)
    return remembering.with_memories(question, reply, memories if run.within is None else [])

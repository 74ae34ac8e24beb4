"""The built-in orchestrator: it chooses the specialist by the request's wording, and adds what was recalled."""

import re

from agents import team
from agents.builtin import governance, planner, scribe
from agents.builtin.planner import Thread
from agents.models import Answer
from agents.runs import Reply, Run
from agents.tools.activity import RunOut
from agents.tools.facts import Mentioned
from agents.tools.memory import MemoryOut
from infra.errors import CompanyMindError, Unavailable
from knowledge.language.patterns import in_order

Status = Answer.Status

_REMEMBER = re.compile(
    r"(?:please )?(?:remember|keep in mind|make a note)(?P<shared> for (?:everyone|the team|us all))?(?: that|:|,)?"
    r"\s++(?P<text>[^?]*[^?\s])\s*+",
    re.I,
)
_RECALL = re.compile(r"\b(?:do|did) you (?:remember|recall)\b|what did i tell you", re.I)
_HOW = re.compile(r"^(?:to|how|always|never|when\w*|before|after)\b|\b(?:should|must|prefers?)\b", re.I)
_PAST = re.compile(r"\b(?:yesterday|today|last \w+|ago|was|were|happened|met|agreed|decided)\b", re.I)
_RUNS = re.compile(in_order(r"\b(?:which|what|list|show)\b", r"\bruns\b", r"\b(?:touch|looked at|involv)"), re.I)
_ANSWERS_ALONE = 0.7  # the relevance at which a memory is offered where the documents have nothing
_MAX_MEMORIES = 3


def answer(run: Run, question: str, thread: Thread, memories: list[MemoryOut]) -> Reply:
    try:
        if (asked := _REMEMBER.fullmatch(question)) and not _RECALL.search(question):
            return _remember(run, asked["text"], is_shared=bool(asked["shared"]))
        if scribe.is_asked(question):
            return _with(memories, scribe.answer(run, question, thread))
    except Unavailable:
        raise
    except CompanyMindError as refusal:
        return Reply(Status.NOT_FOUND, refusal.message)
    if _RECALL.search(question) and memories:
        return Reply(Status.ANSWERED, _recalled(memories))
    is_review = governance.is_asked(question)
    with run.handing_off((team.GOVERNANCE if is_review else team.RESEARCHER).name, question):
        reply = governance.answer(run, question) if is_review else _runs(run, question)
        reply = reply or planner.answer(run, question, thread)
    if reply.status == Status.NOT_FOUND:
        if strong := [memory for memory in memories if (memory.relevance or 0) >= _ANSWERS_ALONE]:
            return Reply(Status.ANSWERED, f"No document that you can read answers this.\n{_recalled(strong)}")
        return reply
    return _with([] if is_review else memories, reply)


def _with(memories: list[MemoryOut], reply: Reply) -> Reply:
    if memories:
        reply.text += f"\n\n{_recalled(memories)}"
    return reply


def _remember(run: Run, text: str, *, is_shared: bool) -> Reply:
    kind = "procedural" if _HOW.search(text) else "episodic" if _PAST.search(text) else "semantic"
    saved: MemoryOut = run.call_on_own_words("remember", text=text, kind=kind, shared=is_shared)
    audience = "everyone in the organisation" if is_shared else "you only"
    return Reply(Status.ANSWERED, f"Remembered, for {audience}: “{saved.text}”", entities=saved.about)


def _recalled(memories: list[MemoryOut]) -> str:
    shown = memories[:_MAX_MEMORIES]
    return "\n".join(f"From memory ({note.author}, {note.created_at:%Y-%m-%d}): “{note.text}”" for note in shown)


def _runs(run: Run, question: str) -> Reply | None:
    mentions: list[Mentioned] = run.call("link_entities", text=question) if _RUNS.search(question) else []
    if not mentions:
        return None
    entity = mentions[0].entities[0]
    found: list[RunOut] = run.call("runs_touching", entity=entity.id)
    if not found:
        return Reply(Status.NOT_FOUND, f"No run that you can see has touched {entity.name}.")
    lines = (
        f"- {past.created_at:%Y-%m-%d %H:%M}, {past.actor}: “{past.goal}” ({', '.join(past.tools)})" for past in found
    )
    return Reply(Status.ANSWERED, "\n".join([f"The latest runs that touched {entity.name}:", *lines]))

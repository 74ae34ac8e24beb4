"""Questions that no relation answers: the best statements, and what the graph knows about what they name."""

import re

from agents.builtin import decisions, questions, relations
from agents.builtin.questions import Part
from agents.builtin.wording import Draft
from agents.models import Answer
from agents.runs import Reply, Run
from agents.tools.facts import DecisionOut, Entities, Mentioned
from agents.tools.search import FoundQuotes
from knowledge.evidence import Citation
from knowledge.graph.shapes import EntityOut
from knowledge.search.quotes import Closeness
from knowledge.statements import CELL_SEPARATOR
from knowledge.vocabulary import KINDS, Family

_ABOUT_A_PAGE = r"\b(?:page|doc|document|runbook|guide|manual|policy)s?\b"
_ABOUT_SOFTWARE = (
    r"\b(?:the|which|what|whose) (?:\S+ )?(?:app|application|service|system|gem|library|tool|repo|component)(?: \S+){2}"
)
_ASKING_WHOSE = re.compile(
    r"\b(?:who|whose|(?:which|what) (?:team|channel)(?:['’]s)?)"
    r"(?: is it| (?:owns|maintains|has|runs|looks after|is responsible for))?(?: it| that \w+$)?",
    re.I,
)
_MAX_CANDIDATES = 2


def answer(run: Run, part: Part, text: str) -> Reply:
    if reply := _owner_of_what_is_described(run, part, text):
        return reply
    found: FoundQuotes = run.call("find_quotes", question=text)
    if found.match == Closeness.NONE:
        unknown = f" None of them mentions {' or '.join(found.unknown_names[:3])}." if found.unknown_names else ""
        return Reply(Answer.Status.NOT_FOUND, f"I found no answer in the documents that you can read.{unknown}")
    if reply := _from_the_record(run, part, found):
        return reply
    draft = Draft()
    if found.match == Closeness.CONFLICTING:
        draft.say("The documents disagree.")
    elif found.match == Closeness.LOOSE:
        draft.say("No direct answer found. The closest passage:")
    for citation in found.quotes:
        draft.quote("", citation)
    if part.has(relations.COUNTING) and any(CELL_SEPARATOR in citation.quote for citation in found.quotes):
        draft.say("These are only the closest rows of a table, not a count of all of it.")
    is_conflict = found.match == Closeness.CONFLICTING
    return draft.reply(status=Answer.Status.CONFLICT if is_conflict else Answer.Status.ANSWERED)


def _from_the_record(run: Run, part: Part, found: FoundQuotes) -> Reply | None:
    """Answer from a decision's record, where the question describes the decision and search has found it."""
    what = decisions.asked_of_a_decision(part)
    if what == "reason" and not part.has(decisions.NOT_CHOSEN):
        return _with_reasons(run, found)
    is_about_deciding = part.has(r"decid|decision|\badr\b|agree|cho[os]|pick")
    if not (what == "approver" or (what in ("date", "status") and is_about_deciding)):
        return None
    records = (_record_at(run, path) for path in dict.fromkeys(citation.path for citation in found.quotes))
    record = next(filter(None, records), None)
    return decisions.explain([record], what) if record else None


def _record_at(run: Run, path: str) -> DecisionOut | None:
    named: Entities = run.call("find_entities", name=path, kind="decision", limit=1)
    return run.call("decision_provenance", entity=named.entities[0].id)[0] if named.entities else None


def _with_reasons(run: Run, found: FoundQuotes) -> Reply | None:
    """Quote the best match with the reasons from the same record, which seldom share the question's words."""
    best = found.quotes[0]
    record = _record_at(run, best.path)
    if not (record and (reasons := [reason.evidence for reason in record.reasons if reason.value not in best.quote])):
        return None
    draft = Draft()
    draft.say(f"From {record.name}:")
    for citation in [best, *reasons[:2]]:
        draft.quote("", citation)
    return draft.reply([record])


def _owner_of_what_is_described(run: Run, part: Part, text: str) -> Reply | None:
    """Answer "Who owns the app that renders search results?": quotes find the app, and the graph finds its owner."""
    hops, _ = questions.hops(part)
    if not (any(hop.predicate.name == "OWNS" for hop in hops) and part.has(r"\b(?:who|whose|team|channel)\b")):
        return None
    description = _ASKING_WHOSE.sub(" ", text).strip(" ?.,")
    is_about_a_page = part.has(_ABOUT_A_PAGE) and not part.has(_ABOUT_SOFTWARE)
    if len(description.split()) < 2 or not (is_about_a_page or part.has(_ABOUT_SOFTWARE)):
        return None
    found: FoundQuotes = run.call("find_quotes", question=description)
    asked = {entity.id for entity in part.entities}
    candidates: list[tuple[EntityOut, int]] = []
    for at, citation in enumerate(found.quotes):
        mentions: list[Mentioned] = run.call("link_entities", text=citation.path if is_about_a_page else citation.quote)
        wanted = Family.DOCUMENT if is_about_a_page else Family.THING
        candidates += [(entity, at) for m in mentions for entity in m.entities if KINDS[entity.kind].family == wanted]
    draft = Draft()
    owners: list[tuple[Reply, Citation]] = []
    # What the question names is only its setting: "the gem that lets Sidekiq share Redis" is neither of those.
    tried = set() if is_about_a_page else asked
    for entity, at in candidates:
        if entity.id in tried:
            continue
        tried.add(entity.id)
        if reply := relations.follow(run, part, entity, [relations.OWNER]):
            owners.append((reply, found.quotes[at]))
            if entity.kind == "document" or len(owners) == _MAX_CANDIDATES:
                break
    if not owners:
        return None
    for reply, _ in owners:
        draft.include(reply)
    for citation in dict.fromkeys(citation for _, citation in owners):
        draft.quote("Found by way of: ", citation)
    return draft.reply(owners[0][0].entities, owners[0][0].status)

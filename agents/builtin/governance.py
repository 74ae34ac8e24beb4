"""The built-in governance agent."""

import re

from agents.builtin.wording import MAX_LINES, Draft, listing, proof_of
from agents.models import Answer
from agents.runs import Reply, Run
from agents.tools.facts import Entities, Mentioned
from agents.tools.governance import FindingOut
from infra.text import shorten
from knowledge.graph.governance import Outcome
from knowledge.language.patterns import in_order
from knowledge.vocabulary import KINDS, Family

_WORK = r"(?:pull request|pr|proposal|issue #?\d+|plan|change|design)"
_CONFLICTS = in_order(
    r"^(?:does|would|will|is)\b",
    rf"\b{_WORK}\b",
    r"\b(?:conflict|violat|compl[iy]|contradict|break|go against|in line)",
    r"\b(?:decisions?|adrs?)\b",
)
_ASKED = re.compile(
    rf"^(?:please |can you )?(?:check|review|vet)\b[^:?]{{0,20}}\b{_WORK}\b|^proposal:|{_CONFLICTS}", re.I
)
_LABELS = {
    Outcome.CONFLICT: "Conflict",
    Outcome.REVIEW: "To review",
    Outcome.IN_LINE: "In line",
    Outcome.UNKNOWN: "Unknown",
}


def is_asked(question: str) -> bool:
    return bool(_ASKED.search(question))


def answer(run: Run, question: str) -> Reply:
    mentions: list[Mentioned] = run.call("link_entities", text=question)
    mentioned = (entity for mention in mentions for entity in mention.entities)
    works = [entity.id for entity in mentioned if KINDS[entity.kind].family == Family.WORK]
    if not works and (number := re.search(r"(?:pr|request|issue) ?#?(\d+)", question, re.I)):
        named: Entities = run.call("find_entities", name=f"#{number.group(1)}")
        works = [entity.id for entity in named.entities if KINDS[entity.kind].family == Family.WORK]
    findings: list[FindingOut] = run.call("check_proposal", text=question, work=next(iter(works), None))
    if not findings:
        text = "I cannot tell what this touches: it names no service or vendor in the documents that you can read."
        return Reply(Answer.Status.NOT_FOUND, text)
    draft = Draft()
    for finding in findings[:MAX_LINES]:
        gap = "It names no approver." if finding.decision else ""
        approved = f"Approved by {listing(finding.approvers)}." if finding.approvers else gap
        draft.say(f"{_LABELS[finding.outcome]}: {finding.explanation} {approved}".rstrip(), proof_of(finding.facts))
        if finding.decided:
            draft.quote("", finding.decided)
    reply = draft.reply(finding.decision for finding in findings if finding.decision)
    if reply.citations and not run.scope.read_only:
        decided = (finding for finding in findings if finding.decision)
        said = " ".join(f"{_LABELS[finding.outcome]}: {finding.explanation}" for finding in decided)
        note = shorten(f"Checked “{shorten(question, 200)}” {said}", 2000)
        run.call_on(tuple(reply.citations), "remember", {"text": note, "kind": "episodic", "about": works[:1]})
    return reply

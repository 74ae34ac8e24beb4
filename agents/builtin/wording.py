"""Putting facts into sentences, each with its citation."""

from collections.abc import Iterable, Sequence

from agents.exhibits import Exhibit
from agents.models import Answer
from agents.runs import Reply
from knowledge.evidence import Citation
from knowledge.graph.shapes import EntityOut, FactOut
from knowledge.vocabulary import PREDICATES

MAX_LINES = 40


def listing(names: Iterable[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


def counted(number: int, kind: str) -> str:
    noun = kind.replace("_", " ").replace("api", "API")
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {'people' if kind == 'person' else noun + 's'}"


def labels(citations: Iterable[Citation]) -> str:
    return " ".join(dict.fromkeys(citation.label for citation in citations))


def proof_of(facts: Iterable[FactOut]) -> list[Citation]:
    return [fact.evidence[0] for fact in facts]


def said(fact: FactOut) -> str:
    reads = PREDICATES[fact.predicate].reads
    if fact.qualifier:
        reads = {"partial": f"partly {reads}", "pending": "is to supersede"}[fact.qualifier]
    return f"{fact.subject} {reads} {fact.object}"


class Draft:
    """An answer being written. A line cannot be added without what it rests on."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._citations: list[Citation] = []
        self._exhibits: list[Exhibit] = []
        self._asides: list[str] = []

    def say(self, text: str, citations: Sequence[Citation] = ()) -> None:
        self._lines.append(f"{text} {labels(citations)}".rstrip())
        self._citations += citations

    def set_aside(self) -> None:
        """The last line tells how the answer was worked out, and is no part of it."""
        self._asides.append(self._lines[-1])

    def include(self, reply: Reply) -> None:
        self._lines.append(reply.text)
        self._citations += reply.citations
        self._exhibits += reply.exhibits
        self._asides += reply.asides

    def exhibit(self, exhibit: Exhibit, citations: Sequence[Citation] = ()) -> None:
        self._lines.append(exhibit.text)
        self._citations += citations
        self._exhibits.append(exhibit)

    def quote(self, lead: str, citation: Citation) -> None:
        self.say(f"{lead}“{citation.quote}”", [citation])

    def state(self, facts: Sequence[FactOut], *, every_source: bool = False) -> None:
        for fact in facts[:MAX_LINES]:
            by_document = {citation.document_id: citation for citation in reversed(fact.evidence)}
            self.say(f"{said(fact)}.", list(by_document.values())[::-1] if every_source else fact.evidence[:1])
        self.more(len(facts))

    def more(self, total: int) -> None:
        if total > MAX_LINES:
            self.say(f"And {total - MAX_LINES:,} more.")

    def reply(self, entities: Iterable[EntityOut] = (), status: Answer.Status = Answer.Status.ANSWERED) -> Reply:
        citations = list(dict.fromkeys(self._citations))
        return Reply(
            status, "\n".join(self._lines), citations, list(entities), exhibits=self._exhibits, asides=self._asides
        )

"""All that a reading draws on besides its own text: what models and people have said of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from infra.ids import derived_id
from ingestion.reading.judge import Judgement
from knowledge.claims import Claim
from knowledge.names import name_key, without_legal_form
from knowledge.vocabulary import stored_as


class Proposal(NamedTuple):
    """A fact as a language model gave it."""

    subject: str
    subject_kind: str
    predicate: str
    object: str
    object_kind: str
    quote: str
    is_sure: bool = True


class Answer(NamedTuple):
    """What a person, or a language model, said of a doubt. It holds for as long as one of its statements does."""

    kind: str  # "fact" or "term"
    statements: Sequence[str]  # their marks
    is_accepted: bool
    content: Mapping[str, Any]  # the fact's ends and predicate, or the term's kind and value
    is_by_a_person: bool


class Choice(NamedTuple):
    """What a person said that a column holds. Headers are kept as marks, since their document may be private."""

    header: str
    headers: Sequence[str]
    role: str


@dataclass(frozen=True)
class Advice:
    judgements: Mapping[str, Judgement] = field(default_factory=dict)  # by passage
    proposals: Mapping[str, Sequence[Proposal]] = field(default_factory=dict)  # by chunk
    answers: Mapping[str, Answer] = field(default_factory=dict)  # by the key of the doubt, the oldest first
    choices: Sequence[Choice] = ()  # the one that counts most comes first
    own_names: Sequence[str] = ()  # the organisation's
    vendor: str = ""  # whose page this is, as an admin has said

    def is_own(self, name: str) -> bool:
        """ "Acme" is "Acme Systems Ltd", but "Acme Bank" is not."""
        words = without_legal_form(name)
        owned = (without_legal_form(own) for own in self.own_names)
        return any(own[: len(words)] == words or name_key(name) == "".join(own) for own in owned if words)


def mark_of(text: str) -> str:
    """Stands for a statement or a header, whatever its case, spacing and punctuation."""
    return derived_id(name_key(text))


def fact_key(claim: Claim) -> str:
    return derived_id(claim.subject.id, stored_as(claim.predicate), claim.object.id, mark_of(claim.quote.text))

"""What a piece of text rests on, worked out from the tool results that it was written from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from agents.shapes import FactOut, touched
from agents.tools import Result
from agents.tools.memory import MemoryOut
from knowledge.evidence import Citation, Cited
from knowledge.graph.directory import directory
from knowledge.impact import authority, lineage
from knowledge.impact.basis import Basis, HeldFact, Slot
from knowledge.schema import View
from knowledge.search.terms import index_terms, query_terms

_TOLD, _TOUCHED_ON = 0.5, 0.2  # the share of a statement's words that the text has


def basis(
    view: View,
    text: str,
    citations: Sequence[Citation],
    results: Sequence[Result[Any]],
    *,
    question: str = "",
    kinds: Iterable[str] = (),
) -> Basis:
    """A citation behind a fact counts as that fact, which outlives a rewording. One that is quoted counts as itself.

    `kinds` are those of the entities that answer the question, to which a long list is narrowed.
    """
    past = {citation for result in results if result.is_history for citation in result.evidence}
    present = {citation for result in results if not result.is_history for citation in result.evidence}
    cited = [one for one in citations if one in present or one not in past]
    listed = {citation for result in results if result.slots for citation in result.evidence}
    found = _facts(f"{question} {text}", set(cited), results)
    proofs = {citation for fact in found for citation in fact.evidence}
    terms = set(index_terms(text))
    statements = [
        statement
        for one in cited
        if one.quote in text or not (one in proofs or one in listed)
        for statement in _told(one, terms)
    ]
    held = [_held(fact, cited) for fact in found]
    return Basis(
        statements=tuple(dict.fromkeys(statements)),
        facts=tuple(dict.fromkeys(held)),
        slots=tuple(dict.fromkeys(_slots(view, results, cited, held, tuple(sorted(set(kinds)))))),
        decisions=authority.in_force_among(
            view, {one.source for one in statements} | {one.quote.source for one in held}
        ),
    )


def recalled(text: str, results: Sequence[Result[Any]]) -> list[str]:
    """The ids of the memories that the text repeats."""
    terms = set(index_terms(text))
    shown = (one for result in results if isinstance(result.data, list) for one in result.data[:50])
    return [one.id for one in shown if isinstance(one, MemoryOut) and _share(one.text, terms) >= _TOLD]


def _share(statement: str, terms: set[str]) -> float:
    own = set(query_terms(statement))
    return len(own & terms) / len(own) if own else 0


def _told(citation: Citation, terms: set[str]) -> list[Cited]:
    """Of a whole passage, the statements that the text draws on."""
    statements = list(lineage.statements_in(citation))
    if len(statements) < 2:
        return statements
    shares = [_share(one.quote, terms) for one in statements]
    least = max(min(_TOLD, max(shares)), _TOUCHED_ON)
    return [one for one, share in zip(statements, shares, strict=True) if share >= least]


def _facts(text: str, cited: set[Citation], results: Sequence[Result[Any]]) -> list[FactOut]:
    """One row may state several facts. Those that were told have both their ends in the text."""

    def names(name: str) -> bool:
        return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text, re.I))

    shown = (one for result in results if not result.is_history for one in touched(result.data))
    proved = {one.id: one for one in shown if isinstance(one, FactOut) and not cited.isdisjoint(one.evidence)}
    proofs = {one.id for result in results if result.is_all_relied_on for one in touched(result.data)}
    return [fact for fact in proved.values() if fact.id in proofs or (names(fact.subject) and names(fact.object))]


def _held(fact: FactOut, cited: Sequence[Citation]) -> HeldFact:
    return HeldFact.of(fact.id, fact.subject, fact.object, next(one for one in fact.evidence if one in cited))


def _slots(
    view: View, results: Sequence[Result[Any]], cited: Sequence[Citation], held: list[HeldFact], kinds: tuple[str, ...]
) -> Iterator[Slot]:
    """The lists that it drew from. A text with no citation is a "none", and rests on every list that was looked at."""
    steps = {(fact.predicate, end, end == fact.subject) for fact in held for end in (fact.subject, fact.object)}
    for result in results:
        is_used = not cited or not set(result.evidence).isdisjoint(cited)
        for slot in result.slots if is_used else ():
            if slot.entity and not slot.is_deep:
                if not cited or (slot.predicate, slot.entity, slot.outward) in steps or result.is_all_relied_on:
                    yield slot
            elif (narrow := slot.kinds or (kinds if slot.is_deep else ())) and slot.members:
                known = directory(view)
                members = tuple(id for id in slot.members if (one := known.get(id)) and one.kind in narrow)
                yield slot.model_copy(update={"kinds": narrow, "members": members} if members else {})
            else:
                yield slot

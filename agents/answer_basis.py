"""What a piece of text rests on, worked out from the tool results that it was written from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from agents.tools import Result
from agents.tools.memory import MemoryOut
from impact import authority, cases
from impact.models import Outcome
from impact.reliance.basis import Basis, HeldFact, Slot
from impact.reports import VerdictOut
from knowledge import lineage
from knowledge.claims import Standing
from knowledge.evidence import Citation, Cited
from knowledge.graph.directory import directory
from knowledge.graph.shapes import FactOut, touched
from knowledge.schema import TenantGraph, open_whole
from knowledge.search.terms import index_terms, query_terms

_TOLD, _TOUCHED_ON = 0.5, 0.2  # the share of a statement's words that the text has


def basis(
    view: TenantGraph,
    text: str,
    citations: Sequence[Citation],
    results: Sequence[Result[Any]],
    *,
    question: str = "",
    kinds: Iterable[str] = (),
    is_loose: bool = False,
) -> Basis:
    """A citation behind a fact counts as that fact, which outlives a rewording. One that is quoted counts as itself.

    `kinds` are those of the entities that answer the question, to which a long list is narrowed. A loose text, like
    one without citations, also says that the lists which were read have no answer.
    """
    past = {citation for result in results if result.is_history for citation in result.evidence}
    present = {citation for result in results if not result.is_history for citation in result.evidence}
    cited = [citation for citation in citations if citation in present or citation not in past]
    listed = {citation for result in results if result.slots for citation in result.evidence}
    computed = [result for result in results if result.computed and not set(result.evidence).isdisjoint(cited)]
    # A row that search found, and that the text quotes whole, is told with all its cells, whatever was computed too.
    searched = {citation for result in results if not result.computed for citation in result.evidence}
    in_results = {citation for result in computed for citation in result.evidence}
    cited = [one for one in cited if one not in in_results or (one in searched and one.quote in text)]
    found = _facts(f"{question} {text}", set(cited), results)
    proofs = {citation for fact in found for citation in fact.evidence}
    terms = set(index_terms(text))
    covered = proofs | listed
    quoted = (citation for citation in cited if citation.quote in text or citation not in covered)
    statements = [statement for citation in quoted for statement in _told(citation, terms)]
    held = [_held(fact, cited) for fact in found]
    sources = {statement.source for statement in statements} | {fact.quote.source for fact in held}
    # With none, the text relies on every list that was read.
    drawn_on = [] if is_loose else citations if computed and not cited else cited
    return Basis(
        statements=tuple(dict.fromkeys(statements)),
        facts=tuple(dict.fromkeys(held)),
        slots=tuple(dict.fromkeys(_slots(view, results, drawn_on, held, tuple(sorted(set(kinds)))))),
        decisions=authority.in_force_among(view, sources),
        cleared=_cleared(view, text, results),
        results=tuple(result.computed for result in computed if result.computed),
    )


def _cleared(view: TenantGraph, text: str, results: Sequence[Result[Any]]) -> tuple[str, ...]:
    """Return the customers that the text calls not affected, and that no rule finds in breach."""
    listed = (item for result in results if isinstance(result.data, list) for item in result.data)
    judged = (item for item in listed if isinstance(item, VerdictOut) and item.subject in text)
    spared = {item.subject_id for item in judged if item.verdict in (Outcome.ALLOWED, Outcome.NO_DEPENDENCY)}
    standing = cases.standing_findings(open_whole(view)).values() if spared else ()
    return tuple(sorted(spared - {finding.subject.id for finding in standing if finding.is_breach}))


def recalled(text: str, results: Sequence[Result[Any]]) -> list[str]:
    """The ids of the memories that the text repeats."""
    terms = set(index_terms(text))
    shown = (item for result in results if isinstance(result.data, list) for item in result.data[:50])
    return [item.id for item in shown if isinstance(item, MemoryOut) and _share(item.text, terms) >= _TOLD]


def _share(statement: str, terms: set[str]) -> float:
    own = set(query_terms(statement))
    return len(own & terms) / len(own) if own else 0


def _told(citation: Citation, terms: set[str]) -> list[Cited]:
    """Return the statements of a cited passage that the text draws on."""
    statements = list(lineage.statements_in(citation))
    if len(statements) < 2:
        return statements
    shares = [_share(statement.quote, terms) for statement in statements]
    least = max(min(_TOLD, max(shares)), _TOUCHED_ON)
    return [statement for statement, share in zip(statements, shares, strict=True) if share >= least]


def _facts(text: str, cited: set[Citation], results: Sequence[Result[Any]]) -> list[FactOut]:
    """Return the cited facts that the text tells. A row may state several, so both ends must be named in the text."""

    def names(name: str) -> bool:
        return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text, re.I))

    shown = (item for result in results if not result.is_history for item in touched(result.data))
    stated = (item for item in shown if isinstance(item, FactOut) and item.standing != Standing.SUGGESTED)
    proved = {item.id: item for item in stated if not cited.isdisjoint(item.evidence)}
    proofs = {item.id for result in results if result.is_all_relied_on for item in touched(result.data)}
    return [fact for fact in proved.values() if fact.id in proofs or (names(fact.subject) and names(fact.object))]


def _held(fact: FactOut, cited: Sequence[Citation]) -> HeldFact:
    quote = next(citation for citation in fact.evidence if citation in cited)
    return HeldFact.of(fact.id, fact.subject, fact.object, quote)


def _slots(
    view: TenantGraph,
    results: Sequence[Result[Any]],
    cited: Sequence[Citation],
    held: list[HeldFact],
    kinds: tuple[str, ...],
) -> Iterator[Slot]:
    """Yield the lists that the text drew on. A text with no citation says "none", and relies on every list read."""
    steps = {(fact.predicate, end, end == fact.subject) for fact in held for end in (fact.subject, fact.object)}
    for result in results:
        is_used = not cited or not set(result.evidence).isdisjoint(cited)
        for slot in result.slots if is_used else ():
            if slot.entity and not slot.is_deep:
                if not cited or (slot.predicate, slot.entity, slot.outward) in steps or result.is_all_relied_on:
                    yield slot
            elif (narrow := slot.kinds or (kinds if slot.is_deep else ())) and slot.members:
                known = directory(view)
                members = tuple(id for id in slot.members if (entity := known.get(id)) and entity.kind in narrow)
                yield slot.model_copy(update={"kinds": narrow, "members": members} if members else {})
            else:
                yield slot

"""Memories, requests and documents that repeat an old statement, though nothing recorded where they had it from."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import takewhile

from agents import memory
from agents.memory import Memory
from agents.models import Approval
from infra.ids import derived_id
from knowledge import chunks, records
from knowledge.evidence import Cited
from knowledge.graph import facts
from knowledge.graph.directory import directory
from knowledge.impact import changes, dependents, materiality
from knowledge.impact.basis import Basis
from knowledge.impact.dependents import Dependent, Kind
from knowledge.impact.diff import Edit
from knowledge.models import Change
from knowledge.schema import View
from knowledge.search import passages
from knowledge.search.expectations import names_in
from knowledge.search.terms import STOP_WORDS, query_terms
from knowledge.statements import Kind as StatementKind
from knowledge.statements import sentence_spans
from knowledge.vocabulary import Family
from tenants.scope import colleague_scope

MAX_EDITS = 50  # of one change, for which copies are looked for
_CANDIDATES = 30
_NEGATIVE, _DENIAL = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t", re.I), "not"
_FEWEST_TERMS = 3
_ALIKE, _NEARLY_SAME, _RELATED = 0.6, 0.8, 0.3


class _Old:
    """The old side of an edit, as words to look for."""

    def __init__(self, edit: Edit, change: Change) -> None:
        assert edit.old
        self.cited = edit.old.cite(changes.source_of(change, before=True))
        self.terms, after = _terms(edit.old.text), _terms(edit.after or "")
        self._gone, self._came = self.terms - after, after - self.terms
        self._amounts = {term for term in self._gone if term[0].isdigit()}
        self._names = {term for name in names_in(edit.old.text) for term in _terms(name)} - self._gone

    def is_repeated_in(self, sentence: str) -> bool:
        terms = _terms(sentence)
        shared = len(self.terms & terms)
        if shared < _FEWEST_TERMS or (self._came and self._came <= terms) or _DENIAL in self.terms ^ terms:
            return False
        if self._has_another_subject(sentence):
            return False
        if shared >= _NEARLY_SAME * len(self.terms):
            return self._names <= terms and (not self._gone or bool((self._amounts or self._gone) & terms))
        own_names = {term for name in names_in(sentence) for term in _terms(name)}
        is_alike = shared >= _ALIKE * min(len(self.terms), len(terms)) or (
            self._amounts & terms and shared >= 0.4 * len(self.terms)
        )
        return bool(
            is_alike and (self._amounts or self._gone) & terms and (self._names <= terms or own_names <= self.terms)
        )

    def _has_another_subject(self, sentence: str) -> bool:
        """As "Insurance claims are due in 30 days" has, beside "Expense claims are due in 30 days"."""
        own, words = self.cited.quote.split(), sentence.split()
        first = next((at for at, word in enumerate(words) if _content(word) & self.terms), 0)
        lead = takewhile(lambda word: not _content(word) & _content(words[first]), own)
        is_lead_missing = any(_content(word) - _terms(sentence) for word in lead)
        return bool(first and _content(words[first - 1]) and words[first - 1][-1].isalnum() and is_lead_missing)

    def is_related_to(self, sentence: str) -> bool:
        terms = _terms(sentence)
        return len(self.terms & terms) >= max(2, _RELATED * len(self.terms)) and not (
            self._came and self._came <= terms
        )

    def occurs_in(self, text: str) -> bool:
        lines = text.splitlines()
        return any(self.is_repeated_in(line[start:end]) for line in lines for start, end in sentence_spans(line))


def _terms(text: str) -> set[str]:
    return set(query_terms(" ".join(map(_as_amount, text.split())))) | ({_DENIAL} if _NEGATIVE.search(text) else set())


def _content(word: str) -> set[str]:
    return set() if word.lower().strip(".,") in STOP_WORDS else _terms(word)


def _as_amount(word: str) -> str:
    """So that "thirty" and "30" are one term, and "1,000" is no "1"."""
    plain = " ".join(materiality.words(word))
    return plain.replace(".", "") if re.fullmatch(r"\d[\d.]*", plain) else word


def find(view: View, change: Change) -> list[Dependent]:
    """Each with the old statement added to its basis, as has all that derives from it. Nothing is stored."""
    edits = [edit for edit in changes.edits_of(change) if edit.material and edit.kind in ("changed", "removed")]
    olds = [old for edit in edits[:MAX_EDITS] if len((old := _Old(edit, change)).terms) >= _FEWEST_TERMS]
    if not olds:
        return []

    @cache
    def may_know(keeper: str) -> bool:
        """Otherwise, writing down a guess would show whether a hidden document says the same."""
        scope = colleague_scope(view.scope, keeper)
        return scope is None or change.source in scope.readable

    copies = _documents(view, change, olds)
    found = {one.id: one if may_know(one.keeper) else one.model_copy(update={"keeper": ""}) for one in copies}
    texts = dict(_texts(view, change))
    for dependent in dependents.own(view, [id for id, text in texts.items() if any(o.occurs_in(text) for o in olds)]):
        quotes = [one for one in dependent.basis.quotes if one.source == change.source]
        recorded = {one.quote for one in quotes}
        more = [old.cited for old in olds if old.cited.quote not in recorded and old.occurs_in(texts[dependent.id])]
        is_later = any(one.version >= (change.version or 0) for one in quotes)  # it tells what used to hold
        if more and not is_later and may_know(dependent.keeper):
            found |= {one.id: one for one in dependents.extended(view, dependent, Basis(statements=tuple(more)))}
    return list(found.values())


def _texts(view: View, change: Change) -> Iterator[tuple[str, str]]:
    for one in records.find(view, Memory, states=["current"]):
        if one.kind != memory.Kind.EPISODIC:
            yield one.id, one.text
    unsent = view.scope.organization.approvals.filter(state__in=[Approval.State.PENDING, Approval.State.APPROVED])
    for id, arguments in unsent.values_list("uid", "arguments"):
        yield id, "\n".join(map(str, arguments.values()))


def _documents(view: View, change: Change, olds: Sequence[_Old]) -> Iterator[Dependent]:
    found: list[tuple[_Old, Cited]] = []
    for old in olds:
        question = passages.prepare(view, old.cited.quote)
        for hit in passages.search(view, question, _CANDIDATES, passages.RECIPES["keywords"]):
            if hit.passage.source.number != change.source:
                found += [(old, one) for one in _statements(hit.passage) if old.is_repeated_in(one.quote)]
    found += [(old, one) for one in _links(view, change) for old in olds if old.is_related_to(one.quote)]
    keepers = dict(
        view.scope.resources().filter(number__in={c.source for _, c in found}).values_list("number", "owner__uid")
    )
    for old, cited in found:
        # Contracts share their boilerplate, and minutes and decisions tell what was so on their day.
        if not directory(view).records.get(cited.source):
            yield Dependent(
                id=derived_id("document", cited.source, cited.quote),
                kind=Kind.DOCUMENT,
                keeper=keepers.get(cited.source) or "",
                name=cited.path,
                sources=[cited.source, change.source],
                basis=Basis(statements=(old.cited,)),
                repeats=cited,
            )


def _statements(passage: chunks.Passage) -> Iterator[Cited]:
    body = (one for one in passage.chunk.statements if one.kind != StatementKind.HEADING)
    return (Cited.keep(passage.cite(one)) for one in body)


def _links(view: View, change: Change) -> Iterator[Cited]:
    """The sentences in which other documents link to this one."""
    for fact in links_to(view, change.path):
        yield from (Cited.keep(support.citation) for support in fact.supports)


def links_to(view: View, path: str) -> list[facts.Fact]:
    if not facts.any_of(view, ["LINKS_TO"]):
        return []
    pages = [one for one in directory(view).named(path) if one.family == Family.DOCUMENT]
    return facts.find(view, objects=pages, predicates=["LINKS_TO"])


def patched(sentence: str, before: str, after: str) -> str:
    """With the same words replaced as in the source, if it has each of them once. Otherwise, the source's sentence."""
    old, new = (re.findall(r"\d+(?:[.,]\d+)*|\w+|\W", text) for text in (before, after))
    spans = [span for span in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if span[0] != "equal"]
    if not after or any(tag != "replace" for tag, *_ in spans):
        return after
    swaps = {"".join(old[i:j]): "".join(new[k:m]) for _, i, j, k, m in spans}
    pattern = re.compile(rf"(?<![\w.,])(?:{'|'.join(map(re.escape, swaps))})(?![\w]|[.,]\d)")
    if sorted(pattern.findall(sentence)) != sorted(swaps):
        return after
    return pattern.sub(lambda found: swaps[found.group()], sentence)

"""Checking a model's answer, sentence by sentence, against the evidence that each cites.

It catches invented sources, names and amounts. It cannot prove a paraphrase faithful, so a doubtful one is marked.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from agents.llm.ledger import Evidence, Ledger
from knowledge.evidence import Citation, Source
from knowledge.language.negation import DENIAL
from knowledge.language.numbers import in_digits
from knowledge.language.sentences import sentence_spans
from knowledge.search.expectations import names_in
from knowledge.search.terms import index_terms, query_terms

MARK = re.compile(r"(?:(?<!\s)\s++)?\[(e\d+(?:\s*[,;]\s*e\d+)*)\]")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_DENIAL = re.compile(rf"{DENIAL}|\bwithout\b", re.I)
_SUPPORTED, _DOUBTFUL = 0.5, 0.25  # the share of a sentence's own words that its evidence has
UNVERIFIED = "(not confirmed by its source)"


@dataclass
class Checked:
    lines: list[str] = field(default_factory=list)
    citations: list[Citation] = field(default_factory=list)
    supported: int = 0
    problems: list[str] = field(default_factory=list)  # why sentences were left out; never the sentences themselves

    @property
    def text(self) -> str:
        return re.sub(r"\n{3,}", "\n\n", "\n".join(self.lines)).strip()


def check(answer: str, question: str, ledger: Ledger, in_force: Mapping[int, Source]) -> Checked:
    """Keep the sentences that their evidence supports. `in_force` are the sources that the reader may see now."""
    checked = Checked()
    for line in answer.splitlines():
        bullet = found.group() if (found := re.match(r"\s*(?:[-*•]|\d{1,2}[.)])\s+", line)) else ""
        claims = _claims(line[len(bullet) :].replace("**", ""))
        kept = list(filter(None, (_judged(claim, ids, question, ledger, in_force, checked) for claim, ids in claims)))
        if kept or not line.strip():
            checked.lines.append(bullet * bool(kept) + " ".join(kept))
    return checked


def _claims(line: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each sentence with its evidence ids, or else with the next ids in the line."""
    line = re.sub(rf"([.!?][”\"]?)((?:{MARK.pattern})+)", r"\2\1", line.strip())
    waiting: list[str] = []
    for start, end in sentence_spans(line):
        waiting.append(MARK.sub("", line[start:end]).strip())
        if ids := re.findall(r"e\d+", " ".join(MARK.findall(line[start:end]))):
            yield from ((claim, ids) for claim in waiting)
            waiting = []
    yield from ((claim, []) for claim in waiting)


def _judged(
    claim: str, ids: list[str], question: str, ledger: Ledger, in_force: Mapping[int, Source], checked: Checked
) -> str | None:
    if not ids and claim.endswith(":") and len(claim) < 80 and not invents(claim, "", question):
        return claim
    evidence = [ledger.entries[id] for id in dict.fromkeys(ids) if id in ledger.entries]
    text = "\n".join(entry.text for entry in evidence)
    overlap = _overlap(claim, text, question)
    problems = {
        "it cited nothing": not ids,
        "it cited evidence that no tool returned": len(evidence) < len(set(ids)),
        "its evidence has changed since it was read": not all(_stands(entry, in_force) for entry in evidence),
        "its evidence does not say it": overlap < _DOUBTFUL or invents(claim, text, question),
    }
    if problem := next((problem for problem, holds in problems.items() if holds), None):
        checked.problems.append(problem)
        return None
    is_doubtful = overlap < _SUPPORTED or _reverses(claim, evidence)
    checked.supported += not is_doubtful
    cited = (entry.citation for entry in evidence if entry.citation)
    checked.citations += [citation for citation in cited if citation not in checked.citations]
    return " ".join([claim, *[UNVERIFIED] * is_doubtful, *dict.fromkeys(_label(entry, in_force) for entry in evidence)])


def _stands(evidence: Evidence, in_force: Mapping[int, Source]) -> bool:
    if (cited := evidence.citation) is None:
        return True
    return cited.source in in_force and (evidence.is_history or in_force[cited.source].version == cited.version)


def _label(evidence: Evidence, in_force: Mapping[int, Source]) -> str:
    cited = evidence.citation
    if cited and in_force[cited.source].version != cited.version:
        return f"{evidence.label} (version {cited.version}, which is not in force)"
    return evidence.label


def _amounts(text: str) -> set[str]:
    return {number.replace(",", "").lstrip("0") for number in _NUMBER.findall(text)}


def invents(claim: str, evidence: str, question: str) -> bool:
    """Whether the claim has an amount that the evidence lacks, or a name that the question lacks too."""
    known = set(index_terms(f"{evidence}\n{question}"))
    names = names_in(f"It {claim}" if re.match(r"[A-Z]\w+ [A-Z]", claim) else claim)
    bare = re.sub(r"\b[A-Za-z][\w-]{0,80}\d\w*", "", claim)  # the digits of auth-v1 are no amount
    invented = _amounts(in_digits(bare, keep_one=True)) - _amounts(f"{evidence}\n{in_digits(evidence)}")
    return bool(invented) or any(not known.issuperset(query_terms(name)) for name in names)


def _overlap(claim: str, evidence: str, question: str) -> float:
    """Return the share of the claim's words that the evidence has. Those found only in the question do not count."""
    held = set(index_terms(evidence))
    terms = set(query_terms(claim)) - (set(index_terms(f"{question} yes")) - held)
    return len(terms & held) / len(terms) if terms else 0


def _reverses(claim: str, evidence: Sequence[Evidence]) -> bool:
    """Whether the claim denies what the closest sentence of its evidence asserts, or the other way round."""
    terms = set(query_terms(claim))
    lines = (line for entry in evidence for line in entry.text.splitlines())
    sentences = [line[start:end] for line in lines for start, end in sentence_spans(line)]
    closest = max(sentences, key=lambda sentence: len(terms & set(index_terms(sentence))))
    return bool(_DENIAL.search(claim)) != bool(_DENIAL.search(closest))

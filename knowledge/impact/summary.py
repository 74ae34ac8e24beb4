"""A change in plain words."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from pydantic import BaseModel

from infra.text import shorten
from knowledge import regions
from knowledge.impact.diff import Edit
from knowledge.vocabulary import PREDICATES, Family

_ORDER = {"SUPERSEDES": 0, "DEPRECATES": 0, "PROCESSES_IN": 0, "ALLOWS": 0, "APPROVED": 2, "LOCATED_IN": 2}
_CONTEXT = 4  # words


class FactChange(BaseModel):
    """A fact that one source began or ceased to state. Another source may state it too."""

    added: bool
    subject: str
    predicate: str
    object: str
    subject_id: str
    object_id: str
    start: int  # of its quote


def summarise(edits: Sequence[Edit], facts: Sequence[FactChange], *, limit: int = 10) -> str:
    material = [edit for edit in edits if edit.material]
    if not (material or facts):
        return "Only the wording, order or layout changed."
    points = [*_of_facts(facts), *(_of_edit(edit) for edit in material if not _is_explained(edit, facts))]
    more = [f"And {len(points) - limit:,} more."] if len(points) > limit else []
    return re.sub(r"(?<=\w)\.\.(?!\.)", ".", " ".join(points[:limit] + more))  # after a name such as "Acme, Inc."


def states(edit: Edit, fact: FactChange) -> bool:
    side = edit.new if fact.added else edit.old
    return side is not None and side.start <= fact.start < side.start + len(side.text)


def _is_explained(edit: Edit, facts: Sequence[FactChange]) -> bool:
    """An amount that changed beside a fact is still worth its own sentence."""
    amounts = [set(re.findall(r"(?<![\w-])\d+", text or "")) for text in (edit.before, edit.after)]
    return any(states(edit, fact) for fact in facts) and (edit.kind != "changed" or amounts[0] == amounts[1])


def _of_facts(facts: Sequence[FactChange]) -> Iterator[str]:
    grouped: dict[tuple[str, str], tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for fact in sorted(facts, key=lambda fact: _ORDER.get(fact.predicate, 1)):
        is_region = PREDICATES[fact.predicate].object == Family.REGION
        name = regions.in_words(fact.object, in_full=True) if is_region else fact.object
        grouped[fact.subject, fact.predicate][fact.added].append(name)
    for (subject, predicate), (gone, came) in grouped.items():
        reads, old, new = PREDICATES[predicate].reads, ", ".join(gone), ", ".join(came)
        if gone and came:
            yield f"{subject} now {reads} {new}, in place of {old}."
        else:
            yield f"New: {subject} {reads} {new}." if came else f"No longer stated: {subject} {reads} {old}."


def _of_edit(edit: Edit) -> str:
    before, after = edit.before or "", edit.after or ""
    if edit.kind == "moved":
        return f"Moved{edit.section and ' to '}{edit.section}: “{shorten(after, 160)}”."
    if not (before and after):
        return f"{edit.kind.capitalize()}: “{shorten(before or after, 200)}”"
    if max(len(before), len(after)) <= 160:
        return f"“{before}” is now “{after}”"
    old, new = before.split(), after.split()
    spans = [span for span in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if span[0] != "equal"]
    first, last = (spans[0], spans[-1]) if spans else (("", 0, 0, 0, 0),) * 2
    was, now = (
        shorten(" ".join(side[max(start - _CONTEXT, 0) : end + _CONTEXT]), 200)
        for side, start, end in ((old, first[1], last[2]), (new, first[3], last[4]))
    )
    row = f"{before.partition(' | ')[0]}: " if " | " in before else ""
    return f"{row}“…{was}…” is now “…{now}…”"

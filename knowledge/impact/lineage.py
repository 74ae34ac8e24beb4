"""Following a statement through later versions of its document, or back through earlier ones."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from knowledge.evidence import Citation, Cited
from knowledge.impact import changes, diff, materiality
from knowledge.impact.diff import Edit, Side
from knowledge.models import Change
from knowledge.search.terms import query_terms
from knowledge.statements import sentence_spans

_CLAUSE_NUMBER = re.compile(r"\(?(?:\d+(?:\.\d+)*|[a-z]|[ivx]+)[.)]? $")
_ENDS_ALL = re.compile(
    r"^status\W+(?:withdrawn|revoked|retired|obsolete|archived|cancelled|expired|super[sc]eded|suspended)"
    r"|^\W*this (?:\w+ )?(?:policy|document|page|agreement|guide|procedure) "
    r"(?:no longer applies|(?:is|has been|was) (?:withdrawn|revoked|retired|suspended|super[sc]eded|no longer))",
    re.I,
)
_RESTRICTING = re.compile(r"\b(?:requires?|must|only|not|no longer|suspended|prohibited|banned|subject to)\b", re.I)
_SHORTEST_CELL = 8


@dataclass(frozen=True)
class Fate:
    """What became of a statement that no longer holds."""

    change: Change
    current: Cited | None  # None if it was removed
    is_extended: bool = False  # it stands, but `current` alters its meaning
    heading: str | None = None  # that it stood under, where `current` is the one that replaced that
    sequel: str = ""  # what was written directly after `current` when that replaced it


def statements_in(citation: Citation) -> Iterator[Cited]:
    for start, text in _pieces(citation.quote):
        at = citation.start + start
        yield Cited.keep(citation).model_copy(update={"quote": text, "start": at, "end": at + len(text)})


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """Each row, and each sentence of the other lines, with its offset."""
    for line in re.finditer(r"[^\n]+", text):
        spans = [(0, len(line.group()))] if " | " in line.group() else sentence_spans(line.group())
        yield from ((line.start() + start, line.group()[start:end]) for start, end in spans)


def _is_at(held: Cited, side: Side, version: int | None) -> bool:
    """Offsets tell equal sentences apart, but hold only within one version."""
    if held.version == version:
        return side.start < held.end and held.start < side.start + len(side.text)
    if held.quote.endswith(side.text):
        return not (rest := held.quote.removesuffix(side.text)) or bool(_CLAUSE_NUMBER.fullmatch(rest))
    if held.quote not in side.text:
        return False
    if " | " in side.text and len(held.quote) >= _SHORTEST_CELL:
        return True
    return any(held.quote == piece for _, piece in _pieces(side.text))  # a field or a block of code is compared whole


def follow(held: Cited, later: Sequence[tuple[Change, Sequence[Edit]]], *, is_listed: bool = False) -> Fate | None:
    """None while it holds, which it does again if a later version restores it. `later` is in order."""
    current: Cited | None = held
    fate: Fate | None = None
    for change, edits in later:
        if (change.version or 0) <= held.version:
            continue
        source = changes.source_of(change)
        if change.is_truncated:
            return Fate(change, None)
        hit = current and next((e for e in edits if e.old and _is_at(current, e.old, change.previous)), None)
        if hit and current and hit.old and hit.new and _keeps_cell(current, hit.old, hit.new, hit):
            current = current.model_copy(update={"version": 0})
        elif hit:
            current = hit.new.cite(source) if hit.new else None
            fate = Fate(change, current, sequel=_sequel(current, edits)) if hit.material else fate
        restored = fate.heading if fate else None
        if fate and fate.is_extended and fate.current:
            fate = _still_qualified(held, fate, fate.current, change, edits)
        elif fate and (back := _restoring(held, edits)):
            current, fate = back.cite(source), None
        for edit in (edit for edit in edits if edit.material) if current and not fate else ():
            counts = is_listed or held.quote.endswith(":") or not edit.is_item
            is_beside = counts and current and edit.extends and _is_at(current, edit.extends, change.previous)
            is_above = current and diff.mark(current.quote) in edit.beneath and edit.after != restored
            is_about_it = (
                edit.new
                and (edit.kind == "added" or _ENDS_ALL.search(edit.new.text))
                and _qualifies(held, edit.new.text)
            )
            if edit.new and edit is not hit and (is_beside or is_above or is_about_it):
                fate = Fate(change, edit.new.cite(source), is_extended=True, heading=edit.before if is_above else None)
    return fate


def _qualifies(held: Cited, sentence: str) -> bool:
    """It withdraws the whole document, or restricts the very thing that the statement is about."""
    terms, own = query_terms(sentence), set(query_terms(held.quote))
    is_same_subject = len(terms) > 1 and terms[0] in own and len(own.intersection(terms)) > 1 and " | " not in sentence
    return bool(_ENDS_ALL.search(sentence) or (is_same_subject and _RESTRICTING.search(sentence)))


def _still_qualified(held: Cited, fate: Fate, qualifier: Cited, change: Change, edits: Sequence[Edit]) -> Fate | None:
    edit = next((edit for edit in edits if edit.before == qualifier.quote), None)
    if edit is None:
        return fate
    is_lifted = edit.material and _ENDS_ALL.search(qualifier.quote) and not _ENDS_ALL.search(edit.after or "")
    if edit.new is None or is_lifted or edit.after == fate.heading:
        return None
    return replace(
        fate, change=change if edit.material else fate.change, current=edit.new.cite(changes.source_of(change))
    )


def _sequel(current: Cited | None, edits: Sequence[Edit]) -> str:
    added = (edit.new for edit in edits if edit.kind == "added" and edit.new)
    return next(
        (f" {side.text}" for side in added if current and side.start == current.end + 1 and " | " not in side.text), ""
    )


def _keeps_cell(held: Cited, old: Side, new: Side, edit: Edit) -> bool:
    """The quote is some cells of a long row, and only others changed."""
    return edit.kind == "changed" and len(held.quote) < len(old.text) and f" | {held.quote} | " in f" | {new.text} | "


def _restoring(held: Cited, edits: Sequence[Edit]) -> Side | None:
    essence = materiality.essence(held.quote)
    written = (edit.new for edit in edits if edit.new and edit.material and edit.kind != "moved")
    return next((side for side in written if materiality.essence(side.text) == essence), None)


def back(statement: Cited, later: Sequence[tuple[Change, Sequence[Edit]]]) -> Cited | None:
    """As it stood before these changes, or None if they added it. Unedited, it keeps its present citation."""
    for change, edits in reversed(later):
        if hit := next((e for e in edits if e.new and _is_at(statement, e.new, change.version)), None):
            if hit.old is None:
                return None
            statement = hit.old.cite(changes.source_of(change, before=True))
    return statement

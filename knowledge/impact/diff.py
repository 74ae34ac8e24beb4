"""Aligning the statements of two versions. It needs no model, and works on any text."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any, Literal

from pydantic import BaseModel

from infra.ids import derived_id
from knowledge.chunks import Chunk
from knowledge.evidence import Cited, Source
from knowledge.impact import materiality
from knowledge.statements import Kind, Statement

MAX_EDITS = 5000

_LISTED = (Kind.ITEM, Kind.ROW, Kind.FIELD)
_REFLOW = 6  # statements that one may be split into, or joined from
_ALIKE = 0.4
_COMMON = 50  # a word that more statements than this have tells nothing about which belong together
_NEGATIVE = re.compile(r"\b(?:not|no|never|non|prohibited|forbidden|exclu\w+|former|deprecated|out of)\b|n['’]t", re.I)
_QUALIFYING = re.compile(r"\W*(?:however|but|except|unless|notwithstanding|only|th(?:is|ese|at)|it|they)\b", re.I)


class Side(BaseModel):
    """A statement in its place in one version."""

    text: str
    start: int
    part: int
    location: dict[str, Any]

    def cite(self, source: Source) -> Cited:
        return Cited.at(source, self.text, self.start, self.part, self.location)


class Edit(BaseModel):
    kind: Literal["added", "removed", "changed", "moved", "reworded"]
    material: bool
    old: Side | None = None
    new: Side | None = None
    section: str = ""
    # For an addition that alters the meaning of a statement which stays: one more item of its list, or an exception.
    extends: Side | None = None
    is_item: bool = False
    beneath: list[str] = []  # for a heading that now says something else, a hash of each statement under it

    @property
    def before(self) -> str | None:
        return self.old.text if self.old else None

    @property
    def after(self) -> str | None:
        return self.new.text if self.new else None


@dataclass(eq=False)
class _Line:
    at: int
    statement: Statement
    part: int
    section: str
    lead: str  # the sentence that opens its list, or the question that it answers
    twin: "_Line | None" = None

    @property
    def text(self) -> str:
        return self.statement.text

    @property
    def context(self) -> tuple[str, str]:
        return self.section, self.lead

    @cached_property
    def essence(self) -> str:
        if self.statement.kind == Kind.ROW and ": " in self.text:  # named columns may come in any order
            return "|".join(sorted(map(materiality.essence, self.text.split(" | "))))
        is_heading = self.statement.kind == Kind.HEADING
        return materiality.essence(materiality.without_version(self.text) if is_heading else self.text)

    @cached_property
    def words(self) -> set[str]:
        return {materiality.plain(word) for word in materiality.words(self.text)}


def _lines(chunks: Iterable[Chunk]) -> list[_Line]:
    lines: list[_Line] = []
    lead = ""
    for part, chunk in enumerate(chunks, start=1):
        section = chunk.heading.partition(" > ")[2]
        for statement in chunk.statements:
            is_listed = statement.kind in _LISTED
            own_section = "" if statement.kind == Kind.HEADING else section
            is_answer = lead.endswith("?") and statement.kind != Kind.HEADING and not statement.text.endswith("?")
            lines.append(_Line(len(lines), statement, part, own_section, lead if is_listed or is_answer else ""))
            if not is_listed:
                lead = statement.text if statement.text.endswith((":", "?")) and statement.kind != Kind.HEADING else ""
    return lines


def _side(line: _Line) -> Side:
    return Side(text=line.text, start=line.statement.start, part=line.part, location=line.statement.location.packed())


def compare(before: Iterable[Chunk], after: Iterable[Chunk]) -> tuple[list[Edit], bool]:
    """The edits in reading order, and whether there were too many to list."""
    old, new = _lines(before), _lines(after)
    for _ in _match(old, new, lambda line: (line.context, line.text)):
        pass
    edits = [_reworded(*pair) for pair in _match(old, new, lambda line: (line.context, line.essence))]
    kept = {line.context for line in old} & {line.context for line in new}
    for one, other in _match(old, new, lambda line: line.essence):
        if _is_moved(one, other, kept):
            edits.append(Edit(kind="moved", material=True, old=_side(one), new=_side(other), section=other.section))
        elif one.text != other.text:
            edits.append(_reworded(one, other))
    if sum(line.twin is None for line in old + new) > 2 * MAX_EDITS:
        edits += [*_removed(old)][: MAX_EDITS // 2] + [*_added(new)][: MAX_EDITS // 2]
        return edits[-MAX_EDITS:], True
    edits += _reflowed(old, new)
    for one, other in [*_alike(old, new), *_in_place(old, new)]:
        is_material = not materiality.is_cosmetic(one.text, other.text) or _is_moved(one, other, kept)
        edits.append(_changed(one, other, old) if is_material else _reworded(one, other))
    edits += [*_removed(old), *_added(new)]
    edits.sort(key=lambda edit: not edit.material)
    is_cut = len(edits) > MAX_EDITS and edits[MAX_EDITS].material
    return sorted(edits[:MAX_EDITS], key=lambda edit: ((side := edit.new or edit.old) and side.start) or 0), is_cut


def _reworded(one: _Line, other: _Line) -> Edit:
    return Edit(kind="reworded", material=False, old=_side(one), new=_side(other), section=other.section)


def _changed(one: _Line, other: _Line, old: Sequence[_Line]) -> Edit:
    """A heading that only gains or loses a word, or a document's title, leaves what is under it as it was."""
    is_narrowed = (one.words <= other.words or other.words <= one.words) and not _NEGATIVE.search(
        f"{one.text} {other.text}"
    )
    is_renamed = one.statement.kind == Kind.HEADING and one.at and not is_narrowed
    under = takewhile(lambda line: line.statement.kind != Kind.HEADING, old[one.at + 1 :]) if is_renamed else ()
    beneath = [mark(line.text) for line in under]
    return Edit(kind="changed", material=True, old=_side(one), new=_side(other), section=other.section, beneath=beneath)


def mark(text: str) -> str:
    return derived_id(text)[:12]


def _free(lines: Sequence[_Line]) -> list[_Line]:
    return [line for line in lines if line.twin is None]


def _match(
    old: Sequence[_Line], new: Sequence[_Line], key: Callable[[_Line], Hashable]
) -> Iterator[tuple[_Line, _Line]]:
    waiting: dict[Hashable, deque[_Line]] = defaultdict(deque)
    for line in _free(old):
        waiting[key(line)].append(line)
    for line in _free(new):
        if same := waiting.get(key(line)):
            one = same.popleft()
            one.twin, line.twin = line, one
            yield one, line


def _is_moved(one: _Line, other: _Line, kept: set[tuple[str, str]]) -> bool:
    """From "Allowed" to "Forbidden", or from one section that stays to another. A renamed heading is no move."""
    if one.context == other.context:
        return False
    if len(_NEGATIVE.findall(" ".join(one.context))) != len(_NEGATIVE.findall(" ".join(other.context))):
        return True
    depends_on_place = one.statement.kind in _LISTED or any(map(str.isdigit, one.text))
    ends = (one.context in kept, other.context in kept)
    return (any(ends) if depends_on_place else all(ends)) and not materiality.is_stamp(one.text)


def _windows(lines: Sequence[_Line]) -> Iterator[Sequence[_Line]]:
    for size in range(1, _REFLOW + 1):
        for line in _free(lines):
            window = lines[line.at : line.at + size]
            if len(window) == size and all(one.twin is None for one in window):
                yield window


def _reflowed(old: Sequence[_Line], new: Sequence[_Line]) -> Iterator[Edit]:
    """The same words, broken into statements at other places."""
    joined = {"".join(line.essence for line in window): window for window in _windows(old)}
    for window in _windows(new):
        same = joined.get("".join(line.essence for line in window))
        if same and all(line.twin is None for line in same):
            for at in range(max(len(same), len(window))):
                one, other = same[min(at, len(same) - 1)], window[min(at, len(window) - 1)]
                one.twin, other.twin = other, one
                yield _reworded(one, other)


def _alike(old: Sequence[_Line], new: Sequence[_Line]) -> Iterator[tuple[_Line, _Line]]:
    having = defaultdict(list)
    for line in _free(old):
        for word in line.words:
            having[word].append(line)
    scored = []
    for line in _free(new):
        shared = Counter(one for word in sorted(line.words) if len(having[word]) <= _COMMON for one in having[word])
        for one, _ in shared.most_common(5):
            score = len(one.words & line.words) / len(one.words | line.words)
            if score >= _ALIKE and _may_pair(one, line):
                scored.append((-score - 0.1 * (one.context == line.context), one.at, line.at))
    for _, old_at, new_at in sorted(scored):
        one, other = old[old_at], new[new_at]
        if one.twin is None and other.twin is None:
            one.twin, other.twin = other, one
            yield one, other


def _may_pair(one: _Line, other: _Line) -> bool:
    """Rows share their column names, so two are one only if they start alike or differ in a single cell."""
    if not one.statement.kind == other.statement.kind == Kind.ROW:
        return (one.statement.kind == Kind.HEADING) == (other.statement.kind == Kind.HEADING)
    cells, other_cells = one.text.split(" | "), other.text.split(" | ")
    return cells[0] == other_cells[0] or len(set(cells) - set(other_cells)) <= 1


def _in_place(old: Sequence[_Line], new: Sequence[_Line]) -> Iterator[tuple[_Line, _Line]]:
    """A statement that was rewritten beyond recognition still stands where the old one stood."""
    for one in _free(old):
        previous = old[one.at - 1].twin if one.at else None
        at = previous.at + 1 if previous else 0 if not one.at else len(new)
        other = new[at] if at < len(new) else None
        if other and other.twin is None and other.statement.kind == one.statement.kind and _may_pair(one, other):
            one.twin, other.twin = other, one
            yield one, other


def _removed(old: Sequence[_Line]) -> Iterator[Edit]:
    for line in _free(old):
        is_material = not materiality.is_cosmetic(line.text, "")
        yield Edit(kind="removed", material=is_material, old=_side(line), section=line.section)


def _added(new: Sequence[_Line]) -> Iterator[Edit]:
    previous = None  # the nearest statement above that both versions have
    for line in new:
        if line.twin:
            previous = line
            continue
        is_item = line.statement.kind == Kind.ITEM
        is_joined = previous and previous.section == line.section and (is_item or _QUALIFYING.match(line.text))
        yield Edit(
            kind="added",
            material=not materiality.is_cosmetic("", line.text),
            new=_side(line),
            section=line.section,
            extends=_side(previous.twin) if is_joined and previous and previous.twin else None,
            is_item=is_item,
        )

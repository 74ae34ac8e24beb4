"""How a better reading of a file differs from the earlier one. Only a statement that was wrong is a material edit."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from knowledge.chunks import Chunk
from knowledge.diff.comparison import MAX_EDITS, Edit, Side
from knowledge.statements import Cell

_MOST_EDITS = 4 * MAX_EDITS  # a new name for a column rewords every row, and each must stay followable
_MOST_CANDIDATES = 40
# Ideographs count singly, since an earlier reading may have put spaces between them. A raised figure stands alone.
_WORD = re.compile(r"[\u3000-\u9fff☐☑¹²³⁰⁴-⁹]|\d+(?:[.,/]\d+)*|[^\W\d_\u3000-\u9fff¹²³⁰⁴-⁹]+")
_ESCAPE = re.compile(r"_x000[AD]_")


def compare(before: Iterable[Chunk], after: Iterable[Chunk]) -> tuple[list[Edit], bool]:
    """Return the edits, and whether there were too many to list."""
    old, new = _sides(before), _sides(after)
    known, kept = {side.text for side in old}, {side.text for side in new}
    text = _Text([side for side in new if side.text not in known])
    edits = [text.fate_of(side) for side in old if side.text not in kept]
    followed = {edit.new.start for edit in edits if edit.new}
    edits += [Edit(kind="added", material=False, new=side) for side in text.fresh if side.start not in followed]
    listed = sorted(edits, key=lambda edit: (edit.old is None, not edit.material))
    is_cut = any(edit.old for edit in listed[_MOST_EDITS:])
    return sorted(listed[:_MOST_EDITS], key=lambda edit: ((side := edit.new or edit.old) and side.start) or 0), is_cut


def _sides(chunks: Iterable[Chunk]) -> list[Side]:
    return [
        Side(text=one.text, start=one.start, part=part, location=one.location.packed(), cell_marks=list(one.cell_marks))
        for part, chunk in enumerate(chunks, start=1)
        for one in chunk.statements
    ]


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_ESCAPE.sub(" ", text).casefold()))


def _runs_in(piece: Sequence[str], whole: Sequence[str]) -> bool:
    return f" {' '.join(piece)} " in f" {' '.join(whole)} "


class _Text:
    """The new reading. `fresh` are its statements that the earlier one lacked."""

    def __init__(self, fresh: list[Side]) -> None:
        self.fresh = fresh
        self._words = [_words(side.text) for side in fresh]
        self._holding: dict[str, list[int]] = defaultdict(list)
        for at, words in enumerate(self._words):
            for word in set(words):
                self._holding[word].append(at)

    def fate_of(self, old: Side) -> Edit:
        likeliest = self._likeliest(_words(old.text))
        if not likeliest:
            return Edit(kind="removed", material=True, old=old)
        same = next((at for at in likeliest if self._says(at, old)), None)
        is_right = same is not None or self._is_turned(old)
        new = self.fresh[likeliest[0] if same is None else same]
        return Edit(kind="reworded" if is_right else "changed", material=not is_right, old=old, new=new)

    def _likeliest(self, words: Sequence[str]) -> list[int]:
        """The new statements that share most of these words, found by the rarest."""
        rarest = sorted((self._holding[word] for word in set(words) if word in self._holding), key=len)[:4]
        own = Counter(words)
        shared = {
            at: (own & Counter(self._words[at])).total() for holders in rarest for at in holders[:_MOST_CANDIDATES]
        }
        return sorted((at for at in shared if shared[at] * 4 >= len(words)), key=lambda at: (-shared[at], at))[:5]

    def _says(self, at: int, old: Side) -> bool:
        """Whether all that the old statement said still stands there, or runs on into its neighbours."""
        around = [word for words in self._words[max(at - 2, 0) : at + 3] for word in words]
        cells, own = old.cells, self.fresh[at].cells
        if any(cell.column for cell in cells) and own:
            return all(any(_holds(new, cell) for new in own) for cell in cells)
        if cells and own:
            return [_words(cell.value) for cell in cells] == [_words(cell.value) for cell in own][: len(cells)]
        is_numbered_line = len(cells) == 2 and not cells[0].column and cells[0].value.isdecimal()
        has_new_ticks = {"☐", "☑"} & set(self._words[at]) - set(old.text)
        return not has_new_ticks and _runs_in(_words(cells[1].value if is_numbered_line else old.text), around)

    def _is_turned(self, old: Side) -> bool:
        """Whether it was a row of a table that is now read column by column."""
        if not (cells := old.cells):
            return False
        label, *others = cells
        return bool(others) and all(
            any(
                Cell(label.value, cell.value) in (row := self.fresh[at].cells) and row[0].value == cell.column
                for at in self._likeliest(_words(f"{cell.column} {label.value} {cell.value}"))
            )
            for cell in others
        )


def _holds(new: Cell, old: Cell) -> bool:
    """The same value, under a name that says at least as much."""
    return _words(new.value) == _words(old.value) and set(_words(old.column)) <= set(_words(new.column))

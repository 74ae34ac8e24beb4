"""Telling which of the files that appeared in a folder or an archive are files that vanished from it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename, dirname

from ingestion.likeness import ALIKE, Sketch, likeness, sketch
from ingestion.paths import folders_of

_ALIKE_WITH_ONE_NAME = 0.25
_COMMON = 20  # a piece of text that more files than this have says nothing about which belong together
_CANDIDATES = 5


@dataclass(eq=False)
class File:
    path: str
    sha256: str
    read_text: Callable[[], str]  # called only if its name and its bytes do not settle it

    @cached_property
    def sketch(self) -> Sketch:
        return sketch(self.read_text())


@dataclass(frozen=True)
class Move:
    old: File
    new: File

    @property
    def is_edited(self) -> bool:
        return self.old.sha256 != self.new.sha256

    @property
    def is_guess(self) -> bool:
        """Only the likeness of their texts joins them, as it would two contracts made from one template."""
        return self.is_edited and basename(self.old.path) != basename(self.new.path)


def find_moves(gone: Sequence[File], new: Sequence[File], kept_paths: Iterable[str]) -> list[Move]:
    """The surest evidence goes first, and each file is paired once. `kept_paths` are those that did not change."""
    pairs = _Pairs(gone, new)
    standing = {folder for path in (*kept_paths, *(file.path for file in new)) for folder in folders_of(path)}

    def is_folder_gone(move: Move) -> bool:
        return bool(dirname(move.old.path)) and dirname(move.old.path) not in standing

    pairs.join_by(lambda file: (file.sha256, basename(file.path)))
    pairs.join_by(lambda file: file.sha256)
    renamed = {dirname(move.old.path): dirname(move.new.path) for move in pairs.found if is_folder_gone(move)}
    pairs.join_by(lambda file: (renamed.get(dirname(file.path), dirname(file.path)), basename(file.path)))
    pairs.join_alike(lambda move: basename(move.old.path) == basename(move.new.path), _ALIKE_WITH_ONE_NAME)
    pairs.join_alike(lambda move: True, ALIKE)
    pairs.join_by(lambda file: basename(file.path), only_if=is_folder_gone)
    return pairs.found


class _Pairs:
    def __init__(self, gone: Sequence[File], new: Sequence[File]) -> None:
        self._gone, self._new = dict.fromkeys(gone), dict.fromkeys(new)  # those that are not yet paired
        self.found: list[Move] = []

    def join_by(self, key: Callable[[File], Hashable], only_if: Callable[[Move], bool] | None = None) -> None:
        """Files with the same key, in the order of their paths. With `only_if`, the key must be theirs alone."""
        new = _grouped(self._new, key)
        for shared, olds in _grouped(self._gone, key).items():
            for move in map(Move, olds, new[shared]):
                if only_if is None or (len(olds) == len(new[shared]) == 1 and only_if(move)):
                    self._take(move)

    def join_alike(self, only_if: Callable[[Move], bool], least: float) -> None:
        if not (self._gone and self._new):
            return
        having, namesakes = defaultdict(list), _grouped(self._gone, lambda file: basename(file.path))
        for old in self._gone:
            for piece in old.sketch:
                having[piece].append(old)
        scored = []
        for new in self._new:
            shared = Counter(old for piece in new.sketch for old in having.get(piece, [])[:_COMMON])
            closest = [old for old, _ in shared.most_common(_CANDIDATES)] + namesakes[basename(new.path)][:_COMMON]
            moves = filter(only_if, (Move(old, new) for old in closest))
            scored += [(likeness(move.old.sketch, new.sketch), move) for move in moves]
        for score, move in sorted(scored, key=lambda pair: (-pair[0], pair[1].old.path, pair[1].new.path)):
            if score >= least and move.old in self._gone and move.new in self._new:
                self._take(move)

    def _take(self, move: Move) -> None:
        del self._gone[move.old], self._new[move.new]
        self.found.append(move)


def _grouped(files: Collection[File], key: Callable[[File], Hashable]) -> dict[Hashable, list[File]]:
    groups = defaultdict(list)
    for file in sorted(files, key=lambda file: file.path):
        groups[key(file)].append(file)
    return groups

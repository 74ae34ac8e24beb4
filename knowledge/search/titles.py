"""Which documents a text names by their titles. A title is the name of what its document is about."""

import re
from collections import defaultdict
from collections.abc import Iterable

from infra.caches import Recent
from knowledge import library
from knowledge.evidence import Source
from knowledge.schema import TenantGraph
from knowledge.search.terms import STOP_WORDS, fold

_WORD = re.compile(r"[^\W_]+")
_MAX_WORDS = 14


def _key(text: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORD.findall(fold(text)))


class Titles:
    def __init__(self, sources: Iterable[Source]) -> None:
        self._documents: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for source in sources:
            bare = source.title.partition("(")[0] if source.title.endswith(")") else source.title
            # "Mercury (planet)" is also "Mercury", and "Ada Byron, Countess of Lovelace" is "Ada Byron".
            for key in {_key(source.title), _key(bare), _key(bare.partition(", ")[0])}:
                if 0 < len(key) <= _MAX_WORDS and not STOP_WORDS.issuperset(key[:2] if len(key) < 3 else ("",)):
                    self._documents[key].append(source.number)
        self._starts = {key[:2] for key in self._documents}

    def named_in(self, text: str) -> dict[int, float]:
        """Each document, with how surely it is meant: less if others share the title or it is part of a longer name."""
        words = _WORD.findall(fold(text))
        folded = tuple(word.casefold() for word in words)
        found: dict[int, float] = {}
        covered = 0
        for at in range(len(words)):
            if folded[at : at + 2] not in self._starts and folded[at : at + 1] not in self._starts:
                continue
            for end in range(min(at + _MAX_WORDS, len(words)), at, -1):
                if documents := self._documents.get(folded[at:end]):
                    is_capitalised = any(not word.islower() for word in words[at:end])
                    runs_on = any(
                        0 < n < len(words) and words[n].istitle() and folded[n] not in STOP_WORDS for n in (at - 1, end)
                    )
                    sureness = 0.2 if end <= covered else 1.0 if is_capitalised else 0.5 if end - at > 1 else 0
                    sureness *= (0.3 if end - at == 1 else 0.8) if runs_on else 1
                    for number in documents:
                        found[number] = max(found.get(number, 0), sureness / len(documents) ** 0.5)
                    covered = max(covered, end)
        return found


_titles: Recent[Titles] = Recent(32)


def titles(view: TenantGraph) -> Titles:
    return _titles.get(view.cache_key, lambda: Titles(library.sources(view).values()))

"""Generated documents whose words are as frequent, and as clustered by subject, as those of a real corpus."""

import random
import re
from pathlib import Path

from benchmarks import data

SECTIONS = 10  # in a document, and each is one chunk
_SENTENCES = 6
_PHRASES = 5  # in a sentence
_PHRASE_WORDS = 3
_SUBJECTS = 3
_ON_SUBJECT = 0.6


class Prose:
    """Strings together runs of three words. Most come from a few passages that stand for a section's subject."""

    def __init__(self, corpus: Path) -> None:
        passages = (re.findall(r"[^\W_]+", one["text"]) for one in data.passages(corpus))
        self._passages = [words for words in passages if len(words) >= 30]

    def document(self, number: int) -> dict[str, str]:
        """The same for the same number, in the form that the batch route takes."""
        chance = random.Random(number)
        subject = chance.choice(self._passages)
        title = self._phrase(chance, subject).title()
        sections = (self._section(chance, subject) for _ in range(SECTIONS))
        return {"path": f"{number}.md", "title": title, "text": "\n\n".join(sections)}

    def question(self, number: int, chance: random.Random) -> str:
        """Four runs of words from one section of a document."""
        section = chance.choice(self.document(number)["text"].split("\n\n")[1::2])
        return " ".join(self._phrase(chance, section.replace(".", "").split()) for _ in range(4)) + "?"

    def _section(self, chance: random.Random, subject: list[str]) -> str:
        subjects = [subject, *chance.sample(self._passages, _SUBJECTS - 1)]

        def sentence() -> str:
            sources = (subjects if chance.random() < _ON_SUBJECT else self._passages for _ in range(_PHRASES))
            text = " ".join(self._phrase(chance, chance.choice(passages)) for passages in sources)
            return f"{text[0].upper()}{text[1:]}."

        return f"## {self._phrase(chance, subjects[1])}\n\n{' '.join(sentence() for _ in range(_SENTENCES))}"

    @staticmethod
    def _phrase(chance: random.Random, words: list[str]) -> str:
        start = chance.randrange(len(words) - _PHRASE_WORDS + 1)
        return " ".join(words[start : start + _PHRASE_WORDS])

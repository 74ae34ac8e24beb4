"""Numbers written in words. text2num knows the words; this module decides where a number starts and ends."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from text_to_num import text2num

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]\w*(?:['’]\w+)?|\S")
_DIGITS = re.compile(r"(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{1,18})?")
_HYPHENS = ("-", "‐", "‑")
_LONGEST = 24  # tokens: enough for any number below a billion


class _Number(NamedTuple):
    value: Decimal
    end: int  # the index of the token after it
    has_words: bool


def in_digits(text: str, *, keep_one: bool = False) -> str:
    """Return the text with its whole numbers in digits. Everything else, ordinals included, stays as written.

    "twenty-one (21) days" becomes "21 days". Words and digits that disagree both stay: "thirty (60)" becomes "30 (60)".
    `keep_one` leaves a lone "one" as it is, for callers who must not take "no one" or "one of them" for an amount.
    """
    tokens = list(_TOKEN.finditer(text))
    words = [token[0].lower() for token in tokens]
    pieces, copied = [], 0
    for start, number in _spelled_numbers(words):
        if not (keep_one and words[start : number.end] == ["one"]):
            pieces += [text[copied : tokens[start].start()], f"{number.value.normalize():f}"]
            copied = tokens[number.end - 1].end()
    return "".join([*pieces, text[copied:]])


def _spelled_numbers(words: Sequence[str]) -> Iterator[tuple[int, _Number]]:
    """Each number that has words in it, with the index of its first token. A repeat in brackets is part of it."""
    at = 0
    while at < len(words):
        if (number := _number_at(words, at)) is None:
            at += 1
            continue
        repeat = _number_at(words, number.end + 1) if _word(words, number.end) == "(" else None
        is_repeated = repeat and repeat.value == number.value and _word(words, repeat.end) == ")"
        if repeat and is_repeated and repeat.has_words != number.has_words:
            number = _Number(number.value, repeat.end + 1, has_words=True)
        if number.has_words:
            yield at, number
        at = number.end


def _number_at(words: Sequence[str], at: int) -> _Number | None:
    first, second = _word(words, at), _word(words, at + 1)
    if _DIGITS.fullmatch(first):
        value = Decimal(first.replace(",", ""))
        if _is_scale(second):  # 1.5 million
            return _Number(value * text2num(second, "en"), at + 2, has_words=True)
        return _Number(value, at + 1, has_words=False)
    start = at + 1 if first == "a" and _is_scale(second) else at  # a hundred
    for end in reversed(_possible_ends(words, start)):
        said = [word for word in words[start:end] if word not in _HYPHENS]
        # "Between one hundred and two hundred" holds no 102.
        cuts_a_range = "and" in said and _is_scale(_word(words, end))
        if not cuts_a_range and (whole := _value(" ".join(said))) is not None:
            return _Number(Decimal(whole), end, has_words=True)
    return None


def _possible_ends(words: Sequence[str], start: int) -> list[int]:
    """Where a number that starts here may end: after any word of the run of number words."""
    ends: list[int] = []
    for at in range(start, min(start + _LONGEST, len(words))):
        if _is_number_word(words[at]):
            ends.append(at + 1)
            if _value(words[at]) == 0:  # "zero five" is two numbers
                return ends[:1] if at == start else ends[:-1]
        elif ends[-1:] != [at] or not (words[at] in _HYPHENS or (words[at] == "and" and _is_scale(words[at - 1]))):
            break
    return ends


def _word(words: Sequence[str], at: int) -> str:
    return words[at] if at < len(words) else ""


def _is_number_word(word: str) -> bool:
    """text2num also takes the letter "o" for 0 and "hundreds" for 100, which suits dictation but not documents."""
    return 2 < len(word) < 12 and word.isalpha() and not word.endswith("s") and _value(word) is not None


def _is_scale(word: str) -> bool:
    return _is_number_word(word) and (_value(word) or 0) >= 100


@lru_cache(maxsize=20_000)
def _value(words: str) -> int | None:
    try:
        return int(text2num(words, "en"))
    except ValueError:
        return None

"""Whether two wordings of a statement say the same. When in doubt, they do not."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache

from spellchecker import SpellChecker

from knowledge.search.terms import fold

_URL = re.compile(r"(?:https?://(?:www\.)?|\bwww\.)([\w.-]*\w)[^\s)>\]]*", re.I)
_WORD = re.compile(r"[\w.+-]+@[\w.-]*\w|\b[Nn]o,|(?:(?<!\S)[-−](?=\d))?\d+(?:[.,:]\d+)*|[^\W\d_]+(?:'[a-z]+)?|\S")
_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_DATA_UNIT = re.compile(r"[KMGT][Bb](?:ps)?")
_SPELLED_TWICE = re.compile(r"\b[a-z]+(?:-[a-z]+)? \((\d+)\)", re.I)
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SAME = {word: str(n) for n, word in enumerate(_UNITS.split())} | {"&": "and", "percent": "%"}
_SAME |= {word: str(10 * n) for n, word in enumerate(_TENS.split(), 2)}
_ARTICLES = {"a", "an", "the"}
_EVERYDAY = 1e-6
_NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "non", "dis", "de", "a", "no")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE_OR_NUMBER = rf"(?:[\W\d_]|v(?=\d)|(?<=\d)(?:st|nd|rd|th|t|z)|{_MONTH}|of|on|at|utc)*"
_STAMP_NAME = (
    r"(?:(?:document|doc|policy) )?(?:version|revision|rev|edition)|(?:date )?last (?:updated|modified|revised|reviewed"
    r"|edited)|updated|modified|revised|published|effective(?: date| from| as of)?|valid from"
    r"|version effective date|copyright|©"
)
_STAMP = re.compile(rf"\W*(?:(?:{_STAMP_NAME}|page|v(?=\d)){_DATE_OR_NUMBER})+(?:by(?: [\w.@'-]+){{1,3}})?", re.I)
_VERSION_IN_HEADING = re.compile(r"[\s(,–-]+(?:v|version |rev\.? ?|revision )\d+(?:\.\d+)*\)?$", re.I)
_LIST_BREAK = re.compile(r"\s*[,;]\s*(?:(?:and|or)\s+)?|\s+(?:and|or)\s+")
_ORDER_MATTERS = re.compile(r"respective|order|\bthen\b|first|priorit|preced|sequence|\bnot\b|except", re.I)


def words(text: str) -> list[str]:
    """As written, without punctuation. Signs such as € and ≥ are words, and an address counts as its host."""
    text = _SPELLED_TWICE.sub(lambda found: found[1] if plain(found[0].split()[0]) == found[1] else found[0], text)
    found = _WORD.findall(_URL.sub(r"\1", fold(text)).replace("’", "'"))
    return [word for word in found if word[-1].isalnum() or word in ("%", "&", "No,", "no,") or _is_sign(word)]


def _is_sign(character: str) -> bool:
    return unicodedata.category(character)[0] == "S" and character not in "|`^"


def plain(word: str) -> str:
    if _DATA_UNIT.fullmatch(word):  # bytes, or bits
        return word
    word = word.casefold()
    return word.replace(",", "") if _THOUSANDS.fullmatch(word) else _SAME.get(word, word.replace("'", ""))


def essence(text: str) -> str:
    """Equal for two texts that differ only in case, spacing, punctuation and the way that numbers are written."""
    return _joined([plain(word) for word in words(text)])


def _joined(plain_words: Sequence[str]) -> str:
    return "".join(f"<{word}>" if word[-1].isdigit() else word for word in plain_words)


def is_stamp(text: str) -> bool:
    return len(text) < 120 and any(map(str.isdigit, text)) and bool(_STAMP.fullmatch(text.replace("_", " ")))


def without_version(heading: str) -> str:
    return _VERSION_IN_HEADING.sub("", heading)


def is_cosmetic(before: str, after: str) -> bool:
    if all(is_stamp(text) or not words(text) for text in (before, after)):
        return True
    old, new = words(before), words(after)
    old_plain, new_plain = [plain(word) for word in old], [plain(word) for word in new]
    if sorted(old_plain) == sorted(new_plain) and _is_reordered_list(before, after):
        return True
    for tag, i, j, k, m in SequenceMatcher(None, old_plain, new_plain, autojunk=False).get_opcodes():
        if tag == "equal":
            continue
        # "Plan A" names something, so only the lower-case and the opening "a" are articles.
        gone, came = (
            [word for at, word in enumerate(side[a:b], a) if plain(word) not in _ARTICLES or (word == "A" and at)]
            for side, a, b in ((old, i, j), (new, k, m))
        )
        is_doubling = not came and len(gone) == 1 and gone[0].isalpha() and gone in (old[i - 1 : i], old[j : j + 1])
        if is_doubling or _joined([*map(plain, gone)]) == _joined([*map(plain, came)]):
            continue
        if not any(_are_typos(*pair, old_plain) for pair in ((gone, came), (old[i:j], new[k:m]))):
            return False
    return True


def _is_reordered_list(before: str, after: str) -> bool:
    """As in "Germany, Ireland and France" for "France, Germany and Ireland", with the same words around it."""
    if _ORDER_MATTERS.search(before):
        return False
    old, new = ([[plain(word) for word in words(part)] for part in _LIST_BREAK.split(text)] for text in (before, after))
    while len(old) > 1 and len(new) > 1 and old[0] == new[0]:
        old, new = old[1:], new[1:]
    while len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    if len(old) != len(new) or len(old) < 2:
        return False
    # The first and last items are joined to the rest of the sentence, at a place that only trying can find.
    for lead in range(_shared(old[0], new[0]) + 1):
        for tail in range(_shared(old[-1][::-1], new[-1][::-1]) + 1):
            items = [[side[0][lead:], *side[1:-1], side[-1][: len(side[-1]) - tail]] for side in (old, new)]
            if sorted(items[0]) == sorted(items[1]):
                return True
    return False


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


@cache
def _dictionary() -> SpellChecker:
    return SpellChecker()


def _are_typos(before: Sequence[str], after: Sequence[str], sentence: Sequence[str]) -> bool:
    return len(before) == len(after) and all(_is_typo(*pair, sentence) for pair in zip(before, after, strict=True))


def _is_typo(before: str, after: str, sentence: Sequence[str]) -> bool:
    """One of the two is no English word, the other is, and they differ by a slip of the fingers."""
    old, new = before.casefold(), after.casefold()
    short, long = sorted((old, new), key=len)
    if not (old + new).replace("'", "").isalpha() or before.isupper() or after.isupper():
        return False
    slips = sum(
        max(j - i, m - k) for tag, i, j, k, m in SequenceMatcher(None, old, new).get_opcodes() if tag != "equal"
    )
    if slips > (2 if len(long) > 5 or sorted(old) == sorted(new) else 1) or len(long) < 3:
        return False
    if long in (prefix + short for prefix in _NEGATING_PREFIXES):
        return False
    dictionary = _dictionary()
    others = [word for word in sentence if word.isalpha() and word != old]
    if sum(word in dictionary for word in others) < 0.7 * len(others):
        return False  # another language, whose words the dictionary cannot judge
    if before[0].isupper():  # a name, unless it only opens the sentence and was mended to an everyday word
        return (
            sentence[0] == old
            and old not in dictionary
            and dictionary.word_usage_frequency(new) > _EVERYDAY
            and len(old) > 4
        )
    return (old in dictionary) != (new in dictionary)

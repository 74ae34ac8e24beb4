"""Whether two wordings of a statement say the same. They do only if every difference is of a harmless kind.

`essence` removes the differences that one text shows by itself:

1. The amount of white space, and curly quotes or long dashes for straight and short ones.
2. The capital that opens a sentence or a word of a title, a final full stop, and a semicolon for a full stop.
3. The way that a number is written: "thirty" and "30", "5,000" and "5000", "5 percent" and "5%".
4. "&" for "and", "an" for "a", and the hyphen after a prefix such as "sub".

`is_cosmetic` also allows those that take both texts to see:

5. "the", a doubled small word, or the comma before the last item of a list, put in or left out.
6. A hyphen for the space between two English words.
7. A typo: see `typos`.
8. A list of places in another order.
"""

import re
from collections.abc import Sequence
from functools import cache

from knowledge import regions
from knowledge.diff import typos
from knowledge.language.numbers import in_digits

# Among a text's tokens, these stand for the punctuation after a word. No word can equal them.
STOP, _COMMA = "\n", "\t"

_TYPOGRAPHY = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "…": "...", "—": " - "} | dict.fromkeys("‐‑–−", "-")
)
_PUNCTUATION = {".": STOP, ";": STOP, ",": _COMMA}
_SAME_WORD = {"&": "and", "an": "a"}
_SHORT_OPENERS = {"A", "An", "As", "At", "Be", "By", "Do", "If", "In", "It", "No", "Of", "On", "Or", "To", "We"}
_OFTEN_DOUBLED = {"a", "and", "are", "be", "for", "is", "of", "or", "to", "will", "with"}
_CHANGED_BY_THE = {"few", "little", "most", "least", "number"}

_IDLE_SPACE = re.compile(r"(?<=\d) (?=[%°]|[KMGT]B\b|ms\b)|(?<=[$€£]) (?=\d)|(?<=\w) (?=[,;] )")
_PERCENT = re.compile(r"(?<=\d) per ?cent\b")
_THOUSANDS = re.compile(r"(?<![\w.,])[1-9]\d{0,2}(?:,\d{3})++(?!\d|,\d)")
_PREFIX = re.compile(r"(?<![\w/.@-])((?i:sub|non|pre|multi|anti|e))-(?=[a-z]{4,}+(?![\w/@-]|\.\w))")
_WORD = re.compile(r"\d++(?:[.,:]\d++)*+|[^\W\d_]++")

_NAME = re.compile(r"\b(?:the )?[A-Z]\w*+(?: [A-Z]\w*+)*+")
_PLACE = "\0"
_PLACES_AT_END = re.compile(r"\0(?:, \0)*+(?:,? (?:and|or) \0)?(?: only)?[.;]?")
_RANKS_PLACES = re.compile(
    r"\b(?:and|or|between|from|order|first|then|not|except|pr(?:iorit|imar|efer|eced)\w*)\b", re.I
)

_ADDRESS = re.compile(r"(?:https?://(?:www\.)?|www\.)([^/?#]*+)(.*+)", re.I | re.S)


def words(text: str) -> list[str]:
    """Return the words and numbers in lower case. They tell which texts are alike, never that two say the same."""
    return _WORD.findall(_with_plain_numbers(text).casefold())


def essence(text: str, *, is_title: bool = False) -> str:
    """Return a string that is equal for two texts which differ only in the first four harmless ways."""
    return " ".join(_tokens(text, is_title=is_title))


def address(target: str) -> str:
    """Return a link's target without the parts that leave it the same page: the scheme, "www." and a last slash."""
    if found := _ADDRESS.fullmatch(target):
        return f"//{found[1].lower()}{found[2].removesuffix('/')}"
    return target.removeprefix("./")


def _with_plain_numbers(text: str) -> str:
    return _THOUSANDS.sub(lambda number: number[0].replace(",", ""), in_digits(text))


def _tokens(text: str, *, is_title: bool = False) -> list[str]:
    text = _with_plain_numbers(" ".join(text.translate(_TYPOGRAPHY).split()))
    text = _PREFIX.sub(r"\1", _IDLE_SPACE.sub("", _PERCENT.sub("%", text)))
    tokens: list[str] = []
    for word in text.removesuffix(":").split():
        ending = _PUNCTUATION.get(word[-1]) if len(word) > 1 and word[-2] not in "./" else None
        word = word[:-1] if ending else word
        if is_title or not tokens or tokens[-1].endswith((STOP, ":")):
            word = _without_capital(word)
        tokens.append(_SAME_WORD.get(word) or (address(word) if _ADDRESS.match(word) else word))
        if ending:
            tokens.append(ending)
    return tokens[:-1] if tokens[-1:] in ([STOP], [_COMMA]) else tokens


def _without_capital(word: str) -> str:
    """Lower the case of "Taxis", but not that of "Mb", "US" or "McKay"."""
    is_plain = word[0].isupper() and word[1:].islower() and len(word) > 2
    return word.lower() if is_plain or word in _SHORT_OPENERS else word


def is_cosmetic(before: str, after: str, *, is_title: bool = False) -> bool:
    old, new = _tokens(before, is_title=is_title), _tokens(after, is_title=is_title)
    return _differ_harmlessly(old, new) or _are_same_places(before, after)


def _differ_harmlessly(old: Sequence[str], new: Sequence[str]) -> bool:
    """Walk both texts once, and stop at the first difference that has no name."""
    is_english = cache(lambda: typos.is_english(old))
    i = j = 0
    while i < len(old) or j < len(new):
        has_both, is_opening = i < len(old) and j < len(new), i == 0 or old[i - 1] == STOP
        if has_both and (old[i] == new[j] or (typos.is_typo(old[i], new[j], is_opening=is_opening) and is_english())):
            i, j = i + 1, j + 1
        elif has_both and _is_hyphenated(old[i], new[j : j + 2]):
            i, j = i + 1, j + 2
        elif has_both and _is_hyphenated(new[j], old[i : i + 2]):
            i, j = i + 2, j + 1
        elif _is_optional(old, i):
            i += 1
        elif _is_optional(new, j):
            j += 1
        else:
            return False
    return True


def _is_hyphenated(word: str, parts: Sequence[str]) -> bool:
    return word == "-".join(parts) and all(len(part) > 2 and typos.is_word(part) for part in parts)


def _is_optional(tokens: Sequence[str], at: int) -> bool:
    if at + 1 >= len(tokens):
        return False
    token, following = tokens[at], tokens[at + 1]
    if token == _COMMA:
        # After an item of several words, the comma decides whether the last item is a part of that one.
        return following in ("and", "or") and at > 1 and tokens[at - 2] == _COMMA
    if token == "the":
        return following not in _CHANGED_BY_THE
    return token in _OFTEN_DOUBLED and at > 0 and tokens[at - 1] == token


def _are_same_places(before: str, after: str) -> bool:
    """As in "It is kept in Germany, Ireland and France" for "It is kept in France, Germany and Ireland"."""
    (old_rest, old_places), (new_rest, new_places) = _without_places(before), _without_places(after)
    opening = old_rest.partition(_PLACE)[0]
    is_one_list = _PLACES_AT_END.fullmatch(old_rest, len(opening)) and not _RANKS_PLACES.search(opening)
    return bool(is_one_list) and old_rest == new_rest and sorted(old_places) == sorted(new_places)


def _without_places(text: str) -> tuple[str, list[str]]:
    places = []

    def take(name: re.Match[str]) -> str:
        if not regions.canonical(name[0].removeprefix("the ")):
            return name[0]
        places.append(name[0])
        return _PLACE

    return _NAME.sub(take, text), places

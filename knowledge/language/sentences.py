"""Where sentences end."""

import re
from collections.abc import Iterator

_BOUNDARY = re.compile(r"""((?<![.!?])[.!?]++["'”’)\]]*+)\s++(?=\S)|([。！？]+[”」』）]*)\s*""")
_LAST_WORD = re.compile(r"[\w.]{1,12}$")
_ABBREVIATIONS = frozenset(
    ["e.g", "i.e", "eg", "ie", "cf", "vs", "approx", "mr", "mrs", "ms", "dr", "prof", "st", "jr", "sr", "fig", "al"]
)
# These end sentences too, so they count as abbreviations only before a number, a bracket or lower case.
_WEAK_ABBREVIATIONS = frozenset(
    """etc inc ltd co corp no nos art sec para p pp vol ca c b d dept est incl max min
    jan feb mar apr jun jul aug sep sept oct nov dec""".split()  # noqa: SIM905
)


def sentence_spans(text: str, start: int = 0) -> Iterator[tuple[int, int]]:
    for match in _BOUNDARY.finditer(text, start):
        if match.group(2) or _ends_sentence(text, match):
            yield start, match.end(match.lastindex or 0)
            start = match.end()
    if start < len(text):
        yield start, len(text)


def _ends_sentence(text: str, boundary: re.Match[str]) -> bool:
    following = text[boundary.end()]
    if boundary.group(1) != ".":
        return not following.islower()
    found = _LAST_WORD.search(text, max(0, boundary.start() - 12), boundary.start())
    word = found.group() if found else ""
    if word.lower() in _ABBREVIATIONS or (len(word) == 1 and word.isupper()):
        return False
    if re.fullmatch(r"(\w\.)+[^\W\d]", word):  # U.S., a.m.
        return bool(re.match(r"(The|This|It|We|They|He|She|In|If|A) ", text[boundary.end() : boundary.end() + 6]))
    # Otherwise lower case may follow: sentences start with names such as auth-v1.
    return following.isupper() or word.lower() not in _WEAK_ABBREVIATIONS

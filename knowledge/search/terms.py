"""Text to search terms. The index and the query go through the same steps.

FalkorDB's own tokeniser folds only ASCII case, keeps accents, does not segment Chinese and reads
punctuation in a query as syntax. It therefore only ever sees these terms, joined by spaces.
"""

import re
import threading
from functools import lru_cache

import Stemmer

from infra.text import normalized

# Scripts written without spaces, and Korean, whose words take suffixes: matched by pairs of characters.
_UNSPACED = "\u0e01-\u0e4f\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTERS = rf"[^\W_{_UNSPACED}]+"
_TOKEN = re.compile(rf"[{_UNSPACED}]+|{_LETTERS}(?:[-_.@/:]{{1,2}}{_LETTERS})*(?:\+\+|(?<=\b[A-Za-z])#)?")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]")
_PIECE = re.compile(r"[^\W_]+")
_CAMEL_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_PLURAL_ACRONYM = re.compile(r"(?<=[A-Z]{2})s$")
_ACCENTS = re.compile("[\u0300-\u036f]")
_RAISED_FIGURE = re.compile("(?<=[0-9])(?=[¹²³⁰⁴-⁹₀-₉])")  # or "500¹" would fold to "5001"
_CLITIC = re.compile(r"(?<=\w)['’](?:s|ve|re|ll|d|m|t)\b")
_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"})
_MAX_TERM = 48

STOP_WORDS = frozenset(
    """a about after all also am an and any are aren as at be been before being but by can could did didn do does
    doesn doing don for from had has hasn have haven having he her here hers him his how i if in into is isn it its
    just me my no nor not of on onto or our ours please she should so some than that the their theirs them then there
    these they this those to us was wasn we were what when where which while who whom whose why will with would you
    your yours""".split()  # noqa: SIM905
)

_local = threading.local()


def fold(text: str) -> str:
    """Without accents or compatibility forms. Case is kept."""
    if text.isascii():
        return text
    return normalized("NFC", _ACCENTS.sub("", normalized("NFKD", _RAISED_FIGURE.sub(" ", text))))


def index_terms(text: str) -> list[str]:
    return [term for token in _tokens(text) for term in _terms(token)]


def query_terms(text: str) -> list[str]:
    """Distinct terms without stop words. Capitals keep one ("US", "IT"), as does a query of nothing else."""
    tokens = _tokens(text)
    shouting = text.isupper() and len(tokens) > 2
    kept = [t for t in tokens if t.lower() not in STOP_WORDS or (len(t) > 1 and t.isupper() and not shouting)]
    return list(dict.fromkeys(term for token in kept or tokens for term in _query_terms(token)))


def stem(word: str) -> str:
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)  # not safe to share between threads
    return _local.stemmer.stemWord(word.casefold().translate(_UNACCENTED))[:_MAX_TERM]


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(_CLITIC.sub("", fold(text)))


def _query_terms(token: str) -> tuple[str, ...]:
    if len(token) > 1 and _UNSPACED_RUN.match(token):
        return _pairs(token)
    return _terms(token)


def _pairs(run: str) -> tuple[str, ...]:
    return tuple(run[at : at + 2] for at in range(len(run) - 1))


@lru_cache(maxsize=50_000)
def _terms(token: str) -> tuple[str, ...]:
    if token.isascii() and token.isalnum() and (token[1:].islower() or token.isdigit()):  # most words
        return (stem(token),)
    if _UNSPACED_RUN.match(token):
        return (*_pairs(token), *token)
    pieces = [_PLURAL_ACRONYM.sub("", piece) for piece in _PIECE.findall(token)]
    if token.endswith(("++", "#")):
        pieces[-1] += "sharp" if token.endswith("#") else "plusplus"
    terms = [stem(piece) for piece in pieces]
    for piece in pieces:
        if piece.isascii() and re.search(r"[a-z]{2}[A-Z][A-Za-z]", piece):
            terms += map(stem, _CAMEL_PIECE.findall(piece))
    if len(pieces) > 1:
        # The whole of auth-v1 or bob@acme.com is a term too, so it outranks text that merely has the pieces.
        terms.append(stem("".join(pieces)))
    return tuple(terms)

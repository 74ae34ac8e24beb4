"""Stamps: text that tells which version or page of a document this is, and says nothing else."""

import re

_LONGEST = 120
_WORD = re.compile(r"[^\W\d_]+|©")
_AUTHOR = re.compile(r" by(?: [\w.@'-]++){1,3}$")
_VERSION_IN_TITLE = re.compile(r"[ (,–-]{1,3}(?:v|version |rev\.? ?|revision )\d{1,4}(?:\.\d{1,4}){0,3}\)?$", re.I)
_PAGE = re.compile(r"page \d+(?: of \d+)?", re.I)

_ANYWHERE = {"updated", "modified", "revised", "reviewed", "edited", "copyright", "©"}
# Further down, "Version: 14" or "Effective 1 March" is about whatever its section describes.
_AT_THE_TOP = {"version", "revision", "rev", "edition", "v", "published", "effective", "valid"}
_FILLER = re.compile(
    r"document|doc|policy|date|last|from|as|of|on|at|utc|st|nd|rd|th|t|z|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?"
    r"|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?"
)


def is_stamp(text: str, *, is_at_top: bool) -> bool:
    if len(text) >= _LONGEST or not any(map(str.isdigit, text)):
        return False
    words = {word for word in _WORD.findall(_AUTHOR.sub("", text).lower()) if not _FILLER.fullmatch(word)}
    return bool(_PAGE.fullmatch(text) or (words and words <= (_ANYWHERE | _AT_THE_TOP if is_at_top else _ANYWHERE)))


def without_version(title: str) -> str:
    return _VERSION_IN_TITLE.sub("", title)

"""Characters whose meaning lies in how they are set: raised, lowered, or in a font of symbols."""

import re
from functools import lru_cache

TICKED, UNTICKED = "☑", "☐"

_RAISED = dict(zip("0123456789+-−–=()n, ", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ˒ ", strict=True))
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_ORDINAL = re.compile(r"st|nd|rd|th|[eè]me|i?[eè]re?|e|o|a", re.I)
_ENDS_A_WORD = re.compile(r"[^\W\d_]{3}$")
# Such a font draws a symbol in place of a letter. Symbols that only decorate are read as bullets.
_SYMBOLS = {
    "wingdings": dict(
        zip("\xfe\xfdx\xa8opqr\xfc\xfb\xa1m\xa4JKL\xe0\xe8\xdf\xe7\xe1\xe2", "☑☒☒☐☐☐☐☐✓✗○○◉☺😐☹→→←←↑↓", strict=True)
    ),
    "wingdings2": dict(zip("OPQRST\xa3*\x99", "✗✓☒☑☒☒☐☐○", strict=True)),
    "webdings": dict(zip("arc", "✓✗☐", strict=True)),
    "marlett": dict(zip("abr", "✓✓✗", strict=True)),
}
_GREEK = dict(
    zip(
        "abcdefghiklmnpqrstwDFGPSW\xa3\xb3\xb4\xb8\xb9\xbb\xa5\xae\xac\xd6\xb7\xd2\xd3\xd4\xa0",
        "αβχδεφγηικλμνπθρστωΔΦΓΠΣΩ≤≥×÷≠≈∞→←√•®©™€",
        strict=True,
    )
)
_PRIVATE_USE = 0xF000  # Office stores a symbol as its letter plus this


def raised(text: str, before: str) -> str:
    """A superscript, written so that it cannot join the figure `before` it: `$500¹`, `10⁶`, `x^(a+b)`."""
    mark = text.strip()
    is_ordinal = before[-1:].isdecimal() and _ORDINAL.fullmatch(mark) and len(mark) > 1
    if is_ordinal or not any(map(str.isalnum, mark)) or (not mark.isascii() and mark[0] not in _RAISED):
        return text
    if mark in ("TM", "SM"):
        return text.replace("TM", "™").replace("SM", "℠")
    if set(mark) <= _RAISED.keys():
        shown = "".join(map(_RAISED.__getitem__, mark))
    else:
        shown = f"^{mark}" if mark.isalnum() or mark.startswith("[") else f"^({mark})"
    # After a word it is a note's mark, and the word must stay the word that it is. After a unit it is a power.
    return text.replace(mark, f" {shown}" if _ENDS_A_WORD.search(before[-3:]) else shown)


def lowered(text: str, before: str) -> str:
    """A subscript. `CO2` is how people type it, but digits must not join a figure."""
    return text.translate(_LOWERED) if before[-1:].isdecimal() else text


def is_of_symbols(font: str) -> bool:
    return _plain_name(font) in (*_SYMBOLS, "symbol")


@lru_cache(maxsize=256)
def _plain_name(font: str) -> str:
    return re.sub(r"^[A-Z]{6}\+|[ _]|(?:MT|-?Regular)$", "", font).lower()


def in_font(text: str, font: str | None) -> str:
    """The symbols that this font draws for the text. In an ordinary font, the text itself."""
    name = _plain_name(font or "")
    if name == "symbol":
        return "".join(_GREEK.get(_letter(one), _letter(one)) if one != _letter(one) else one for one in text)
    if (symbols := _SYMBOLS.get(name)) is None:
        return text
    letters = map(_letter, text)
    return "".join(one if one.isspace() or ord(one) > 0xFF else symbols.get(one, "•") for one in letters)


def _letter(character: str) -> str:
    return chr(ord(character) - _PRIVATE_USE) if "\uf020" <= character <= "\uf0ff" else character

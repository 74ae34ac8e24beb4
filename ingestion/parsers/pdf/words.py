"""Characters to words, with superscripts kept apart, symbols named and struck-out letters left out."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import groupby

from ingestion.parsers import marks
from ingestion.parsers.pdf import direction
from ingestion.parsers.pdf.drawing import Rule
from ingestion.parsers.pdf.geometry import Span
from ingestion.parsers.pdf.letters import Letters, is_bold

# PDFium reports a hyphen at the end of a line as one of these.
_LINE_HYPHENS = "\x02\ufffe"
WORD = re.compile(rf"[^\s{_LINE_HYPHENS}]+[{_LINE_HYPHENS}]?")
_PLAIN = str.maketrans({"\x02": "-", "\ufffe": "-", "\x7f": "•"})
_LEADERS = ("....", "····", "……")  # lead the eye to a figure
# In type sizes above the baseline.
_RISE, _STRIKE = 0.18, (0.14, 0.52)


def words_of(found: Iterable[re.Match[str]], letters: Letters) -> list[Span]:
    words: list[Span] = []
    last_baseline = 0.0
    for word, baseline in (one for match in found for one in _on_their_lines(match, letters)):
        if words and _is_mark_of(word, baseline, words[-1], last_baseline):
            last = words[-1]
            word.text, word.is_mark, word.is_bold = marks.raised(word.text, last.text), True, last.is_bold
            word.top, word.bottom, word.size = last.top, last.bottom, last.size
        else:
            last_baseline = baseline
        if word.text.endswith(_LEADERS):
            word.text = word.text.rstrip(".·…")
        if word.text:
            words.append(word)
    runs = ((is_dot, list(run)) for is_dot, run in groupby(words, lambda word: word.text == "."))
    return [word for is_dot, run in runs if not (is_dot and len(run) > 3) for word in run]


def _on_their_lines(match: re.Match[str], letters: Letters) -> list[tuple[Span, float]]:
    """PDFium takes single characters that stand one below another for a word. They may be a column of figures."""
    places = range(*match.span())
    whole = word, _ = _word(match[0], places, letters)
    if (
        len(places) > 1
        and match[0].isascii()
        and word.width < 1.5 * word.size
        and abs(letters.baseline(places[0]) - letters.baseline(places[-1])) > 0.8 * word.size
    ):
        return [_word(letter, [at], letters) for letter, at in zip(match[0], places, strict=True)]
    return [whole]


def _word(text: str, places: Sequence[int], letters: Letters) -> tuple[Span, float]:
    """The word and its baseline. Most words are measured at their ends alone."""
    first, last = letters.box(places[0]), letters.box(places[-1])
    is_even = abs(first[2] - last[2]) + abs(first[3] - last[3]) < 0.3
    main, font = places[0], letters.font(places[0])
    left, right = min(first[0], last[0]), max(first[1], last[1])
    if direction.has_backwards(text):
        boxes = {at: letters.box(at) for at in places}
        ordered = sorted(zip(places, text, strict=True), key=lambda one: -round(sum(boxes[one[0]][:2]), 1))
        text = direction.word_of([letter for _, letter in ordered])
        left, right = min(box[0] for box in boxes.values()), max(box[1] for box in boxes.values())
    elif len(text) > 1 and not (is_even and text.isalpha() and text.isascii()):
        text, main = _as_set(text, places, letters)
    else:
        text = marks.in_font(text, font)
    text = text.translate(_PLAIN).encode("utf-16", "surrogatepass").decode("utf-16", "ignore") or "?"
    top, bottom = (first if main == places[0] else letters.box(main))[2:]
    size = letters.size(main) or bottom - top or 1
    return Span(
        text, left, right, top, bottom, size, is_bold(font), places[0], places[-1] + 1 - places[0]
    ), letters.baseline(main)


def _as_set(text: str, places: Sequence[int], letters: Letters) -> tuple[str, int]:
    """The word, letter by letter, and the place of a letter that stands on its line."""
    shown = list(text)
    if not text.isascii():
        shown = [marks.in_font(letter, letters.font(at)) for letter, at in zip(text, places, strict=True)]
    baselines = [letters.baseline(at) for at in places]
    if max(baselines) - min(baselines) < 0.5:
        return "".join(shown), places[len(places) // 2]
    sizes = [letters.size(at) or 1 for at in places]
    main = max(range(len(text)), key=lambda at: (text[at].isalnum(), round(sizes[at], 1), baselines[at]))

    def level(at: int) -> int:
        rise = (baselines[main] - baselines[at]) / sizes[main]
        return 1 if _RISE < rise < 0.8 else -1 if -0.5 < rise < -0.08 and sizes[at] < 0.9 * sizes[main] else 0

    word = ""
    for height, run in groupby(range(len(text)), level):
        piece = "".join(shown[at] for at in run)
        word += marks.raised(piece, word) if height > 0 else marks.lowered(piece, word) if height < 0 else piece
    return word, places[main]


def _is_mark_of(word: Span, baseline: float, last: Span, last_baseline: float) -> bool:
    is_beside = -0.2 * last.size < word.left - last.right < 0.45 * last.size
    is_raised = _RISE < (last_baseline - baseline) / last.size < 0.7
    return is_beside and is_raised and word.size < 0.88 * last.size and len(word.text) <= 8


def without_struck(words: list[Span], text: str, letters: Letters, lines: Sequence[Rule]) -> list[Span]:
    """`lines` are in order of height. One strikes out what it runs through, unless it runs on, as a chart's does."""
    crossed: dict[Rule, list[Span]] = {}
    for word in words if lines else ():
        for line in lines[bisect_left(lines, (word.top,)) : bisect_left(lines, (word.bottom,))]:
            if min(line.end, word.right) - max(line.start, word.left) > 0.25 * word.size:
                places = range(word.order, word.order + word.length)
                if _STRIKE[0] < (max(map(letters.baseline, places)) - line.at) / word.size < _STRIKE[1]:
                    crossed.setdefault(line, []).append(word)
    strikes: dict[int, list[Rule]] = {}
    for line, under in crossed.items():
        extent = max(word.right for word in under) - min(word.left for word in under)
        if line.end - line.start < max(extent / 0.7, extent + 1.5 * under[0].size):
            for word in under:
                strikes.setdefault(word.order, []).append(line)
    kept = (_rest_of(word, text, letters, strikes[word.order]) if word.order in strikes else word for word in words)
    return [word for word in kept if word]


def _rest_of(word: Span, text: str, letters: Letters, strikes: Sequence[Rule]) -> Span | None:
    places = range(word.order, word.order + word.length)
    centres = ((at, sum(letters.box(at)[:2]) / 2) for at in places)
    rest = [at for at, centre in centres if not any(line.start < centre < line.end for line in strikes)]
    return _word("".join(text[at] for at in rest), rest, letters)[0] if rest else None

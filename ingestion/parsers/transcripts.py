"""WebVTT and SubRip transcripts. Cues are joined into sentences, under their speaker's name."""

import html
import re
from collections.abc import Iterator

from ingestion.blocks import Block
from ingestion.parsers.reading import Reading
from knowledge.locations import Location
from knowledge.statements import Kind

_TIMING = re.compile(r"^ *(?:(\d+):)?(\d\d):(\d\d)[.,]\d+ *-->.*\n?", re.M)
# An empty line, or the next cue's timing where the empty line was lost.
_CUE_BREAK = re.compile(r"\n[ \t]*\n|\n(?:\d+ *\n)?(?= *(?:\d+:)?\d\d:\d\d[.,]\d+ *-->)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s++([^<>]+)>")
_NAMED = re.compile(r"(?:- *|>> *)?\[?([^\W\d_][\w.'’-]*,?(?: [\w.'’()-]+){0,3})(?:\]:?|:) +")
_MARKUP = re.compile(r"</?(?:[biuvc]|font|lang|ruby|rt)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
_MAX_TURN = 600


def parse(text: str, reading: Reading) -> Iterator[Block]:
    turn: Block | None = None
    speaking = None
    for timestamp, speaker, words in _utterances(text):
        is_open = turn and not turn.text.endswith((".", "!", "?", "。")) and len(turn.text) < _MAX_TURN
        if turn and is_open and speaker in (None, speaking):
            turn.text += f" {words}"
            continue
        if turn:
            yield turn
        speaking = speaker or speaking
        turn = Block(Kind.PARAGRAPH, f"{speaking}: {words}" if speaking else words, Location(timestamp=timestamp))
    if turn:
        yield turn


def _is_name(words: str) -> bool:
    """Not the start of a sentence, as in "One thing: it works"."""
    first, last = words[0], words.split()[-1][0]
    return not (first.islower() or last.islower())


def _utterances(text: str) -> Iterator[tuple[str, str | None, str]]:
    for cue in _CUE_BREAK.split(text.replace("\xa0", " ")):
        if not (timing := _TIMING.search(cue)):
            continue
        hours, minutes, seconds = timing.groups()
        for line in cue[timing.end() :].split("\n"):
            speaker = voice.group(1).strip() if (voice := _VOICE.search(line)) else None
            words = html.unescape(_MARKUP.sub("", line)).strip()
            if not speaker and (named := _NAMED.match(words)) and _is_name(named.group(1)):
                speaker, words = named.group(1), words[named.end() :]
            if words:
                yield f"{int(hours or 0):02}:{minutes}:{seconds}", speaker, words

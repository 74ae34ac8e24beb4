"""Paragraph styles, and the numbers that Word shows, which are computed and not stored in the text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Element = Any  # lxml ships no types

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_ROMAN = ((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl"))
_ROMAN_UNITS = ((10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"))


def value(parent: Element, *path: str) -> str | None:
    found = None if parent is None else parent.find("/".join(W + name for name in path))
    return None if found is None else found.get(f"{W}val", "")


def is_on(parent: Element, *path: str) -> bool:
    return value(parent, *path) not in (None, "0", "false", "off")


class Styles:
    def __init__(self, root: Element) -> None:
        self._by_id = {} if root is None else {style.get(f"{W}styleId"): style for style in root.iter(f"{W}style")}

    def chain(self, paragraph: Element) -> Iterator[Element]:
        """The paragraph, then its style, then the styles that this is based on."""
        yield paragraph
        id, seen = value(paragraph, "pPr", "pStyle"), set()
        while id in self._by_id and id not in seen:
            seen.add(id)
            yield self._by_id[id]
            id = value(self._by_id[id], "basedOn")

    def setting(self, paragraph: Element, *path: str) -> str | None:
        found = (value(source, "pPr", *path) for source in self.chain(paragraph))
        return next((setting for setting in found if setting is not None), None)

    def name(self, paragraph: Element) -> str:
        id = value(paragraph, "pPr", "pStyle")
        return (value(self._by_id.get(id), "name") or id or "").lower()

    def heading_level(self, paragraph: Element) -> int | None:
        name = self.name(paragraph)
        if name == "title":
            return 0
        if named := re.fullmatch(r"heading ?(\d)", name):
            return int(named.group(1))
        outline = self.setting(paragraph, "outlineLvl")
        return int(outline) + 1 if outline and outline.isdecimal() and int(outline) < 9 else None

    def look_of(self, run: Element) -> dict[str, Element]:
        """A run's formatting by name: its own, over that of its character style."""
        own = run.find(f"{W}rPr")
        if own is None:
            return {}
        style = self._by_id.get(value(own, "rStyle"))
        inherited = () if style is None else style.iterfind(f"{W}rPr/*")
        return {setting.tag.removeprefix(W): setting for setting in (*inherited, *own.iterchildren("*"))}

    def numbering_of(self, style_id: str) -> str | None:
        return value(self._by_id.get(style_id), "pPr", "numPr", "numId")


@dataclass(frozen=True)
class Label:
    text: str  # "7.2" or "(a)"; empty for a bullet
    depth: int


class Numbering:
    """Counts numbered paragraphs as Word does. Lists that share a definition share their counters."""

    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        children = [] if root is None else list(root)
        self._lists = {e.get(f"{W}numId"): e for e in children if e.tag == f"{W}num"}
        self._definitions = {e.get(f"{W}abstractNumId"): e for e in children if e.tag == f"{W}abstractNum"}
        self._counters: dict[str | None, dict[int, int]] = {}
        self._restarted: set[tuple[str, int]] = set()

    def label(self, paragraph: Element) -> Label | None:
        """Call once for each paragraph, in order."""
        list_id = self._styles.setting(paragraph, "numPr", "numId")
        if list_id is None or list_id not in self._lists:
            return None
        definition_id = value(self._lists[list_id], "abstractNumId")
        if link := value(self._definitions.get(definition_id), "numStyleLink"):
            definition_id = value(self._lists.get(self._styles.numbering_of(link)), "abstractNumId")
        levels, starts = self._levels(list_id, definition_id)
        depth = self._depth(paragraph, levels)
        if depth not in levels:
            return None

        counters = self._counters.setdefault(definition_id, {})
        if depth in starts and (list_id, depth) not in self._restarted:
            self._restarted.add((list_id, depth))
            counters.pop(depth, None)
        for above in range(depth + 1):
            start = starts.get(above, int(value(levels.get(above), "start") or 0))
            counters[above] = counters[above] + (above == depth) if above in counters else start
        for deeper in [at for at in counters if at > depth and value(levels.get(at), "lvlRestart") != "0"]:
            del counters[deeper]

        level = levels[depth]
        if value(level, "numFmt") == "bullet":
            return Label("", depth)
        if is_on(level, "rPr", "vanish") or is_on(paragraph, "pPr", "rPr", "vanish"):
            return None

        def number(placeholder: re.Match[str]) -> str:
            at = int(placeholder.group(1)) - 1
            return numeral(counters.get(at, 1), "decimal" if is_on(level, "isLgl") else value(levels.get(at), "numFmt"))

        text = re.sub(r"%(\d)", number, value(level, "lvlText") or "").strip()
        return Label(text, depth) if re.search(r"\w", text) else None

    def _levels(self, list_id: str, definition_id: str | None) -> tuple[dict[int, Element], dict[int, int]]:
        definition = self._definitions.get(definition_id)
        own = [*([] if definition is None else definition.iter(f"{W}lvl")), *self._lists[list_id].iter(f"{W}lvl")]
        overrides = {o.get(f"{W}ilvl"): value(o, "startOverride") for o in self._lists[list_id].iter(f"{W}lvlOverride")}
        starts = {int(depth): int(start) for depth, start in overrides.items() if start}
        return {int(level.get(f"{W}ilvl", 0)): level for level in own}, starts

    def _depth(self, paragraph: Element, levels: dict[int, Element]) -> int:
        if (given := self._styles.setting(paragraph, "numPr", "ilvl")) is not None:
            return int(given or 0)
        style = value(paragraph, "pPr", "pStyle")
        return next((depth for depth, level in levels.items() if style and value(level, "pStyle") == style), 0)


def numeral(number: int, style: str | None) -> str:
    if style == "none":
        return ""
    if style in ("lowerLetter", "upperLetter") and 0 < number < 1000:
        text = chr(97 + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif style in ("lowerRoman", "upperRoman") and 0 < number < 4000:
        text = ""
        for worth, letters in (*_ROMAN, *_ROMAN_UNITS):
            times, number = divmod(number, worth)
            text += letters * times
    else:
        return f"{number:02}" if style == "decimalZero" else str(number)
    return text.upper() if style.startswith("upper") else text

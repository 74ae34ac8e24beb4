"""The text of one Word paragraph: its runs, marks, equations, form fields and links."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ingestion.blocks import Link
from ingestion.parsers import equations, marks
from ingestion.parsers.word.styles import Element, Styles, W, is_on, value

RELATION_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
REMOVED = {f"{W}del", f"{W}moveFrom"}
# Text boxes are stored twice, the second time as a fallback for old readers.
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
NOT_TEXT = {_FALLBACK, *REMOVED, f"{W}pPr", f"{W}rPr", f"{W}sdtPr", f"{W}rt"}
_W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"
_CHARACTERS = {f"{W}tab": " ", f"{W}ptab": " ", f"{W}br": "\n", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}
_UNSEEN = ("vanish", "strike", "dstrike")
_NOTE_MARKS = (f"{W}footnoteReference", f"{W}endnoteReference")
_OFF = ("0", "false", "off")
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')


@dataclass
class _Field:
    start: int  # among the pieces
    instruction: str = ""


@dataclass
class Runs:
    part: Any
    styles: Styles
    notes: Mapping[tuple[str, str], int]  # each note's number, by the tag and the id of its mark
    pieces: list[str] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    boxes: list[Element] = field(default_factory=list)
    is_bold: bool = True
    _fields: list[_Field] = field(default_factory=list)  # that have begun and not yet ended

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def collect(self, element: Element, look: dict[str, Element] | None = None) -> None:
        """`look` is the formatting of the run that `element` is or lies in."""
        look = look or {}
        for child in element:
            tag = child.tag
            if tag == f"{W}r":
                own = self.styles.look_of(child)
                if not any(_is_set(own, name) for name in _UNSEEN):
                    self.collect(child, own)
            elif tag == f"{W}t":
                self._add_text(child.text or "", look)
            elif tag == f"{W}txbxContent":
                self.boxes.append(child)
            elif tag in (f"{W}fldChar", f"{W}instrText"):
                self._follow_field(child)
            elif tag in _NOTE_MARKS and child.get(f"{W}customMarkFollows") is None:
                number = self.notes.get((tag, child.get(f"{W}id")), "")
                self.pieces.append(marks.raised(str(number), "".join(self.pieces[-3:])))
            elif (shown := _shown(child)) is not None:
                self.pieces.append(shown)
                self.is_bold = self.is_bold and not shown.strip()
            elif tag not in NOT_TEXT:
                start = len(self.pieces)
                self.collect(child, look)
                if tag == f"{W}hyperlink" and (relation := self.part.rels.get(child.get(RELATION_ID))):
                    self._link(start, relation.target_ref)
                elif tag == f"{W}fldSimple" and (found := _HYPERLINK.match(child.get(f"{W}instr", ""))):
                    self._link(start, found[1])

    def _add_text(self, text: str, look: dict[str, Element]) -> None:
        if text.strip():
            self.is_bold = self.is_bold and _is_set(look, "b")
        if "rFonts" in look:
            text = marks.in_font(text, look["rFonts"].get(f"{W}ascii"))
        if "vertAlign" in look or "position" in look:
            before, height = "".join(self.pieces[-3:]), _setting(look, "vertAlign")
            is_lifted = _setting(look, "position").isdecimal() and int(_setting(look, "position")) >= 6
            if height == "superscript" or (is_lifted and len(text) <= 3):
                text = marks.raised(text, before)
            elif height == "subscript":
                text = marks.lowered(text, before)
        self.pieces.append(text)

    def _follow_field(self, element: Element) -> None:
        step = element.get(f"{W}fldCharType")
        if step == "begin":
            self._fields.append(_Field(len(self.pieces)))
            self.pieces.append(_form_value(element.find(f"{W}ffData")))
        elif self._fields and step == "end":
            ended = self._fields.pop()
            if found := _HYPERLINK.match(ended.instruction):
                self._link(ended.start, found[1])
        elif self._fields:
            self._fields[-1].instruction += element.text or ""

    def _link(self, start: int, target: str) -> None:
        self.links.append(Link("".join(self.pieces[start:]).strip(), target))


def _setting(look: dict[str, Element], name: str) -> str:
    return look[name].get(f"{W}val", "") if name in look else ""


def _is_set(look: dict[str, Element], name: str) -> bool:
    return name in look and _setting(look, name) not in _OFF


def _shown(element: Element) -> str | None:
    """What stands for an element that is not plain text, or None for any other."""
    tag = element.tag
    if tag == f"{W}sym":
        return marks.in_font(chr(int(element.get(f"{W}char", "20"), 16)), element.get(f"{W}font"))
    if tag in (f"{equations.M}oMath", f"{equations.M}oMathPara"):
        return equations.linear(element)
    if tag == f"{W}sdt":
        if (box := element.find(f"{W}sdtPr/{_W14}checkbox/{_W14}checked")) is not None:
            return marks.UNTICKED if box.get(f"{_W14}val") in _OFF else marks.TICKED
        if is_on(element, "sdtPr", "showingPlcHdr"):  # "Choose an item."
            return ""
    return _CHARACTERS.get(tag)


def _form_value(form: Element) -> str:
    """Word's older tick boxes and drop-downs keep their state beside the text."""
    if form is None:
        return ""
    if (box := form.find(f"{W}checkBox")) is not None:
        is_ticked = is_on(box, "checked" if value(box, "checked") is not None else "default")
        return marks.TICKED if is_ticked else marks.UNTICKED
    entries = [entry.get(f"{W}val", "") for entry in form.iter(f"{W}listEntry")]
    chosen = int(value(form, "ddList", "result") or value(form, "ddList", "default") or 0)
    return entries[chosen] if chosen < len(entries) else ""

"""Markdown, read as it is rendered: markup is dropped and link targets are kept beside the text."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.token import Token

from ingestion.blocks import Block, Link
from ingestion.parsers import html, marks, plain, records
from ingestion.parsers.reading import Reading
from ingestion.parsers.tables import GridRow, table_blocks
from knowledge.locations import Location
from knowledge.statements import Kind

_MAX_NESTING = 60  # a list and its item count as two levels
_FRONT_MATTER = re.compile(r"\s*?---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
# Other angle brackets are text, as in `kubectl logs <pod>`.
_TAG = re.compile(
    r"<!--|</?(?:a|abbr|b|br|code|details|div|em|font|i|img|kbd|li|mark|ol|p|small|span|strong|sub|summary|sup|u|ul"
    r"|table|tr|td|th|h[1-6]|pre|script|style|iframe|figure|section|blockquote|center|hr|dl)(?![\w-])",
    re.I,
)
_MEANINGFUL_TAG = re.compile(r"<(/?)(sup|sub|s|del|strike)>")
_FOOTNOTE = re.compile(r"^\[\^([\w-]+)\]:", re.M)
_BAR = re.compile(r"(?<!\\)\|")
_TASK_BOX = re.compile(r"^\[([ xX])\] ")


def _too_deep_for_structure(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """At its limit, markdown-it drops the rest of the file. Just short of that, whatever comes is a paragraph."""
    return state.level >= _MAX_NESTING - 2 and paragraph(state, first, end, silent)


_PARSER = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING}).enable(["table", "strikethrough"])
_PARSER.block.ruler.before("blockquote", "too_deep_for_structure", _too_deep_for_structure)


def parse(text: str, reading: Reading) -> Iterator[Block]:
    if (matter := _FRONT_MATTER.match(text)) and (fields := records.front_matter(matter.group(1), first_line=2)):
        yield from fields
        titles = (block.cells[0].value for block in fields if block.cells and block.cells[0].column == "title")
        reading.title = next(titles, "")
        text = "\n" * matter.group().count("\n") + text[matter.end() :]

    # CommonMark takes a short footnote for a link's definition, which it does not show.
    text = _FOOTNOTE.sub(r"[^\1]&#58;", text)
    lines = text.split("\n")
    tokens = _with_whole_tables(_PARSER.parse(text))
    counters: list[int | None] = []  # for each open list, its next number
    marker: str | None = None  # what the next paragraph starts with, if it opens a list item
    for token in tokens:
        location = Location(line=token.map[0] + 1 if token.map else None)
        match token.type:
            case "heading_open":
                content, links = _inline(next(tokens))
                yield Block(Kind.HEADING, content, location, int(token.tag[1]), links=links)
            case "bullet_list_open" | "ordered_list_open":
                counters.append(int(token.attrs.get("start", 1)) if token.tag == "ol" else None)
            case "bullet_list_close" | "ordered_list_close":
                counters.pop()
            case "list_item_open":
                number = counters[-1]
                marker = "" if number is None else f"{number}. "
                counters[-1] = None if number is None else number + 1
            case "list_item_close":
                marker = None
            case "inline":
                yield from _paragraphs(token, marker, max(len(counters) - 1, 0))
                marker = None
            case "fence" | "code_block":
                first = (location.line or 0) + (token.type == "fence")
                yield Block(Kind.CODE, token.content, Location(line=first))
            case "html_block" if _TAG.match(token.content.lstrip()):
                if token.content.lstrip().startswith("<!--"):  # only then does the block run on to the comment's end
                    html.note_open_comment(token.content, reading)
                yield from html.fragment(token.content, reading, location)
            case "html_block":
                yield Block(Kind.PARAGRAPH, token.content, location)
            case "table_open":
                yield from table_blocks(list(_rows(tokens, lines)))


def _with_whole_tables(tokens: Sequence[Token]) -> Iterator[Token]:
    """An empty line ends a block of HTML, even within a table. This joins such a table's pieces."""
    pieces: list[Token] = []
    for token in tokens:
        opens = token.type == "html_block" and "<table" in token.content and "</table" not in token.content
        if opens or pieces:
            pieces.append(token)
        else:
            yield token
        if pieces and token.type == "html_block" and "</table" in token.content:
            content = "\n".join(
                _PARSER.renderInline(piece.content) if piece.type == "inline" else piece.content for piece in pieces
            )
            yield pieces[0].copy(content=content)
            pieces = []
    yield from pieces


def _paragraphs(token: Token, marker: str | None, depth: int) -> Iterator[Block]:
    content, links = _inline_by_line(token)
    first = token.map[0] + 1 if token.map else 1
    for at, text in plain.split_lines(content.split("\n"), short_lines_end=False):
        own = tuple(link for line in range(at, at + text.count("\n") + 1) for link in links.get(line, ()))
        if marker is not None and at == 0:
            item = marker + _TASK_BOX.sub(lambda box: "☐ " if box[1] == " " else "☑ ", text)
            yield Block(Kind.ITEM, item, Location(line=first), links=own, depth=depth)
        else:
            yield Block(Kind.PARAGRAPH, text, Location(line=first + at), links=own)


def _rows(tokens: Iterator[Token], lines: Sequence[str]) -> Iterator[GridRow]:
    current = GridRow([], Location())
    for token in tokens:
        if token.type == "table_close":
            return
        if token.type == "tr_open":
            current = GridRow([], Location(line=token.map[0] + 1 if token.map else None))
        elif token.type == "th_open":
            current.is_header = True
        elif token.type == "inline":
            content, links = _inline(token)
            current.values.append(content.strip())
            current.links += links
        elif token.type == "tr_close":
            # The parser drops cells beyond the header's width.
            written = _BAR.split(lines[(current.location.line or 1) - 1].lstrip(" \t>").removeprefix("|"))
            current.values += filter(None, map(str.strip, written[len(current.values) :]))
            cells = [cell for cell in map(str.strip, written) if cell]
            current.is_bold = all(cell.startswith(("**", "__")) and cell.endswith(("**", "__")) for cell in cells)
            yield current


def _inline(token: Token) -> tuple[str, tuple[Link, ...]]:
    content, links = _inline_by_line(token)
    return content, tuple(chain.from_iterable(links.values()))


def _inline_by_line(token: Token) -> tuple[str, dict[int, list[Link]]]:
    """The text as it is shown, and the links that end on each of its lines."""
    pieces: list[str] = []
    links: dict[int, list[Link]] = {}
    link_start, mark_start, target, struck, line = 0, 0, "", False, 0
    children: Sequence[Token] = token.children or ()
    for child in children:
        match child.type:
            case "s_open" | "s_close":  # struck-out text no longer holds
                struck = child.type == "s_open"
            case "softbreak" | "hardbreak":
                pieces.append("\n")
                line += 1
            case "link_open":
                link_start, target = len(pieces), str(child.attrs.get("href", ""))
            case "link_close":
                links.setdefault(line, []).append(Link(" ".join("".join(pieces[link_start:]).split()), target))
            case "html_inline" if tag := _MEANINGFUL_TAG.fullmatch(child.content.lower()):
                if tag[2] not in ("sup", "sub"):
                    struck = not tag[1]
                elif not tag[1]:
                    mark_start = len(pieces)
                else:
                    text, before = "".join(pieces[mark_start:]), "".join(pieces[max(mark_start - 3, 0) : mark_start])
                    pieces[mark_start:] = [(marks.raised if tag[2] == "sup" else marks.lowered)(text, before)]
                    mark_start = len(pieces)
            case "html_inline" if _TAG.match(child.content):
                pieces.append(" " if re.match(r"</?(?:br|li|p)\b", child.content, re.I) else "")
            case "text" | "code_inline" | "html_inline" | "image" if not struck:
                pieces.append(child.content)
                line += child.content.count("\n")
    return "".join(pieces), links

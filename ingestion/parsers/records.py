"""YAML and JSON. Each record becomes a row, with nested keys joined by dots, so that it can be quoted alone."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import yaml

from ingestion.blocks import Block, field, row
from ingestion.parsers import limits, plain
from ingestion.parsers.reading import Reading, over_limit
from ingestion.parsers.tables import GridRow, table_blocks
from knowledge.locations import Location
from knowledge.statements import Cell, Kind

_LONG_VALUE = 400
_TAB_INDENT = re.compile(r"^[ -]*+\t", re.M)
_MAX_JSON_WITH_LINES = 2 * limits.MB  # larger files go through the faster parser, which knows no lines
_MAX_ALIAS_GROWTH = 20
_STRING = r'"(?:[^"\\]|\\[\s\S])*+(?:"|\\?\Z)'  # one that is never closed runs to the end, and so is scanned only once


@dataclass(slots=True)
class _Node:
    """Scalars stay the text that was written: `NO` is Norway, and `1.10` is not `1.1`."""

    value: "str | list[_Node] | dict[str, _Node]"
    line: int | None = None


def parse_yaml(text: str, reading: Reading) -> Iterator[Block]:
    try:
        documents = _compose_as_meant(text)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        return _as_text(text, reading, "YAML", mark.line + 1 if mark else 1)
    if all(isinstance(document.value, str) for document in documents):
        return plain.parse(text, reading)
    blocks = [block for document in documents for block in _blocks(document, "", is_root=True)]
    return iter(sorted([*blocks, *_comments(text)], key=lambda block: block.location.line or 0))


def parse_json(text: str, reading: Reading) -> Iterator[Block]:
    strict, comments = text, list[Block]()
    try:
        values = _json_values(text)
    except json.JSONDecodeError:
        strict, comments = _strict(text)
        try:
            values = _json_values(strict)
        except json.JSONDecodeError as error:
            yield from _as_text(text, reading, "JSON", error.lineno)
            return
    yield from comments
    for value, line in values:
        node = _from_json(value, line if len(values) > 1 else None, 0)
        if len(values) == 1 and len(text) <= _MAX_JSON_WITH_LINES:
            _add_lines(node, strict)
        yield from _blocks(node, "", is_root=len(values) == 1)


def _json_values(text: str) -> list[tuple[Any, int]]:
    """Each with its line."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
    values: list[tuple[Any, int]] = []
    position, line = 0, 1
    # One value, or one on each line.
    while found := re.compile(r"\S").search(text, position):
        line += text.count("\n", position, found.start())
        value, position = decoder.raw_decode(text, found.start())
        values.append((value, line))
        line += text.count("\n", found.start(), position)
    return values


def _strict(text: str) -> tuple[str, list[Block]]:
    """JSON as people edit it, without its comments and trailing commas, and those comments. Line numbers stay."""
    comments = []
    position, line = 0, 1

    def without_comment(token: re.Match[str]) -> str:
        nonlocal position, line
        if token[0].startswith('"'):
            return token[0]
        line += text.count("\n", position, token.start())
        position = token.start()
        words = re.sub(r"(?m)^[ \t]*(?://+|/?\*+/?)|(?<!\*)\*+/$", "", token[0]).strip()
        comments.append(Block(Kind.PARAGRAPH, words, Location(line=line)))
        return "\n" * token[0].count("\n")

    bare = re.sub(rf"{_STRING}|//.*|/\*(?s:.*?)(?:\*/|\Z)", without_comment, text)
    return re.sub(rf"({_STRING})|,(?=\s*[\]}}])", r"\1", bare), comments


def front_matter(text: str, *, first_line: int) -> list[Block]:
    """One field for each key. Empty if the text is not a YAML mapping."""
    try:
        documents = _compose("\n" * (first_line - 1) + text)
    except yaml.YAMLError:
        lines = enumerate(text.split("\n"), first_line)
        loose = [_loose_line(line, Location(line=number)) for number, line in lines if line.strip()]
        return loose if loose and loose[0].cells else []
    if len(documents) != 1 or not isinstance(documents[0].value, dict):
        return []
    blocks: list[Block] = []
    for key, node in _flatten(documents[0].value, "", split_maps=False):
        if isinstance(node.value, str):
            blocks.append(field(key, node.value, Location(line=node.line)))
        else:
            blocks += _blocks(node, key)
    return blocks


def _loose_line(line: str, location: Location) -> Block:
    pair = re.fullmatch(r"([\w-]+): ++(.+)", line)
    return field(pair[1], pair[2], location) if pair else Block(Kind.PARAGRAPH, line, location)


def _compose_as_meant(text: str) -> list[_Node]:
    """Tabs and no-break spaces, which YAML forbids or misreads, as the ordinary spaces that they look like."""
    text = text.replace("\xa0", " ")
    if not _TAB_INDENT.search(text):
        return _compose(text)
    # An editor that mixes tabs with spaces keeps spaces for what is less than a tab.
    *guesses, last = (4, 8, 2) if re.search(r"(?m)^\t*  \S", text) else (2, 4, 8)
    for width in guesses:
        with suppress(yaml.YAMLError):
            return _compose(_with_spaces(text, width))
    return _compose(_with_spaces(text, last))


def _with_spaces(text: str, width: int) -> str:
    return re.sub(r"(?m)^[ \t]*+(?:-[ \t]++)*", lambda indent: indent.group().expandtabs(width), text)


def _as_text(text: str, reading: Reading, name: str, line: int) -> Iterator[Block]:
    reading.warn(f"This is not valid {name} (see line {line}), so it was read as plain text, and gives no facts.")
    for block in plain.parse(text, reading):
        block.location = block.location.as_unclear()  # or its lines would pass for fields of one record
        yield block


def _too_deep() -> Exception:
    return over_limit(limits.NESTED_VALUES, "levels of nesting", "Flatten it and upload it again.")


def _compose(text: str) -> list[_Node]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    # Checked on the flat stream of events first: composing deep nesting overflows the C stack.
    depth = 0
    for event in yaml.parse(text, loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.NESTED_VALUES:
            raise _too_deep()
    budget = most = 10_000 + _MAX_ALIAS_GROWTH * (len(text) // 4)

    def convert(node: yaml.Node, depth: int) -> _Node:
        nonlocal budget
        if (budget := budget - 1) < 0:
            raise over_limit(most, "values once its YAML aliases are expanded", "Use fewer nested aliases.")
        if depth > limits.NESTED_VALUES:
            raise _too_deep()
        line = node.start_mark.line + 1
        if isinstance(node, yaml.SequenceNode):
            return _Node([convert(item, depth + 1) for item in node.value], line)
        if isinstance(node, yaml.ScalarNode):
            return _Node("" if node.tag.endswith(":null") else node.value, line)
        own: dict[str, _Node] = {}
        inherited: dict[str, _Node] = {}
        for key, value in node.value:
            child = convert(value, depth + 1)
            if key.tag.endswith(":merge"):
                for base in child.value if isinstance(child.value, list) else [child]:
                    inherited = (base.value if isinstance(base.value, dict) else {}) | inherited
            else:
                child.line = key.start_mark.line + 1
                name = key.value if isinstance(key.value, str) else "?"
                own[name if name not in own else f"{name} (line {child.line})"] = child
        return _Node(own | {key: value for key, value in inherited.items() if key not in own}, line)

    return [convert(document, 0) for document in yaml.compose_all(text, loader)]


def _from_json(value: Any, line: int | None, depth: int) -> _Node:
    if depth > limits.NESTED_VALUES:
        raise _too_deep()
    if isinstance(value, dict):
        return _Node({key: _from_json(child, line, depth + 1) for key, child in value.items()}, line)
    if isinstance(value, list):
        return _Node([_from_json(child, line, depth + 1) for child in value], line)
    return _Node("" if value is None else value if isinstance(value, str) else json.dumps(value), line)


def _add_lines(root: _Node, text: str) -> None:
    """Objects and arrays open in the text in the order in which a walk meets them."""
    position, line = 0, 1
    openings = (token for token in re.finditer(rf"{_STRING}|[\[{{]", text) if token.group() in "[{")

    def walk(node: _Node) -> None:
        nonlocal position, line
        if not isinstance(node.value, str) and (opening := next(openings, None)):
            line += text.count("\n", position, opening.start())
            position = opening.start()
        node.line = line
        if not isinstance(node.value, str):
            for child in node.value.values() if isinstance(node.value, dict) else node.value:
                walk(child)

    walk(root)


def _blocks(node: _Node, name: str, *, is_root: bool = False, first: Cell | None = None) -> Iterator[Block]:
    location = Location(line=node.line)
    if isinstance(node.value, str):
        if first:
            yield row([first, Cell("", node.value)], location)
        else:
            yield Block(Kind.ITEM, node.value, location)
    elif isinstance(node.value, list) and not first and (grid := _grid(node.value)):
        yield from table_blocks(grid)
    elif isinstance(node.value, list):
        for item in node.value:
            yield from _blocks(item, name, first=first)
    elif _is_map_of_records(node.value) and not first:
        for key, child in node.value.items():
            if is_root and isinstance(child.value, dict) and _is_map_of_records(child.value):
                yield from _section(child, key)
            else:
                yield from _blocks(child, key, first=Cell(name or "name", key))
    else:
        yield from _record(node.value, location, first, is_root=is_root)


def _grid(items: list[_Node]) -> list[GridRow]:
    """Arrays of scalars are a table's rows, as spreadsheet APIs export them."""
    rows = []
    for item in items:
        if not isinstance(item.value, list) or _labels(item.value) is None:
            return []
        rows.append(GridRow([str(cell.value).strip() for cell in item.value], Location(line=item.line)))
    return rows


def _record(mapping: dict[str, _Node], location: Location, first: Cell | None, *, is_root: bool) -> Iterator[Block]:
    cells = [first] if first else []
    later: list[tuple[str, _Node]] = []
    for key, node in _flatten(mapping, "", split_maps=is_root):
        if isinstance(node.value, str) and len(node.value) <= _LONG_VALUE:
            cells.append(Cell(key, node.value))
        else:
            later.append((key, node))
    if cells:
        yield row(cells, location)
    for key, node in later:
        if isinstance(node.value, str):
            yield Block(Kind.PARAGRAPH, f"{key}: {' '.join(node.value.split())}", Location(line=node.line))
        elif is_root:
            yield from _section(node, key)
        else:
            # A nested record says whose it is, because it may be quoted without its parent.
            for block in _blocks(node, key):
                if block.cells and cells:
                    own = (Cell(f"{key}.{cell.column}".rstrip("."), cell.value) for cell in block.cells)
                    block = row([first or _identifying(cells), *own], block.location)
                yield block


def _identifying(cells: list[Cell]) -> Cell:
    """Exports often sort their keys, so the first need not be the one that tells records apart."""
    return next((cell for key in ("number", "name") for cell in cells if cell.column == key), cells[0])


def _section(node: _Node, key: str) -> Iterator[Block]:
    yield Block(Kind.HEADING, key, Location(line=node.line), level=2)
    yield from _blocks(node, key)


def _flatten(mapping: dict[str, _Node], prefix: str, *, split_maps: bool) -> Iterator[tuple[str, _Node]]:
    """Scalars and lists of scalars as text, under dotted keys. Collections of records pass through whole."""
    for name, node in mapping.items():
        key, value = prefix + name, node.value
        if isinstance(value, dict) and not (split_maps and _is_map_of_records(value)):
            yield from _flatten(value, f"{key}.", split_maps=False)
        elif isinstance(value, list) and (labels := _labels(value)) is not None:
            if labels:
                yield key, _Node(", ".join(labels), node.line)
        elif value:
            yield key, node


def _labels(items: list[_Node]) -> list[str] | None:
    texts = [item.value for item in items if isinstance(item.value, str)]
    return [text for text in texts if text] if len(texts) == len(items) else None


def _is_map_of_records(mapping: dict[str, _Node]) -> bool:
    values = [node.value for node in mapping.values() if node.value]
    return bool(values) and all(isinstance(value, dict) for value in values)


def _comments(text: str) -> Iterator[Block]:
    """Whole-line comments, which often carry the reason for a setting."""
    position, line = 0, 1
    for comment in re.finditer(r"(?:^ {0,4}#+ .*\w.*\n?)+", text, re.M):
        line += text.count("\n", position, comment.start())
        position = comment.start()
        yield Block(Kind.PARAGRAPH, re.sub(r"^ *#+", "", comment.group(), flags=re.M), Location(line=line))

"""Facts from the rows of any table or list of records, by what its headers mean."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from pathlib import PurePosixPath

from ingestion.blocks import Block
from ingestion.extraction import catalogs, values
from ingestion.extraction.columns import Meaning, meaning
from ingestion.extraction.page import Entry, Page
from ingestion.extraction.records import ENTITY_ROLES, Record, Value, entity
from knowledge.claims import Name, Standing
from knowledge.names import name_key
from knowledge.statements import Cell, Kind
from knowledge.vocabulary import KINDS, Family, kind_called

Meanings = list[tuple[Cell, Meaning]]

_IDENTIFYING = {*ENTITY_ROLES, "name", "given_name", "title", "id"}
_RELATING = {
    "owner",
    "depends",
    "used_by",
    "team",
    "reviewer",
    "assignee",
    "region",
    "allowed",
    "lead",
    "members",
    "touches",
}
_SLUG = re.compile(r"[a-z]+(?:[-_][a-z]+\d?)+")
_TOTAL = re.compile(r"(?:sub|grand )?totals?", re.I)


@lru_cache(maxsize=1024)
def _is_meaningful(columns: tuple[str, ...]) -> bool:
    return any((found := meaning(column)) and found.role in _IDENTIFYING - {"id"} for column in columns)


def may_hold_facts(row: Block) -> bool:
    return _is_meaningful(tuple(cell.column for cell in row.cells)) or _is_named_by_id(row)


def _is_named_by_id(row: Block) -> bool:
    """As `id: order-router` is, beside an owner or dependencies. A serial number is no name."""
    if not (row.cells and row.cells[0].column.lower() == "id" and _SLUG.fullmatch(row.cells[0].value)):
        return False
    roles = {found.role for cell in row.cells if (found := meaning(cell.column))}
    return bool(roles & {"owner", "depends"}) and not roles & _IDENTIFYING - {"id", "team"}


def read(page: Page) -> None:
    rows = [(entry, _meanings(entry)) for entry in page.of_kind(Kind.ROW) if not catalogs.recognises(entry.block)]
    # A row leaves out its empty cells, so a table is judged by the columns of all its rows.
    roles: dict[int, set[str]] = defaultdict(set)
    for entry, meanings in rows:
        roles[entry.section].update(found.role for _, found in meanings)
    subjects = [
        (entry, meanings, found)
        for entry, meanings in rows
        if (found := _subject(page, entry, meanings, roles[entry.section]))
    ]
    namesakes = _namesakes(subjects)
    for entry, meanings, (cell, kind) in subjects:
        given = [
            Value(found.role, _text(other, meanings), page.cell_quote(entry, cell, other))
            for other, found in meanings
            if other != cell
        ]
        for text in _subject_names(_text(cell, meanings), kind):
            name = entity(kind, text, Standing.DECLARED, page)
            roles_naming_it = ("id", "title") if kind in ("work_item", "decision") else ()
            aliases = [name_key(value.text, name.family) for value in given if value.role in roles_naming_it]
            if kind == "person":
                name, aliases = _identified(name, given, is_shared=name.key in namesakes)
            quote = page.cell_quote(entry, cell)
            page.name(name, quote, [alias for alias in aliases if not alias.isdecimal()])
            Record(page, name, given, "table").read()
            owner = page.subject
            if kind == "vendor" and owner and owner.kind == "vendor" and _lists_sub_processors(page, entry):
                page.claim(owner, "DEPENDS_ON", name, quote, "table")


def _meanings(entry: Entry) -> Meanings:
    meanings = [(cell, found) for cell in entry.block.cells if (found := meaning(cell.column))]
    roles = {found.role for _, found in meanings}
    if _is_named_by_id(entry.block):
        return [(entry.block.cells[0], Meaning("name")), *meanings[1:]]
    if "family_name" in roles and not roles & {"person", "name"}:
        return [(cell, Meaning("person") if found.role == "given_name" else found) for cell, found in meanings]
    return meanings


def _text(cell: Cell, meanings: Meanings) -> str:
    """A given name comes with the family name from its own column."""
    is_given_name = meaning(cell.column) == Meaning("given_name")
    rest = [one.value for one, found in meanings if found.role == "family_name"] if is_given_name else []
    return values.without_markup(" ".join([cell.value, *rest]))


def _subject_names(value: str, kind: str) -> list[str]:
    if KINDS[kind].family in (Family.WORK, Family.DECISION):  # a title may be a whole sentence
        return [value[:200]] if " " in value or values.is_name(value) else []
    is_list = kind in ("service", "system") and all(map(values.is_identifier, re.split(r", *", value)))
    return [text for text in values.names_in(value, is_list=is_list) if not _TOTAL.fullmatch(text)]


def _lists_sub_processors(page: Page, entry: Entry) -> bool:
    context = " ".join([page.title, *entry.headings, *(cell.column for cell in entry.block.cells)])
    return bool(re.search(r"sub.?processor", context, re.I))


def _subject(page: Page, entry: Entry, meanings: Meanings, roles: set[str]) -> tuple[Cell, str] | None:
    """The cell that says what the row is about, and its kind. The order of the columns does not matter."""
    single = {found.role: cell for cell, found in reversed(meanings) if not found.is_plural}
    if meanings and not single.keys() & {"name", *ENTITY_ROLES[:-1]}:
        first, found = meanings[0]
        if found.is_plural and first == entry.block.cells[0]:
            single[found.role] = first  # `services: name` in YAML, or a table headed "Services"
    if "name" in single and (kind := _kind_of_name(page, entry, single, roles)):
        return single["name"], kind
    if "vendor" in single and "region" in roles and not roles & {"owner", "depends", "customer"}:
        return single["vendor"], "vendor"
    if "person" in single and "work_item" in single and not roles & {"touches", "service", "system", "product"}:
        return single["person"], "person"
    if kind := next((kind for kind in ENTITY_ROLES if kind in single), None):
        # A row whose own cell is empty is not about whatever its next column holds.
        outranked = ENTITY_ROLES[: ENTITY_ROLES.index(kind)]
        is_bare = not (roles - {kind}) & (_RELATING | {*ENTITY_ROLES, "job", "email", "located", "status", "approver"})
        if is_bare and KINDS[kind].family != Family.THING:
            return None
        lacks_own_cell = roles & set(outranked) - {found.role for _, found in meanings}
        is_nameless_person = "job" in single
        return None if kind == "team" and (lacks_own_cell or is_nameless_person) else (single[kind], kind)
    if roles & {"assignee", "touches"} and (cell := single.get("title") or single.get("id")):
        return cell, "work_item"
    return None


def _kind_of_name(page: Page, entry: Entry, cells: dict[str, Cell], roles: set[str]) -> str | None:
    """For a column that is only called "Name": from a type column, the other columns, or the table's title."""
    if "type" in cells and (kind := kind_called(cells["type"].value)):
        return kind
    is_about_things = bool(roles & {"owner", "depends", "used_by"})
    if not is_about_things and roles & {"lead", "members"} and "team" not in roles:
        return "team"
    is_personal = roles & {"job", "manager", "title", "email"} or values.looks_like_a_person(cells["name"].value)
    if not is_about_things and is_personal and roles & {"team", "manager", "job", "work_item"}:
        return "person"
    for context in (entry.heading, page.title, PurePosixPath(page.path).stem):
        words = re.findall(r"sub.?processors?|[^\W_]+", context, re.I)
        kind = next(filter(None, map(kind_called, reversed(words))), None)
        if kind and KINDS[kind].family in (Family.THING, Family.PARTY) and len(words) <= 6:
            return kind if roles & (_RELATING | {*ENTITY_ROLES, "email", "located"}) else None
    if "product" in roles and not roles & {"owner", "used_by"} and not values.is_identifier(cells["name"].value):
        return "customer"
    return "service" if is_about_things or ("team" in roles and values.is_identifier(cells["name"].value)) else None


def _namesakes(rows: list[tuple[Entry, Meanings, tuple[Cell, str]]]) -> set[str]:
    """Names that this document gives to rows with different jobs or numbers, and so to different people."""
    people = {
        (
            name_key(_text(cell, meanings), Family.PARTY),
            *(one.value for one, found in meanings if found.role in ("id", "title", "job")),
        )
        for _, meanings, (cell, kind) in rows
        if kind == "person"
    }
    return {key for key, count in Counter(person[0] for person in people).items() if count > 1}


def _identified(name: Name, given: list[Value], *, is_shared: bool) -> tuple[Name, list[str]]:
    """A person is told apart by their address. Their bare name then means them only while nobody else has it."""
    email = next((values.email_in(value.text) for value in given if value.role == "email"), None)
    if email:
        return name._replace(key=email), [name.key]
    if is_shared:
        marks = [name_key(value.text) for value in given if value.role in ("id", "title", "job")]
        return name._replace(key="|".join([name.key, *sorted(marks)])), [name.key]
    return name, []

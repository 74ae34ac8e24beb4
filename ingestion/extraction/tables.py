"""Facts from the rows of any table or list of records, by what its columns hold."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import PurePosixPath

from ingestion.blocks import Block
from ingestion.extraction import catalogs, roles, values
from ingestion.extraction.advice import mark_of
from ingestion.extraction.columns import Meaning, meaning
from ingestion.extraction.entries import Entry
from ingestion.extraction.page import SURE, Page
from ingestion.extraction.plain import predicate_worded
from ingestion.extraction.records import ENTITY_ROLES, TERM_ROLES, Record, Value, entity, has_ended, is_declined
from ingestion.extraction.roles import Role
from knowledge import regions
from knowledge.claims import Column, Doubt, Name, NameStanding, Quote, Standing
from knowledge.language.negation import denies
from knowledge.names import name_key
from knowledge.statements import Cell, Kind
from knowledge.vocabulary import KINDS, PREDICATES, Family, kind_called

Meanings = list[tuple[Cell, Role]]

_IDENTIFYING = {*ENTITY_ROLES, "name", "given_name", "title", "id", "source"}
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
    *("owns", "manages", "account_manager", "tick", *TERM_ROLES),
}
_DITTO = re.compile(r"-?do-|ditto|idem|[\"”〃]|same as above", re.I)
_MAX_NOTED = 20  # tables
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
    named = {found.role for cell in row.cells if (found := meaning(cell.column))}
    return bool(named & {"owner", "depends"}) and not named & _IDENTIFYING - {"id", "team"}


def read(page: Page) -> None:
    by_table = [roles.of(page, table) for table in page.tables]
    entries = (entry for entry in page.of_kind(Kind.ROW) if not catalogs.recognises(entry.block))
    rows = list(_with_dittos([(entry, _meanings(entry, by_table[entry.table])) for entry in entries]))
    # A row leaves out its empty cells, so a table is judged by the columns of all its rows.
    present: dict[int, set[str]] = defaultdict(set)
    for entry, meanings in rows:
        present[entry.section].update(role.name for _, role in meanings)
        _edge(page, entry, meanings)
    subjects = [
        (entry, meanings, found)
        for entry, meanings in rows
        if (found := _subject(page, entry, meanings, present[entry.section]))
    ]
    namesakes = _namesakes(subjects)
    for entry, meanings, (cell, kind) in subjects:
        own = next(role for other, role in meanings if other == cell)
        given = [
            _value(page, entry, meanings, cell, other, role, own.chance) for other, role in meanings if other != cell
        ]
        if kind == "customer" and any(_casts_doubt(other.value) for other in entry.block.cells if other != cell):
            # A remark, or a column that was not understood, may say that the row no longer counts.
            given = [
                replace(value, chance=min(value.chance, 0.3)) if value.role == "product" else value for value in given
            ]
        for text in _subject_names(_text(cell, meanings), kind):
            name = entity(kind, text, NameStanding.LISTED if own.is_guessed else NameStanding.DECLARED, page)
            roles_naming_it = ("id", "title") if kind in ("work_item", "decision") else ()
            aliases = [name_key(value.text, name.family) for value in given if value.role in roles_naming_it]
            # Other rows may refer to a service by its number.
            aliases += [
                name_key(value.text) for value in given if value.role == "id" and kind == "service" and own.is_guessed
            ]
            if kind == "person":
                name, aliases = _identified(name, given, is_shared=name.key in namesakes)
            quote = page.cell_quote(entry, cell)
            # One from a guessed column is otherwise named only by the facts of its row.
            if not own.is_guessed or (aliases and own.chance >= SURE):
                page.name(name, quote, [alias for alias in aliases if not alias.isdecimal()])
            Record(page, name, given, "table").read()
            owner = page.subject
            is_listed = page.is_contract or bool(page.advice.vendor) or _lists_sub_processors(page, entry)
            if kind == "vendor" and owner and owner.kind == "vendor" and is_listed:
                page.claim(owner, "DEPENDS_ON", name, quote, "table", chance=own.chance)
            elif kind == "product" and owner and owner.kind == "customer" and "customer" not in present[entry.section]:
                _ordered(page, owner, name, quote, given, own.chance)
    _note_columns(page, by_table, {entry.table for entry, _, _ in subjects})


def _casts_doubt(remark: str) -> bool:
    return has_ended(remark) or (" " in remark and denies(remark))


def _meanings(entry: Entry, by_header: Mapping[str, Role]) -> Meanings:
    def role_of(cell: Cell) -> Role | None:
        if role := by_header.get(cell.column):
            return role if role.name != roles.OTHER else None
        return Role(found.role, is_plural=found.is_plural) if (found := meaning(cell.column)) else None

    meanings = [(cell, role) for cell in entry.block.cells if (role := role_of(cell))]
    names = {role.name for _, role in meanings}
    if _is_named_by_id(entry.block):
        return [(entry.block.cells[0], Role("name")), *meanings[1:]]
    if "family_name" in names and not names & {"person", "name"}:
        return [(cell, Role("person") if role.name == "given_name" else role) for cell, role in meanings]
    return meanings


def _with_dittos(rows: list[tuple[Entry, Meanings]]) -> Iterator[tuple[Entry, Meanings]]:
    """A ditto mark stands for the value above it."""
    above: dict[str, str] = {}
    for entry, meanings in rows:
        for at, (cell, role) in enumerate(meanings):
            if _DITTO.fullmatch(cell.value) and cell.column in above:
                meanings[at] = (same := cell._replace(listed=above[cell.column])), role
                entry.cell_spans[same] = entry.cell_spans[cell]
            else:
                above[cell.column] = cell.value
        yield entry, meanings


def _value(page: Page, entry: Entry, meanings: Meanings, subject: Cell, cell: Cell, role: Role, chance: float) -> Value:
    # A person's answer is kept with a whole statement, so a doubtful cell quotes its row.
    chance = min(chance, role.chance)
    quote = page.cell_quote(entry, subject, cell) if chance >= SURE else page.quote(entry.statements[0])
    return Value(role.name, _text(cell, meanings), quote, chance, cell.column, role.is_guessed)


def _text(cell: Cell, meanings: Meanings) -> str:
    """A given name comes with the family name from its own column."""
    is_given_name = meaning(cell.column) == Meaning("given_name")
    rest = [other.value for other, role in meanings if role.name == "family_name"] if is_given_name else []
    return values.without_markup(" ".join([cell.listed or cell.value, *rest]))


def _edge(page: Page, entry: Entry, meanings: Meanings) -> None:
    """A row of a list of edges. With no relation that the vocabulary knows, it only suggests a dependency."""
    cells = {role.name: (cell, role.chance) for cell, role in meanings}
    if not cells.keys() >= {"source", "target"}:
        return
    said = cells["relation"][0].value if "relation" in cells else "depends on"
    predicate, is_reversed = predicate_worded(said) or (PREDICATES["DEPENDS_ON"], False)
    chance = min(cells["source"][1], cells["target"][1], 1.0 if predicate_worded(said) else 0.5)
    ends = [values.names_in(_text(cells[end][0], meanings)) for end in ("source", "target")]
    subjects, objects = reversed(ends) if is_reversed else ends
    for subject, object in product(subjects, objects):
        first, second = _end(page, subject, predicate.subject), _end(page, object, predicate.object)
        page.claim(first, predicate.name, second, page.quote(entry.statements[0]), "table", chance=chance)


def _end(page: Page, text: str, family: Family) -> Name:
    if family == Family.PARTY:
        return values.party(text)
    kind = "service" if family == Family.THING else next(kind.name for kind in KINDS.values() if kind.family == family)
    return entity(kind, regions.canonical(text) or text if kind == "region" else text, NameStanding.GUESSED, page)


def _ordered(page: Page, customer: Name, listed: Name, quote: Quote, given: list[Value], chance: float) -> None:
    """A product in a schedule of a customer's contract. A column of ticks says which are taken."""
    ticks = [value.text for value in given if value.role in ("tick", "status")]
    if not any(map(is_declined, ticks)):
        page.claim(customer, "USES", listed, quote, "table", chance=chance)


def _note_columns(page: Page, by_table: list[dict[str, Role]], with_subjects: set[int]) -> None:
    """How each column was read, for its page. One that is unsure, and that facts hang on, waits in Review."""
    doubted = {doubt.quote.start for doubt in page.reading.doubts}
    seen: set[tuple[str, ...]] = set()
    for at, table in enumerate(page.tables):
        if (headers := tuple(table.samples)) in seen or len(seen) == _MAX_NOTED:
            continue
        seen.add(headers)
        for header, row in table.firsts.items():
            role, quote = by_table[at].get(header, Role(roles.OTHER)), page.quote(row.statements[0])
            is_sure = role.chance >= SURE
            standing = Standing.CONFIRMED if role.is_chosen else Standing.READ if is_sure else Standing.SUGGESTED
            page.reading.columns.append(Column(header, role.name, standing, headers, quote))
            if not is_sure and at in with_subjects and doubted:
                page.doubt(Doubt(mark_of(header), "column", role.chance, quote, about=header, value=role.name))


def _subject_names(value: str, kind: str) -> list[str]:
    if KINDS[kind].family in (Family.WORK, Family.DECISION):  # a title may be a whole sentence
        return [value[:200]] if " " in value or values.is_name(value) else []
    is_list = kind in ("service", "system") and all(map(values.is_identifier, re.split(r", *", value)))
    return [text for text in values.names_in(value, is_list=is_list) if not _TOTAL.fullmatch(text)]


def _lists_sub_processors(page: Page, entry: Entry) -> bool:
    context = " ".join([page.title, *entry.headings, *(cell.column for cell in entry.block.cells)])
    return bool(re.search(r"sub.?processor", context, re.I))


def _subject(page: Page, entry: Entry, meanings: Meanings, present: set[str]) -> tuple[Cell, str] | None:
    """The cell that says what the row is about, and its kind. The order of the columns does not matter."""
    single = {found.name: cell for cell, found in reversed(meanings) if not found.is_plural}
    if meanings and not single.keys() & {"name", *ENTITY_ROLES[:-1]}:
        first, found = meanings[0]
        if found.is_plural and first == entry.block.cells[0]:
            single[found.name] = first  # `services: name` in YAML, or a table headed "Services"
    if present >= {"source", "target"}:
        return None
    if "name" in single and (kind := _kind_of_name(page, entry, single, present)):
        return single["name"], kind
    if "team" in single and present & {"owns", "lead", "members"} and entry.block.cells[0] == single["team"]:
        return single["team"], "team"
    if "person" in single and present & {"owns", "manages"}:
        return single["person"], "person"
    if "vendor" in single and "region" in present and not present & {"owner", "depends", "customer"}:
        return single["vendor"], "vendor"
    if "person" in single and "work_item" in single and not present & {"touches", "service", "system", "product"}:
        return single["person"], "person"
    if kind := next((kind for kind in ENTITY_ROLES if kind in single), None):
        # A row whose own cell is empty is not about whatever its next column holds.
        outranked = ENTITY_ROLES[: ENTITY_ROLES.index(kind)]
        is_bare = not (present - {kind}) & (
            _RELATING | {*ENTITY_ROLES, "job", "email", "located", "status", "approver"}
        )
        if is_bare and KINDS[kind].family != Family.THING:
            return None
        lacks_own_cell = present & set(outranked) - {found.name for _, found in meanings}
        is_nameless_person = "job" in single
        return None if kind == "team" and (lacks_own_cell or is_nameless_person) else (single[kind], kind)
    if present & {"assignee", "touches"} and (cell := single.get("title") or single.get("id")):
        return cell, "work_item"
    return None


def _kind_of_name(page: Page, entry: Entry, cells: dict[str, Cell], present: set[str]) -> str | None:
    """For a column that is only called "Name": from a type column, the other columns, or the table's title."""
    if "type" in cells and (kind := kind_called(cells["type"].value)):
        return kind
    is_about_things = bool(present & {"owner", "depends", "used_by"})
    if not is_about_things and present & {"lead", "members"} and "team" not in present:
        return "team"
    is_personal = present & {"job", "manager", "title", "email"} or values.looks_like_a_person(cells["name"].value)
    if not is_about_things and is_personal and present & {"team", "manager", "job", "work_item"}:
        return "person"
    for context in (entry.heading, page.title, PurePosixPath(page.path).stem):
        words = re.findall(r"sub.?processors?|[^\W_]+", context, re.I)
        kind = next(filter(None, map(kind_called, reversed(words))), None)
        if kind and KINDS[kind].family in (Family.THING, Family.PARTY) and len(words) <= 6:
            return kind if present & (_RELATING | {*ENTITY_ROLES, "email", "located"}) else None
    if "product" in present and not present & {"owner", "used_by"} and not values.is_identifier(cells["name"].value):
        return "customer"
    return "service" if is_about_things or ("team" in present and values.is_identifier(cells["name"].value)) else None


def _namesakes(rows: list[tuple[Entry, Meanings, tuple[Cell, str]]]) -> set[str]:
    """Names that this document gives to rows with different jobs or numbers, and so to different people."""
    people = {
        (
            name_key(_text(cell, meanings), Family.PARTY),
            *(one.value for one, found in meanings if found.name in ("id", "title", "job")),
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

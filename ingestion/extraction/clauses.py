"""A contract's clauses on where data may go, and on how much notice is due."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from ingestion.extraction import values
from ingestion.extraction.columns import meaning
from ingestion.extraction.page import Entry, Page
from knowledge import regions
from knowledge.claims import Name, Quote, Standing
from knowledge.language.negation import DENIAL
from knowledge.language.periods import periods_in
from knowledge.statements import Kind, Statement

_PLACING = re.compile(
    r"\b(?:process|stor|host|transfer|remain|resid|stay|leave|kept|keep|held|hold|located|replicat|backed up|access)\w*"
    r"|\b(?:regions?|locations?|countries|data ?cent(?:re|er)s?)\b",
    re.I,
)
_DATA = re.compile(r"\bdata|information|content|records|back-?ups?|regions?|locations?", re.I)
_OWN_DATA = re.compile(
    r"\b(?:its|their|our) own\b|\b(?:billing|invoicing|business contact) (?:records|data|details)", re.I
)
_CUSTOMERS_DATA = re.compile(
    r"\b(?:customer|client|personal|covered|your)(?:['’]s)? (?:data|content|information)", re.I
)
_NEGATIVE = re.compile(rf"{DENIAL}|prohibit|forbid|exclud", re.I)
_OUTSIDE = re.compile(r"\b(?:outside|leave|out of|other than|except|beyond)\b", re.I)
_EXCLUDING = re.compile(
    r"[,;(] *(?:but |and )?(?:(?:shall|must|will|may) )?(?:not|never|no|excluding|except)\b"
    r"|\b(?:but|and) (?:\w+ )?(?:not|never)\b|\b(?:except|excluding|other than)\b",
    re.I,
)
_ANYWHERE = re.compile(
    r"\banywhere\b(?! (?:with)?in (?!the world))|\bworldwide\b|\bglobally\b"
    r"|\bany (?:other )?(?:region|country|location|jurisdiction)\b(?! (?:with)?in\b| outside| listed| of the)",
    re.I,
)
# A law is no place, though its name may hold one.
_LAW = re.compile(
    r"\b(?:in accordance with|in compliance with|subject to|as required by|pursuant to|under)\b[^,;]{0,60}?"
    r"\b(?:laws?|regulations?|legislation)\b(?: of (?:the )?(?:[A-Z]\w+ ?(?:and )?)+)?"
    r"|(?:Regulation|Directive) \(E[UC]\)|\b(?:EU|UK|US|Swiss)(?:[-–/ ](?:EU|US|U\.S\.))? "
    r"(?:GDPR|law|Standard Contractual|Data Privacy Framework|Privacy Shield|Commission)"
)
_NOT_THE_DATA = re.compile(
    r"\b(?:laws?|courts?|incorporated|registered|regulation|dollars|plans? to|intends? to|considering|previously"
    r"|formerly)\b",
    re.I,
)
_PLACES_HEADING = re.compile(
    r"residency|\bregions?\b|data ?cent|(?:processing|hosting|storage|data|approved|permitted|allowed) locations?", re.I
)
_REFUSED = re.compile(r"no|not (?:permitted|allowed|approved)|prohibited|forbidden|✗|✘|false", re.I)
_DEFINITION = re.compile(r"\W*(?:The )?[“\"']?([A-Z][\w ]{2,40}?)[”\"']? (?:means|shall mean)\b")
_SCHEDULE = re.compile(r"\b((?:Schedule|Annex|Appendix|Exhibit) [A-Z\d]+)\b")
_SCHEDULE_HEADING = re.compile(_SCHEDULE.pattern, re.I)
_SUB_PROCESSOR = re.compile(r"sub.?processor|subcontract", re.I)
_AHEAD = re.compile(
    r"['’ s]{0,8}(?:(?!of an? |of the |of such )\w+ ){0,2}?"
    r"(?:before|prior|in advance|advance|ahead|(?:written )?notice)",
    re.I,
)
_REPLACING = re.compile(r"\b(?:replaced|replaces|amended to read|deleted|superseded|supersedes|restated)\b", re.I)

_MAX_TERMS = 500  # each is looked for in every clause

Place = tuple[str, Quote]


class Clauses:
    """On a vendor's paper, places are where it processes data. On a customer's, they are what is allowed."""

    def __init__(self, page: Page, contract: Name, processor: Name | None) -> None:
        self._page, self._contract, self._processor = page, contract, processor
        self._terms: dict[str, list[Place]] = {}
        self._amends = ""
        if re.search(r"amendment|variation", page.title, re.I):
            self._amends = "replaces" if any(_REPLACING.search(e.block.text) for e in page.entries) else "extends"

    def read(self) -> None:
        entries = self._page.entries
        for statement in (one for entry in entries for one in entry.statements):
            if (term := _DEFINITION.match(statement.text)) and (
                named := regions.mentioned(_LAW.sub("", statement.text))
            ):
                self._terms[term[1]] = [(name, self._page.quote(statement)) for name in named]
            if len(self._terms) == _MAX_TERMS:
                self._page.warnings.append(f"Only the first {_MAX_TERMS} terms that are defined as places were read.")
                break
        for at, entry in enumerate(entries):
            is_listed_vendor = (
                re.search(r"sub.?processors?$", entry.heading, re.I) and entry.block.kind != Kind.PARAGRAPH
            )
            is_in_a_list = entry.block.kind == Kind.ROW or _is_bare_place(entry)
            names_vendors = bool(_SUB_PROCESSOR.search(entry.heading))
            for statement in () if entry.block.kind == Kind.HEADING else entry.statements:
                names_vendors = names_vendors or bool(_SUB_PROCESSOR.search(statement.text))
                self._notice(statement, names_vendors=names_vendors)
                if is_listed_vendor:
                    continue
                if is_in_a_list:
                    self._in_a_list_of_places(entry, statement)
                elif not _DEFINITION.match(statement.text) or _PLACES_HEADING.search(statement.text.split(" mean")[0]):
                    self._places(statement, entries[at + 1 : at + 60])

    def _obligation(self, statement: Statement, about: str) -> Name:
        page, contract, quote = self._page, self._contract, self._page.quote(statement)
        number = statement.location.clause
        label = f"{contract.text}, clause {number}" if number else f"{contract.text}, {about} clause"
        clause = Name("clause", label, f"{contract.key}#{number or about}", Standing.DECLARED)
        title = f"{about.capitalize()} under {contract.text}"
        obligation = Name("obligation", title, f"{contract.key}#{about}#", Standing.DECLARED)
        page.claim(contract, "HAS_CLAUSE", clause, quote, "contract")
        page.claim(clause, "IMPOSES", obligation, quote, "contract")
        page.detail(obligation, "type", about, quote)
        if self._amends:
            page.detail(obligation, "amends", self._amends, quote)
        return obligation

    def _notice(self, statement: Statement, *, names_vendors: bool) -> None:
        """`names_vendors` says whether the heading, or the paragraph up to here, speaks of sub-processors."""
        text = statement.text
        if not re.search(r"notice|notif|inform|in advance", text, re.I):
            return
        periods = periods_in(text)
        ahead = [one for one in periods if _AHEAD.match(one.after)]
        # "Within ten days of" is time to respond, or to tell afterwards.
        plain = [one for one in periods if not one.before.lower().endswith("within ")]
        is_about_vendors = names_vendors and (ahead or plain)
        if period := next(iter(ahead or plain or periods), None):
            obligation = self._obligation(statement, "sub-processor notice" if is_about_vendors else "notice")
            self._page.detail(obligation, "notice", period.text, self._page.quote(statement))

    def _in_a_list_of_places(self, entry: Entry, statement: Statement) -> None:
        """A row or a bare item, where its heading, its column or its own label says what the places are."""
        cells = entry.block.cells
        if cells and statement is not entry.statements[0]:  # a very long row is several statements, but is read whole
            return
        if any((found := meaning(cell.column)) and found.role in ("vendor", "customer") for cell in cells):
            return
        labels = [entry.heading, *(cell.column for cell in cells), *(cell.value for cell in cells[:1])]
        if any(map(_PLACES_HEADING.search, labels)):
            said = " | ".join(cell.value for cell in cells) or statement.text
            is_refused = any(_REFUSED.fullmatch(cell.value) for cell in cells) or _NEGATIVE.search(
                f"{entry.heading} {said}"
            )
            places = [(name, self._page.quote(statement)) for name in regions.mentioned(said)]
            self._state(statement, *(([], places) if is_refused and not _OUTSIDE.search(said) else (places, [])))

    def _places(self, statement: Statement, following: Sequence[Entry]) -> None:
        text = _LAW.sub("", statement.text)
        is_own = _OWN_DATA.search(text) and not _CUSTOMERS_DATA.search(text)
        if not (_PLACING.search(text) and _DATA.search(text)) or is_own or _NOT_THE_DATA.search(text):
            return
        excluded = ""
        if excluding := _EXCLUDING.search(text):
            first = text[: excluding.start()]
            if self._named(first, statement) and not (_NEGATIVE.search(first) and not _OUTSIDE.search(first)):
                text, excluded = first, text[excluding.end() :]
        if _NEGATIVE.search(text):
            # "Not outside the EU" allows the EU. "Not in the US" allows nothing, and forbids that.
            outside = _OUTSIDE.search(text)
            text, excluded = (text[outside.end() :], "") if outside else ("", text)
        elif outside := re.search(r"\boutside\b", text):
            text = text[: outside.start()]
        allowed, forbidden = self._named(text, statement), self._named(excluded, statement)
        if not (allowed or forbidden):
            listed = self._listed(statement, following)
            allowed, forbidden = (listed, []) if text else ([], listed)
        is_plain_ban = not _OUTSIDE.search(excluded) and not re.search(
            r"\b(?:unless|with (?:the )?\w+ consent)", excluded
        )
        self._state(statement, allowed, [one for one in forbidden if one[0] != regions.WORLD] if is_plain_ban else [])

    def _named(self, text: str, statement: Statement) -> list[Place]:
        listed = text.rpartition(":")[2] if ":" in text and len(text.rpartition(":")[2].split()) < 30 else ""
        names = [one.text for one in values.regions_in(listed)] if regions.mentioned(listed) else []
        names += [*regions.mentioned(text), *[regions.WORLD] * bool(_ANYWHERE.search(text))]
        defined = [place for term, places in self._terms.items() if term in text for place in places]
        return [(name, self._page.quote(statement)) for name in dict.fromkeys(names)] + defined

    def _state(self, statement: Statement, allowed: Sequence[Place], forbidden: Sequence[Place]) -> None:
        for predicate, places in (("ALLOWS", allowed), ("FORBIDS", () if self._processor else forbidden)):
            for name, quote in places:
                region = Name.of("region", name, Standing.LISTED)
                if self._processor:
                    self._page.claim(self._processor, "PROCESSES_IN", region, quote, "contract")
                else:
                    self._page.claim(
                        self._obligation(statement, "data residency"), predicate, region, quote, "contract"
                    )

    def _listed(self, statement: Statement, following: Sequence[Entry]) -> list[Place]:
        """The regions in the list that the statement opens, or in the schedule that it points to."""
        if schedule := _SCHEDULE.search(statement.text):
            return self._schedules.get(schedule[1].lower(), [])
        items = takewhile(lambda entry: entry.block.kind in (Kind.ITEM, Kind.ROW), following)
        return list(self._places_in(items)) if statement.text.endswith(":") else []

    @cached_property
    def _schedules(self) -> dict[str, list[Place]]:
        """The regions under each schedule's heading, by its name in lower case."""
        entries = defaultdict(list)
        for entry in (entry for entry in self._page.entries if entry.block.kind != Kind.HEADING):
            for name in {found[0].lower() for found in map(_SCHEDULE_HEADING.match, entry.headings) if found}:
                entries[name].append(entry)
        return {name: list(self._places_in(under)) for name, under in entries.items()}

    def _places_in(self, entries: Iterable[Entry]) -> Iterator[Place]:
        for entry in entries:
            for one in (one for one in entry.statements if not _NEGATIVE.search(one.text)):
                is_bare = entry.block.kind == Kind.ITEM and len(one.text.split()) <= 6
                names = (
                    [place.text for place in values.regions_in(one.text)] if is_bare else regions.mentioned(one.text)
                )
                yield from ((name, self._page.quote(one)) for name in names)


def _is_bare_place(entry: Entry) -> bool:
    return (
        entry.block.kind == Kind.ITEM and len(entry.block.text.split()) <= 6 and not _PLACING.search(entry.block.text)
    )

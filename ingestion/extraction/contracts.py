"""Contracts: their parties, and the clauses on where data may go and how much notice is due."""

import re
from collections.abc import Iterator

from ingestion.extraction import values
from ingestion.extraction.page import Entry, Page
from knowledge import regions
from knowledge.claims import Name, Quote, Standing
from knowledge.names import name_key, path_key
from knowledge.statements import Kind, Statement

_TITLE = re.compile(r"\b(?:agreement|addendum|contract|msa|dpa|terms|order form|sub-?\s?processors?)\b", re.I)
_BUYERS = r"Customer|Client|Controller|Data Controller|Subscriber|Licensee|Buyer"
_SELLERS = r"Supplier|Processor|Data Processor|Provider|Service Provider|Vendor|Licensor|Sub-?processor|Contractor"
_TERM = f"{_BUYERS}|{_SELLERS}"
_PROPER = r"[^\W\da-z_][\w&.'’-]*(?:,? (?:Inc|Ltd|LLC|plc)\b\.?| (?:of |& )?[^\W\da-z_][\w&.'’-]*)*"
_BEFORE_A_PARTY = r"(?:\b[Bb]etween:?|\band|\bby|\bwith|^|[;.:]|\(\d\))\s*(?:the )?(?!This\b)"
_DESCRIPTION = r",? (?!and [A-Z])[a-z(][^()“\"]{0,200}?(?:\([^()“\"]*\))?"
# Acme Ltd, a company registered in England (the "Customer")
_DEFINED_AFTER = re.compile(
    rf"{_BEFORE_A_PARTY}({_PROPER})(?:{_DESCRIPTION})?,? ?"
    rf"\((?:[a-z ,]{{0,30}})?[“\"']?({_TERM})[”\"']?[^()]{{0,40}}\)"
)
_DEFINED_BEFORE = re.compile(rf"^(?:The )?[“\"']?({_TERM})[”\"']?(?::| means| is| refers to) ({_PROPER})")
_BETWEEN = re.compile(rf"\bbetween ({_PROPER})[^.]{{0,160}}? and ({_PROPER})")
_PLACING = re.compile(
    r"\b(?:process|stor|host|transfer|remain|resid|stay|leave|kept|keep|held|hold|located)\w*"
    r"|\b(?:regions?|locations?|countries)\b",
    re.I,
)
_NEGATIVE = re.compile(r"\b(?:not|never|no|neither)\b|n['’]t|prohibit|forbid|exclud", re.I)
_OUTSIDE = re.compile(r"\b(?:outside|leave|out of|other than|except|beyond)\b", re.I)
_EXCLUDING = re.compile(
    r"[,;(] *(?:but |and )?(?:(?:shall|must|will|may) )?(?:not|never|no|excluding|except)\b"
    r"|\b(?:but|and) (?:\w+ )?(?:not|never)\b",
    re.I,
)
_NOT_THE_DATA = re.compile(
    r"\b(?:laws?|courts?|jurisdiction|incorporated|registered|regulation|dollars"
    r"|plans? to|intends? to|considering|previously|formerly)\b",
    re.I,
)
_SCHEDULE = re.compile(r"\b((?:Schedule|Annex|Appendix|Exhibit) [A-Z\d]+)\b")
_NUMBERS = {
    "seven": 7,
    "ten": 10,
    "fourteen": 14,
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
    "forty-five": 45,
    "sixty": 60,
    "ninety": 90,
}
_NUMBERS |= {"one": 1, "two": 2, "three": 3, "four": 4, "six": 6}
_PERIOD = re.compile(
    rf"\b(\d+|{'|'.join(_NUMBERS)})\)?[ -](?:\(\d+\) )?((?:business |working |calendar )?(?:day|week|month))s?\b", re.I
)


def read(page: Page) -> None:
    if page.subject or not page.entries:
        return
    if not _TITLE.search(f"{page.title} {page.entries[0].block.text[:100]} {page.path}".replace("_", " ")):
        return
    parties = dict(_parties(page))
    buyer = next((party for term, party in parties.items() if re.fullmatch(_BUYERS, term)), None)
    seller = next((party for term, party in parties.items() if re.fullmatch(_SELLERS, term)), None)
    is_vendors_paper = bool(re.search(r"process|\bdpa\b", f"{page.title} {page.path}", re.I))
    if not (buyer or seller):
        issuer = re.match(rf"({_PROPER}?)(?:['’]s)?\W+(?:Data Processing|DPA|Sub-? ?[Pp]rocessors?)\b", page.title)
        if not (issuer and is_vendors_paper):
            return
        seller = issuer.group(1), page.opening
    # Each side's kind is only what is usual: one company is the supplier in one contract and the buyer in the next.
    customer = buyer and Name.of("customer", buyer[0], Standing.GUESSED if is_vendors_paper else Standing.MENTIONED)
    vendor = seller and Name.of("vendor", seller[0], Standing.MENTIONED if is_vendors_paper else Standing.GUESSED)
    page.defined = {
        term.lower(): side for term in parties if (side := customer if re.fullmatch(_BUYERS, term) else vendor)
    }
    page.subject = vendor if is_vendors_paper else customer

    named = page.subject and name_key(page.subject.text) not in name_key(page.title)
    title = f"{page.title} ({page.subject.text})" if page.subject and named else page.title
    contract = Name("contract", title, path_key(page.path), Standing.DECLARED)
    page.name(contract, page.opening, [name_key(title)])
    for party, side in ((buyer, customer), (seller, vendor)):
        # The company's own side of its paper is left out, or it would be counted among its own vendors or customers.
        if party and side and (side is page.subject or page.subject is None):
            page.claim(side, "BOUND_BY", contract, party[1], "contract")
    _Clauses(page, contract, vendor if is_vendors_paper else None).read()


def _parties(page: Page) -> Iterator[tuple[str, tuple[str, Quote]]]:
    found = False
    opening = [
        statement for entry in page.entries[:60] if entry.block.kind != Kind.ROW for statement in entry.statements
    ]
    for statement in opening:
        pairs = [(term, name) for name, term in _DEFINED_AFTER.findall(statement.text)]
        for term, name in pairs + _DEFINED_BEFORE.findall(statement.text):
            if values.is_name(name := _trimmed(name)) and not re.fullmatch(f"(?:The )?(?:{_TERM})", name):
                found = True
                yield term, (name, page.quote(statement))
    # With no defined terms, the party that the title names is the other side.
    for statement in () if found else opening:
        for name in map(_trimmed, between.groups() if (between := _BETWEEN.search(statement.text)) else ()):
            if name_key(name) in name_key(f"{page.title} {page.path}"):
                yield (
                    "Processor" if re.search(r"process|dpa", page.title, re.I) else "Customer",
                    (name, page.quote(statement)),
                )


def _trimmed(name: str) -> str:
    return name if re.search(r"\b(?:Inc|Ltd|Co|[A-Z])\.$", name) else name.rstrip(".,")


class _Clauses:
    def __init__(self, page: Page, contract: Name, processor: Name | None) -> None:
        self._page, self._contract, self._processor = page, contract, processor

    def read(self) -> None:
        entries = self._page.entries
        for at, entry in enumerate(entries):
            is_under_sub_processors = re.search(r"sub.?processors?$", entry.heading, re.I)
            if entry.block.kind == Kind.HEADING or (is_under_sub_processors and entry.block.kind != Kind.PARAGRAPH):
                continue
            for statement in entry.statements:
                self._notice(statement)
                places_data = _PLACING.search(statement.text) and not _NOT_THE_DATA.search(statement.text)
                if places_data and entry.block.kind != Kind.ROW:
                    self._places(statement, entries[at + 1 : at + 60])

    def _obligation(self, statement: Statement, about: str) -> Name:
        page, contract, quote = self._page, self._contract, self._page.quote(statement)
        number = statement.location.clause
        label = f"{contract.text}, clause {number}" if number else f"{contract.text}, {about} clause"
        clause = Name("clause", label, f"{contract.key}#{number or about}", Standing.DECLARED)
        obligation = Name(
            "obligation", f"{about.capitalize()} under {contract.text}", f"{contract.key}#{about}#", Standing.DECLARED
        )
        page.claim(contract, "HAS_CLAUSE", clause, quote, "contract")
        page.claim(clause, "IMPOSES", obligation, quote, "contract")
        page.detail(obligation, "type", about, quote)
        return obligation

    def _notice(self, statement: Statement) -> None:
        text = statement.text
        if (period := _PERIOD.search(text)) and re.search(r"notice|notif|inform|in advance", text, re.I):
            about = "sub-processor notice" if re.search(r"sub.?processor|subcontract", text, re.I) else "notice"
            amount = _NUMBERS.get(period.group(1).lower(), period.group(1))
            value = f"{amount} {period.group(2).lower()}{'s' * (str(amount) != '1')}"
            self._page.detail(self._obligation(statement, about), "notice", value, self._page.quote(statement))

    def _places(self, statement: Statement, following: list[Entry]) -> None:
        page, text = self._page, statement.text
        if not re.search(r"\bdata\b|information|content|records|regions?|locations?", text, re.I):
            return
        if excluding := _EXCLUDING.search(text):
            text = text[: excluding.start()] if regions.mentioned(text[: excluding.start()]) else text
        if _NEGATIVE.search(text):
            # "Not outside the EU" allows the EU. "Not in the US" allows nothing that can be listed.
            if not (outside := _OUTSIDE.search(text)):
                return
            text = text[outside.end() :]
        elif outside := re.search(r"\boutside\b", text):
            text = text[: outside.start()]
        quote = page.quote(statement)
        listed = text.rpartition(":")[2] if ":" in text and len(text.rpartition(":")[2].split()) < 30 else ""
        named = {one.text: one for one in values.regions_in(listed) if regions.mentioned(listed)}
        named |= {name: Name.of("region", name, Standing.LISTED) for name in regions.mentioned(text)}
        places = [(region, quote) for region in named.values()]
        if not places:
            places = list(self._listed(statement, following))
        for region, where in places:
            if self._processor:
                page.claim(self._processor, "PROCESSES_IN", region, where, "contract")
            else:
                page.claim(self._obligation(statement, "data residency"), "ALLOWS", region, where, "contract")

    def _listed(self, statement: Statement, following: list[Entry]) -> Iterator[tuple[Name, Quote]]:
        """The regions in the list that the statement opens, or in the schedule that it points to."""
        if schedule := _SCHEDULE.search(statement.text):
            pattern = re.compile(rf"{re.escape(schedule.group(1))}\b", re.I)
            items = [
                e for e in self._page.entries if e.block.kind != Kind.HEADING and any(map(pattern.match, e.headings))
            ]
        else:
            end = next(
                (at for at, entry in enumerate(following) if entry.block.kind not in (Kind.ITEM, Kind.ROW)),
                len(following),
            )
            items = following[:end] if statement.text.endswith(":") else []
        for entry in items:
            for one in entry.statements:
                if not _NEGATIVE.search(one.text):
                    is_bare = entry.block.kind == Kind.ITEM and len(one.text.split()) <= 6
                    known = [Name.of("region", name, Standing.LISTED) for name in regions.mentioned(one.text)]
                    yield from (
                        (region, self._page.quote(one))
                        for region in (values.regions_in(one.text) if is_bare else known)
                    )

"""Contracts and their parties."""

import re
from collections.abc import Iterator

from ingestion.extraction import values
from ingestion.extraction.clauses import Clauses
from ingestion.extraction.columns import meaning
from ingestion.extraction.page import Page
from knowledge.claims import Name, Quote, Standing
from knowledge.names import name_key, path_key
from knowledge.statements import Kind, Statement

_TITLE = re.compile(r"\b(?:agreement|addendum|amendment|contract|msa|dpa|terms|order form|sub-?\s?processors?)\b", re.I)
_BUYERS = r"Customer|Client|Controller|Data Controller|Subscriber|Licensee|Buyer"
_SELLERS = r"Supplier|Processor|Data Processor|Provider|Service Provider|Vendor|Licensor|Sub-?processor|Contractor"
_TERM = f"{_BUYERS}|{_SELLERS}"
_CAPITALISED = r"[^\W\da-z_][\w&.'’-]{0,40}"
# The words after the first can be read in one way only, or "Inc Inc Inc…" would take exponential time.
_PROPER = rf"{_CAPITALISED}(?:, (?:Inc|Ltd|LLC|plc)\b\.?| plc\b\.?| (?:of |& )?{_CAPITALISED}){{0,12}}"
_BEFORE_A_PARTY = r"(?:\b[Bb]etween:?|\band|\bby|\bwith|^|[;.:]|\(\d\))\s*(?:the )?(?!This\b)"
_DESCRIPTION = r",? (?!and [A-Z])[a-z(][^()“\"]{0,200}?(?:\([^()“\"]*\))?"
# Acme Ltd, a company registered in England (the "Customer")
_DEFINED_AFTER = re.compile(
    rf"{_BEFORE_A_PARTY}({_PROPER})(?:{_DESCRIPTION})?,? ?"
    rf"\((?:[a-z ,]{{0,30}})?[“\"']?({_TERM})[”\"']?[^()]{{0,40}}\)"
)
_DEFINED_BEFORE = re.compile(rf"^(?:The )?[“\"']?({_TERM})[”\"']?(?::| means| is| refers to) ({_PROPER})")
_BETWEEN = re.compile(rf"\bbetween ((?>{_PROPER}))[^.]{{0,160}}? and ({_PROPER})")
_LISTED_PARTIES = re.compile(rf"^Parties\W+((?>{_PROPER}))[^.]{{0,160}}? and ({_PROPER})")
_KINDS_OF_PAPER = r"(?:(?:Master|Cloud|Enterprise|Framework|Services?|Subscription|Customer|SaaS|Software) ){0,8}"
_PAPER = rf"{_KINDS_OF_PAPER}(?:Agreement|Contract|MSA|Order Form)"
_IN_TITLE = re.compile(
    rf"(.{{1,120}}?)\W{{1,8}}{_PAPER}\b.*|.{{0,120}}?{_PAPER}(?: with| for|\W{{0,8}}[:(–—-]) ?([^()]+)\)?", re.S
)


def is_titled(path: str, title: str) -> bool:
    return bool(_TITLE.search(f"{title} {path}".replace("_", " ")))


def read(page: Page) -> None:
    if page.subject or not page.entries or not is_titled(page.path, f"{page.title} {page.entries[0].block.text[:100]}"):
        return
    parties = dict(_parties(page))
    buyer = next((party for term, party in parties.items() if re.fullmatch(_BUYERS, term)), None)
    seller = next((party for term, party in parties.items() if re.fullmatch(_SELLERS, term)), None)
    is_vendors_paper = bool(re.search(r"process|\bdpa\b", f"{page.title} {page.path}", re.I))
    # Where the paper does not say who is the customer, it is whoever other documents know by that name.
    unsure = [buyer] if is_vendors_paper and buyer else []
    if not (buyer or seller):
        issuer = re.match(
            rf"({_PROPER}?)(?:['’]s)?\W{{1,8}}(?:Data Processing|DPA|Sub-? ?[Pp]rocessors?)\b", page.title
        )
        if issuer and is_vendors_paper:
            seller = issuer.group(1), page.opening
        elif is_vendors_paper or not (unsure := list(_unnamed_parties(page))):
            return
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
    for text, quote in unsure:
        page.claim(Name.of("service", text)._replace(if_known=(text,)), "BOUND_BY", contract, quote, "contract")
    Clauses(page, contract, vendor if is_vendors_paper else None).read()


def _opening(page: Page) -> list[Statement]:
    return [one for entry in page.entries[:60] if entry.block.kind != Kind.ROW for one in entry.statements]


def _parties(page: Page) -> Iterator[tuple[str, tuple[str, Quote]]]:
    found = False
    said = [(one, [(term, name) for name, term in _DEFINED_AFTER.findall(one.text)]) for one in _opening(page)]
    said = [(one, pairs + _DEFINED_BEFORE.findall(one.text)) for one, pairs in said]
    for entry in (entry for entry in page.entries[:60] if entry.block.kind == Kind.ROW and entry.statements):
        cells = entry.block.cells  # as in "| Customer | Acme |", which may also be the table's header
        pairs = [(cells[0].value, cells[1].value), (cells[0].column, cells[1].column)] if len(cells) == 2 else []
        said.append((entry.statements[0], [pair for pair in pairs[:1] if re.fullmatch(_TERM, pair[0])]))
        if (
            pairs
            and pairs[1][0] in ("Customer", "Client")
            and not meaning(pairs[1][1])
            and pairs[1][1] in entry.block.text
        ):
            said.append((entry.statements[0], pairs[1:]))
    for statement, pairs in said:
        for term, name in pairs:
            if values.is_name(name := _trimmed(name)) and not re.fullmatch(f"(?:The )?(?:{_TERM})", name):
                found = True
                yield term, (name, page.quote(statement))
    # With no defined terms, the party that the title names is the other side.
    for name, quote in () if found else _between(page):
        if name_key(name) in name_key(f"{page.title} {page.path}"):
            yield "Processor" if re.search(r"process|dpa", page.title, re.I) else "Customer", (name, quote)


def _between(page: Page) -> Iterator[tuple[str, Quote]]:
    for statement in _opening(page):
        if named := _BETWEEN.search(statement.text) or _LISTED_PARTIES.match(statement.text):
            yield from ((_trimmed(name), page.quote(statement)) for name in named.groups())


def _unnamed_parties(page: Page) -> Iterator[tuple[str, Quote]]:
    if re.search(r"agreement|contract|\bmsa\b|amendment|order form", page.title, re.I):
        yield from _between(page)
        titled = _IN_TITLE.fullmatch(page.title)
        if (
            titled
            and values.is_name(name := (titled[1] or titled[2]).strip())
            and not re.fullmatch(_KINDS_OF_PAPER, f"{name} ")
        ):
            yield name, page.opening


def _trimmed(name: str) -> str:
    return name if re.search(r"\b(?:Inc|Ltd|Co|[A-Z])\.$", name) else name.rstrip(".,")

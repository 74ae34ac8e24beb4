"""Blocks to names, facts, terms and doubts. A reading depends on its document and its advice alone."""

from collections.abc import Callable, Collection, Iterable, Sequence

from ingestion.blocks import Block
from ingestion.extraction import (
    answers,
    catalogs,
    contracts,
    decisions,
    fields,
    hyperlinks,
    meetings,
    plain,
    proposals,
    prose,
    roles,
    subprocessors,
    tables,
)
from ingestion.extraction.advice import Advice
from ingestion.extraction.page import Page, TooManyClaims
from knowledge.chunks import Chunk

# In order: the earlier ones say what the page is, which the later ones need.
_READERS = (
    decisions.read,
    meetings.read,
    contracts.read,
    subprocessors.name_its_vendor,
    fields.read,
    catalogs.read,
    tables.read,
    subprocessors.read,
    plain.read,
    prose.read,
    hyperlinks.read,
    answers.read,
)


def open_page(
    path: str, title: str, blocks: Callable[[], Iterable[Block]], chunks: Sequence[Chunk], advice: Advice
) -> Page:
    """The page, not yet read. `blocks` is called again if a table turns out to hold facts after all."""
    is_contract = contracts.may_be_one(path, title, chunks)

    def with_whole(wanted: Collection[int]) -> Page:
        def keeps_row(row: Block, table: int) -> bool:
            return is_contract or table in wanted or tables.may_hold_facts(row) or catalogs.recognises(row)

        return Page(path, title, blocks(), chunks, advice, keeps_row, is_contract=is_contract)

    page = with_whole(())
    wanted = {at for at, table in enumerate(page.tables) if table.has_lost_rows and roles.holds_facts(page, table)}
    return with_whole(wanted) if wanted else page


def extract(page: Page, chunks: Sequence[Chunk]) -> Page:
    """The page with its reading, and warnings about what was passed over."""
    try:
        for read in _READERS:
            read(page)
        proposals.read(page, chunks)
    except TooManyClaims:
        page.warnings.append("Only some facts were taken: it pairs very long lists of names. Give each pair a row.")
    answers.drop_settled_doubts(page)
    return page

"""Blocks to names and claims, by rules and from what a model proposed. A reading depends on its document alone."""

from collections.abc import Iterable, Mapping, Sequence, Set

from ingestion.blocks import Block
from ingestion.extraction import (
    catalogs,
    contracts,
    decisions,
    fields,
    links,
    meetings,
    proposals,
    prose,
    subprocessors,
    tables,
)
from ingestion.extraction.page import Page, TooManyClaims
from knowledge.chunks import Chunk

# In order: the earlier ones say what the page is, which the later ones need.
_READERS = (
    decisions.read,
    meetings.read,
    contracts.read,
    fields.read,
    catalogs.read,
    tables.read,
    subprocessors.read,
    prose.read,
    links.read,
)


def extract(
    path: str,
    title: str,
    blocks: Iterable[Block],
    chunks: Sequence[Chunk],
    proposed: Mapping[str, Iterable[proposals.Proposal]] | None = None,
    barren: Set[str] = frozenset(),
    *,
    moved_to: str = "",
) -> Page:
    """The page with its reading, and warnings about what was passed over."""
    is_contract = contracts.is_titled(path, title)

    def keeps_row(row: Block) -> bool:
        return is_contract or tables.may_hold_facts(row) or catalogs.recognises(row)

    page = Page(path, title, blocks, chunks, keeps_row)
    page.known_barren, page.present_path = barren, moved_to or path
    try:
        for read in _READERS:
            read(page)
        proposals.read(page, chunks, proposed or {})
    except TooManyClaims:
        page.warnings.append("Only some facts were taken: it pairs very long lists of names. Give each pair a row.")
    return page

"""Links between documents. One becomes a fact once its target is a document too."""

import re

from ingestion.extraction.page import Page
from knowledge.claims import Name

_NOT_A_PAGE = re.compile(r"\.(?:png|jpe?g|gif|svg|css|js)$")


def read(page: Page) -> None:
    for entry in page.entries:
        for link in entry.block.links:
            path = page.linked_path(link.target)
            statement = next((one for one in entry.statements if link.text in one.text), None)
            if path and statement and not _NOT_A_PAGE.search(path):
                page.claim(page.document, "LINKS_TO", Name("document", path, path), page.quote(statement), "link")

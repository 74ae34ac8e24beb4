"""Finding documents by their titles, paths and contents, and the folders that they lie in."""

from collections import Counter
from typing import NamedTuple

from django.db.models import QuerySet

from infra.text import shorten
from ingestion import folders
from ingestion.documents import documents
from ingestion.models import Document
from knowledge.evidence import Citation
from knowledge.schema import open_graph
from knowledge.search import passages
from knowledge.search.terms import fold, index_terms, query_terms, stem
from tenants.scope import Scope

MOST = 500  # documents
_PASSAGES = 200
_LONGEST_QUERY = 300


class Subfolder(NamedTuple):
    name: str
    path: str
    documents: int


def matching(scope: Scope, among: QuerySet[Document], text: str) -> dict[int, Citation | None]:
    """By primary key: those named so, and then those that hold every word, each with the statement that fits best."""
    text = shorten(text, _LONGEST_QUERY)
    words = [{word, stem(word)} for word in _plain(text).replace("/", " ").split()]
    rows = among.order_by("-latest_id").values_list("pk", "resource__number", "path", "latest__title")
    found: dict[int, Citation | None] = {}
    keys = {}
    for pk, number, path, title in rows:
        keys[number], name = pk, _plain(f"{path} {title}")
        if len(found) < MOST and all(any(form in name for form in forms) for forms in words):
            found[pk] = None
    for citation in _in_contents(scope.narrowed(keys), text):
        if found.get(pk := keys[citation.source]) is None:
            found[pk] = citation
    return found


def _plain(text: str) -> str:
    return fold(text).casefold()


def _in_contents(scope: Scope, text: str) -> list[Citation]:
    if not (wanted := set(query_terms(text))):
        return []
    view, found = open_graph(scope), []
    for hit in passages.search(view, passages.prepare(view, text), _PASSAGES, passages.RECIPES["keywords"]):
        chunk = hit.passage.chunk
        if wanted <= set(index_terms(f"{chunk.heading} {chunk.text}")):
            best = max(chunk.statements, key=lambda statement: len(wanted.intersection(index_terms(statement.text))))
            found.append(hit.passage.cite(best))
    return found


def subfolders(scope: Scope, folder: str = "") -> list[Subfolder]:
    """Those directly in this folder, or at the top, that hold a document which the actor may read."""
    prefix = folder and f"{folder}/"
    within = folders.starting_with(documents(scope), prefix) if prefix else documents(scope)
    steps = (path[len(prefix) :].partition("/") for path in within.values_list("path", flat=True))
    counts = Counter(name for name, slash, _ in steps if slash)
    return [Subfolder(name, prefix + name, counts[name]) for name in sorted(counts, key=str.casefold)]

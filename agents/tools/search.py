"""Tools that search the text of documents."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from agents.tools.entities import AsOf
from agents.tools.registry import Result, tool
from ingestion import history
from knowledge.evidence import Citation
from knowledge.schema import open_graph
from knowledge.search import passages, quotes
from tenants.scope import Scope

MAX_QUESTION = 4000

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUESTION)]

Method = Literal["graph", "fused", "keywords", "meaning"]


class FoundPassage(BaseModel):
    document_id: str
    path: str
    title: str
    part: int
    text: str
    score: float


@tool()
def search_documents(
    scope: Scope, *, query: Text, k: Annotated[int, Field(ge=1, le=200)] = 10, method: Method = "graph"
) -> Result[list[FoundPassage]]:
    """Find the passages that best match a query, by keyword, by meaning and by following the names in them."""
    view = open_graph(scope)
    question = passages.prepare(view, query)
    hits = passages.search(view, question, k, passages.RECIPES[method])
    found = [
        FoundPassage(
            document_id=hit.passage.source.id,
            path=hit.passage.source.path,
            title=hit.passage.source.title,
            part=hit.passage.part,
            text=hit.passage.chunk.text,
            score=round(hit.score, 4),
        )
        for hit in hits
    ]
    return Result(data=found, evidence=[hit.passage.cite() for hit in hits], notices=question.notices)


class FoundQuotes(BaseModel):
    match: quotes.Closeness
    quotes: list[Citation]
    unknown_names: list[str] = Field(description="Names in the question that no readable document holds.")


@tool()
def find_quotes(scope: Scope, *, question: Text, as_of: AsOf = None) -> Result[FoundQuotes]:
    """Find up to three short verbatim quotes that answer a question, and say how closely they match it."""
    view = open_graph(scope)
    prepared = passages.prepare(view, question)
    found = quotes.best_quotes(view, prepared)
    if as_of:
        found = history.quotes_as_of(view, question, found, as_of)
    data = FoundQuotes(match=found.closeness, quotes=found.citations, unknown_names=found.unknown_names)
    return Result(data=data, evidence=found.citations, notices=prepared.notices)

"""What outside agents say that they rely on, and who relies on a given rule."""

import re
from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel, Field

from agents.changes import holders, repeats
from infra.errors import Forbidden, Invalid, NotFound
from infra.ids import derived_id
from infra.text import shorten
from ingestion import documents
from ingestion.chunking import chunk
from ingestion.revisions import source_of
from knowledge import library
from knowledge.evidence import Citation, Cited
from knowledge.graph import facts
from knowledge.graph.directory import directory
from knowledge.impact import authority, changes, dependents, holdings, lineage
from knowledge.impact.basis import Basis, HeldFact
from knowledge.impact.dependents import Dependent, Kind, Severity
from knowledge.impact.diff import Edit, Side
from knowledge.impact.freshness import Checker
from knowledge.models import Change
from knowledge.schema import View, open_whole
from knowledge.search import passages, quotes
from knowledge.search.terms import index_terms, query_terms
from knowledge.vocabulary import Family
from tenants.models import Role


class Quotation(BaseModel):
    """A citation from any result will do."""

    quote: str = Field(min_length=1, max_length=4000)
    document_id: str | None = None
    path: str | None = None
    version: int | None = Field(default=None, ge=1, le=10**9, description="By default, the one in force.")


def resolve(view: View, ids: Sequence[str], quotations: Sequence[Quotation] = ()) -> tuple[Basis, list[Dependent]]:
    """Refuses what it cannot find: relying on nothing would look fresh for ever."""
    parents = [one for one in dependents.own(view, ids) if view.scope.reads_all({*one.sources, *one.basis.sources})]
    basis = Basis(statements=tuple(one for quotation in quotations for one in _quoted(view, quotation)))
    for id in dict.fromkeys(ids).keys() - {one.id for one in parents}:
        entity = next((one for one in directory(view).named(id) if one.family == Family.DECISION), None)
        if fact := facts.get(view, id):
            basis |= Basis(
                facts=(HeldFact.of(fact.id, fact.subject.name, fact.object.name, fact.supports[0].citation),)
            )
        elif entity:
            basis |= authority.resting_on(view, [entity.id])
        else:
            raise NotFound(
                f"{shorten(id, 80)} is no answer, fact, decision or dependent with sources that you may read."
            )
    return basis | Basis(decisions=authority.in_force_among(view, basis.sources)), parents


def _quoted(view: View, quotation: Quotation) -> list[Cited]:
    """The whole statements in which the quote lies."""
    by_path = documents.documents(view.scope).filter(path=quotation.path).first() if quotation.path else None
    if not (quotation.document_id or by_path):
        raise NotFound("Give each quote the `document_id` or the `path` of a document that you may read.")
    version = documents.get_version(
        view.scope, quotation.document_id or (by_path.uid if by_path else ""), quotation.version
    )
    never = changes.changes(view.scope).filter(document_id=version.document.uid, state=Change.State.OVERTAKEN)
    if version.is_scheduled or never.filter(version=version.number).exists():
        raise Invalid(f"Version {version.number} of {version.document.path} has not come into force. Quote another.")
    found = re.search(r"\s+".join(map(re.escape, quotation.quote.split())) or "(?!)", documents.read_text(version))
    if found is None:
        raise Invalid(
            f"Version {version.number} of {version.document.path} does not say “{shorten(quotation.quote, 80)}”."
        )
    return [
        Cited.keep(Citation.of(source_of(version), part, one))
        for part, piece in enumerate(chunk(documents.blocks_of(version), version.title), start=1)
        for one in piece.statements
        if one.start < found.end() and found.start() < one.end
    ]


def register(
    view: View,
    kind: Kind,
    name: str,
    agent: str,
    ids: Sequence[str],
    quotations: Sequence[Quotation],
    *,
    due: datetime | None,
    severity: Severity | None,
) -> Dependent:
    scope = view.scope
    id = derived_id(scope.reader, kind, agent, name)
    basis, parents = resolve(view, [other for other in ids if other != id], quotations)
    if not (basis or any(parent.basis or parent.is_withdrawn for parent in parents)):
        raise Invalid("Say what it relies on, in `relies_on` or `quotes`. That must rest on a document.")
    reported = next((one.reported for one in dependents.own(view, [id])), {})
    draft = Dependent(
        id=id, kind=kind, keeper=scope.reader, name=name, agent=agent, basis=basis, due=due, severity=severity
    )
    saved = dependents.save(view, draft, parents)
    if not Checker(view).reasons(saved):
        holdings.resolve(view, id, f"{agent} registered it again, on what holds now.")
    elif reported:
        dependents.rewrite(view, [saved.model_copy(update={"reported": reported})])
    return saved


def retire(view: View, id: str) -> None:
    found = next((one for one in dependents.own(view, [id]) if one.agent), None)
    if found is None or not (found.keeper == view.scope.reader or view.scope.reads_all(found.sources)):
        raise NotFound("Nothing with that id was registered.")
    if not (found.keeper == view.scope.reader or view.scope.allows(Role.ADMIN)):
        raise Forbidden("Only whoever registered it, or an admin, can retire it.")
    dependents.retire(view, id)
    holdings.resolve(view, id, f"Retired by {view.scope.actor}.")


def relying_on(view: View, rule: str, path: str | None) -> tuple[list[Citation], list[Dependent]]:
    """The statements of the rule, and all that their removal would reach."""
    whole = open_whole(view)
    fact = facts.get(view, rule)
    cited = [support.citation for support in fact.supports] if fact else _statements(view, rule, path)
    found: dict[str, Dependent] = {}
    for number in dict.fromkeys(citation.source for citation in cited):
        own = [one for citation in cited if citation.source == number for one in lineage.statements_in(citation)]
        change = _removal(view, own)
        before, after = Checker(whole), Checker(whole, supposed=change)
        decided = {one.id for one in directory(whole).records.get(number, ()) if one.family == Family.DECISION}
        for one in [*holders.candidates(whole, [number], [], anywhere=bool(decided)), *repeats.find(whole, change)]:
            relies = any(after.fate(quote) and not before.fate(quote) for quote in one.basis.quotes)
            if (relies or decided & set(one.basis.decisions)) and view.scope.reads_all(one.sources):
                found[one.id] = one
    return cited, list(found.values())


def _statements(view: View, rule: str, path: str | None) -> list[Citation]:
    question = passages.prepare(view, rule)
    terms = set(query_terms(rule))
    best = [_closest(citation, terms) for citation in quotes.best_quotes(view, question).citations]
    if not path:
        return best
    if own := [citation for citation in best if citation.path == path]:
        return own
    hits = passages.search(view, question, 200)
    return [_closest(hit.passage.cite(), terms) for hit in hits if hit.passage.source.path == path][:1]


def _closest(citation: Citation, terms: set[str]) -> Citation:
    """A quote comes with the sentences around it, which are other rules."""
    fits = {one.shown: len(terms & set(index_terms(one.quote))) for one in lineage.statements_in(citation)}
    return max(fits, key=fits.__getitem__) if any(fits.values()) else citation


def _removal(view: View, statements: Sequence[Cited]) -> Change:
    source = library.sources(view).get(statements[0].source)
    version = source.version if source else 1
    edits = [
        Edit(kind="removed", material=True, old=Side(text=one.quote, start=one.start, part=one.part, location={}))
        for one in statements
    ]
    return Change(
        source=statements[0].source,
        document_id=statements[0].document_id,
        path=statements[0].path,
        version=version + 1,
        previous=version,
        **changes.described(edits, changes.Difference([], set(), set())),
    )

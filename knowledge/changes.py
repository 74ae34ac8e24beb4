"""Recording and reading Changes. Whoever records one also leaves the job that traces it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

from infra import jobs
from infra.errors import NotFound
from infra.ids import derived_id
from infra.models import Job
from knowledge.claims import Claim, Reading, Standing
from knowledge.diff import summary
from knowledge.diff.comparison import Edit
from knowledge.diff.summary import FactChange, TermChange
from knowledge.evidence import Source
from knowledge.jobs import REVIEW, TRACE
from knowledge.models import Change
from knowledge.vocabulary import read_as, stored_as
from tenants.models import Member, Resource
from tenants.scope import Scope

WITHDRAWN = "A source was withdrawn."
MAX_FACTS = 5000
# These say where something is written, which renumbering a clause or mending a link changes.
_LAYOUT = ("LINKS_TO", "HAS_CLAUSE", "IMPOSES", "SUPPORTED_BY", "RECORDED_IN")
_LIGHT = jobs.BATCH // 250


def changes(scope: Scope) -> QuerySet[Change]:
    found = Change.objects.filter(organization=scope.organization).select_related("author__user")
    if scope.member is None:
        return found
    return found.filter(
        Q(resource__in=scope.resources()) | Q(Q(is_public=True) | Q(author=scope.member), resource=None)
    )


def get_change(scope: Scope, id: str) -> Change:
    change = changes(scope).filter(uid=id).first()
    if change is None:
        raise NotFound("There is no such change, or you may not read its document.")
    return change


def edits_of(change: Change) -> list[Edit]:
    return [Edit.model_validate(edit) for edit in change.edits]


def facts_of(change: Change) -> list[FactChange]:
    return [FactChange.model_validate(fact) for fact in change.facts]


def terms_of(change: Change) -> list[TermChange]:
    return [TermChange.model_validate(term) for term in change.terms]


def source_of(change: Change, *, before: bool = False) -> Source:
    version = change.previous if before else change.version
    return Source(change.source, change.document_id, change.path, "", version or 1)


def origin(change: Change) -> str:
    """Where and when, for a notice."""
    if change.resource_id is None:
        return f"{change.effective_at:%Y-%m-%d}"
    by = change.reference or (f"by {change.author}" if change.author else "")
    version = f"version {change.version}" if change.version else ""
    return ", ".join(filter(None, (change.path, version, by, f"effective {change.effective_at:%Y-%m-%d}")))


@dataclass(frozen=True)
class Difference:
    """Between two readings of one source."""

    facts: list[FactChange]
    nodes: set[str]
    vendors: set[str]
    terms: list[TermChange]

    @classmethod
    def between(cls, before: Reading, after: Reading) -> "Difference":
        old, new = _claims(before), _claims(after)
        gone, came = ([one[key] for key in one if key not in other] for one, other in ((old, new), (new, old)))
        facts = [_fact(claim, before, added=False) for claim in gone] + [_fact(c, after, added=True) for c in came]
        old_names, new_names = _namings(before), _namings(after)
        nodes = {id for id in old_names.keys() | new_names.keys() if old_names.get(id) != new_names.get(id)}
        vendors = {id for id, one in after.namings.items() if one.name.kind == "vendor" and id not in before.namings}
        old_terms, new_terms = _terms(before, added=False), _terms(after, added=True)
        terms = [term for key, term in (old_terms | new_terms).items() if (key in old_terms) != (key in new_terms)]
        nodes |= {id for fact in facts for id in (fact.subject_id, fact.object_id)}
        nodes |= {term.party_id for term in terms if term.party_id}
        return cls(facts, nodes | {id for ends in _doubted(before) ^ _doubted(after) for id in ends}, vendors, terms)


def _terms(reading: Reading, *, added: bool) -> dict[tuple[object, ...], TermChange]:
    found = (
        TermChange(
            added=added,
            kind=term.kind,
            value=term.in_words,
            party_id=term.party.id if term.party else "",
            is_suggested=term.standing == Standing.SUGGESTED,
            start=term.quotes[0].start,
        )
        for term in reading.terms
        if term.kind != "parties"
    )
    return {(term.kind, term.value, term.party_id, term.is_suggested): term for term in found}


def _doubted(reading: Reading) -> set[tuple[str, str]]:
    return {(claim.subject.id, claim.object.id) for doubt in reading.doubts for claim in doubt.claims}


def _claims(reading: Reading) -> dict[tuple[str, ...], Claim]:
    said = (claim for claim in reading.claims if claim.predicate not in _LAYOUT)
    return {(c.subject.id, stored_as(c.predicate), c.object.id, c.qualifier): c for c in said}


def _namings(reading: Reading) -> dict[str, object]:
    return {
        id: (one.name.kind, set(one.aliases), {d[:2] for d in one.details if d.name not in ("summary", "reason")})
        for id, one in reading.namings.items()
        if one.name.kind not in ("document", "clause")
    }


def _fact(claim: Claim, reading: Reading, *, added: bool) -> FactChange:
    subject, object = (reading.namings[end.id].name for end in (claim.subject, claim.object))
    return FactChange(
        added=added,
        subject=subject.text,
        predicate=read_as(stored_as(claim.predicate), subject.kind, object.kind),
        object=object.text,
        subject_id=subject.id,
        object_id=object.id,
        start=claim.quote.start,
    )


def described(
    edits: Sequence[Edit], difference: Difference, *, is_truncated: bool = False, is_rereading: bool = False
) -> dict[str, Any]:
    """The fields of a Change that say what changed.

    An edit that alters a fact is material, however small. A statement that was only read again may give a new fact
    without having been wrong.
    """
    facts = difference.facts[:MAX_FACTS]
    if not is_rereading and len(edits) * len(facts) < 1_000_000:
        edits = [
            edit.model_copy(update={"material": True, "is_paraphrase": False})
            if (edit.is_paraphrase or not edit.material) and any(summary.states(edit, fact) for fact in facts)
            else edit
            for edit in edits
        ]
    return {
        "material": is_truncated or bool(facts) or any(edit.material for edit in edits),
        "summary": summary.summarise(edits, facts),
        "edits": [edit.model_dump(exclude_defaults=True) for edit in edits],
        "is_truncated": is_truncated,
        "facts": [fact.model_dump() for fact in facts],
        "terms": [term.model_dump() for term in difference.terms[:MAX_FACTS]],
        "nodes": sorted(difference.nodes),
        "vendors": sorted(difference.vendors),
    }


def draft(
    scope: Scope, resource: Resource, kind: Change.Kind, *, at: datetime, author: Member | None = None, **fields: Any
) -> Change:
    """Return an unsaved Change. Its id is made from its event, so a repeated step finds the same one."""
    id = derived_id(scope.tenant, resource.number, kind, fields.get("version"), kind == Change.Kind.DATE and at.date())
    return Change(
        uid=id,
        organization=scope.organization,
        resource=resource,
        source=resource.number,
        kind=kind,
        effective_at=at,
        author=author,
        **fields,
    )


def save(change: Change) -> Change:
    """A scheduled change is saved again when it applies, as it then differs from the version in force."""
    if earlier := Change.objects.filter(uid=change.uid).values_list("pk", "created_at").first():
        change.pk, change.created_at = earlier
        change._state.adding = False
    change.save()
    return change


def announce(scope: Scope, found: Iterable[Change]) -> None:
    """Call in the transaction that puts them in force, or schedules them. A cosmetic one alerts nobody."""
    saved = [save(change) for change in found]
    trace_later(scope, [change.uid for change in saved if change.material or change.nodes])


def trace_later(scope: Scope, ids: Iterable[str]) -> None:
    jobs.enqueue(TRACE, scope.tenant, dict.fromkeys(ids, _LIGHT))


def being_traced(scope: Scope) -> QuerySet[Job]:
    return jobs.unfinished(scope.tenant).filter(kind=TRACE.name)


def overtake(scope: Scope, source: int, versions: Sequence[int]) -> None:
    """Those that were waiting for their date will never apply. They are traced again, to take back what they began."""
    waiting = scope.organization.changes.filter(source=source, state=Change.State.SCHEDULED, version__in=versions)
    trace_later(scope, waiting.values_list("uid", flat=True))
    waiting.update(state=Change.State.OVERTAKEN)


def states_anything(reading: Reading) -> bool:
    return bool(_claims(reading) or _namings(reading) or reading.terms)


def review(scope: Scope, numbers: Iterable[int], *, at: datetime | None = None) -> None:
    jobs.enqueue(REVIEW, scope.tenant, dict.fromkeys(map(str, numbers), _LIGHT), at=at)


def mark(subject: str, predicate: str, object: str) -> str:
    return derived_id(subject, stored_as(predicate), object)

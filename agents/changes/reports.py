"""How changes and their impact are shown, by tools, the API and the workspace alike."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime

from pydantic import BaseModel, Field

from agents.changes import following, previews
from agents.changes.previews import Preview
from agents.shapes import FactOut
from infra.text import shorten
from knowledge import records
from knowledge.evidence import Citation
from knowledge.impact import changes, holdings, verdicts
from knowledge.impact.dependents import Kind, Severity
from knowledge.impact.freshness import Reason, State
from knowledge.impact.holdings import Harm, Holding, Patch
from knowledge.impact.plans import Plan
from knowledge.impact.rules import Outcome
from knowledge.impact.verdicts import Step, Verdict
from knowledge.models import Change
from knowledge.schema import View, open_whole
from tenants.models import Role


class EditOut(BaseModel):
    before: str | None
    after: str | None
    material: bool
    kind: str
    section: str
    note: str = Field(description="What differs that the two texts do not show, such as a link's target.")


class StatedFact(BaseModel):
    subject: str
    predicate: str
    object: str


class ChangeOut(BaseModel):
    id: str
    kind: Change.Kind
    state: Change.State
    document_id: str | None
    path: str | None
    version: int | None
    previous_version: int | None
    material: bool
    summary: str
    edits: list[EditOut]
    edits_truncated: bool
    facts_added: list[StatedFact]
    facts_retired: list[StatedFact] = Field(description="This source no longer states them. Another still may.")
    author: str | None
    reference: str | None
    effective_at: datetime
    created_at: datetime | None

    @classmethod
    def of(cls, change: Change) -> "ChangeOut":
        edits = changes.edits_of(change)
        return cls(
            id=change.uid,
            kind=Change.Kind(change.kind),
            state=Change.State(change.state),
            document_id=change.document_id or None,
            path=change.path or None,
            version=change.version,
            previous_version=change.previous,
            material=change.material,
            summary=change.summary,
            edits=[
                EditOut(
                    before=e.before, after=e.after, material=e.material, kind=e.kind, section=e.section, note=e.note
                )
                for e in edits
            ],
            edits_truncated=change.is_truncated,
            facts_added=[StatedFact(**fact) for fact in change.facts if fact["added"]],
            facts_retired=[StatedFact(**fact) for fact in change.facts if not fact["added"]],
            author=str(change.author) if change.author else None,
            reference=change.reference or None,
            effective_at=change.effective_at,
            created_at=change.created_at,
        )


def shown_steps(steps: Iterable[Step]) -> list[FactOut]:
    return [
        FactOut(
            **step.model_dump(exclude={"quote"}),
            evidence=[step.quote.shown],
            subject_id=step.id.split(".")[0],
            object_id=step.id.split(".")[2],
            methods=[],
            qualifier=None,
            confirmed=False,
        )
        for step in steps
    ]


class ProofOut(BaseModel):
    explanation: str
    cause: str | None = Field(description="The vendor, or the retired service.")
    routes: list[list[str]] = Field(
        description="From the subject to the cause; with no dependency, to what it does use."
    )
    dependency: list[FactOut] = Field(description="The facts of those routes.")
    obligation: list[FactOut] = Field(description="From the subject to what its contract demands.")
    conflict: list[FactOut]
    evidence: list[Citation]
    notice_by: date | None
    next_steps: list[str]

    @classmethod
    def fields_of(cls, proof: verdicts.Proof) -> dict[str, object]:
        return proof.model_dump(include={"explanation", "routes", "notice_by", "next_steps"}) | {
            "cause": proof.cause or None,
            "evidence": [one.shown for one in proof.evidence],
            **{name: shown_steps(getattr(proof, name)) for name in ("dependency", "obligation", "conflict")},
        }


class VerdictOut(ProofOut):
    subject: str
    subject_id: str
    subject_kind: str
    rule: str
    verdict: Outcome
    is_new: bool = Field(description="A breach that this change began or widened.")
    severity: Severity | None

    @classmethod
    def of(cls, verdict: Verdict) -> "VerdictOut":
        own = verdict.model_dump(include={"subject", "subject_id", "subject_kind", "rule", "is_new"})
        severity = verdict.severity if verdict.state == Outcome.IMPACTED else None
        return cls.model_validate(
            own | ProofOut.fields_of(verdict.proof) | {"verdict": verdict.state, "severity": severity}
        )


class ReasonOut(BaseModel):
    state: State
    text: str
    stale: Citation | None = Field(description="What it relied on, in the version that it relied on.")
    current: Citation | None = Field(description="What stands in its place, in the version that replaced it.")
    change: str | None

    @classmethod
    def of(cls, reason: Reason) -> "ReasonOut":
        stale, current = (one.shown if one else None for one in (reason.stale, reason.current))
        return cls(state=reason.state, text=reason.text, stale=stale, current=current, change=reason.change)


class HolderOut(BaseModel):
    id: str | None = Field(description="For check_fresh. Null for what is another person's own.")
    task: str | None = Field(description="Null where the change has not happened.")
    kind: Kind
    name: str
    keeper: str | None = Field(description="The person who was told, or who answers for it.")
    agent: str | None
    was: str
    now: str
    path: list[str] = Field(description="Why the change reaches it.")
    harm: Harm
    state: holdings.State
    progress: str
    patch: Patch | None


class Coverage(BaseModel):
    total: int
    resolved: int
    dismissed: int = Field(description="Among the resolved.")
    percent: int


class Impact(BaseModel):
    change: ChangeOut
    verdicts: list[VerdictOut]
    rules: list[str] = Field(description="Those that ran. With none, no verdict does not mean that nobody is affected.")
    holders: list[HolderOut] = Field(description="What does harm soonest comes first.")
    coverage: Coverage
    is_supposed: bool = Field(description="The change has not happened, so nothing was stored or sent.")
    is_traced: bool = Field(description="False while verdicts and holders are still being found. Ask again soon.")
    sources: set[int] = Field(exclude=True)


def impact(view: View, change: Change) -> Impact:
    if change.state == Change.State.SCHEDULED:
        return of_preview(view, previews.of_scheduled(view, change))
    is_traced = not following.is_being_traced(view.scope, change)  # first, or it could vouch for a part
    found = records.find(open_whole(view), Verdict, key=change.uid)
    preview = Preview(change, found, records.find(view, Holding, key=change.uid), change.rules)
    return _impact(view, preview, is_supposed=False, is_traced=is_traced)


def outline(view: View, change: Change) -> Impact:
    """The change alone, with no verdicts or holders."""
    is_supposed, is_traced = change.state == Change.State.SCHEDULED, not following.is_being_traced(view.scope, change)
    return _impact(view, Preview(change, [], [], []), is_supposed=is_supposed, is_traced=is_traced)


def of_preview(view: View, preview: Preview) -> Impact:
    return _impact(view, preview, is_supposed=True, is_traced=True)


def _impact(view: View, preview: Preview, *, is_supposed: bool, is_traced: bool) -> Impact:
    found = verdicts.seen_by(view, preview.verdicts)
    held = [one for one in preview.holdings if view.scope.reads_all(one.sources)]
    held.sort(key=lambda one: (-one.harm.score, one.at))
    done = [one for one in held if one.state != holdings.State.OPEN]
    return Impact(
        change=ChangeOut.of(preview.change),
        verdicts=[VerdictOut.of(one) for one in found],
        rules=list(dict.fromkeys([*preview.rules, *(one.rule for one in preview.verdicts)])),
        holders=shown_holders(view, preview.change, held, is_supposed=is_supposed),
        coverage=Coverage(
            total=len(held),
            resolved=len(done),
            dismissed=sum(one.state == holdings.State.DISMISSED for one in done),
            percent=100 * len(done) // len(held) if held else 100,
        ),
        is_supposed=is_supposed,
        is_traced=is_traced,
        sources={number for one in (*found, *held) for number in one.sources},
    )


class Naming:
    """What a reader may know of others' dependents. Questions and plans are private; that there is one is not."""

    def __init__(self, view: View, ids: Sequence[str], *, is_author: bool = False) -> None:
        scope = self._scope = view.scope
        self._sees_keepers = is_author or scope.allows(Role.ADMIN)
        self._members = {one.uid: str(one) for one in scope.organization.members.select_related("user")}
        self._titles = {plan.id: plan.title for plan in records.get_all(view, Plan, ids)}

    def is_open(self, keeper: str, *, is_private: bool) -> bool:
        return not is_private or keeper == self._scope.reader

    def keeper(self, keeper: str, *, is_private: bool) -> str | None:
        return self._members.get(keeper) if self._sees_keepers or self.is_open(keeper, is_private=is_private) else None

    def name(self, id: str, kind: Kind, name: str, keeper: str, *, is_private: bool) -> str:
        if self.is_open(keeper, is_private=is_private) and (own := name or self._titles.get(id)):
            return own
        person = self.keeper(keeper, is_private=is_private) or "a colleague"
        article = "An" if kind in (Kind.ANSWER, Kind.ACTION) else "A"
        return f"{article} {kind} {'to' if kind == Kind.ANSWER else 'of'} {person}" if keeper else f"A shared {kind}"


def shown_holders(view: View, change: Change, held: Sequence[Holding], *, is_supposed: bool = False) -> list[HolderOut]:
    is_author = bool(change.author and change.author == view.scope.member)
    naming = Naming(view, [one.dependent for one in held if one.kind == Kind.PLAN], is_author=is_author)
    names = {h.dependent: naming.name(h.dependent, h.kind, h.name, h.keeper, is_private=h.is_private) for h in held}
    start = f"{change.path}, version {change.version}" if change.path else change.summary

    def discreet(one: Holding) -> Holding:
        """What another person was told is shown only in the document's own words: a list's name is their question."""
        if naming.is_open(one.keeper, is_private=one.is_private) or (one.stale and one.stale.source == change.source):
            return one
        return one.model_copy(update={"was": "Something that this change alters.", "now": change.summary})

    return [
        HolderOut(
            **one.model_dump(include={"kind", "was", "now", "state", "progress", "patch"}),
            id=one.dependent if naming.is_open(one.keeper, is_private=one.is_private) else None,
            task=None if is_supposed else one.id,
            name=names[one.dependent],
            keeper=naming.keeper(one.keeper, is_private=one.is_private),
            agent=one.agent or None,
            path=[
                start,
                *filter(None, [shorten(one.was, 300)]),
                *(names.get(id, "Something that you may not see") for id in one.via),
                names[one.dependent],
            ],
            harm=one.harm,
        )
        for one in map(discreet, held)
    ]

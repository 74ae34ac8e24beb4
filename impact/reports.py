"""How changes and their impact are shown, by tools, the API and the workspace alike."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime

from pydantic import BaseModel, Field

from impact import extensions, previews, upload_progress, verdicts
from impact.models import Dependent, Harm, Holding, HoldingState, Kind, Patch, Plan, Severity, Verdict
from impact.previews import Preview
from impact.proofs import Proof, Step
from impact.reliance import holdings
from impact.reliance.freshness import Freshness, Reason
from impact.rules import Outcome
from infra.text import shorten
from knowledge import changes
from knowledge.claims import Standing
from knowledge.evidence import Citation
from knowledge.graph.shapes import FactOut
from knowledge.models import Change
from knowledge.schema import TenantGraph
from tenants.models import Role
from tenants.scope import Scope, system_scope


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
            edits=[EditOut.model_validate(edit, from_attributes=True) for edit in changes.edits_of(change)],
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
            confirmed=step.standing == Standing.CONFIRMED,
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
    suggestions: list[str] = Field(description="For `suspected`: the ids of the suggestions that it hangs on.")
    question: str | None = Field(description="For `suspected`: the one that would do most to settle it.")

    @classmethod
    def fields_of(cls, proof: Proof) -> dict[str, object]:
        return proof.model_dump(include={"explanation", "routes", "notice_by", "next_steps", "suggestions"}) | {
            "question": proof.question or None,
            "cause": proof.cause or None,
            "evidence": [cited.shown for cited in proof.evidence],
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
        own = {name: getattr(verdict, name) for name in ("subject", "subject_id", "subject_kind", "rule", "is_new")}
        severity = verdict.severity if verdict.outcome == Outcome.IMPACTED else None
        own |= {"verdict": verdict.outcome, "severity": severity}
        return cls.model_validate(own | ProofOut.fields_of(verdict.proof))


class ReasonOut(BaseModel):
    state: Freshness
    text: str
    stale: Citation | None = Field(description="What it relied on, in the version that it relied on.")
    current: Citation | None = Field(description="What stands in its place, in the version that replaced it.")
    change: str | None

    @classmethod
    def of(cls, reason: Reason) -> "ReasonOut":
        stale, current = (cited.shown if cited else None for cited in (reason.stale, reason.current))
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
    state: HoldingState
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


def impact(view: TenantGraph, change: Change) -> Impact:
    if change.state == Change.State.SCHEDULED:
        return of_preview(view, previews.of_scheduled(view, change))
    is_traced = not upload_progress.is_being_traced(view.scope, change)  # first, or it could vouch for a part
    held = Holding.objects.of(view.scope).filter(change=change).order_by("pk")
    found = list(Verdict.objects.visible_to(system_scope(view.scope.tenant)).filter(change=change))
    preview = Preview(change, found, list(held), change.rules)
    return _impact(view, preview, is_supposed=False, is_traced=is_traced)


def outline(view: TenantGraph, change: Change) -> Impact:
    """Report the change alone, with no verdicts or holders."""
    is_supposed = change.state == Change.State.SCHEDULED
    is_traced = not upload_progress.is_being_traced(view.scope, change)
    return _impact(view, Preview(change, [], [], []), is_supposed=is_supposed, is_traced=is_traced)


def of_preview(view: TenantGraph, preview: Preview) -> Impact:
    return _impact(view, preview, is_supposed=True, is_traced=True)


def _impact(view: TenantGraph, preview: Preview, *, is_supposed: bool, is_traced: bool) -> Impact:
    found = verdicts.seen_by(view, preview.verdicts)
    held = holdings.by_harm(holding for holding in preview.holdings if view.scope.reads_all(holding.sources))
    done = [holding for holding in held if holding.state != HoldingState.OPEN]
    return Impact(
        change=ChangeOut.of(preview.change),
        verdicts=[VerdictOut.of(verdict) for verdict in found],
        rules=list(dict.fromkeys([*preview.rules, *(verdict.rule for verdict in preview.verdicts)])),
        holders=shown_holders(view.scope, preview.change, held, is_supposed=is_supposed),
        coverage=Coverage(
            total=len(held),
            resolved=len(done),
            dismissed=sum(holding.state == HoldingState.DISMISSED for holding in done),
            percent=100 * len(done) // len(held) if held else 100,
        ),
        is_supposed=is_supposed,
        is_traced=is_traced,
        sources={number for row in (*found, *held) for number in row.sources},
    )


class Naming:
    """Names dependents for a reader, who may know that another's question or plan exists but not what it says."""

    def __init__(self, scope: Scope, kinds: Mapping[str, str], *, is_author: bool = False) -> None:
        """`kinds` gives the kind of each dependent, by its id."""
        plans, actions = ([id for id in kinds if kinds[id] == kind] for kind in (Kind.PLAN, Kind.ACTION))
        self._actions = extensions.described(scope, actions)
        self._scope, self._sees_keepers = scope, is_author or scope.allows(Role.ADMIN)
        self._members = {member.pk: str(member) for member in scope.organization.members.select_related("user")}
        self._titles = dict(Plan.objects.visible_to(scope).filter(uid__in=plans).values_list("uid", "title"))

    def is_open(self, held: Dependent | Holding) -> bool:
        is_private = held.is_private if isinstance(held, Holding) else bool(held.owner_id)
        return not is_private or held.keeper_id == self._scope.member_id

    def keeper(self, held: Dependent | Holding) -> str | None:
        return self._members.get(held.keeper_id or 0) if self._sees_keepers or self.is_open(held) else None

    def name(self, id: str, held: Dependent | Holding) -> str:
        if self.is_open(held) and (own := held.name or self._titles.get(id)):
            return own
        if action := self._actions.get(id):
            return action.summary
        if not held.keeper_id:
            return f"A shared {held.kind}"
        article = "An" if held.kind in (Kind.ANSWER, Kind.ACTION) else "A"
        preposition = "to" if held.kind == Kind.ANSWER else "of"
        return f"{article} {held.kind} {preposition} {self.keeper(held) or 'a colleague'}"


def shown_holders(
    scope: Scope, change: Change, held: Sequence[Holding], *, is_supposed: bool = False
) -> list[HolderOut]:
    is_author = bool(change.author_id and change.author_id == scope.member_id)
    naming = Naming(scope, {holding.dependent_uid: holding.kind for holding in held}, is_author=is_author)
    names = {holding.dependent_uid: naming.name(holding.dependent_uid, holding) for holding in held}
    start = f"{change.path}, version {change.version}" if change.path else change.summary

    def discreet(holding: Holding) -> Holding:
        """Hide what another person was told, unless it quotes the document. A list's name reveals their question."""
        if naming.is_open(holding) or (holding.stale and holding.stale.source == change.source):
            return holding
        return holding.copy_with(was="Something that this change alters.", now=change.summary)

    return [
        HolderOut(
            **{name: getattr(holding, name) for name in ("kind", "was", "now", "state", "progress", "patch", "harm")},
            id=holding.dependent_uid if naming.is_open(holding) else None,
            task=None if is_supposed else holding.uid,
            name=names[holding.dependent_uid],
            keeper=naming.keeper(holding),
            agent=holding.agent or None,
            path=[
                start,
                *filter(None, [shorten(holding.was, 300)]),
                *(names.get(id, "Something that you may not see") for id in holding.via),
                names[holding.dependent_uid],
            ],
        )
        for holding in map(discreet, held)
    ]

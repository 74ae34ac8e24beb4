"""Judging a change by the rules, and giving each breach a case and an owner."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import chain

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from impact import case_actions, cases, extensions, previews
from impact.extensions import Action
from impact.models import Case, CaseState, Verdict
from impact.rules import RULES, Focus, Outcome, Rule, findings, rules_of
from impact.rules.unread import UNREAD_EDIT
from impact.verdicts import Assessment
from infra.errors import Conflict
from knowledge import changes
from knowledge.graph.directory import directory
from knowledge.models import Change
from knowledge.schema import TenantGraph

_RECENT = timedelta(days=90)
_MAX_RECONSIDERED = 20


def judge(view: TenantGraph, change: Change) -> None:
    assessment = previews.assessment(view, change)
    if assessment.rules:
        found = assessment.verdicts([cases.breach_of(view, case) for case in cases.unresolved(view.scope)])
        Verdict.objects.bulk_create(found, ignore_conflicts=True)
        Change.objects.filter(pk=change.pk).update(rules=[rule.name for rule in assessment.rules])
        _open_cases(view, assessment, found)
    if change.nodes or change.kind != Change.Kind.VERSION:
        revisit(view)


def anticipate(view: TenantGraph, change: Change) -> None:
    """Open cases for what a scheduled change will breach, while that can still be prevented."""
    assessment = previews.assessment(view, change)
    found = [verdict for verdict in assessment.verdicts() if verdict.is_new]
    _open_cases(view, assessment, found)


def reconsider(view: TenantGraph) -> list[Change]:
    """Judge again the recent changes that left someone in doubt. Return those whose verdicts now differ."""
    in_doubt = Verdict.objects.of(view.scope).filter(outcome__in=[Outcome.SUSPECTED, Outcome.UNKNOWN])
    is_in_force = Q(
        kind=Change.Kind.VERSION, state=Change.State.IN_FORCE, version=F("resource__document__current__number")
    )
    recent = changes.changes(view.scope).filter(
        is_in_force, pk__in=in_doubt.values("change"), created_at__gte=timezone.now() - _RECENT
    )
    differing = []
    for change in recent.order_by("-pk")[:_MAX_RECONSIDERED]:
        assessment, stored = previews.assessment(view, change), Verdict.objects.filter(change=change)
        found = assessment.verdicts()
        if _gist(found) != _gist(stored):
            # The cases first: after a crash the verdicts still differ, and this is repeated.
            _open_cases(view, assessment, found)
            with transaction.atomic():
                stored.delete()
                Verdict.objects.bulk_create(found, ignore_conflicts=True)
            differing.append(change)
    return differing


def _gist(verdicts: Iterable[Verdict]) -> set[tuple[str, ...]]:
    return {(verdict.uid, verdict.outcome, *verdict.proof.suggestions) for verdict in verdicts}


def enforce(view: TenantGraph, rule: Rule) -> list[Case]:
    """Open a case for each breach of a rule as things stand. `view` is the whole graph."""
    opened = cases.open_cases(view, rule, findings(view, rule, Focus(timezone.localdate())), None)
    for case in opened:
        _assign_to_lead(view, case)
    return opened


def revisit(view: TenantGraph) -> None:
    for case in chain(cases.revisit(view), _proved_again(view)):
        _assign_to_lead(view, case)


def _open_cases(view: TenantGraph, assessment: Assessment, found: list[Verdict]) -> None:
    """Each rule is run again on the graph as it is now, since a later change may have ended the breach."""
    change = assessment.change
    opened = list(filter(None, [cases.open_review(assessment.after, change, assessment.focus(RULES[UNREAD_EDIT]))]))
    breaches = [verdict for verdict in found if verdict.needs_case]
    for rule in map(rules_of(view.scope).__getitem__, dict.fromkeys(verdict.rule for verdict in breaches)):
        graph, focus = previews.setting(view, change, rule)
        subjects = {directory(graph).get(verdict.subject_id) for verdict in breaches if verdict.rule == rule.name}
        own = [finding for finding in findings(graph, rule, focus) if finding.subject in subjects]
        opened += cases.open_cases(graph, rule, own, change)
    actions = []
    for case in opened:
        names = ["evaluate_rule", "create_case", *(["assign_case"] if _assign_to_lead(view, case, change) else [])]
        steps = (*case.proof.dependency, *case.ownership)
        touched = [*case.about, *(id for step in steps for id in step.id.split(".")[::2])]
        actions += [Action(name, list(dict.fromkeys(touched)), case.sources) for name in names]
    for record in extensions.RECORDERS if actions else ():
        record(view.scope, change, actions)


def _assign_to_lead(view: TenantGraph, case: Case, traced: Change | None = None) -> bool:
    """The notice of the change that is being `traced` tells of its own cases."""
    if case.state != CaseState.RESOLVED and not case.assignee and (lead := cases.lead_for(view, case)):
        with suppress(Conflict):  # a person has just assigned or closed it
            return bool(case_actions.assign(view, case, lead, tell=not (traced and case.change == traced)))
    return False


def _proved_again(view: TenantGraph) -> Iterator[Case]:
    """Give new proof to the event cases whose proof was erased with a source, and yield them."""
    for case in cases.unresolved(view.scope):
        is_erased = (
            case.rule in RULES and RULES[case.rule].is_about_an_event and case.proof.explanation == changes.WITHDRAWN
        )
        if is_erased and case.change and case.change.resource_id:
            graph, focus = previews.setting(view, case.change, RULES[case.rule])
            if proved := cases.prove_again(graph, case, focus):
                yield proved

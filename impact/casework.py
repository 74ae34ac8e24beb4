"""Judging a change by the rules, and giving each breach a case and an owner."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from impact import cases, extensions, previews
from impact.extensions import Action
from impact.models import Case, CaseState, Verdict
from impact.rules import RULES, world
from impact.rules.unread import UNREAD_EDIT
from impact.verdicts import Assessment
from infra.errors import Conflict
from knowledge import changes
from knowledge.graph.directory import directory
from knowledge.models import Change
from knowledge.schema import TenantGraph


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
    """Open cases for a scheduled change. It breaches nothing yet, but notice of it may already be overdue."""
    assessment = previews.assessment(view, change)
    found = [verdict for verdict in assessment.verdicts() if RULES[verdict.rule].is_about_an_event]
    _open_cases(view, assessment, found)


def revisit(view: TenantGraph) -> None:
    for case in chain(cases.revisit(view), _proved_again(view)):
        _assign_to_lead(view, case)


def _open_cases(view: TenantGraph, assessment: Assessment, found: list[Verdict]) -> None:
    """Each rule is run again on the graph as it is now, since a later change may have ended the breach."""
    change = assessment.change
    opened = list(filter(None, [cases.open_review(assessment.after, change, assessment.focus(RULES[UNREAD_EDIT]))]))
    breaches = [verdict for verdict in found if verdict.needs_case]
    for rule in map(RULES.__getitem__, dict.fromkeys(verdict.rule for verdict in breaches)):
        graph, focus = previews.setting(view, change, rule)
        subjects = {directory(graph).get(verdict.subject_id) for verdict in breaches if verdict.rule == rule.name}
        findings = [finding for finding in rule.evaluate(world(graph), focus) if finding.subject in subjects]
        opened += cases.open_cases(graph, rule, findings, change)
    actions = []
    for case in opened:
        names = ["evaluate_rule", "create_case", *(["assign_case"] if _assign_to_lead(view, case) else [])]
        steps = (*case.proof.dependency, *case.ownership)
        touched = [*case.about, *(id for step in steps for id in step.id.split(".")[::2])]
        actions += [Action(name, list(dict.fromkeys(touched)), case.sources) for name in names]
    for record in extensions.RECORDERS if actions else ():
        record(view.scope, change, actions)


def _assign_to_lead(view: TenantGraph, case: Case) -> bool:
    if case.state != CaseState.RESOLVED and not case.assignee and (lead := cases.lead_for(view, case)):
        with suppress(Conflict):  # a person has just assigned or closed it
            return bool(cases.assign(view, case, lead))
    return False


def _proved_again(view: TenantGraph) -> Iterator[Case]:
    """Give new proof to the event cases whose proof was erased with a source, and yield them."""
    for case in cases.unresolved(view.scope):
        is_erased = RULES[case.rule].is_about_an_event and case.proof.explanation == changes.WITHDRAWN
        if is_erased and case.change and case.change.resource_id:
            graph, focus = previews.setting(view, case.change, RULES[case.rule])
            if proved := cases.prove_again(graph, case, focus):
                yield proved

"""The run that a change wakes: it recalls earlier decisions, and gives each breach a case and an owner."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from agents import team
from agents.activity import AgentRun
from agents.changes import previews
from agents.runs import Run
from agents.tools.cases import CaseOut
from infra.errors import Conflict, NotFound
from infra.ids import derived_id
from knowledge import records
from knowledge.impact import cases, changes
from knowledge.impact.cases import Case
from knowledge.impact.rules import RULES
from knowledge.impact.rules.unread import UNREAD_EDIT
from knowledge.impact.verdicts import Assessment, Verdict
from knowledge.models import Change
from knowledge.schema import View


def handle(view: View, change: Change, assessment: Assessment) -> None:
    found: list[Verdict] = []
    if assessment.rules:
        unresolved = records.find(view, Case, states=cases.UNRESOLVED)
        found = assessment.verdicts([cases.breach_of(view, case) for case in unresolved])
        records.add(view, found)
        Change.objects.filter(pk=change.pk).update(rules=[rule.name for rule in assessment.rules])
        _ask_for_review(view, change, assessment)
    if found or (change.material and change.resource_id):
        _run(view, change, found)
    if change.nodes or change.kind != Change.Kind.VERSION:
        revisit(view)


def anticipate(view: View, change: Change, assessment: Assessment) -> None:
    """Before its date a change breaks no state, but it can already be too late to give notice of it."""
    found = [one for one in assessment.verdicts() if RULES[one.rule].is_about_an_event]
    _ask_for_review(view, change, assessment)
    _run(view, change, found)


def revisit(view: View) -> None:
    for case in chain(cases.revisit(view), _proved_again(view)):
        _assign_to_lead(view, case)


def _ask_for_review(view: View, change: Change, assessment: Assessment) -> None:
    if case := cases.open_review(assessment.after, change, assessment.focus(RULES[UNREAD_EDIT])):
        _assign_to_lead(view, case)


def _assign_to_lead(view: View, case: Case) -> None:
    if case.state != cases.State.RESOLVED and not case.assignee and (lead := cases.lead_for(view, case)):
        with suppress(Conflict):
            cases.assign(view, case, lead)


def _proved_again(view: View) -> Iterator[Case]:
    """Cases about an event, whose proof was blanked when one of its sources was deleted."""
    events = changes.changes(view.scope).exclude(resource=None)
    for case in records.find(view, Case, states=cases.UNRESOLVED):
        is_blank = RULES[case.rule].is_about_an_event and case.proof.explanation == changes.WITHDRAWN
        if is_blank and (event := events.filter(uid=case.key).first()):
            graph, focus = previews.setting(view, event, RULES[case.rule])
            if proved := cases.prove_again(graph, case, focus):
                yield proved


def _run(view: View, change: Change, found: list[Verdict]) -> None:
    run = Run(
        view.scope, f"Trace a change: {change.summary}", derived_id(change.uid, change.state), agent=team.IMPACT.name
    )
    run.inherited = {change.source} if change.resource_id else set()
    run.call("inspect_change", id=change.uid, with_impact=False)
    breaches = [one for one in found if one.needs_case]
    for rule in dict.fromkeys(one.rule for one in breaches):
        run.call("evaluate_rule", rule=rule, change=change.uid)
    for rule, subject in dict.fromkeys((one.rule, one.subject_id) for one in breaches):
        with suppress(Conflict, NotFound):  # a later change has ended the breach already
            run.call("decision_provenance", entity=subject)
            opened: list[CaseOut] = run.call("create_case", rule=rule, subject=subject, change=change.uid)
            for case in (cases.get_case(view, one.id) for one in opened if not one.assignee):
                if lead := cases.lead_for(view, case):
                    run.call("assign_case", id=case.id, person=lead.id)
    if not records.get(view, AgentRun, run.id):
        run.save("done", key=change.uid)

"""Questions about changes: what changed, who is affected and why, who should act, and who relies on a rule."""

import re

from agents.builtin.questions import Part
from agents.builtin.wording import MAX_LINES, Draft, counted, listing, proof_of
from agents.changes.reports import Impact, VerdictOut
from agents.models import Answer
from agents.runs import Reply, Run
from agents.shapes import EntityOut
from agents.tools.cases import CaseOut, ObligationOut
from agents.tools.changes import ChangeBrief
from agents.tools.reliance import Reliance
from knowledge.impact.rules import RULES, Outcome
from knowledge.impact.rules.unread import UNREAD_EDIT
from knowledge.impact.verdicts import notice_due
from knowledge.names import name_key
from knowledge.search.terms import index_terms, query_terms
from knowledge.vocabulary import Family

_A_CHANGE = (
    r"\b(?:chang|updat|amend|revis)\w+|\badd(?:ing|ed|ition)\b"
    r"|new (?:§ )?(?:version|region|dpa|terms|sub-? ?processor|addendum)"
)
_A_BREACH = (
    r"\bin breach|\bbreached\b|need to notify"
    r"|\bbreach(?:e[sd])? (?:of )?(?:its|their|the|our|a)\b|violat|(?:non-?|\b)complian"
)
_SUFFERING = r"\b(?:un)?(?:affect|impact)(?:ed|s)?\b|\bat risk\b|\bexposed\b|§ safe$|^why not §$|change break$"
_ASKING_WHO = (
    r"^(?:(?:please |can you )?(?:tell me|show(?: me)?|explain|list|give me)|whom?|which|what|how (?:many|is|does)"
    r"|why|is|are|was|were|does|did)\b"
)
_A_FAILURE = r"\b(?:if|without|fails?|down|outage|shut|retir|remov|decommission)"
_ACTING = (
    r"\bwho (?:should|must|needs? to|has to|will) (?:act|fix|handle|deal|respond|follow)"
    r"|\bwho (?:is assigned|owns|has|handles)\b.{0,200}\bcases?\b|\b(?:open|which|what) cases\b"
    r"|\bcase assigned to\b|who owns the (?:affected|impacted) (?:system|service)"
)
_WHAT_CHANGED = (
    r"^what(?: has|'s| was| is)? (?:been |recently )?(?:changed|new|different)\b|(?:latest|recent) changes\b"
    r"|^(?:how )?(?:did|has|have)\b.*\bchanged?$|difference between (?:the )?(?:versions?|v\d)"
    r"|^(?:what|where|who|how much) (?:was|were|did|used to)\b.*\b(?:before(?: the \w+)?|previously)$"
)
_RELYING = re.compile(
    r"^(?:who|what|(?:which|what) \w+)(?: else| still)? "
    r"(?:(?:rel(?:y|ies)|depends?) (?:up)?on|(?:was|were|has been) told(?: about| of)?|cached) (.+)",
    re.I,
)
_A_RULE = r"\b(?:rule|policy|clause|statement|answer|limit|allowance|decision|told|cached)\b"
# The words of these questions themselves. Any other must be in the change, or the question is about something else.
_OWN_WORDS = """change changed update amendment revision latest recent recently last new version document file clause
    terms contract agreement dpa addendum vendor region sub-processor subprocessor notice residency data rule added
    adding addition affected unaffected impacted risk exposed safe breach violate violation compliant non-compliant
    compliance customer client many list now still currently right today act fix handle deal respond follow need must
    case open assigned own obligation owe different anyone exactly result since processing process
    tell show explain give please account break breached notify impact system service difference between previously"""
_GENERIC = set(query_terms(_OWN_WORDS))
_MAX_UNREAD = 3
_HEADINGS = {
    Outcome.IMPACTED: "Affected",
    Outcome.UNKNOWN: "Unknown",
    Outcome.ALLOWED: "Not affected",
    Outcome.NO_DEPENDENCY: "Not affected",
}


def _other_words(part: Part, change: ChangeBrief | None = None) -> set[str]:
    known = set(index_terms(f"{change.path} {change.summary}")) if change else set()
    terms = query_terms("change " + part.shape.replace("§'s", "§"))
    return {term for term in terms if not re.fullmatch(r"v?\d+|v", term)} - _GENERIC - known


def _meant(run: Run, part: Part, *, with_verdicts: bool) -> list[ChangeBrief]:
    """The changes that fit the question's names and words best, newest first."""
    found: list[ChangeBrief] = run.call("list_changes", material=True, limit=50)
    if with_verdicts:
        found = [one for one in found if one.rules or (one.state == "scheduled" and one.names)]
    names = {
        name_key(one.name)
        for mention in part.names
        for one in mention.entities
        if one.kind not in ("customer", "region") or not with_verdicts
    }
    terms = _other_words(part) | (set(query_terms(part.shape)) & {"dpa", "contract"})

    def fit(one: ChangeBrief) -> int:
        is_named = any(name in map(name_key, one.names) or name in name_key(one.path) for name in names)
        return 10 * is_named + 2 * len(terms & set(index_terms(one.path))) + len(terms & set(index_terms(one.summary)))

    best = max(map(fit, found), default=0)
    if names and best < 10:
        return []
    return [one for one in found if fit(one) == best and (best or with_verdicts or not terms)]


def continues_an_outage(part: Part) -> bool:
    """After "What breaks if X goes down?", "which customers are affected?" is still about X."""
    is_elsewhere = any(one.entities[0].kind in ("vendor", "region") for one in part.names)
    return part.has(_SUFFERING) and not (is_elsewhere or part.has(_A_CHANGE) or part.has(_A_BREACH))


def affected(run: Run, part: Part) -> Reply | None:
    is_about_rules = part.has(_A_BREACH)
    if not (part.has(_ASKING_WHO) and (is_about_rules or part.has(_SUFFERING))) or part.wanted_kind not in (
        None,
        "customer",
        "contract",
    ):
        return None
    customers = [one for mention in part.names for one in mention.entities[:1] if one.kind == "customer"]
    others = [
        one for mention in part.names for one in mention.entities[:1] if one.kind in ("vendor", "service", "system")
    ]
    names_a_change = part.has(_A_CHANGE)
    if part.has(_A_FAILURE) and not (is_about_rules or names_a_change):
        return None
    known = _meant(run, part, with_verdicts=True)
    # Nobody is in breach yet of a change that is still to come.
    change = next((one for one in known if one.state == "in_force" or names_a_change or not is_about_rules), None)
    if others and not (is_about_rules or names_a_change or customers or (change and "residency" in change.rules)):
        return None  # "What is affected by X?" asks what rests on it
    if len(_other_words(part, change)) > (1 if change and (names_a_change or others) else 0):
        return None
    subject = customers[0].id if len(customers) == 1 else None
    if is_about_rules and not (names_a_change or others):  # whatever began the breach
        found, change = _every_breach(run, change, subject), None
    else:
        found = _verdicts(run, change, others[0] if others else None, subject, is_about_rules=is_about_rules)
    found += _unread_edits(run, known, found, subject)
    if customers:
        found = [one for one in found if one.subject_id in {customer.id for customer in customers}]
    if not found:
        return None
    draft = Draft()
    if change and change.path:
        when = (
            f"takes effect on {change.effective}" if change.state == "scheduled" else f"changed on {change.effective}"
        )
        draft.say(f"{change.path} {when}.")
    hit = [
        one
        for one in found
        if one.verdict == Outcome.IMPACTED and (one.subject_kind == "customer" or not part.wanted_kind)
    ]
    in_doubt = {one.subject_id for one in found if one.verdict in (Outcome.IMPACTED, Outcome.UNKNOWN)}
    spared = [one for one in found if one.subject_id not in in_doubt]
    wants_spared = part.has(r"\bnot\b|n't\b|unaffected|\bsafe\b") and not customers
    if not customers:
        chosen = spared if wants_spared else hit
        lead = "Not affected" if wants_spared else "Affected"
        unknown = [one.subject for one in found if one.verdict == Outcome.UNKNOWN]
        unknown = [name for name in unknown if name not in {one.subject for one in hit}]
        if chosen or not unknown:
            draft.say(
                f"{lead}: {listing(one.subject for one in chosen) if chosen else 'none that the documents show'}."
            )
        if unknown:
            draft.say(f"Unknown, which is not the same as safe: {listing(unknown)}.")
    for one in found[:MAX_LINES]:
        _explain(draft, one)
    draft.more(len(found))
    answers = found if customers else spared if wants_spared else hit
    return draft.reply(EntityOut(id=one.subject_id, name=one.subject, kind=one.subject_kind) for one in answers)


def _verdicts(
    run: Run, change: ChangeBrief | None, cause: EntityOut | None, subject: str | None, *, is_about_rules: bool
) -> list[VerdictOut]:
    """As they stand now, unless the change is yet to come."""
    if change and change.state == "scheduled":
        impact: Impact = run.call("inspect_change", id=change.id)
        return impact.verdicts
    if change:
        return [
            one
            for rule in change.rules
            for one in run.call("evaluate_rule", rule=rule, change=change.id, subject=subject)
        ]
    standing = [rule.name for rule in RULES.values() if not rule.is_about_an_event] if is_about_rules else []
    return [
        one
        for rule in standing
        for one in run.call("evaluate_rule", rule=rule, cause=cause and cause.id, subject=subject)
    ]


def _unread_edits(run: Run, known: list[ChangeBrief], found: list[VerdictOut], subject: str | None) -> list[VerdictOut]:
    """Those of other changes still leave customers in doubt."""
    earlier = [one for one in known if UNREAD_EDIT in one.rules and one.state == "in_force"][:_MAX_UNREAD]
    verdicts = (
        v for one in earlier for v in run.call("evaluate_rule", rule=UNREAD_EDIT, change=one.id, subject=subject)
    )
    return [one for one in verdicts if one.verdict == Outcome.UNKNOWN and one not in found]


def _every_breach(run: Run, change: ChangeBrief | None, subject: str | None) -> list[VerdictOut]:
    found = _verdicts(run, None, None, subject, is_about_rules=True)
    if change is None:
        return found
    for rule in change.rules:
        if RULES[rule].is_about_an_event:
            found += run.call("evaluate_rule", rule=rule, change=change.id, subject=subject)
    return found


def _explain(draft: Draft, verdict: VerdictOut) -> None:
    routes = "; ".join(" → ".join(route) for route in verdict.routes)
    draft.say(f"- {_HEADINGS[verdict.verdict]}: {verdict.explanation}{routes and f' ({routes})'}", verdict.evidence)


def acting(run: Run, part: Part) -> Reply | None:
    if not part.has(_ACTING):
        return None
    change = next(iter(_meant(run, part, with_verdicts=True)), None)
    if _other_words(part, change):
        return None
    entity = part.entity(Family.THING)
    found: list[CaseOut] = run.call("list_cases", subject=entity and entity.id)
    found = [one for one in found if one.state != "resolved"]
    unresolved = len(found)
    if change and (part.has(_A_CHANGE) or not (entity or part.has(r"\bcases\b"))):
        found = [one for one in found if one.change == change.id] or found
    if not found:
        return None
    draft = Draft()
    for case in found[:MAX_LINES]:
        owners = f" ({listing(case.owners)})" if case.owners else ""
        who = (
            f"{case.assignee}{owners} should act"
            if case.assignee
            else "Nobody is assigned, as no one owner is recorded,"
        )
        due = notice_due(case.notice_by)
        draft.say(f"{who} on {case.subject}. {case.explanation}{due}", [*proof_of(case.ownership), *case.evidence])
        for precedent in case.precedents:
            draft.quote(f"Earlier decision, {precedent.name}: ", precedent.evidence)
        draft.say("\n".join(f"- {step}" for step in case.next_steps))
    draft.more(len(found))
    if others := unresolved - len(found):
        draft.say(f"{counted(others, 'other case')} {'is' if others == 1 else 'are'} open from earlier.")
    leads = {fact.subject: fact for case in found for fact in case.ownership if fact.subject == case.assignee}
    return draft.reply(
        EntityOut(id=fact.subject_id, name=fact.subject, kind=fact.subject_kind) for fact in leads.values()
    )


def history(run: Run, part: Part) -> Reply | None:
    if not part.has(_WHAT_CHANGED) or not (found := _meant(run, part, with_verdicts=False)):
        return None
    if 2 * len(_other_words(part, found[0])) > len(_other_words(part)):
        return None
    draft = Draft()
    for one in found[:3]:
        impact: Impact = run.call("inspect_change", id=one.id, with_impact=False)
        if part.has(r"\bbefore\b|previously|used to"):
            for old in (c for c in run.calls[-1].result.evidence if c.version == impact.change.previous_version):
                draft.quote("Before: ", old)
        verb = "will change" if one.state == "scheduled" else "changed"
        draft.say(f"{one.path or 'The graph'} {verb} on {one.effective}: {one.summary}", run.calls[-1].result.evidence)
    return draft.reply()


def reliance(run: Run, part: Part) -> Reply | None:
    asked = _RELYING.match(part.text.strip(" ?"))
    if not asked or not part.has(_A_RULE):
        return None
    rule = re.sub(r"\b(?:the|this|that|our|rule|policy|about)\b", " ", asked[1], flags=re.I).strip()
    found: Reliance = run.call("who_relies_on", rule=rule or run.previous or asked[1])
    if not found.statements:
        return None
    draft = Draft()
    for citation in found.statements:
        draft.quote("The rule: ", citation)
    draft.say("These rely on it:" if found.dependents else "Nothing that is recorded relies on it.")
    for one in found.dependents[:MAX_LINES]:
        via = f", by way of {listing(one.via)}" if one.via else ""
        draft.say(f"- {one.name} ({one.kind}{f' of {one.agent}' if one.agent else ''}{via})")
    draft.more(len(found.dependents))
    return draft.reply()


def obligations(run: Run, part: Part) -> Reply | None:
    customer = part.entity(Family.THING)
    if not (customer and part.has(r"\bobligations?\b|what do we owe")) or _other_words(part):
        return None
    found: list[ObligationOut] = run.call("obligations", customer=customer.id)
    draft = Draft()
    for one in found:
        draft.quote(f"{one.about.capitalize()}, {listing(one.terms)}: ", one.evidence[0])
    return draft.reply(status=Answer.Status.ANSWERED) if found else None

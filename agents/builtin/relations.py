"""Questions that follow relations from a named entity: "Who leads the team that owns X?"."""

import re
from collections.abc import Sequence

from agents.builtin import questions
from agents.builtin.questions import Hop, Part
from agents.builtin.wording import MAX_LINES, Draft, counted, proof_of
from agents.models import Answer
from agents.runs import Reply, Run
from agents.tools.entities import EntityOut, FactOut
from agents.tools.facts import Entities, Relations
from knowledge import regions
from knowledge.vocabulary import KINDS, PREDICATES, Family

COUNTING = r"\b(?:how many|number of|count)\b"
OWNER, _LEAD = Hop(PREDICATES["OWNS"], from_subject=False), Hop(PREDICATES["LEADS"], from_subject=False)
_MAX_FANOUT = 25
_MAX_LISTED = 1000


def end_of(fact: FactOut, side: str) -> EntityOut:
    return EntityOut(id=getattr(fact, f"{side}_id"), name=getattr(fact, side), kind=getattr(fact, f"{side}_kind"))


def answer(run: Run, part: Part) -> Reply | None:
    hops, left_over = questions.hops(part)
    if not hops or not part.names or left_over or len(part.names) > 1:
        return None
    for start in part.names[0].entities:
        if reply := follow(run, part, start, hops):
            return reply
    return None


def follow(run: Run, part: Part, start: EntityOut, hops: Sequence[Hop]) -> Reply | None:
    draft, reached, is_disputed = Draft(), [start], False
    steps: list[tuple[list[FactOut], bool]] = []
    for at, hop in enumerate(hops):
        if hop.predicate.name == "LEADS" and KINDS[reached[0].kind].family != Family.PARTY:  # "the lead for X"
            owners, reached, disagree = _step(run, reached, OWNER)
            steps.append((owners, disagree))
        facts, reached, disagree = _step(run, reached[:_MAX_FANOUT], hop)
        kind = part.wanted_kind if at == len(hops) - 1 else None
        if kind in ("customer", "product", "vendor"):
            reached = [one for one in reached if one.kind == kind]
            facts = [fact for fact in facts if {fact.subject_id, fact.object_id} & {one.id for one in reached}]
        if not facts:
            return None
        steps.append((facts, disagree))
    if part.has(COUNTING):
        draft.say(f"{counted(len(reached), part.wanted_kind or reached[0].kind)}.")
    for facts, disagree in steps:
        is_disputed |= disagree
        if disagree:
            draft.say("The documents disagree.")
        draft.state(facts, every_source=disagree)
    if hops[-1].predicate.name == "OWNS" and not is_disputed:
        leads, people, _ = _step(run, [one for one in reached if one.kind == "team"], _LEAD)
        draft.state(leads)
        reached += people
    return draft.reply(reached, Answer.Status.CONFLICT if is_disputed else Answer.Status.ANSWERED)


def _step(run: Run, entities: Sequence[EntityOut], hop: Hop) -> tuple[list[FactOut], list[EntityOut], bool]:
    facts: list[FactOut] = []
    reached: dict[str, EntityOut] = {}
    disagree = False
    for entity in entities:
        related: Relations = run.call("find_related", entity=entity.id, predicate=hop.predicate.name, limit=_MAX_LISTED)
        # Where the two ends are of different kinds, the entity's kind shows which end it is.
        is_between_likes = hop.predicate.subject == hop.predicate.object and hop.predicate.name not in (
            "LEADS",
            "MEMBER_OF",
        )
        own = [f for f in related.facts if not is_between_likes or (f.subject_id == entity.id) == hop.from_subject]
        disagree |= related.disagree and any(fact.object_id == entity.id for fact in own)
        facts += own
        for fact in own:
            other = end_of(fact, "object" if fact.subject_id == entity.id else "subject")
            reached[other.id] = other
    return facts, list(reached.values()), disagree


def permitted_regions(run: Run, part: Part) -> Reply | None:
    """Where a customer's data may go, by way of its contract, a clause and an obligation."""
    customer = part.entity(Family.THING)
    asks = part.has(r"\b(?:where|regions?|countries|locations?)\b") and part.has(
        r"\b(?:allow|permit|may|can|must)|residency"
    )
    if not (customer and asks):
        return None
    reached, chain = [customer], []
    for predicate in ("BOUND_BY", "HAS_CLAUSE", "IMPOSES", "ALLOWS"):
        hop = Hop(PREDICATES[predicate], True)
        facts, reached, _ = _step(run, [*reached, customer] if predicate == "ALLOWS" else reached, hop)
        chain.append(facts)
    if not reached:
        return None
    draft = Draft()
    draft.say(f"{customer.name}'s data may be in: {', '.join(one.name for one in reached)}.", proof_of(chain[0]))
    for citation in dict.fromkeys(proof_of(chain[-1])):
        draft.quote("", citation)
    return draft.reply(reached)


def census(run: Run, part: Part) -> Reply | None:
    """Counts and lists of one kind, everywhere or in a region. They cover the whole graph, not the best passages."""
    kind = part.wanted_kind
    if kind is None and part.has(r"^how many (?:of them )?(?:are|is)\b"):
        kind = "vendor" if regions.mentioned(part.text) else None
    places = regions.mentioned(re.sub(r"\b(eu|uk|eea|uae)\b", lambda found: found.group().upper(), part.text))
    others = [mention for mention in part.names if all(one.kind != "region" for one in mention.entities)]
    shape = re.sub(
        r"\b(?:outside|not|based|located|hosted|process\w*|store\w*|total|altogether|exist|use|work with|run|them)\b",
        "",
        part.shape,
    )
    _, left_over = questions.hops(Part(part.text, shape))
    place_words = {word for place in places for name in regions.spellings(place) for word in name.lower().split()}
    if kind is None or others or set(left_over) - place_words or len(places) > 1:
        return None
    everything: Entities = run.call("find_entities", kind=kind, limit=_MAX_LISTED)
    if kind == "service" and any(one.is_described for one in everything.entities):
        everything = run.call("find_entities", kind=kind, described=True, limit=_MAX_LISTED)
    if not everything.total:
        return None
    if places:
        return _in_region(run, part, kind, places[0], everything.total)
    draft = Draft()
    draft.say(f"The documents that you can read name {counted(everything.total, kind)}.")
    for one in everything.entities[:MAX_LINES]:
        draft.say(one.name, one.evidence)
    draft.more(everything.total)
    return draft.reply(everything.entities)


def _in_region(run: Run, part: Part, kind: str, place: str, total: int) -> Reply | None:
    located: list[FactOut] = []
    for predicate in ("PROCESSES_IN", "LOCATED_IN")[:: -1 if part.has("based|located|headquarter") else 1]:
        found: list[FactOut] = run.call("find_facts", predicate=predicate, limit=_MAX_LISTED)
        if located := [fact for fact in found if fact.subject_kind == kind]:
            break
    if not located:
        return None
    is_outside = part.has(r"\b(?:outside|not)\b")
    facts = [fact for fact in located if regions.contains(place, fact.object) != is_outside]
    reached = list({fact.subject_id: end_of(fact, "subject") for fact in facts}.values())
    draft = Draft()
    verb = "is" if len(reached) == 1 else "are"
    draft.say(
        f"{counted(len(reached), kind)} {verb} {'outside' if is_outside else 'in'} {place}.",
        [] if facts else proof_of(located[:1]),
    )
    if run.calls[-1].result.truncated:
        draft.say(f"That covers only the first {_MAX_LISTED:,} locations, so there may be more.")
    elif unknown := total - len({fact.subject_id for fact in located}):
        draft.say(f"For {unknown:,} more, no region is recorded.")
    draft.state(facts)
    return draft.reply(reached)

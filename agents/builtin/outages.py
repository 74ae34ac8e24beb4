"""Questions that follow "What breaks if X goes down?", and are still about X."""

from agents.builtin import impact
from agents.builtin.questions import NAME, Part
from agents.builtin.wording import MAX_LINES, Draft, listing, proof_of
from agents.runs import Reply, Run
from agents.tools.facts import Mentioned
from agents.tools.walks import Reached
from knowledge.graph.shapes import EntityOut
from knowledge.language.negation import DENIED_VERB


def follow_up(run: Run, part: Part, failing: EntityOut) -> Reply | None:
    asked = [mention.entities[0] for mention in part.names]
    if asked and not part.has(rf"^(?:why |how )?(?:not|(?:is|are|was|would|will)(?:n't)?) (?:the )?{NAME}"):
        return None  # "What is affected by Y?" is about Y
    run.draw_on([failing])
    if not (asked or part.has(rf"{DENIED_VERB}|unaffected|\bsafe\b")):
        kind = (part.wanted_kind or "thing").replace("_", " ")
        named = Mentioned(start=0, end=0, entities=[failing], is_ambiguous=False)
        return impact.breakage(run, Part(part.text, f"which {kind}s are affected if {NAME} fails", [named]))

    reached: dict[str, Reached] = {item.id: item for item in run.call("blast_radius", entity=failing.id, limit=1000)}
    draft, others = Draft(), [entity for entity in asked if entity.id not in reached]
    for item in (reached[entity.id] for entity in asked if entity.id in reached):
        route = " → ".join(item.routes[0])
        draft.say(f"{item.name} would be affected without {failing.name}: {route}.", proof_of(item.proof))
    if not asked:
        everyone = run.call("find_entities", kind=part.wanted_kind or "customer", limit=1000).entities
        others = [entity for entity in everyone if entity.id not in (failing.id, *reached)][:MAX_LINES]
    if others:
        names = listing(entity.name for entity in others)
        draft.say(f"No document that you can read ties {names} to {failing.name}. That is not proof that nothing does.")
    elif not asked:
        draft.say(f"None: all would be affected without {failing.name}.")
    return draft.reply(asked or others)

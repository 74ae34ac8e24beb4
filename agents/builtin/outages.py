"""Questions that follow "What breaks if X goes down?", and are still about X."""

from agents.builtin import impact
from agents.builtin.questions import NAME, Part
from agents.builtin.wording import MAX_LINES, Draft, listing, proof_of
from agents.runs import Reply, Run
from agents.shapes import EntityOut
from agents.tools.facts import Mentioned
from agents.tools.walks import Reached


def follow_up(run: Run, part: Part, failing: EntityOut) -> Reply | None:
    asked = [mention.entities[0] for mention in part.names]
    if asked and not part.has(rf"^(?:why |how )?(?:not|(?:is|are|was|would|will)(?:n't)?) (?:the )?{NAME}"):
        return None  # "What is affected by Y?" is about Y
    run.draw_on([failing])
    if not (asked or part.has(r"\bnot\b|n't\b|unaffected|\bsafe\b")):
        kind = (part.wanted_kind or "thing").replace("_", " ")
        named = Mentioned(start=0, end=0, entities=[failing], is_ambiguous=False)
        return impact.breakage(run, Part(part.text, f"which {kind}s are affected if {NAME} fails", [named]))

    reached: dict[str, Reached] = {one.id: one for one in run.call("blast_radius", entity=failing.id, limit=1000)}
    draft, others = Draft(), [one for one in asked if one.id not in reached]
    for one in (reached[one.id] for one in asked if one.id in reached):
        draft.say(
            f"{one.name} would be affected without {failing.name}: {' → '.join(one.routes[0])}.", proof_of(one.proof)
        )
    if not asked:
        everyone = run.call("find_entities", kind=part.wanted_kind or "customer", limit=1000).entities
        others = [one for one in everyone if one.id not in (failing.id, *reached)][:MAX_LINES]
    if others:
        names = listing(one.name for one in others)
        draft.say(f"No document that you can read ties {names} to {failing.name}. That is not proof that nothing does.")
    elif not asked:
        draft.say(f"None: all would be affected without {failing.name}.")
    return draft.reply(asked or others)

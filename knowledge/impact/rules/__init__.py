"""Rules: pure functions from facts to a verdict for each customer. Missing data is unknown, never safe."""

from knowledge.impact.rules import notice, residency, retirement, unread  # noqa: F401 - they declare their rules
from knowledge.impact.rules.registry import RULES, Finding, Focus, Outcome, Rule
from knowledge.impact.rules.world import World, world

__all__ = ["RULES", "Finding", "Focus", "Outcome", "Rule", "World", "world"]

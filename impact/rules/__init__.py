"""Rules: pure functions from facts to a verdict for each customer. Missing data is unknown, never safe."""

from impact.rules import (
    notice,  # noqa: F401 - they declare their rules
    residency,  # noqa: F401 - they declare their rules
    retirement,  # noqa: F401 - they declare their rules
    unread,  # noqa: F401 - they declare their rules
)
from impact.rules.loading import world
from impact.rules.premises import World
from impact.rules.registry import RULES, Finding, Focus, Outcome, Rule

__all__ = ["RULES", "Finding", "Focus", "Outcome", "Rule", "World", "world"]

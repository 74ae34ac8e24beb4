"""Every tool, declared once. Planners and the API reach them only through `invoke`."""

from agents.tools import activity, curation, cypher, facts, governance, memory, outside, search, walks  # noqa: F401 - they declare their tools
from agents.tools.registry import TOOLS, Call, Effect, Grounds, Result, Tool, available, invoke

__all__ = ["TOOLS", "Call", "Effect", "Grounds", "Result", "Tool", "available", "invoke"]

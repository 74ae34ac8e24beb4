"""Every tool, declared once. Planners and the API reach them only through `invoke`."""

from agents.tools import search  # noqa: F401 - declares its tools
from agents.tools.registry import TOOLS, Call, Effect, Result, Tool, available, invoke

__all__ = ["TOOLS", "Call", "Effect", "Result", "Tool", "available", "invoke"]

"""One planner's work on one question."""

from dataclasses import dataclass, field
from typing import Any

from agents.models import Answer
from agents.tools import Call, invoke
from agents.tools.entities import EntityOut
from knowledge.evidence import Citation
from tenants.scope import Scope


@dataclass
class Reply:
    status: Answer.Status
    text: str
    citations: list[Citation] = field(default_factory=list)
    entities: list[EntityOut] = field(default_factory=list)
    about: list[EntityOut] = field(default_factory=list)  # what else a following "it" may mean


@dataclass
class Run:
    """Planners call tools through a run, which keeps the trace and stamps the sources."""

    scope: Scope
    calls: list[Call] = field(default_factory=list)
    inherited: set[int] = field(default_factory=set)  # the sources of what it was told at the start

    def call(self, tool: str, /, **arguments: Any) -> Any:
        self.calls.append(invoke(self.scope, tool, arguments))
        return self.calls[-1].result.data

    @property
    def sources(self) -> set[int]:
        return self.inherited | {source for call in self.calls for source in call.sources}

    @property
    def notices(self) -> list[str]:
        return list(dict.fromkeys(notice for call in self.calls for notice in call.result.notices))

    def trace(self) -> list[dict[str, Any]]:
        return [
            {
                "tool": call.tool,
                "arguments": call.arguments,
                "cypher": [query.text for query in call.queries],
                "evidence": len(call.result.evidence),
                "milliseconds": call.milliseconds,
            }
            for call in self.calls
        ]

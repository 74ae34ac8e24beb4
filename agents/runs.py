"""One run of the team on one goal: its tool calls, its hand-offs and the trace that people see."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any

from django.utils import timezone

from agents import activity, tasks
from agents.activity import AgentRun, ToolCall
from agents.changes import told
from agents.models import Answer
from agents.shapes import EntityOut, FactOut, touched
from agents.tasks import Task
from agents.tools import TOOLS, Call, Grounds, Result, invoke
from agents.tools.outside import Outcome
from infra.ids import new_id
from infra.text import shorten
from knowledge import records
from knowledge.evidence import Citation
from knowledge.graph.directory import directory
from knowledge.schema import View, open_graph
from tenants.scope import Scope

BUILT_IN = "built-in"
DRAFTED = "I drafted what you asked for."
_MAX_TOUCHED = 200  # entities and facts that one step lists
_MAX_GROUNDS = 20
_HAND_OFF_SECONDS = 600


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
    goal: str = ""
    id: str = field(default_factory=new_id)
    conversation: str = ""
    inherited: set[int] = field(default_factory=set)  # the sources of what it was told at the start
    # Called around each step of a run that others are watching. It saves the trace, and raises if the run must stop.
    checkpoint: Callable[["Run"], None] | None = None

    as_of: datetime | None = None  # given to every tool that takes it
    started_at: datetime = field(default_factory=timezone.now)
    previous: str = ""  # the last question in its conversation
    planner: str = BUILT_IN
    agent: str = "orchestrator"
    tokens: int = 0
    calls: list[Call] = field(default_factory=list)
    trace: list[dict[str, Any]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    _finished: list[str] = field(default_factory=list)

    def call(self, tool: str, /, **arguments: Any) -> Any:
        return self.call_on((), tool, arguments).result.data

    def call_on(self, citations: tuple[Citation, ...], tool: str, arguments: dict[str, Any]) -> Call:
        """`citations` are what the call rests on, for tools that keep their grounds."""
        by_model = self.planner != BUILT_IN
        grounds = Grounds(self.id, self.conversation, frozenset(self.sources), citations[:_MAX_GROUNDS], by_model)
        if tool in TOOLS and TOOLS[tool].takes_grounds and not self.as_of:
            text = "\n".join(_texts(arguments))
            via = tuple(told.recalled(text, self.results))
            grounds = replace(grounds, basis=told.basis(self.view, text, citations, self.results), via=via)
        return self._call(tool, arguments, grounds)

    def call_on_own_words(self, tool: str, /, **arguments: Any) -> Any:
        """For arguments that the person typed, which draw on nothing that the run has seen."""
        return self._call(tool, arguments, Grounds(self.id, self.conversation)).result.data

    def _call(self, tool: str, arguments: dict[str, Any], grounds: Grounds) -> Call:
        if self.checkpoint:
            self.checkpoint(self)
        if self.as_of and tool in TOOLS and "as_of" in TOOLS[tool].arguments.model_fields:
            arguments = arguments | {"as_of": self.as_of.isoformat()}
        self.calls.append(call := invoke(self.scope, tool, arguments, grounds))
        shown = list(islice(touched(call.result.data), _MAX_TOUCHED))
        self.step(
            "recall" if tool == "recall" else "tool",
            tool=tool,
            arguments=call.arguments,
            cypher=[query.text for query in call.queries],
            evidence=len(call.result.evidence),
            milliseconds=call.milliseconds,
            nodes=list({node["id"]: node for one in shown for node in _nodes(one)}.values()),
            edges=list({one.id: _edge(one) for one in shown if isinstance(one, FactOut)}.values()),
        )
        if isinstance(outcome := call.result.data, Outcome) and outcome.approval:
            self.step("approval", approval=outcome.approval, tool=outcome.tool)
        return call

    def draw_on(self, entities: Iterable[EntityOut]) -> None:
        """For names that it takes from earlier in its conversation, rather than from a tool."""
        known = directory(self.view)
        self.inherited |= {entity.named_by for one in entities if (entity := known.get(one.id))}

    def step(self, type: str, **details: Any) -> None:
        self.trace.append({"type": type, "agent": self.agent, **details})
        if self.checkpoint:
            self.checkpoint(self)

    def remark(self, text: str) -> None:
        """Something that the reader should know about how the answer came about."""
        self.remarks.append(text)
        self.step("notice", text=text)

    @contextmanager
    def handing_off(self, agent: str, brief: str) -> Iterator[None]:
        """The task is made and claimed in one write, since the agent that takes it runs here."""
        task = Task(agent=agent, brief=shorten(brief, 500), key=self.id, owner=self.scope.reader)
        task = task.model_copy(update={"sources": sorted(self.sources), **tasks.lease(_HAND_OFF_SECONDS)})
        records.add(self.view, [task])
        previous = self.agent
        try:
            self.step("handoff", to=agent, task=task.id, brief=task.brief)
            self.agent = agent
            yield
        except Exception:
            tasks.finish(self.view, task, tasks.State.FAILED)
            raise
        finally:
            self.agent = previous
        self._finished.append(task.holder)

    @cached_property
    def view(self) -> View:
        """For the run's own records. Tools open theirs, with the scope as it stands then."""
        return open_graph(self.scope)

    @property
    def results(self) -> list[Result[Any]]:
        return [call.result for call in self.calls]

    @property
    def sources(self) -> set[int]:
        return self.inherited.union(*(call.sources for call in self.calls))

    @property
    def approvals(self) -> dict[str, str]:
        """The tool of each that it has asked for, also before it was interrupted."""
        return {step["approval"]: step["tool"] for step in self.trace if step["type"] == "approval"}

    @property
    def notices(self) -> list[str]:
        return list(dict.fromkeys([*(notice for call in self.calls for notice in call.result.notices), *self.remarks]))

    def save(self, state: str, *, key: str | None = None) -> None:
        shared: dict[str, Any] = {"owner": self.scope.reader, "sources": sorted(self.sources)}
        run = AgentRun(
            id=self.id,
            key=key or self.conversation or None,
            state=state,
            goal=shorten(self.goal, 200),
            actor=self.scope.actor,
            planner=self.planner,
            tokens=self.tokens,
            **shared,
        )
        calls = [
            ToolCall(
                key=self.id,
                agent=step["agent"],
                tool=step["tool"],
                milliseconds=step["milliseconds"],
                about=[node["id"] for node in step["nodes"]],
                **shared,
            )
            for step in self.trace
            if "nodes" in step
        ]
        activity.save(self.view, run, calls, self._finished)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        yield from (text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item))
    else:
        yield str(value)


def _nodes(one: EntityOut | FactOut) -> list[dict[str, str]]:
    if isinstance(one, EntityOut):
        return [{"id": one.id, "name": one.name, "kind": one.kind}]
    return [
        {"id": one.subject_id, "name": one.subject, "kind": one.subject_kind},
        {"id": one.object_id, "name": one.object, "kind": one.object_kind},
    ]


def _edge(fact: FactOut) -> dict[str, str]:
    return {"id": fact.id, "source": fact.subject_id, "predicate": fact.predicate, "target": fact.object_id}

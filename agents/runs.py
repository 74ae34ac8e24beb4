"""One run of the team on one goal: its tool calls, its hand-offs and the trace that people see."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any

from django.utils import timezone

from agents import activity, answer_basis, team
from agents.exhibits import Exhibit
from agents.models import AgentRun, Answer, Conversation, ToolCall
from agents.tools import TOOLS, Call, Effect, Grounds, Result, invoke
from agents.tools.outside import Outcome
from impact.models import Task, TaskState
from infra.ids import new_id
from infra.text import shorten
from knowledge.evidence import Citation
from knowledge.graph.directory import directory
from knowledge.graph.shapes import EntityOut, FactOut, touched
from knowledge.schema import TenantGraph, open_graph
from tenants.scope import Scope

BUILT_IN = "built-in"
DRAFTED = "I drafted what you asked for."
_MAX_TOUCHED = 200  # entities and facts that one step lists
_MAX_GROUNDS = 20


@dataclass
class Reply:
    status: Answer.Status
    text: str
    citations: list[Citation] = field(default_factory=list)
    entities: list[EntityOut] = field(default_factory=list)
    about: list[EntityOut] = field(default_factory=list)  # what else a following "it" may mean
    exhibits: list[Exhibit] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)  # the parts of its text that tell how it was worked out
    is_loose: bool = False
    probability: float | None = None

    @property
    def confidence(self) -> Answer.Confidence | None:
        if self.status != Answer.Status.ANSWERED:
            return None
        return Answer.Confidence.LOOSE if self.is_loose else Answer.Confidence.DIRECT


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
    within: frozenset[int] | None = None  # the documents that its question is narrowed to
    started_at: datetime = field(default_factory=timezone.now)
    previous: str = ""  # the last question in its conversation
    keeps_drafts: bool = False
    planner: str = BUILT_IN
    agent: str = "orchestrator"
    tokens: int = 0
    calls: list[Call] = field(default_factory=list)
    was_refused: bool = False  # for something about the asker, such as their role
    trace: list[dict[str, Any]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    hand_offs: list[Task] = field(default_factory=list)

    def call(self, tool: str, /, **arguments: Any) -> Any:
        return self.call_on((), tool, arguments).result.data

    def call_on(self, citations: tuple[Citation, ...], tool: str, arguments: dict[str, Any]) -> Call:
        """Call a tool. `citations` are what the call rests on, for tools that keep their grounds."""
        by_model = self.planner != BUILT_IN
        grounds = Grounds(self.id, self.conversation, frozenset(self.sources), citations[:_MAX_GROUNDS], by_model)
        grounds = replace(grounds, keeps_drafts=self.keeps_drafts)
        if tool in TOOLS and TOOLS[tool].takes_grounds and not self.as_of:
            text = "\n".join(_texts(arguments))
            via = tuple(answer_basis.recalled(text, self.results))
            grounds = replace(grounds, basis=answer_basis.basis(self.view, text, citations, self.results), via=via)
        return self._call(tool, arguments, grounds)

    def call_on_own_words(self, tool: str, /, **arguments: Any) -> Any:
        """Call a tool with arguments that the person typed, which draw on nothing that the run has seen."""
        return self._call(tool, arguments, Grounds(self.id, self.conversation)).result.data

    def _call(self, tool: str, arguments: dict[str, Any], grounds: Grounds) -> Call:
        if self.checkpoint:
            self.checkpoint(self)
        if self.as_of and tool in TOOLS and "as_of" in TOOLS[tool].arguments.model_fields:
            arguments = arguments | {"as_of": self.as_of.isoformat()}
        is_narrowed = self.within is not None and tool in TOOLS and TOOLS[tool].effect == Effect.READ
        scope = self.scope.narrowed(self.within or ()) if is_narrowed else self.scope
        self.calls.append(call := invoke(scope, tool, arguments, grounds))
        if is_narrowed:  # a list from a few documents says nothing of what the others add to it
            call.result.slots = []
        shown = list(islice(touched(call.result.data), _MAX_TOUCHED))
        self.step(
            "recall" if tool == "recall" else "tool",
            tool=tool,
            arguments=call.arguments,
            cypher=[query.text for query in call.queries],
            evidence=len(call.result.evidence),
            milliseconds=call.milliseconds,
            nodes=list({node["id"]: node for item in shown for node in _nodes(item)}.values()),
            edges=list({item.id: _edge(item) for item in shown if isinstance(item, FactOut)}.values()),
        )
        if isinstance(outcome := call.result.data, Outcome) and outcome.approval:
            self.step("approval", approval=outcome.approval, tool=outcome.tool)
        return call

    def draw_on(self, entities: Iterable[EntityOut]) -> None:
        """Add the sources of names that come from earlier in the conversation, rather than from a tool."""
        known = directory(self.view)
        self.inherited |= {entity.named_by for shown in entities if (entity := known.get(shown.id))}

    def step(self, type: str, **details: Any) -> None:
        self.trace.append({"type": type, "agent": self.agent, **details})
        if self.checkpoint:
            self.checkpoint(self)

    def remark(self, text: str) -> None:
        """Tell the reader something about how the answer came about."""
        self.remarks.append(text)
        self.step("notice", text=text)

    @contextmanager
    def handing_off(self, agent: str, brief: str) -> Iterator[None]:
        """The agent that takes the task runs here, so the task is only a record. It is saved with the run."""
        task = Task(organization=self.scope.organization, owner=self.scope.member, run_uid=self.id, agent=agent)
        task.brief, task.sources, task.state = shorten(brief, 500), sorted(self.sources), TaskState.FAILED
        self.hand_offs.append(task)
        previous = self.agent
        try:
            self.step("handoff", to=agent, task=task.uid, brief=task.brief)
            self.agent = agent
            yield
        finally:
            self.agent = previous
        task.state = TaskState.DONE

    @cached_property
    def view(self) -> TenantGraph:
        """The graph for the run's own use. Each tool opens its own, with the scope as it stands then."""
        return open_graph(self.scope)

    @property
    def results(self) -> list[Result[Any]]:
        return [call.result for call in self.calls]

    @property
    def sources(self) -> set[int]:
        return self.inherited.union(*(call.sources for call in self.calls))

    @property
    def is_personal(self) -> bool:
        """Whether another member who read the same documents could have been told something else."""
        memories = (memory for call in self.calls if call.tool == "recall" for memory in call.result.data)
        others = {call.tool for call in self.calls} - {"recall", *team.OF_DOCUMENTS_ALONE}
        return bool(self.was_refused or others) or not all(memory.shared for memory in memories)

    @property
    def approvals(self) -> dict[str, str]:
        """Maps each approval that the run has asked for, even before an interruption, to its tool."""
        return {step["approval"]: step["tool"] for step in self.trace if step["type"] == "approval"}

    @property
    def notices(self) -> list[str]:
        return list(dict.fromkeys([*(notice for call in self.calls for notice in call.result.notices), *self.remarks]))

    def save(self, state: str, conversation: Conversation) -> None:
        """Save the run with its calls and hand-offs. Call it in a transaction."""
        run = AgentRun(uid=self.id, conversation=conversation, state=state, sources=sorted(self.sources))
        run.goal, run.actor = shorten(self.goal, 200), self.scope.actor
        run.planner, run.tokens = self.planner, self.tokens
        calls = [
            ToolCall(
                **{name: step[name] for name in ("agent", "tool", "milliseconds")},
                about=[node["id"] for node in step["nodes"]],
            )
            for step in self.trace
            if "nodes" in step
        ]
        activity.save(self.scope, run, calls, self.hand_offs)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        yield from (text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item))
    else:
        yield str(value)


def _nodes(item: EntityOut | FactOut) -> list[dict[str, str]]:
    if isinstance(item, EntityOut):
        return [{"id": item.id, "name": item.name, "kind": item.kind}]
    return [
        {"id": item.subject_id, "name": item.subject, "kind": item.subject_kind},
        {"id": item.object_id, "name": item.object, "kind": item.object_kind},
    ]


def _edge(fact: FactOut) -> dict[str, str]:
    return {"id": fact.id, "source": fact.subject_id, "predicate": fact.predicate, "target": fact.object_id}

"""Declaring tools, and the one way to call them."""

import inspect
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Generic, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from impact.reliance.basis import Basis, HeldResult, Slot
from infra import timings
from infra.cypher import Query, recording
from infra.errors import Invalid, NotFound
from infra.text import require_storable, shorten
from knowledge import read_consistency
from knowledge.evidence import Citation
from tenants.models import Role
from tenants.scope import Scope

T = TypeVar("T")
U = TypeVar("U")
Function = TypeVar("Function", bound=Callable[..., "Result[Any]"])

_READ_ATTEMPTS = 3


class Effect(StrEnum):
    READ = "read"
    WRITE = "write"  # changes this organisation's own records
    OUTSIDE = "outside"  # reaches another service; whatever is not known to be a read there waits for approval


@dataclass(frozen=True)
class Grounds:
    """What the caller has seen so far. The runtime hands it to tools that ask for it; it is never an argument."""

    run: str = ""
    conversation: str = ""
    sources: frozenset[int] = frozenset()
    citations: tuple[Citation, ...] = ()
    by_model: bool = False
    basis: Basis = Basis()  # noqa: RUF009 - it is frozen
    via: tuple[str, ...] = ()  # the memories that it repeats
    keeps_drafts: bool = False  # the asker reads an outside write before any admin is asked


class Result(BaseModel, Generic[T]):
    data: T
    evidence: list[Citation] = Field(default_factory=list)
    truncated: bool = False
    notices: list[str] = Field(default_factory=list, description="What limited this call, such as a missing model.")
    # Resources that the data draws on beyond its evidence. Whatever repeats the data is as private as they are.
    sources: set[int] = Field(default_factory=set, exclude=True)
    # The lists that it read. Whatever repeats one is wrong once it grows.
    slots: list[Slot] = Field(default_factory=list, exclude=True)
    # What it computed. Whatever repeats that is wrong once the result differs, and not when one of its rows does.
    computed: HeldResult | None = Field(default=None, exclude=True)
    is_all_relied_on: bool = Field(default=False, exclude=True)  # a proof, whose every step counts
    is_history: bool = Field(default=False, exclude=True)  # its evidence tells what was, and is not relied on

    def holding(self, data: U) -> "Result[U]":
        """Return a Result with other data and the same evidence."""
        return Result(data=data, **{name: value for name, value in self if name != "data"})


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    role: Role
    effect: Effect
    for_people: bool  # never offered to a model, here or over MCP
    arguments: type[BaseModel]
    returns: type[Result[Any]]
    function: Callable[..., Result[Any]]
    takes_grounds: bool

    @property
    def arguments_schema(self) -> dict[str, Any]:
        return self.arguments.model_json_schema()


TOOLS: dict[str, Tool] = {}


def tool(
    *, role: Role = Role.VIEWER, effect: Effect = Effect.READ, for_people: bool = False
) -> Callable[[Function], Function]:
    """Declare `name(scope, *, arguments) -> Result[...]`. Its schemas come from its types."""

    def declare(function: Function) -> Function:
        hints = get_type_hints(function, include_extras=True)
        _, *parameters = inspect.signature(function).parameters.values()
        fields: dict[str, Any] = {
            p.name: (hints[p.name], ... if p.default is p.empty else p.default) for p in parameters
        }
        takes_grounds = fields.pop("grounds", None) is not None
        name = function.__name__
        config = ConfigDict(extra="forbid", allow_inf_nan=False)
        arguments = create_model(f"{name.title().replace('_', '')}Arguments", __config__=config, **fields)
        description = " ".join((function.__doc__ or "").split())
        TOOLS[name] = Tool(
            name, description, role, effect, for_people, arguments, hints["return"], function, takes_grounds
        )
        return function

    return declare


writes = tool(role=Role.MEMBER, effect=Effect.WRITE)
by_a_person = tool(role=Role.MEMBER, effect=Effect.WRITE, for_people=True)


@dataclass(frozen=True)
class Call:
    """One finished call, as a trace shows it."""

    tool: str
    arguments: dict[str, Any]
    result: Result[Any]
    queries: list[Query]
    milliseconds: float

    @property
    def sources(self) -> set[int]:
        return self.result.sources | {citation.source for citation in self.result.evidence}


def available(scope: Scope) -> list[Tool]:
    usable = (declared for declared in TOOLS.values() if scope.allows(declared.role))
    return [declared for declared in usable if declared.effect == Effect.READ or not scope.read_only]


def invoke(scope: Scope, name: str, arguments: Mapping[str, Any], grounds: Grounds | None = None) -> Call:
    if name not in TOOLS:
        raise NotFound(f"There is no tool named {shorten(name, 60)!r}. The tools are: {', '.join(sorted(TOOLS))}.")
    declared = TOOLS[name]
    authorise = scope.require if declared.effect == Effect.READ else scope.require_write
    authorise(declared.role, f"use {name}")
    require_storable(arguments, "arguments")
    try:
        valid = declared.arguments.model_validate(arguments)
    except ValidationError as error:
        faults = error.errors()[:5]
        problems = (f"{'.'.join(map(str, fault['loc'])) or 'arguments'}: {fault['msg']}" for fault in faults)
        raise Invalid(f"Bad arguments for {name}. {'; '.join(problems)}.") from None
    given = dict(valid) | ({"grounds": grounds or Grounds()} if declared.takes_grounds else {})
    started = time.perf_counter()
    with timings.TOOLS.labels(name).time():
        result, queries = _run(declared, scope, given)
    elapsed = round((time.perf_counter() - started) * 1000, 1)
    return Call(name, valid.model_dump(mode="json", exclude_unset=True), result, queries, elapsed)


def _run(declared: Tool, scope: Scope, arguments: Mapping[str, Any]) -> tuple[Result[Any], list[Query]]:
    """Run a tool. Repeat a read if a document was replaced during it, as it may have seen neither version."""
    for _ in range(_READ_ATTEMPTS):
        started = time.perf_counter()
        with recording() as queries:
            result = declared.function(scope, **arguments)
        if not (declared.effect == Effect.READ and queries and read_consistency.was_disturbed(scope, since=started)):
            return result, queries
    result.notices.append(read_consistency.UNSTEADY)
    return result, queries

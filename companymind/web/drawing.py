"""Entities and facts in the form that the graph's canvas takes."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from knowledge.graph.directory import Entity
from knowledge.graph.facts import Fact
from knowledge.vocabulary import PREDICATES


@dataclass
class Drawing:
    nodes: dict[str, dict[str, Any]] = field(default_factory=dict)
    edges: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, facts: Iterable[Fact], centre: Entity | None = None) -> "Drawing":
        drawing = cls()
        if centre:
            drawing.node(centre.id, centre.name, centre.kind, centre=True)
        for fact in facts:
            for end in (fact.subject, fact.object):
                drawing.node(end.id, end.name, end.kind)
            drawing.edge(fact.id, fact.subject.id, fact.predicate, fact.object.id)
        return drawing

    def node(self, id: str, name: str, kind: str, **marks: Any) -> None:
        self.nodes.setdefault(id, {"id": id, "name": name, "kind": kind}).update(marks)

    def edge(self, id: str, source: str, predicate: str, target: str, **marks: Any) -> None:
        label = PREDICATES[predicate].reads if predicate in PREDICATES else predicate
        self.edges.setdefault(id, {"id": id, "source": source, "target": target, "label": label}).update(marks)

    def __bool__(self) -> bool:
        return bool(self.nodes)

    def __str__(self) -> str:
        return json.dumps({"nodes": list(self.nodes.values()), "edges": list(self.edges.values())})

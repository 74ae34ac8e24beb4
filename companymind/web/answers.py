"""An answer as the page shows it: lines with numbered citations, and the part of the graph that it walked."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from agents import gaps
from agents.corrections import opening_text
from agents.exhibits import Exhibit, Highlight
from agents.marks import Mark, marks_of, pieces_of
from agents.models import Answer
from companymind.web.drawing import Drawing

_MAX_NODES = 45


class Line(NamedTuple):
    is_item: bool
    pieces: list[str | Mark]


class Panel(NamedTuple):
    exhibit: Exhibit
    quotes: list[tuple[Highlight, Mark]]


@dataclass
class Shown:
    answer: Answer
    approvals: list[Any]
    is_retracted: bool
    is_sent: bool  # to the admins, as a gap

    @property
    def text(self) -> str:
        """Without the corrections that open it, which the page sets apart."""
        return self.answer.text.removeprefix(opening_text(self.answer.corrections))

    @cached_property
    def marks(self) -> list[Mark]:
        return marks_of(self.answer)

    @property
    def blocks(self) -> list[Line | Panel]:
        """The text, with each exhibit in the place of the words that it stands for."""
        rest, blocks = self.text, list[Line | Panel]()
        by_place = {(mark.citation.document_id, mark.citation.start): mark for mark in self.marks}
        for exhibit in self.answer.exhibits:
            before, _, rest = rest.partition(exhibit.text)
            quotes = [(quote, by_place[exhibit.document_id, quote.start]) for quote in exhibit.quotes]
            blocks += [*self._lines(before), Panel(exhibit, quotes)]
        return [*blocks, *self._lines(rest)]

    @property
    def may_be_sent(self) -> bool:
        return gaps.is_wanting(self.answer)

    def _lines(self, written: str) -> list[Line]:
        lines = filter(str.strip, written.splitlines())
        return [Line(text.startswith("- "), pieces_of(text.removeprefix("- "), self.marks)) for text in lines]

    @cached_property
    def drawing(self) -> Drawing:
        """What the tools touched. The path, which is lit, is the part whose names the answer gives."""
        steps = [step for step in self.answer.trace if "nodes" in step]
        nodes = {node["id"]: node for step in steps for node in step["nodes"]}
        said = f"{self.answer.question}\n{self.text}".casefold()
        asked = {node["id"] for step in steps if step["tool"] == "link_entities" for node in step["nodes"]}
        named = {
            id
            for id, node in nodes.items()
            if re.search(rf"(?<![\w-]){re.escape(node['name'].casefold())}(?![\w-])", said)
        }
        drawing = Drawing()
        for id in sorted(nodes, key=lambda id: (id not in asked, id not in named))[:_MAX_NODES]:
            drawing.node(**nodes[id], lit=id in named, centre=id in asked and id in named)
        for edge in (edge for step in steps for edge in step["edges"]):
            if (ends := {edge["source"], edge["target"]}) <= drawing.nodes.keys():
                drawing.edge(edge["id"], edge["source"], edge["predicate"], edge["target"], lit=ends <= named)
        return drawing if drawing.edges else Drawing()

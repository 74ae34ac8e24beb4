"""Repetitive texts made from a pattern itself: a way into one of its repeats, a part said many times, a dead end."""

import random
from collections.abc import Iterator
from re import _constants as op
from typing import NamedTuple

from tests.patterns.trees import REPEATS, Node, Tree, children, descendants, is_character, is_unbounded

_COMMON = " aA1.-,\n"
_RARE = "_/:(\t'é中!"
_MOST_TURNS = 8


class Repetition(NamedTuple):
    start: str
    part: str
    end: str

    def text(self, times: int) -> str:
        return self.start + self.part * times + self.end


class Inputs:
    def __init__(self, tree: Tree, seed: int) -> None:
        self._tree, self._random = tree, random.Random(seed)
        self._alphabet = list(dict.fromkeys([*_COMMON, *_RARE, *sorted(_named_characters(tree.nodes))]))
        self._fitting: dict[str, list[str]] = {}
        self._favourite = ""  # taken wherever it fits, since trouble starts where two parts accept the same text

    def __iter__(self) -> Iterator[Repetition]:
        return iter(dict.fromkeys(made for route in _routes(self._tree.nodes) for made in self._along(route)))

    def _along(self, route: list[Node]) -> Iterator[Repetition]:
        *before, repeat = route
        body = repeat[1][2]
        classes = [node for node in descendants(body) if is_character(node)]
        fitting = list(dict.fromkeys(letter for node in classes for letter in self._letters(node)))
        common, rare = [c for c in fitting if c in _COMMON], [c for c in fitting if c not in _COMMON]
        stop = next((letter for letter in self._alphabet if letter not in fitting), "")
        earlier = [at for at, node in enumerate(before) if any(map(is_unbounded, descendants([node])))]
        ends = ["\0z!", "z\0", "\n\0z!", f"{stop}\0z!"]  # one of them should make the match fail at last
        favourites = common + self._random.sample(rare, min(len(rare), 3))
        choices = sum(len(children(node)) for node in descendants(route) if node[0] is op.BRANCH)
        for turn in range(max(len(favourites), min(2 + choices, _MOST_TURNS))):
            self._favourite = favourites[turn % len(favourites)]
            pieces = [self._sample([node]) for node in before]
            way_in, once = "".join(pieces), self._sample(body)
            self._favourite = self._random.choice(common or fitting)
            other = self._sample(body)
            yield from (Repetition(way_in, once, end) for end in ends)
            yield Repetition(way_in, other + once, self._random.choice(ends))
            # The way in is repeated too: a search starts again in each copy, and so does an earlier repeat.
            for at in [0, *self._random.sample(earlier, min(len(earlier), 2))]:
                start, again = "".join(pieces[:at]), "".join(pieces[at:])
                for joint in (once, f"{once} ", self._random.choice([" ", "-", other + once, once + other])):
                    yield Repetition(start, again + joint, self._random.choice(ends))

    def _sample(self, nodes: list[Node]) -> str:
        text = ""
        for node in nodes:
            kind, argument = node
            if is_character(node):
                letters = self._letters(node)
                text += self._favourite if self._favourite in letters else self._random.choice(letters[:4])
            elif kind in REPEATS:
                text += "".join(self._sample(argument[2]) for _ in range(argument[0] or self._random.randrange(2)))
            elif kind in (op.BRANCH, op.ATOMIC_GROUP):
                text += self._sample(self._random.choice(children(node)))
            elif kind is op.ASSERT and self._random.randrange(2):  # what it looks for may or may not be there anyway
                text += self._sample(argument[1])
        return text

    def _letters(self, node: Node) -> list[str]:
        if node[0] is op.LITERAL:
            return [chr(node[1])]
        if (key := repr(node)) not in self._fitting:
            self._fitting[key] = list(filter(self._tree.compiled([node]).match, self._alphabet)) or ["?"]
        return self._fitting[key]


def _routes(nodes: list[Node]) -> Iterator[list[Node]]:
    """For each repeat without a bound: the nodes that a match passes on its way there, and then the repeat."""
    nodes = list(nodes)
    for at, node in enumerate(nodes):
        if is_unbounded(node):
            yield nodes[: at + 1]
        for inner in children(node):
            yield from (nodes[:at] + route for route in _routes(inner))


def _named_characters(nodes: list[Node]) -> set[str]:
    """The signs that the pattern spells out, and the members of its classes."""
    named = set()
    for kind, argument in descendants(nodes):
        while kind is op.SUBPATTERN:
            kind, argument = argument[3][0]
        if kind in (op.LITERAL, op.NOT_LITERAL) and not chr(argument).isalpha():
            named.add(chr(argument))
        for member, value in argument if kind is op.IN else ():
            if member in (op.LITERAL, op.RANGE):
                named.add(chr(value if member is op.LITERAL else value[0]))
    return named

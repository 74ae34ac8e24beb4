"""A pattern as the tree that `re` parses it into."""

import re
from collections.abc import Iterator
from re import _compiler, _parser
from re import _constants as op

REPEATS = (op.MAX_REPEAT, op.MIN_REPEAT, op.POSSESSIVE_REPEAT)
CHARACTERS = (op.LITERAL, op.NOT_LITERAL, op.IN, op.ANY)
_SLACK = 6

Node = tuple  # an operator of `re._constants`, and its argument


class Tree:
    """Bounds are cut to a few repetitions, so that a short text is enough to tell `{0,200}` from `*`."""

    def __init__(self, pattern: re.Pattern) -> None:
        text = pattern.pattern
        parsed = _parser.parse(text.decode("latin-1") if isinstance(text, bytes) else text, _flags(pattern))
        self._state = parsed.state
        self._groups: dict[int, list[Node]] = {}
        self.nodes = self._simplified(parsed, ())

    def compiled(self, nodes: list[Node]) -> re.Pattern:
        return _compiler.compile(self._sequence(nodes), self._state.flags)

    def _sequence(self, nodes: list[Node]) -> _parser.SubPattern:
        return _parser.SubPattern(self._state, list(nodes))

    def _simplified(self, nodes: list[Node], flags: tuple) -> _parser.SubPattern:
        """Groups are dissolved, and the flags that a group sets go to each character in it."""
        simple = []
        for kind, argument in nodes:
            if kind is op.SUBPATTERN:
                group, added, removed, inner = argument
                self._groups[group] = inner
                simple += self._simplified(inner, (*flags, (added, removed)) if added or removed else flags)
            elif kind in REPEATS:
                least, most, inner = argument
                most = most if most is op.MAXREPEAT else min(most, least + _SLACK)
                simple.append((kind, (least, most, self._simplified(inner, flags))))
            elif kind is op.BRANCH:
                simple.append((kind, (None, [self._simplified(inner, flags) for inner in argument[1]])))
            elif kind in (op.ASSERT, op.ASSERT_NOT):
                simple.append((kind, (argument[0], self._simplified(argument[1], flags))))
            elif kind is op.ATOMIC_GROUP:
                simple.append((kind, self._simplified(argument, flags)))
            elif kind is op.GROUPREF:  # taken as anything that its group could match
                simple += self._simplified(self._groups[argument], flags)
            else:
                node = (kind, argument)
                for added, removed in reversed(flags):
                    node = (op.SUBPATTERN, (None, added, removed, self._sequence([node])))
                simple.append(node)
        return self._sequence(simple)


def _flags(pattern: re.Pattern) -> int:
    return pattern.flags | (re.ASCII if isinstance(pattern.pattern, bytes) else 0)


def is_character(node: Node) -> bool:
    kind, argument = node
    return is_character(argument[3][0]) if kind is op.SUBPATTERN else kind in CHARACTERS


def is_unbounded(node: Node) -> bool:
    return node[0] in REPEATS and node[1][1] is op.MAXREPEAT


def children(node: Node) -> list[list[Node]]:
    kind, argument = node
    if kind is op.BRANCH:
        return argument[1]
    if kind in (*REPEATS, op.ASSERT, op.ASSERT_NOT):
        return [argument[-1]]
    return [argument] if kind is op.ATOMIC_GROUP else []


def descendants(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        for inner in children(node):
            yield from descendants(inner)

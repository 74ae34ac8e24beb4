"""A matcher that backtracks as `re` does, and counts how often it goes back over the same text.

Only a repeat without a bound can read far. If none of them comes to one place in the text more than a fixed number of
times, however long the text is, the work is linear.
"""

from collections import Counter
from collections.abc import Callable
from functools import cache
from re import _constants as op

from tests.patterns.trees import REPEATS, Node, Tree, children, descendants, is_character, is_unbounded

MOST_VISITS = 400  # counting stops here, or an exponential pattern would never finish

# Given a position, returns where the whole match ends, or None.
Step = Callable[[int], int | None]


class _TooManyVisits(Exception):
    pass


class Matcher:
    def __init__(self, tree: Tree, mode: str) -> None:
        self._tree, self._mode = tree, mode
        self._text = ""
        self._visits: Counter = Counter()
        self._start = self._sequence(tree.nodes, self._accept)
        self.spans: list[tuple[int, int]] = []

    def visits(self, text: str) -> int:
        """The most times that any one repeat came to any one position."""
        self._text, self.spans = text, []
        self._visits.clear()
        at, last = 0, len(text) if self._mode in ("search", "finditer") else 0
        try:
            while at <= last:
                if (end := self._start(at)) is not None:
                    self.spans.append((at, end))
                    if self._mode != "finditer":
                        break
                at = max(end or 0, at + 1)
        except _TooManyVisits:
            pass
        return max(self._visits.values(), default=0)

    def _accept(self, at: int) -> int | None:
        return at if self._mode != "fullmatch" or at == len(self._text) else None

    def _visit(self, repeat: object, at: int) -> None:
        self._visits[repeat, at] = count = self._visits.get((repeat, at), 0) + 1
        if count >= MOST_VISITS:
            raise _TooManyVisits

    def _sequence(self, nodes: list[Node], then: Step) -> Step:
        plain: list[Node] = []
        for node in reversed(nodes):
            if _is_plain(node):
                plain.insert(0, node)
            else:
                then, plain = self._choice(node, self._plain(plain, then)), []
        return self._plain(plain, then)

    def _plain(self, nodes: list[Node], then: Step) -> Step:
        """Nodes that can match in only one way are left to `re`."""
        if not nodes:
            return then
        match = None

        def step(at: int) -> int | None:
            nonlocal match
            match = match or self._tree.compiled(nodes).match
            return then(found.end()) if (found := match(self._text, at)) else None

        return step

    def _choice(self, node: Node, then: Step) -> Step:
        kind, argument = node
        if kind is op.BRANCH:
            return self._branch(argument[1], then)
        if kind in REPEATS and len(argument[2]) == 1 and is_character(argument[2][0]):
            return self._run(node, then)
        if kind in (op.MAX_REPEAT, op.MIN_REPEAT):
            return self._loop(node, then)
        inner = [(op.MAX_REPEAT, argument)] if kind is op.POSSESSIVE_REPEAT else children(node)[0]
        alone = self._sequence(inner, lambda at: at)
        if kind in (op.ASSERT, op.ASSERT_NOT):
            return lambda at: then(at) if (alone(at) is not None) == (kind is op.ASSERT) else None
        return lambda at: None if (end := alone(at)) is None else then(end)

    def _branch(self, options: list[list[Node]], then: Step) -> Step:
        steps = [(_first_letter(option), self._sequence(option, then)) for option in options]

        @cache
        def starting_with(letter: str) -> list[Step]:
            return [step for first, step in steps if first in (None, letter.lower())]

        def step(at: int) -> int | None:
            for option in starting_with(self._text[at : at + 1]):
                if (end := option(at)) is not None:
                    return end
            return None

        return step

    def _run(self, node: Node, then: Step) -> Step:
        """A repeat of one character."""
        kind, (least, most, inner) = node
        match = self._tree.compiled([(op.MAX_REPEAT, (least, most, inner))]).match
        is_counted = is_unbounded(node)

        def step(at: int) -> int | None:
            if not (found := match(self._text, at)):
                return None
            ends = range(found.end() if kind is op.POSSESSIVE_REPEAT else at + least, found.end() + 1)
            for stop in ends if kind is op.MIN_REPEAT else reversed(ends):
                if is_counted and stop > at:
                    self._visit(step, stop)
                if (end := then(stop)) is not None:
                    return end
            return None

        return step

    def _loop(self, node: Node, then: Step) -> Step:
        kind, (least, most, inner) = node
        is_counted = is_unbounded(node)
        rounds: list[tuple[int, int]] = []  # for each round under way: its number, and where it began

        def go_on(at: int, done: int, began: int) -> int | None:
            if is_counted and done:
                self._visit(go_on, at)
            if done >= least and kind is op.MIN_REPEAT and (end := then(at)) is not None:
                return end
            if done < least or (done < most and at != began):
                rounds.append((done + 1, at))
                end = body(at)
                rounds.pop()
                if end is not None:
                    return end
            return then(at) if done >= least and kind is op.MAX_REPEAT else None

        def after_round(at: int) -> int | None:
            finished = rounds.pop()
            end = go_on(at, *finished)
            rounds.append(finished)
            return end

        body = self._sequence(inner, after_round)
        return lambda at: go_on(at, 0, -1)


def _is_plain(node: Node) -> bool:
    if node[0] in (op.ASSERT, op.ASSERT_NOT, op.ATOMIC_GROUP):
        return not any(map(is_unbounded, descendants([node])))
    return not children(node)


def _first_letter(nodes: list[Node]) -> str | None:
    return chr(nodes[0][1]).lower() if nodes and nodes[0][0] is op.LITERAL else None

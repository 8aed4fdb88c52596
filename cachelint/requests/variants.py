"""Picks one side of every choice, a few times over, until each side has been seen."""

from collections.abc import Hashable, Iterable, Iterator
from functools import cache

from cachelint.evaluate.frames import Site
from cachelint.evaluate.suspects import promise, shows_a_source
from cachelint.evaluate.thresholds import branch_test
from cachelint.model.values import Choice, Const, Group, Items, Text, Value

MAX_VARIANTS = 5
Decisions = tuple[tuple[Hashable, int], ...]


def tests_on(way: Decisions) -> Iterator[tuple[Site, bool]]:
    """The tests in the code that a way passes, and whether each held."""
    return ((test, side == 0) for key, side in way if (test := branch_test(key)))


def is_empty(value: Value) -> bool:
    if type(value) is Const:
        return not value.value
    if type(value) is Group or type(value) is Items:
        return not value.items
    if type(value) is Choice:
        return all(map(is_empty, value.options))
    return type(value) is Text and not value.parts


class Picker:
    """A side with nothing in it is taken only when the same test has gone that way elsewhere."""

    def __init__(self) -> None:
        self._decided: dict[Hashable, int] = {}
        self._is_last_chance = False  # one more variant, for the sides that show a source
        self._promise = cache(promise)
        self._seen: set[tuple[Choice, int]] = set()
        self._waiting: dict[tuple[Choice, int], Decisions] = {}

    def variants(self) -> Iterator[None]:
        for _ in range(MAX_VARIANTS):
            yield
            if not self._plan_the_next(self._waiting):
                return
        self._is_last_chance = True
        if self._plan_the_next(side for side in self._waiting if shows_a_source(side[0].options[side[1]])):
            yield
            self._plan_the_next(())

    def _plan_the_next(self, wanted: Iterable[tuple[Choice, int]]) -> bool:
        """Decides for as many of these sides as go together. False if all have been seen."""
        unseen = [side for side in wanted if side not in self._seen]
        self._waiting = {side: way for side, way in self._waiting.items() if side not in self._seen}
        self._decided = {}
        for choice, side in sorted(unseen, key=lambda one: -self._promise(one[0].options[one[1]])):
            way = self._waiting[choice, side]
            if all(self._decided.get(key, index) == index for key, index in way):
                self._decided.update(way)
        for way in () if self._is_last_chance else self._waiting.values():  # its test may be met on the chosen way, too
            self._decided.setdefault(*way[-1])
        return bool(unseen)

    @property
    def is_complete(self) -> bool:
        return not self._waiting

    def pick(self, choice: Choice, way: Decisions, over_turns: bool) -> tuple[Value, Decisions]:
        """The side to take, and the decisions that lead to it. Over many turns a test goes both ways."""
        key = choice if choice.key is None else choice.key
        sides = [index for index, option in enumerate(choice.options) if not is_empty(option)] or [0]
        if self._is_last_chance and key not in self._decided:
            self._decided[key] = max(sides, key=lambda side: shows_a_source(choice.options[side]))
        taken = min(self._decided.setdefault(key, sides[0]), len(choice.options) - 1)
        taken = sides[0] if over_turns and taken not in sides else taken
        self._seen.add((choice, taken))
        for index in sides:
            if index != taken:
                self._waiting.setdefault((choice, index), (*way, (key, index)))
        return choice.options[taken], (*way, (key, taken))

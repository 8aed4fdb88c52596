"""Picks one side of every choice, a few times over, until each side has been seen."""

from collections.abc import Hashable, Iterator

from cachelint.model.values import Choice, Const, Group, Items, Tag, Text, Value

MAX_VARIANTS = 5
MAX_LOOK = 60
Decisions = tuple[tuple[Hashable, int], ...]


def is_empty(value: Value) -> bool:
    if type(value) is Const:
        return not value.value
    if isinstance(value, Choice):
        return all(map(is_empty, value.options))
    return isinstance(value, Group | Items | Text) and not (value.parts if isinstance(value, Text) else value.items)


def _promise(side: Value) -> int:
    """How likely a side is to hold a cause, by what is already known of it."""
    score, pending = 0, [side]
    for _ in range(MAX_LOOK):
        if not pending:
            break
        value = pending.pop()
        if isinstance(value, Group):
            score += any(origin.tag == Tag.MARKED or origin.change for origin in value.origins) * MAX_LOOK + 1
        if isinstance(value, Text):
            pending += value.parts
        elif isinstance(value, Choice):
            pending += value.options
        else:
            pending += getattr(value, "items", ())
    return score


class Picker:
    """A side with nothing in it is taken only when the same test has gone that way elsewhere."""

    def __init__(self) -> None:
        self._decided: dict[Hashable, int] = {}
        self._seen: set[tuple[Choice, int]] = set()
        self._waiting: dict[tuple[Choice, int], Decisions] = {}

    def variants(self) -> Iterator[None]:
        for _ in range(MAX_VARIANTS):
            yield
            self._waiting = {side: way for side, way in self._waiting.items() if side not in self._seen}
            if not self._waiting:
                return
            self._decided = {}
            for _, way in sorted(self._waiting.items(), key=lambda pair: -_promise(pair[0][0].options[pair[0][1]])):
                if all(self._decided.get(key, index) == index for key, index in way):
                    self._decided.update(way)

    @property
    def is_complete(self) -> bool:
        return not self._waiting

    def pick(self, choice: Choice, way: Decisions) -> tuple[Value, Decisions]:
        """The side to take, and the decisions that lead to it."""
        key = choice if choice.key is None else choice.key
        sides = [index for index, option in enumerate(choice.options) if not is_empty(option)] or [0]
        taken = min(self._decided.setdefault(key, sides[0]), len(choice.options) - 1)
        self._seen.add((choice, taken))
        for index in sides:
            if index != taken:
                self._waiting.setdefault((choice, index), (*way, (key, index)))
        return choice.options[taken], (*way, (key, taken))

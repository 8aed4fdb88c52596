"""Bounds the work of evaluation by counting steps, so that results never depend on a clock."""

from collections.abc import Callable, Hashable

STEPS_PER_PART = 6000
STEPS_PER_UNIT = 12_000
MAX_DEPTH = 12
OVERDRAFT = -3000  # with no steps left no call is entered, but the code at hand is still read this far
NO_FLOOR = -(1 << 60)
PATIENCE = 2000  # steps that a unit may spend on long looks at tests, which is enough for all of a small program's
LONG_LOOK = 400
SHORT_LOOK = 16


class TooCostly(BaseException):
    """Ends a glance. What was finished stays remembered, and what was not is left as if never asked for."""


class Effort:
    def __init__(self) -> None:
        self.steps = self._allowed = STEPS_PER_PART
        self.spent = 0
        self.floor = NO_FLOOR
        self._patience = PATIENCE

    def renew(self, share: float = 1.0, is_vital: bool = False) -> None:
        """Start on another part of a request. A unit that has cost much already gets less, unless the part is vital."""
        self.spent += self._allowed - self.steps
        vigour = max(min(STEPS_PER_UNIT / (self.spent + 1), 1), 0.7 if is_vital else 0.15)
        self.steps = self._allowed = int(STEPS_PER_PART * share * vigour)

    @property
    def is_tired(self) -> bool:
        return self.spent > STEPS_PER_UNIT

    @property
    def depth(self) -> int:
        """How many calls deep to go. It shrinks with the steps left, so that one callee cannot use them all."""
        return min(MAX_DEPTH, 1 + self.steps * 2 * MAX_DEPTH // self._allowed - MAX_DEPTH // 2)

    def spend(self, steps: int) -> None:
        if self.steps - steps < self.floor:
            raise TooCostly
        self.steps -= steps

    def glance[T](self, compute: Callable[[], T], steps: int) -> T | None:
        """The result of `compute`, or None if it takes more steps than these."""
        outer = self.floor
        self.floor = max(outer, self.steps - steps)
        try:
            return compute()
        except TooCostly:
            if self.floor == outer:
                raise
            return None
        finally:
            self.floor = outer

    def aside[T](self, compute: Callable[[], T], steps: int) -> T | None:
        """A glance that takes nothing from the steps of the part at hand."""
        left = self.steps
        found = self.glance(compute, steps)
        self.steps = left
        return found

    def test[T](self, compute: Callable[[], T]) -> T | None:
        before, is_outermost = self.steps, self.floor == NO_FLOOR
        found = self.glance(compute, LONG_LOOK if self._patience > 0 else SHORT_LOOK)
        if is_outermost:
            self._patience -= before - self.steps if found else LONG_LOOK
        return found


def remembered[K: Hashable, T](
    table: dict[K, T], key: K, meanwhile: T, compute: Callable[..., T], *arguments: object
) -> T:
    """`table[key]`, computed once. A value that needs itself reads as `meanwhile`."""
    if key not in table:
        table[key] = meanwhile
        try:
            table[key] = compute(*arguments)
        except TooCostly:
            del table[key]
            raise
    return table[key]
